//! What the master and the workers share: a detector that hears of all work that comes and goes.

use std::mem;
use std::time::Duration;

use pubsub_proto::pool::{Bound, Cargo, Message, News, Pool, Signal};
use pubsub_proto::{Address, Outbox, Timer};

use super::Lanes;
use super::termination::{Detector, Link};

/// The true state of a node, for a check that can see all nodes at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The messages of work that it has sent.
    pub sent: u64,
    /// Those that it has received.
    pub received: u64,
    /// Whether it has work that it may do now.
    pub has_work: bool,
    /// See [`Detector::is_active`].
    pub is_active: bool,
    /// See [`Detector::parent`].
    pub parent: Option<Address>,
}

pub(super) struct Station {
    pub(super) detector: Box<dyn Detector>,
    /// Its own and that of others, until a farewell takes it towards the master.
    pub(super) news: News,
    sent: u64,
    received: u64,
}

impl Station {
    pub(super) fn new(detector: Box<dyn Detector>) -> Self {
        Station { detector, news: News::default(), sent: 0, received: 0 }
    }

    pub(super) fn send_work<I: Cargo, R: Cargo>(
        &mut self,
        to: Address,
        work: &Message<'_, I, R>,
        out: &mut Outbox<'_, Pool<I, R>>,
    ) {
        self.sent += 1;
        self.detector.on_sent();
        out.send(to, work);
    }

    pub(super) fn send_items<I: Cargo, R: Cargo>(
        &mut self,
        lanes: &mut Lanes<I>,
        bound: Bound,
        out: &mut Outbox<'_, Pool<I, R>>,
    ) {
        let crew = lanes.crew();
        lanes.drain(|owner, items| {
            self.send_work(crew.address(owner), &Message::Items(bound, items.into()), out);
        });
    }

    pub(super) fn receive_work<I: Cargo, R: Cargo>(
        &mut self,
        from: Address,
        out: &mut Outbox<'_, Pool<I, R>>,
    ) {
        self.received += 1;
        self.detector.on_work(from, &mut Line { out, news: &mut self.news });
    }

    pub(super) fn receive_signal<I: Cargo, R: Cargo>(
        &mut self,
        from: Address,
        signal: Signal,
        news: &News,
        out: &mut Outbox<'_, Pool<I, R>>,
    ) {
        self.news.merge(news);
        self.detector.on_signal(from, signal, &mut Line { out, news: &mut self.news });
    }

    pub(super) fn settle<I: Cargo, R: Cargo>(
        &mut self,
        has_work: bool,
        out: &mut Outbox<'_, Pool<I, R>>,
    ) {
        self.detector.settle(has_work, &mut Line { out, news: &mut self.news });
    }

    pub(super) fn census(&self, has_work: bool) -> Census {
        Census {
            sent: self.sent,
            received: self.received,
            has_work,
            is_active: self.detector.is_active(),
            parent: self.detector.parent(),
        }
    }
}

struct Line<'a, 'o, I: Cargo, R: Cargo> {
    out: &'a mut Outbox<'o, Pool<I, R>>,
    news: &'a mut News,
}

impl<I: Cargo, R: Cargo> Link for Line<'_, '_, I, R> {
    fn send(&mut self, to: Address, signal: Signal) {
        let news = if signal.is_farewell() { mem::take(self.news) } else { News::default() };
        self.out.send(to, &Message::Signal(signal, news));
    }

    fn set_timer(&mut self, delay: Duration, timer: Timer) {
        self.out.set_timer(delay, timer);
    }
}
