//! A node's link to the next live node of a ring.

use std::collections::{BTreeSet, VecDeque};
use std::mem;

use pubsub_proto::mutex::{LockMessage, NodeId, Setup};
use pubsub_proto::{Tagged, Timer};

use super::lock::Effects;

/// With recovery on, a successor that does not acknowledge in time is skipped for good. What it was
/// sent goes to the next in the same order, so a probe never overtakes the token on the way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ring {
    setup: Setup,
    me: NodeId,
    successor: NodeId,
    skipped: BTreeSet<NodeId>,
    unacknowledged: VecDeque<(Timer, LockMessage)>,
}

impl Ring {
    pub(super) fn new(setup: &Setup, me: NodeId) -> Self {
        let (skipped, unacknowledged) = Default::default();
        Ring { setup: *setup, me, successor: setup.successor(me), skipped, unacknowledged }
    }

    pub(super) fn is_alone(&self) -> bool {
        self.successor == self.me
    }

    pub(super) fn pass_on(&mut self, message: LockMessage, out: &mut Effects) {
        // Only its monitor takes a probe off the ring, so that of a dead one would circle for ever.
        if matches!(message, LockMessage::Probe { monitor, .. } if self.skipped.contains(&monitor))
        {
            return;
        }
        if let Some(timing) = self.setup.recovery.filter(|_| !self.is_alone()) {
            self.unacknowledged.push_back((out.set_timer(timing.timeout()), message.clone()));
        }
        out.send(self.successor, message);
    }

    pub(super) fn acknowledge(&self, predecessor: NodeId, out: &mut Effects) {
        if self.setup.recovery.is_some() {
            out.send(predecessor, LockMessage::Ack);
        }
    }

    pub(super) fn on_ack(&mut self, from: NodeId) {
        if from == self.successor {
            self.unacknowledged.pop_front();
        }
    }

    pub(super) fn on_timer(&mut self, timer: Timer, out: &mut Effects) {
        if self.unacknowledged.front().is_some_and(|&(due, _)| due == timer) {
            self.skipped.insert(self.successor);
            self.successor = self.setup.successor(self.successor);
            let mut unsent = mem::take(&mut self.unacknowledged);
            while let Some((_, message)) = unsent.pop_front() {
                // One token and one probe are enough. If the successor is only slow, it passes its
                // copies on too, and resending all would double the traffic at every skip.
                if unsent.iter().all(|(_, later)| later.kind() != message.kind()) {
                    self.pass_on(message, out);
                }
            }
        }
    }
}
