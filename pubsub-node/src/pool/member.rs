use pubsub_proto::pool::{Bound, Crew, Message, WorkerId};
use pubsub_proto::portrait::{Mood, Portrait};
use pubsub_proto::{Address, Outbox, Process, Tagged};

use super::station::{Census, Station};
use super::termination::Detection;
use super::{Lanes, Left, PoolOf, Worker};

/// The node around a [`Worker`].
pub struct Member<W: Worker> {
    id: WorkerId,
    worker: W,
    lanes: Lanes<W::Item>,
    station: Station,
    bound: Bound,
    /// The master will resume this worker once its bound reaches this key.
    reported_key: Option<f64>,
    has_work: bool,
    has_stopped: bool,
}

impl<W: Worker> Member<W> {
    /// An idle node, for the address that `crew` gives `id`.
    pub fn new(id: WorkerId, worker: W, crew: Crew, detection: &dyn Detection) -> Self {
        Member {
            id,
            worker,
            lanes: Lanes::new(crew),
            station: Station::new(detection.for_worker(Address::COORDINATOR)),
            bound: Bound::NONE,
            reported_key: None,
            has_work: false,
            has_stopped: false,
        }
    }

    /// Its true state.
    pub fn census(&self) -> Census {
        self.station.census(self.has_work)
    }

    fn wake(&mut self, from: Address, bound: Bound, out: &mut Outbox<'_, PoolOf<W>>) {
        // A round begins only when no work of the last is on its way, so this is never stale.
        self.bound = bound;
        self.has_work = true;
        self.station.receive_work(from, out);
    }

    fn work(&mut self, out: &mut Outbox<'_, PoolOf<W>>) {
        let stretch = self.worker.resume(self.bound, &mut self.lanes);
        self.station.send_items(&mut self.lanes, self.bound, out);
        self.station.news.effort += stretch.effort;
        self.has_work = stretch.left == Left::Ready;
        if let Left::Waiting(key) = stretch.left
            && self.reported_key.is_none_or(|reported| key < reported)
        {
            self.reported_key = Some(key);
            self.station.news.waiting.push((self.id, key));
        }
    }
}

impl<W: Worker> Process<PoolOf<W>> for Member<W> {
    fn on_message(
        &mut self,
        from: Address,
        message: &Message<'_, W::Item, W::Result>,
        out: &mut Outbox<'_, PoolOf<W>>,
    ) {
        match message {
            // Only a flawed detector lets anything come this late.
            _ if self.has_stopped => {}
            Message::Items(bound, items) => {
                self.wake(from, *bound, out);
                items.iter().for_each(|item| self.worker.take(item.clone(), &mut self.lanes));
            }
            Message::Resume(bound) => {
                self.wake(from, *bound, out);
                self.reported_key = None;
            }
            Message::Signal(signal, news) => self.station.receive_signal(from, *signal, news, out),
            Message::Stop => {
                self.has_stopped = true;
                for result in self.worker.results() {
                    out.send(from, &Message::Result(result));
                }
                out.send(from, &Message::Stopped);
            }
            _ => panic!("`{}` is not a message for a worker", message.kind()),
        }
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, PoolOf<W>>) {
        if self.has_stopped {
            return;
        }
        if self.has_work {
            self.work(out);
        }
        self.station.settle(self.has_work, out);
        if self.has_work {
            out.keep_working();
        }
    }

    fn portrait(&self) -> Portrait {
        let Census { is_active, parent, .. } = self.census();
        let (mood, state) = match (self.has_stopped, self.has_work, is_active) {
            (true, ..) => (Mood::Calm, "stopped"),
            (_, true, _) => (Mood::Active, "working"),
            (_, _, true) => (Mood::Waiting, "awaits answers"),
            _ => (Mood::Calm, "idle"),
        };
        let status = format!("{state}; {}", self.worker.status());
        Portrait { name: self.id.to_string(), status, mood, parent, ..Portrait::default() }
    }
}
