use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use pubsub_proto::mutex::{Load, Message, NodeId, Outcome, Output, Plan, Seating, Trial};
use pubsub_proto::portrait::{Place, Portrait};
use pubsub_proto::{Address, Outbox, Process, Tagged, Timer};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::settling::Settling;
use super::watchdog::{Verdict, Watchdog};

/// Directs a trial: it hands out the turns of a light load, and ends the run when every live node
/// has made its entries, or when none can.
#[derive(Debug)]
pub struct Driver {
    plan: Plan,
    seating: Seating,
    random: Xoshiro256PlusPlus,
    live: BTreeSet<NodeId>,
    /// Of the live nodes that have any.
    entries_left: BTreeMap<NodeId, u32>,
    /// Whose turn it is, under a light load.
    turn: Option<NodeId>,
    watchdog: Watchdog,
    settling: Settling,
    is_ending: bool,
    outcome: Outcome,
}

type Out<'a, 'b> = &'a mut Outbox<'b, Trial>;

impl Driver {
    /// The driver of a plan that has passed its [check](Plan::check).
    pub fn new(plan: &Plan, seating: Seating) -> Self {
        let setup = plan.setup();
        Driver {
            plan: plan.clone(),
            seating,
            random: Xoshiro256PlusPlus::seed_from_u64(plan.seed),
            live: setup.members().collect(),
            entries_left: setup.contenders().map(|node| (node, plan.entries)).collect(),
            turn: None,
            watchdog: Watchdog::new(plan),
            settling: Settling::new(&setup),
            is_ending: false,
            outcome: Outcome::default(),
        }
    }

    fn on_done(&mut self, node: NodeId, out: Out) {
        self.watchdog.on_entry();
        let left = self.entries_left.get_mut(&node).expect("a node enters as often as planned");
        *left -= 1;
        if *left == 0 {
            self.entries_left.remove(&node);
        }
        self.turn = None;
        self.go_on(out);
    }

    fn on_crash(&mut self, node: NodeId, out: Out) {
        self.live.remove(&node);
        self.entries_left.remove(&node);
        self.turn.take_if(|turn| *turn == node);
        self.go_on(out);
        let verdict = self.watchdog.on_crash(node);
        self.follow(verdict, out);
    }

    fn go_on(&mut self, out: Out) {
        if !self.entries_left.is_empty() {
            self.give_turn(out);
        } else if self.plan.faults.is_empty() {
            self.tell_all(&Message::Close, out);
        } else {
            // Time-outs never fall silent, and what is sent to the dead is never received.
            self.end(out);
        }
    }

    fn give_turn(&mut self, out: Out) {
        if self.plan.load == Load::Light && self.turn.is_none() {
            let place = self.random.random_range(0..self.entries_left.len() as u32);
            let &node = self.entries_left.keys().nth(place as usize).expect("it is in range");
            self.turn = Some(node);
            out.send(self.seating.address(node), &Message::Go);
        }
    }

    fn follow(&mut self, verdict: Option<Verdict>, out: Out) {
        match verdict.filter(|_| !self.is_ending) {
            None => {}
            Some(Verdict::LookAgainLater) => self.look_later(out),
            Some(Verdict::Stuck(waiting)) => {
                (self.outcome.stuck, self.outcome.waiting) = (true, waiting);
                self.end(out);
            }
        }
    }

    fn look_later(&self, out: Out) {
        out.set_timer(self.plan.timing.timeout(), Timer(0));
    }

    fn tell_all(&self, message: &Message<'_>, out: Out) {
        out.send_all(&self.live.iter().map(|&node| self.seating.address(node)).collect(), message);
    }

    fn end(&mut self, out: Out) {
        self.is_ending = true;
        out.send(Seating::COUNTER, &Message::Audit);
    }
}

impl Process<Trial> for Driver {
    fn on_start(&mut self, out: Out) {
        out.begin_chapter(0, &"the first requests");
        self.give_turn(out);
        if !self.plan.faults.is_empty() {
            self.look_later(out);
        }
    }

    fn on_message(&mut self, from: Address, message: &Message<'_>, out: Out) {
        match *message {
            Message::Totals(totals) => {
                let members = self.plan.setup().members();
                let crashed = members.filter(|node| !self.live.contains(node)).collect();
                let outcome = Outcome { totals, crashed, ..mem::take(&mut self.outcome) };
                out.emit(&Output::Ended(outcome));
                out.finish();
            }
            Message::Crashed if self.is_ending => _ = self.live.remove(&Seating::node(from)),
            _ if self.is_ending => {}
            Message::Done => self.on_done(Seating::node(from), out),
            Message::Crashed => self.on_crash(Seating::node(from), out),
            Message::Condition(ref condition) => {
                let verdict = self.watchdog.hear(Seating::node(from), Some(condition));
                self.follow(verdict, out);
            }
            Message::Traffic(ref report) => {
                if self.settling.is_settled_by(Seating::node(from), report) {
                    self.end(out);
                }
            }
            _ => panic!("`{}` is not a message for the driver", message.kind()),
        }
    }

    fn on_timer(&mut self, _timer: Timer, out: Out) {
        match self.is_ending {
            true => {}
            false if self.watchdog.wants_poll(&self.live) => self.tell_all(&Message::Poll, out),
            false => self.look_later(out),
        }
    }

    fn portrait(&self) -> Portrait {
        let left: u64 = self.entries_left.values().copied().map(u64::from).sum();
        Portrait {
            name: "driver".to_owned(),
            place: Place::Hub,
            status: format!("{}; entries left {left}", self.plan.algorithm),
            ..Portrait::default()
        }
    }
}
