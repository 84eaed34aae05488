use pubsub_proto::Timer;
use pubsub_proto::mutex::{Awaited, LockMessage, NodeId, Phase, Setup, Ticket};

use super::leadership::{Leader, Leadership};
use super::lock::{Effects, Lock, View};
use super::manager::Manager;

/// One manager grants the lock, first come, first served.
///
/// It answers every request at once, if only with a denial, so silence means that it has failed.
/// The nodes then elect one of themselves, and tell it whether they are inside or where they stood
/// in the queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Central {
    setup: Setup,
    phase: Phase,
    ticket: Option<Ticket>,
    leadership: Leadership,
    /// There while this node is the manager.
    manager: Option<Manager>,
}

impl Central {
    /// The part of node `me`, which may be the manager.
    pub fn new(setup: &Setup, me: NodeId) -> Self {
        Central {
            setup: *setup,
            phase: Phase::Idle,
            ticket: None,
            leadership: Leadership::new(setup, me, setup.manager),
            manager: (me == setup.manager).then(Manager::default),
        }
    }

    fn follow(&mut self, leader: Leader, out: &mut Effects) {
        if let (Leader::New, Some(timing)) = (leader, self.setup.recovery) {
            let succeed = || Manager::succeeding(self.setup.nodes, out.set_timer(timing.timeout()));
            self.manager = self.leadership.is_mine().then(succeed);
            let standing = LockMessage::Standing { phase: self.phase, ticket: self.ticket };
            out.send(self.leadership.leader(), standing);
        }
    }
}

impl Lock for Central {
    fn request(&mut self, out: &mut Effects) {
        self.phase = Phase::Waiting;
        out.send(self.leadership.leader(), LockMessage::Request);
        self.leadership.expect_answer(out);
    }

    fn release(&mut self, out: &mut Effects) {
        (self.phase, self.ticket) = (Phase::Idle, None);
        out.send(self.leadership.leader(), LockMessage::Release);
    }

    fn on_message(&mut self, from: NodeId, message: &LockMessage, out: &mut Effects) {
        use LockMessage::{Denied, Grant, Release, Request, Standing};
        let is_awaited = self.phase == Phase::Waiting && from == self.leadership.leader();
        self.leadership.heard_from(from);
        match (message, &mut self.manager) {
            (Grant, _) if is_awaited => out.enter(&mut self.phase),
            (&Denied { ticket }, _) if is_awaited => self.ticket = ticket,
            (Request, Some(manager)) => manager.on_request(from, out),
            (Release, Some(manager)) => manager.on_release(from, out),
            (&Standing { phase, ticket }, Some(manager)) => {
                manager.on_standing(from, phase, ticket, out)
            }
            // From or for a deposed manager. Its successor is told how things stand instead.
            (Grant | Denied { .. } | Request | Release | Standing { .. }, _) => {}
            _ => {
                let leader = self.leadership.on_message(from, message, out);
                self.follow(leader, out);
            }
        }
    }

    fn on_timer(&mut self, timer: Timer, out: &mut Effects) {
        if let Some(manager) = &mut self.manager {
            manager.on_timer(timer, out);
        }
        let leader = self.leadership.on_timer(timer, self.phase == Phase::Waiting, out);
        self.follow(leader, out);
    }

    fn view(&self) -> View {
        let awaited = match (&self.manager, self.phase) {
            (_, Phase::Inside) | (None, Phase::Idle) => None,
            (Some(manager), _) => manager.holder(),
            (None, Phase::Waiting) => Some(self.leadership.leader()),
        };
        View {
            phase: self.phase,
            awaited: awaited.map(|node| Awaited::Nodes(vec![node])),
            queue: self.manager.iter().flat_map(Manager::queue).collect(),
            office: self.manager.as_ref().map(|_| "manager"),
            ..View::default()
        }
    }
}
