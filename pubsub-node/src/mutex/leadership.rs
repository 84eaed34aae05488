//! Keeps a live leader, for the algorithms that need one: the manager of `central`, and the monitor
//! of `lelann`.
//!
//! A node that has waited for a time-out pings the leader. If that stays silent, the highest live
//! node takes over (Garcia-Molina's bully election). Without recovery nothing here ever happens.

use pubsub_proto::Timer;
use pubsub_proto::mutex::{LockMessage, NodeId, Setup};

use super::lock::{Effects, foreign};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Leadership {
    setup: Setup,
    me: NodeId,
    leader: NodeId,
    /// What the node is about, until this timer.
    vigil: Option<(Vigil, Timer)>,
    candidacies: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Vigil {
    /// The leader was alive a moment ago.
    Trusting,
    /// The leader owes us an answer.
    Asking,
    /// We win unless a higher node overrules us.
    Standing,
    /// A higher node will announce itself, unless it crashes too.
    Overruled,
}

/// Whether the leader has just changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub(super) enum Leader {
    Same,
    New,
}

impl Leadership {
    pub(super) fn new(setup: &Setup, me: NodeId, leader: NodeId) -> Self {
        Leadership { setup: *setup, me, leader, vigil: None, candidacies: 0 }
    }

    pub(super) fn leader(&self) -> NodeId {
        self.leader
    }

    pub(super) fn is_mine(&self) -> bool {
        self.leader == self.me
    }

    /// The node has begun to wait, and from now on depends on the leader.
    pub(super) fn watch(&mut self, out: &mut Effects) {
        if self.vigil.is_none() {
            self.begin(Vigil::Trusting, out);
        }
    }

    /// The leader has been sent something that it answers at once.
    pub(super) fn expect_answer(&mut self, out: &mut Effects) {
        if matches!(self.vigil, None | Some((Vigil::Trusting, _))) {
            self.begin(Vigil::Asking, out);
        }
    }

    pub(super) fn heard_from(&mut self, node: NodeId) {
        if let Some((vigil @ Vigil::Asking, _)) = &mut self.vigil
            && node == self.leader
        {
            *vigil = Vigil::Trusting;
        }
    }

    pub(super) fn on_message(
        &mut self,
        from: NodeId,
        message: &LockMessage,
        out: &mut Effects,
    ) -> Leader {
        let vigil = self.vigil.map(|(vigil, _)| vigil);
        match *message {
            LockMessage::Ping => out.send(from, LockMessage::Alive),
            LockMessage::Alive => self.heard_from(from),
            LockMessage::Election { failed } => {
                out.send(from, LockMessage::Overrule);
                // If the failed leader has a successor already, the sender is about to hear of it.
                let is_news = failed == self.leader && !self.is_mine();
                if is_news && !matches!(vigil, Some(Vigil::Standing | Vigil::Overruled)) {
                    return self.stand(out);
                }
            }
            LockMessage::Overrule if vigil == Some(Vigil::Standing) => {
                self.begin(Vigil::Overruled, out)
            }
            LockMessage::Overrule => {}
            LockMessage::Elected => return self.follow(from, out),
            _ => foreign(message),
        }
        Leader::Same
    }

    pub(super) fn on_timer(&mut self, timer: Timer, is_waiting: bool, out: &mut Effects) -> Leader {
        match self.vigil.take_if(|(_, due)| *due == timer) {
            Some((Vigil::Trusting, _)) if is_waiting => {
                out.send(self.leader, LockMessage::Ping);
                self.begin(Vigil::Asking, out);
                Leader::Same
            }
            None | Some((Vigil::Trusting, _)) => Leader::Same,
            Some((Vigil::Asking | Vigil::Overruled, _)) => self.stand(out),
            Some((Vigil::Standing, _)) => self.win(out),
        }
    }

    fn stand(&mut self, out: &mut Effects) -> Leader {
        // Each candidacy answers another crash. More than that means that the time-outs are too
        // short, and endless elections would only slow the messages further.
        if self.candidacies > self.setup.nodes {
            return Leader::Same;
        }
        self.candidacies += 1;
        if self.me.0 == self.setup.nodes {
            return self.win(out);
        }
        let higher = self.setup.contenders().filter(|&node| node > self.me);
        out.send_all(higher, &LockMessage::Election { failed: self.leader });
        self.begin(Vigil::Standing, out);
        Leader::Same
    }

    fn win(&mut self, out: &mut Effects) -> Leader {
        out.send_all(self.setup.peers_of(self.me), &LockMessage::Elected);
        self.follow(self.me, out)
    }

    fn follow(&mut self, leader: NodeId, out: &mut Effects) -> Leader {
        self.leader = leader;
        self.begin(Vigil::Trusting, out);
        Leader::New
    }

    fn begin(&mut self, vigil: Vigil, out: &mut Effects) {
        // Who overrules us must sit out a time-out of its own before it can announce itself.
        let timeouts = if vigil == Vigil::Overruled { 2 } else { 1 };
        let delay = self.setup.recovery.map(|timing| timing.timeout() * timeouts);
        self.vigil = delay.map(|delay| (vigil, out.set_timer(delay)));
    }
}
