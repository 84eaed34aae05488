use pubsub_proto::Timer;
use pubsub_proto::mutex::{LockMessage, NodeId, Phase, Setup};

use super::leadership::{Leader, Leadership};
use super::lock::{Effects, Lock, View};
use super::ring::Ring;

/// LeLann (1977). A token goes round a ring, and a node that waits keeps it for one entry. It rests
/// once every node has [retired](Lock::retire).
///
/// With recovery on, a monitor sends a probe round at every time-out, which a holder marks. An
/// unmarked probe alone proves nothing, since it may have trailed the token all the way. But then
/// the token has reached the monitor first, so a new one is made only if it has not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LeLann {
    setup: Setup,
    me: NodeId,
    phase: Phase,
    is_retired: bool,
    token: Option<Token>,
    ring: Ring,
    leadership: Leadership,
    next_probe: Option<Timer>,
    /// The number of our latest probe.
    round: u64,
    /// What `round` was when we last had the token.
    token_seen_in: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Token {
    /// How many retired nodes in a row it has come through.
    retired: u32,
}

impl LeLann {
    /// The part of node `me`. The first monitor is the node that an election would choose.
    pub fn new(setup: &Setup, me: NodeId) -> Self {
        LeLann {
            setup: *setup,
            me,
            phase: Phase::Idle,
            is_retired: false,
            token: (me == NodeId::FIRST).then(Token::default),
            ring: Ring::new(setup, me),
            leadership: Leadership::new(setup, me, NodeId(setup.nodes)),
            next_probe: None,
            round: 0,
            token_seen_in: 0,
        }
    }

    fn take(&mut self, token: Token, out: &mut Effects) {
        self.token = Some(token);
        self.use_token(out);
    }

    fn use_token(&mut self, out: &mut Effects) {
        let Some(Token { retired }) = self.token else { return };
        self.token_seen_in = self.round;
        match self.phase {
            Phase::Waiting => out.enter(&mut self.phase),
            Phase::Idle if retired < self.setup.nodes && !self.ring.is_alone() => {
                self.token = None;
                let retired = if self.is_retired { retired + 1 } else { 0 };
                self.ring.pass_on(LockMessage::RingToken { retired }, out);
            }
            Phase::Idle | Phase::Inside => {}
        }
    }

    fn on_probe(&mut self, monitor: NodeId, round: u64, found: bool, out: &mut Effects) {
        let found = found || self.token.is_some();
        if monitor != self.me {
            self.ring.pass_on(LockMessage::Probe { monitor, round, found }, out);
        } else if !found && self.token_seen_in < round {
            self.take(Token::default(), out);
        }
    }

    fn probe(&mut self, out: &mut Effects) {
        self.round += 1;
        let (monitor, round, found) = (self.me, self.round, self.token.is_some());
        self.ring.pass_on(LockMessage::Probe { monitor, round, found }, out);
        self.plan_probe(out);
    }

    fn plan_probe(&mut self, out: &mut Effects) {
        let timing = self.setup.recovery.filter(|_| self.leadership.is_mine());
        self.next_probe = timing.map(|timing| out.set_timer(timing.timeout()));
    }

    fn follow(&mut self, leader: Leader, out: &mut Effects) {
        if leader == Leader::New {
            self.plan_probe(out);
        }
    }
}

impl Lock for LeLann {
    fn start(&mut self, out: &mut Effects) {
        self.plan_probe(out);
        self.use_token(out);
    }

    fn request(&mut self, out: &mut Effects) {
        self.phase = Phase::Waiting;
        self.leadership.watch(out);
        self.use_token(out);
    }

    fn release(&mut self, out: &mut Effects) {
        self.phase = Phase::Idle;
        self.use_token(out);
    }

    fn retire(&mut self) {
        self.is_retired = true;
    }

    fn on_message(&mut self, from: NodeId, message: &LockMessage, out: &mut Effects) {
        match *message {
            LockMessage::RingToken { retired } => {
                self.ring.acknowledge(from, out);
                self.take(Token { retired }, out);
            }
            LockMessage::Probe { monitor, round, found } => {
                self.ring.acknowledge(from, out);
                self.on_probe(monitor, round, found, out);
            }
            LockMessage::Ack => self.ring.on_ack(from),
            _ => {
                let leader = self.leadership.on_message(from, message, out);
                self.follow(leader, out);
            }
        }
    }

    fn on_timer(&mut self, timer: Timer, out: &mut Effects) {
        self.ring.on_timer(timer, out);
        if self.next_probe == Some(timer) {
            self.probe(out);
        }
        let leader = self.leadership.on_timer(timer, self.phase == Phase::Waiting, out);
        self.follow(leader, out);
    }

    fn lose_token(&mut self) {
        self.token = None;
    }

    fn view(&self) -> View {
        View {
            office: self.next_probe.map(|_| "monitor"),
            ..View::with_token(self.phase, self.token.is_some())
        }
    }
}
