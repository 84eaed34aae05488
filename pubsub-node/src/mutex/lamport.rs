use std::collections::BTreeSet;

use pubsub_proto::mutex::{Algorithm, Awaited, LockMessage, NodeId, Phase, Setup, Timestamp};

use super::Clock;
use super::lock::{Effects, Lock, View, foreign};

/// Lamport (1978). Every node queues every request by timestamp, and enters when its own is first
/// and all others have replied, which shows that no earlier request is still on its way.
///
/// A later request shows that just as well, so under `lamport-lean` it takes the reply's place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lamport {
    setup: Setup,
    me: NodeId,
    phase: Phase,
    clock: Clock,
    asked_at: Option<Timestamp>,
    queue: BTreeSet<(Timestamp, NodeId)>,
    unanswered: BTreeSet<NodeId>,
}

impl Lamport {
    /// The part of node `me`.
    pub fn new(setup: &Setup, me: NodeId) -> Self {
        let (phase, clock, asked_at, queue, unanswered) = Default::default();
        Lamport { setup: *setup, me, phase, clock, asked_at, queue, unanswered }
    }

    fn on_request(&mut self, from: NodeId, time: Timestamp, out: &mut Effects) {
        self.queue.insert((time, from));
        if self.setup.algorithm == Algorithm::LamportLean
            && let Some(own) = self.asked_at
        {
            if (own, self.me) > (time, from) {
                // Our own request is on its way there, and will do as the reply.
                return;
            }
            self.unanswered.remove(&from);
        }
        out.send(from, LockMessage::StampedReply(self.clock.now()));
    }

    fn dequeue(&mut self, node: NodeId) {
        let request = self.queue.iter().copied().find(|&(_, asker)| asker == node);
        self.queue.remove(&request.expect("a release follows its request"));
    }

    fn enter_if_first(&mut self, out: &mut Effects) {
        let is_first = self.queue.first().is_some_and(|&(_, node)| node == self.me);
        if self.phase == Phase::Waiting && is_first && self.unanswered.is_empty() {
            out.enter(&mut self.phase);
        }
    }
}

impl Lock for Lamport {
    fn request(&mut self, out: &mut Effects) {
        let time = self.clock.tick();
        (self.phase, self.asked_at) = (Phase::Waiting, Some(time));
        self.queue.insert((time, self.me));
        self.unanswered = self.setup.peers_of(self.me).collect();
        out.send_all(self.setup.peers_of(self.me), &LockMessage::StampedRequest(time));
        self.enter_if_first(out);
    }

    fn release(&mut self, out: &mut Effects) {
        (self.phase, self.asked_at) = (Phase::Idle, None);
        self.dequeue(self.me);
        out.send_all(self.setup.peers_of(self.me), &LockMessage::StampedRelease(self.clock.now()));
    }

    fn on_message(&mut self, from: NodeId, message: &LockMessage, out: &mut Effects) {
        match *message {
            LockMessage::StampedRequest(time) => {
                self.clock.witness(time);
                self.on_request(from, time, out);
            }
            LockMessage::StampedReply(time) => {
                self.clock.witness(time);
                self.unanswered.remove(&from);
            }
            LockMessage::StampedRelease(time) => {
                self.clock.witness(time);
                self.dequeue(from);
            }
            _ => foreign(message),
        }
        self.enter_if_first(out);
    }

    fn clock(&mut self) -> Option<&mut Clock> {
        Some(&mut self.clock)
    }

    fn view(&self) -> View {
        let queue: Vec<_> = self.queue.iter().map(|&(_, node)| node).collect();
        let awaited = (self.phase == Phase::Waiting).then(|| {
            let mut awaited = self.unanswered.clone();
            awaited.extend(queue.iter().take_while(|&&node| node != self.me));
            Awaited::Nodes(awaited.into_iter().collect())
        });
        View { phase: self.phase, awaited, timestamp: self.asked_at, queue, ..View::default() }
    }
}
