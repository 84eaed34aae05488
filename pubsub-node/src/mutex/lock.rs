//! The interface of every algorithm.

use std::fmt::Debug;
use std::mem;
use std::time::Duration;

use pubsub_proto::mutex::{Awaited, LockMessage, NodeId, Phase, Timestamp};
use pubsub_proto::portrait::Mood;
use pubsub_proto::{Tagged, Timer};

use super::Clock;

/// One node's part in a lock: [`request`](Self::request), enter when [`Effects::take_entry`] says
/// so, and [`release`](Self::release).
pub trait Lock: Debug {
    /// Called once, before any message. A first request may come before it.
    fn start(&mut self, _out: &mut Effects) {}

    /// Asks to enter. The node must be neither waiting nor inside.
    fn request(&mut self, out: &mut Effects);

    /// Leaves. The node must be inside.
    fn release(&mut self, out: &mut Effects);

    /// Promises that the node has made its last request. A ring's token rests once all have.
    fn retire(&mut self) {}

    /// A message has come from another node of the lock, or from this one.
    fn on_message(&mut self, from: NodeId, message: &LockMessage, out: &mut Effects);

    /// A timer from [`Effects::timers`] is due.
    fn on_timer(&mut self, _timer: Timer, _out: &mut Effects) {}

    /// The clock that orders requests, if there is one. For entries to follow happened-before, the
    /// application's own messages must carry its time too.
    fn clock(&mut self) -> Option<&mut Clock> {
        None
    }

    /// A fault, for trials: the token is gone. Call it just before [`release`](Self::release).
    fn lose_token(&mut self) {}

    /// The node's state, for people.
    fn view(&self) -> View;
}

/// What a lock wants done. Keep one for the whole life of each lock, since it numbers the timers.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    messages: Vec<(NodeId, LockMessage)>,
    timers: Vec<(Duration, Timer)>,
    timers_set: u64,
    may_enter: bool,
}

impl Effects {
    /// Takes the messages to send, with their receivers, in order.
    pub fn messages(&mut self) -> impl Iterator<Item = (NodeId, LockMessage)> {
        self.messages.drain(..)
    }

    /// Takes the timers to set, with their delays. There are none unless recovery is on.
    pub fn timers(&mut self) -> impl Iterator<Item = (Duration, Timer)> {
        self.timers.drain(..)
    }

    /// Whether the node has been let in since this was last asked.
    pub fn take_entry(&mut self) -> bool {
        mem::take(&mut self.may_enter)
    }

    /// For locks: sends a message.
    pub fn send(&mut self, to: NodeId, message: LockMessage) {
        self.messages.push((to, message));
    }

    /// For locks: sends a message to each of several nodes.
    pub fn send_all(&mut self, to: impl IntoIterator<Item = NodeId>, message: &LockMessage) {
        self.messages.extend(to.into_iter().map(|to| (to, message.clone())));
    }

    /// For locks: sets a timer that is like no earlier one.
    pub fn set_timer(&mut self, delay: Duration) -> Timer {
        self.timers_set += 1;
        self.timers.push((delay, Timer(self.timers_set)));
        Timer(self.timers_set)
    }

    /// For locks: lets the node in, and moves its `phase` on.
    pub fn enter(&mut self, phase: &mut Phase) {
        (*phase, self.may_enter) = (Phase::Inside, true);
    }
}

/// What can be seen of one node of a lock.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// Where it stands.
    pub phase: Phase,
    /// What it waits for, for itself or on behalf of others.
    pub awaited: Option<Awaited>,
    /// Whether it has the token.
    pub has_token: bool,
    /// Its neighbour on the way to the token, in a tree.
    pub parent: Option<NodeId>,
    /// The timestamp of its request.
    pub timestamp: Option<Timestamp>,
    /// The nodes that it will serve or answer, in order.
    pub queue: Vec<NodeId>,
    /// Its office, if it has one: manager or monitor.
    pub office: Option<&'static str>,
}

impl View {
    /// A node that is let in by a token, and waits for nothing else.
    pub(super) fn with_token(phase: Phase, has_token: bool) -> Self {
        let awaited = (phase == Phase::Waiting).then_some(Awaited::Token);
        View { phase, awaited, has_token, ..View::default() }
    }

    /// Its colour in a trace.
    pub fn mood(&self) -> Mood {
        match self.phase {
            Phase::Idle => Mood::Calm,
            Phase::Waiting => Mood::Waiting,
            Phase::Inside => Mood::Active,
        }
    }

    /// Its status in a trace.
    pub fn status(&self) -> String {
        let list = |nodes: &[NodeId]| {
            nodes.iter().map(|node| node.0.to_string()).collect::<Vec<_>>().join(" ")
        };
        let state = match &self.awaited {
            None => self.phase.to_string(),
            Some(Awaited::Token) => "waits for the token".to_owned(),
            Some(Awaited::Nodes(nodes)) if nodes == &[NodeId::MANAGER] => {
                "waits for manager".to_owned()
            }
            Some(Awaited::Nodes(nodes)) => format!("waits for {}", list(nodes)),
        };
        let facts = [
            Some(state),
            self.office.map(|office| format!("is the {office}")),
            self.timestamp.map(|time| format!("asked at time {}", time.0)),
            (!self.queue.is_empty()).then(|| format!("queue {}", list(&self.queue))),
        ];
        facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

/// All the nodes of a lock have one [`Setup`](pubsub_proto::mutex::Setup), so this is a bug.
pub(super) fn foreign(message: &LockMessage) -> ! {
    panic!("`{}` belongs to another algorithm", message.kind())
}
