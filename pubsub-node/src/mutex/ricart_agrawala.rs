use std::collections::BTreeSet;
use std::mem;

use pubsub_proto::mutex::{Awaited, LockMessage, NodeId, Phase, Setup, Timestamp};

use super::Clock;
use super::lock::{Effects, Lock, View, foreign};

/// Ricart and Agrawala (1981). A node enters when all others have replied. One that is inside, or
/// that asked earlier, replies only when it leaves. The lower id wins a tie.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RicartAgrawala {
    setup: Setup,
    me: NodeId,
    phase: Phase,
    clock: Clock,
    asked_at: Option<Timestamp>,
    deferred: BTreeSet<(Timestamp, NodeId)>,
    unanswered: BTreeSet<NodeId>,
}

impl RicartAgrawala {
    /// The part of node `me`.
    pub fn new(setup: &Setup, me: NodeId) -> Self {
        let (phase, clock, asked_at, deferred, unanswered) = Default::default();
        RicartAgrawala { setup: *setup, me, phase, clock, asked_at, deferred, unanswered }
    }

    fn enter_if_answered(&mut self, out: &mut Effects) {
        if self.unanswered.is_empty() {
            out.enter(&mut self.phase);
        }
    }
}

impl Lock for RicartAgrawala {
    fn request(&mut self, out: &mut Effects) {
        let time = self.clock.tick();
        (self.phase, self.asked_at) = (Phase::Waiting, Some(time));
        self.unanswered = self.setup.peers_of(self.me).collect();
        out.send_all(self.setup.peers_of(self.me), &LockMessage::StampedRequest(time));
        self.enter_if_answered(out);
    }

    fn release(&mut self, out: &mut Effects) {
        (self.phase, self.asked_at) = (Phase::Idle, None);
        let deferred = mem::take(&mut self.deferred).into_iter().map(|(_, node)| node);
        out.send_all(deferred, &LockMessage::StampedReply(self.clock.now()));
    }

    fn on_message(&mut self, from: NodeId, message: &LockMessage, out: &mut Effects) {
        match *message {
            LockMessage::StampedRequest(time) => {
                self.clock.witness(time);
                let asked_earlier = self.asked_at.is_some_and(|own| (own, self.me) < (time, from));
                if self.phase == Phase::Inside || asked_earlier {
                    self.deferred.insert((time, from));
                } else {
                    out.send(from, LockMessage::StampedReply(self.clock.now()));
                }
            }
            LockMessage::StampedReply(time) => {
                self.clock.witness(time);
                self.unanswered.remove(&from);
                self.enter_if_answered(out);
            }
            _ => foreign(message),
        }
    }

    fn clock(&mut self) -> Option<&mut Clock> {
        Some(&mut self.clock)
    }

    fn view(&self) -> View {
        let unanswered = || Awaited::Nodes(self.unanswered.iter().copied().collect());
        View {
            phase: self.phase,
            awaited: (self.phase == Phase::Waiting).then(unanswered),
            timestamp: self.asked_at,
            queue: self.deferred.iter().map(|&(_, node)| node).collect(),
            ..View::default()
        }
    }
}
