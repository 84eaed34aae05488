//! The master counter, made right.
//!
//! A worker reports "-1" when work wakes it, and "+1" when it has no work and awaits no
//! acknowledgement. That alone can stop early, since the sender's "+1" may overtake the "-1" of the
//! worker that it woke. So a woken worker acknowledges nothing until its "-1" is confirmed.

use pubsub_proto::Address;

use super::receipts::Receipts;
use super::{Detector, Link, Signal};

/// The master's side.
#[derive(Debug, Default)]
pub(super) struct Tally {
    busy_workers: u32,
    receipts: Receipts,
}

impl Detector for Tally {
    fn on_sent(&mut self) {
        self.receipts.await_one();
    }

    fn on_work(&mut self, from: Address, _link: &mut dyn Link) {
        self.receipts.owe(from);
    }

    fn on_signal(&mut self, from: Address, signal: Signal, link: &mut dyn Link) {
        match signal {
            Signal::Ack(count) => self.receipts.receive(count),
            Signal::Busy => {
                self.busy_workers += 1;
                link.send(from, Signal::Confirm);
            }
            Signal::Idle => self.busy_workers -= 1,
            _ => panic!("{signal:?} is not a signal for the master counter"),
        }
    }

    fn settle(&mut self, _has_work: bool, link: &mut dyn Link) {
        self.receipts.pay(link);
    }

    fn is_active(&self) -> bool {
        self.busy_workers > 0 || self.receipts.awaited() > 0
    }

    fn status(&self) -> String {
        format!("busy workers: {}; unacknowledged: {}", self.busy_workers, self.receipts.awaited())
    }
}

/// A worker's side.
#[derive(Debug)]
pub(super) struct Reporter {
    master: Address,
    state: State,
    receipts: Receipts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Idle,
    Unconfirmed,
    Counted,
}

impl Reporter {
    pub(super) fn new(master: Address) -> Self {
        Reporter { master, state: State::Idle, receipts: Receipts::default() }
    }
}

impl Detector for Reporter {
    fn on_sent(&mut self) {
        self.receipts.await_one();
    }

    fn on_work(&mut self, from: Address, link: &mut dyn Link) {
        self.receipts.owe(from);
        if self.state == State::Idle {
            self.state = State::Unconfirmed;
            link.send(self.master, Signal::Busy);
        }
    }

    fn on_signal(&mut self, _from: Address, signal: Signal, _link: &mut dyn Link) {
        match (signal, self.state) {
            (Signal::Ack(count), _) => self.receipts.receive(count),
            (Signal::Confirm, State::Unconfirmed) => self.state = State::Counted,
            _ => panic!("a worker that is {:?} does not expect {signal:?}", self.state),
        }
    }

    fn settle(&mut self, has_work: bool, link: &mut dyn Link) {
        if self.state == State::Counted {
            self.receipts.pay(link);
            if !has_work && self.receipts.awaited() == 0 {
                self.state = State::Idle;
                link.send(self.master, Signal::Idle);
            }
        }
    }

    fn is_active(&self) -> bool {
        self.state != State::Idle
    }
}
