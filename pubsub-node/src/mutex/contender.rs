use std::mem;

use pubsub_proto::mutex::{
    Condition, Fault, Load, Message, Mishap, Moment, NodeId, Output, Phase, Plan, Seating, Setup,
    Traffic, Trial,
};
use pubsub_proto::portrait::{Place, Portrait};
use pubsub_proto::{Address, Outbox, Process, Tagged, Timer};

use super::counter::merge;
use super::{Effects, Lock};

/// A node of a trial. It takes the lock, adds one to the [`Counter`](super::Counter), and leaves
/// when the write is acknowledged. The extra manager is one with no entries to make.
#[derive(Debug)]
pub struct Contender {
    me: NodeId,
    setup: Setup,
    seating: Seating,
    load: Load,
    lock: Box<dyn Lock>,
    effects: Effects,
    requests_left: u32,
    /// For each node, how many of its requests have happened before now.
    history: Vec<u32>,
    history_at_request: Vec<u32>,
    traffic: Traffic,
    reports_traffic: bool,
    timers_pending: u64,
    steps: u64,
    crashes_after_steps: Option<u64>,
    loses_token: bool,
}

type Out<'a, 'b> = &'a mut Outbox<'b, Trial>;

impl Contender {
    /// Node `me` of a plan, with its part of the plan's lock.
    pub fn new(plan: &Plan, seating: Seating, me: NodeId) -> Self {
        Self::with_lock(plan, seating, me, super::lock(&plan.setup(), me))
    }

    /// The same with any other lock, such as one of your own.
    pub fn with_lock(plan: &Plan, seating: Seating, me: NodeId, lock: Box<dyn Lock>) -> Self {
        let own_crashes = plan.faults.iter().filter_map(|&fault| match fault {
            Fault::Crash(node, Moment::Step(steps)) if node == me => Some(steps.into()),
            _ => None,
        });
        Contender {
            me,
            setup: plan.setup(),
            seating,
            load: plan.load,
            lock,
            effects: Effects::default(),
            requests_left: if me == NodeId::MANAGER { 0 } else { plan.entries },
            history: vec![0; plan.nodes as usize + 1],
            history_at_request: Vec::new(),
            traffic: Traffic::default(),
            reports_traffic: false,
            timers_pending: 0,
            steps: 0,
            crashes_after_steps: own_crashes.min(),
            loses_token: false,
        }
    }

    /// Does one thing and all that the lock then wants, unless it is time to crash.
    fn step(&mut self, out: Out, act: impl FnOnce(&mut Self, Out)) {
        if self.crashes_after_steps == Some(self.steps) {
            return self.crash(out);
        }
        self.steps += 1;
        act(self, out);
        self.carry_out_effects(out);
    }

    fn carry_out_effects(&mut self, out: Out) {
        for (to, message) in self.effects.messages() {
            self.traffic.sent_to(to);
            let history = self.history[..].into();
            out.send(self.seating.address(to), &Message::Lock { message, history });
        }
        for (delay, timer) in self.effects.timers() {
            self.timers_pending += 1;
            out.set_timer(delay, timer);
        }
        if self.effects.take_entry() {
            out.emit(&Output::Entered(self.me, self.lock.view().timestamp));
            let history = self.history_at_request[..].into();
            out.send(Seating::COUNTER, &Message::Read { history });
        }
    }

    fn request(&mut self, out: Out) {
        self.history[self.me.index()] += 1;
        self.history_at_request.clone_from(&self.history);
        self.lock.request(&mut self.effects);
        self.requests_left -= 1;
        if self.requests_left == 0 {
            self.lock.retire();
        }
        self.carry_out_effects(out);
        // With one request at a time there is no order to break.
        if self.load == Load::Heavy && self.setup.nodes > 1 {
            let next = self.setup.successor(self.me);
            let clock = self.lock.clock().map(|clock| clock.now()).unwrap_or_default();
            self.traffic.sent_to(next);
            let history = self.history[..].into();
            out.send(self.seating.address(next), &Message::Gossip { clock, history });
        }
    }

    fn request_if_eager(&mut self, out: Out) {
        if self.load == Load::Heavy && self.requests_left > 0 {
            self.request(out);
        }
    }

    fn leave(&mut self, out: Out) {
        out.emit(&Output::Left(self.me));
        if mem::take(&mut self.loses_token) {
            self.lock.lose_token();
        }
        self.lock.release(&mut self.effects);
        self.carry_out_effects(out);
        out.send(Address::COORDINATOR, &Message::Done);
        self.request_if_eager(out);
    }

    fn crash(&mut self, out: Out) {
        if self.lock.view().phase == Phase::Inside {
            out.emit(&Output::Left(self.me));
        }
        out.send(Address::COORDINATOR, &Message::Crashed);
        out.crash();
    }

    fn hear_of(&mut self, history: &[u32]) {
        self.traffic.received_by(self.me);
        merge(&mut self.history, history);
    }

    fn act_on(&mut self, from: Address, message: &Message<'_>, out: Out) {
        match *message {
            Message::Lock { ref message, ref history } => {
                self.hear_of(history);
                self.lock.on_message(Seating::node(from), message, &mut self.effects);
            }
            Message::Gossip { clock: time, ref history } => {
                self.hear_of(history);
                self.lock.clock().into_iter().for_each(|clock| clock.witness(time));
            }
            Message::Go => self.request(out),
            Message::Value(value) => out.send(from, &Message::Write(value + 1)),
            Message::Written => self.leave(out),
            _ => panic!("`{}` is not a message for a contender", message.kind()),
        }
    }

    fn report_traffic(&mut self, out: Out) {
        out.send(Address::COORDINATOR, &Message::Traffic(mem::take(&mut self.traffic)));
    }
}

impl Process<Trial> for Contender {
    fn on_start(&mut self, out: Out) {
        self.step(out, |node, out| {
            node.request_if_eager(out);
            node.lock.start(&mut node.effects);
        });
    }

    fn on_message(&mut self, from: Address, message: &Message<'_>, out: Out) {
        match message {
            Message::Strike(Mishap::Crash) => self.crash(out),
            Message::Strike(Mishap::LoseToken) => self.loses_token = true,
            Message::Poll => {
                let (steps, has_timers) = (self.steps, self.timers_pending > 0);
                let awaited = self.lock.view().awaited;
                out.send(from, &Message::Condition(Condition { steps, has_timers, awaited }));
            }
            Message::Close => {
                self.reports_traffic = true;
                self.report_traffic(out);
            }
            _ => self.step(out, |node, out| node.act_on(from, message, out)),
        }
    }

    fn on_timer(&mut self, timer: Timer, out: Out) {
        self.timers_pending -= 1;
        self.step(out, |node, _| node.lock.on_timer(timer, &mut node.effects));
    }

    fn on_idle(&mut self, out: Out) {
        if self.reports_traffic && !self.traffic.is_empty() {
            self.report_traffic(out);
        }
    }

    fn portrait(&self) -> Portrait {
        let view = self.lock.view();
        Portrait {
            name: self.me.to_string(),
            place: self.setup.cell(self.me).map_or(Place::Hub, Place::Cell),
            status: view.status(),
            mood: view.mood(),
            has_token: view.has_token,
            parent: view.parent.map(|parent| self.seating.address(parent)),
            ..Portrait::default()
        }
    }
}
