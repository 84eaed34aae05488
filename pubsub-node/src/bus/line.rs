use std::time::Duration;

use pubsub_proto::bus::{BusProtocol, Message, address};
use pubsub_proto::{Address, Group, Outbox, Rank, Timer};

use crate::pool::termination::{Detection, Detector, Link, Signal, Termination};

pub(super) type Out<'a> = Outbox<'a, BusProtocol>;

/// A busy rank acknowledges this many messages at once, so that an article costs no answer.
const MESSAGES_AN_ACKNOWLEDGEMENT: u32 = 1024;

/// A rank's line to the others: the work pool's termination detector hears of all that passes.
pub(super) struct Line {
    detector: Box<dyn Detector>,
    unacknowledged: u32,
}

impl Line {
    pub(super) fn new(rank: Rank) -> Self {
        let detector = match rank {
            Rank::ROOT => Termination::Tree.for_master(),
            _ => Termination::Tree.for_worker(address(Rank::ROOT)),
        };
        Line { detector, unacknowledged: 0 }
    }

    /// The user's program runs from the start, so each rank begins as if rank 0 had sent it work.
    pub(super) fn start(&mut self, ranks: u16, out: &mut Out<'_>) {
        match out.address().rank() {
            Rank::ROOT => (1..ranks).for_each(|_| self.detector.on_sent()),
            _ => self.on_work(address(Rank::ROOT), out),
        }
    }

    pub(super) fn send(&mut self, to: Rank, message: &Message<'_>, out: &mut Out<'_>) {
        self.detector.on_sent();
        out.send(address(to), message);
    }

    pub(super) fn send_all(&mut self, to: &Group, message: &Message<'_>, out: &mut Out<'_>) {
        to.iter().for_each(|_| self.detector.on_sent());
        out.send_all(to, message);
    }

    pub(super) fn on_work(&mut self, from: Address, out: &mut Out<'_>) {
        self.detector.on_work(from, &mut Signals(out));
        self.unacknowledged += 1;
        if self.unacknowledged == MESSAGES_AN_ACKNOWLEDGEMENT {
            self.settle(true, out);
        }
    }

    pub(super) fn on_signal(&mut self, from: Address, signal: Signal, out: &mut Out<'_>) {
        self.detector.on_signal(from, signal, &mut Signals(out));
    }

    pub(super) fn settle(&mut self, has_work: bool, out: &mut Out<'_>) {
        self.unacknowledged = 0;
        self.detector.settle(has_work, &mut Signals(out));
    }

    pub(super) fn is_active(&self) -> bool {
        self.detector.is_active()
    }
}

struct Signals<'a, 'o>(&'a mut Out<'o>);

impl Link for Signals<'_, '_> {
    fn send(&mut self, to: Address, signal: Signal) {
        self.0.send(to, &Message::Signal(signal));
    }

    fn set_timer(&mut self, delay: Duration, timer: Timer) {
        self.0.set_timer(delay, timer);
    }
}
