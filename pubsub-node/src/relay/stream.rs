//! The publisher's end of one stream: the bundles that one subscriber has not acknowledged.

use std::collections::VecDeque;
use std::rc::Rc;

use pubsub_proto::bundle::Item;
use pubsub_proto::relay::{Goods, Round, Sequence, Site, Slip};
use pubsub_proto::{RelayId, SubscriberId};

/// No new run of bundles leaves while this much is unacknowledged. A long backlog sent at once
/// would keep the relays so busy that they suspect each other.
const WINDOW_BYTES: usize = 4 << 20;

/// A bundle that some subscribers lack. Their streams share it.
#[derive(Debug)]
pub(super) struct Kept {
    /// Its place among all of the publisher's bundles.
    pub(super) serial: u64,
    pub(super) goods: Goods,
    pub(super) bundle: Box<[u8]>,
}

#[derive(Debug)]
struct Entry {
    kept: Rc<Kept>,
    closes: bool,
}

/// `entries` has three parts: sent, released but not sent, and not released.
#[derive(Debug)]
pub(super) struct Stream {
    pub(super) subscriber: SubscriberId,
    /// `None` until the registry has answered.
    pub(super) site: Option<Site>,
    delivered: Sequence,
    entries: VecDeque<Entry>,
    sent: usize,
    sent_bytes: usize,
    released: usize,
    round: Round,
    has_moved: bool,
}

impl Stream {
    /// What a bundle costs each of its streams.
    pub(super) const ENTRY_BYTES: usize = size_of::<Entry>();

    pub(super) fn new(subscriber: SubscriberId, site: Option<Site>) -> Self {
        Stream {
            subscriber,
            site,
            delivered: Sequence::default(),
            entries: VecDeque::new(),
            sent: 0,
            sent_bytes: 0,
            released: 0,
            round: Round::default(),
            has_moved: true,
        }
    }

    pub(super) fn relay(&self) -> Option<RelayId> {
        self.site.map(|site| site.relay)
    }

    /// Adds a bundle, and tells whether it opens a run.
    pub(super) fn push(&mut self, kept: Rc<Kept>) -> bool {
        let opens = self.entries.back().is_none_or(|last| last.closes);
        self.entries.push_back(Entry { kept, closes: false });
        opens
    }

    /// Says that every article so far is in the bundles so far.
    pub(super) fn close_run(&mut self) {
        self.entries.back_mut().expect("a run is open").closes = true;
    }

    pub(super) fn release(&mut self) {
        self.has_moved |= self.released == 0;
        self.released = self.entries.len();
    }

    pub(super) fn has_released(&self) -> bool {
        self.released > 0
    }

    /// The next bundle that may leave.
    pub(super) fn send_next(&mut self) -> Option<(Rc<Kept>, Slip)> {
        let is_full = self.sent_bytes >= WINDOW_BYTES && self.entries[self.sent - 1].closes;
        if self.sent == self.released || is_full {
            return None;
        }
        let Entry { ref kept, closes } = self.entries[self.sent];
        let place = Sequence(self.delivered.0 + self.sent as u64);
        self.sent += 1;
        self.sent_bytes += kept.bundle.len();
        Some((kept.clone(), Slip::Bundle { place, closes }))
    }

    /// Drops the bundles before `delivered`, and gives each to `dropped`.
    pub(super) fn acknowledge(&mut self, delivered: Sequence, mut dropped: impl FnMut(Rc<Kept>)) {
        while self.delivered < delivered {
            let Entry { kept, .. } = self.entries.pop_front().expect("it was sent");
            (self.delivered.0, self.released) = (self.delivered.0 + 1, self.released - 1);
            if self.sent > 0 {
                (self.sent, self.sent_bytes) = (self.sent - 1, self.sent_bytes - kept.bundle.len());
            }
            self.has_moved = true;
            dropped(kept);
        }
    }

    /// What to ask the subscriber, if nothing was acknowledged since the last call.
    pub(super) fn query(&mut self) -> Option<Slip> {
        let sent = Sequence(self.delivered.0 + self.sent as u64);
        (!std::mem::take(&mut self.has_moved)).then_some(Slip::Query { sent, round: self.round })
    }

    /// Takes all that was sent in `round` to be lost, and tells whether that is news.
    pub(super) fn rewind(&mut self, round: Round) -> bool {
        if round != self.round {
            return false;
        }
        (self.round.0, self.sent_bytes, self.has_moved) = (self.round.0 + 1, 0, true);
        std::mem::take(&mut self.sent) > 0
    }

    /// Ends the stream, and gives each bundle to `dropped`. It tells the numbers of the released
    /// articles and of the others, each ascending.
    pub(super) fn abandon(self, mut dropped: impl FnMut(Rc<Kept>)) -> [Vec<u64>; 2] {
        let mut numbers = [Vec::new(), Vec::new()];
        for (place, Entry { kept, .. }) in self.entries.into_iter().enumerate() {
            let part = &mut numbers[usize::from(place >= self.released)];
            part.extend(Item::all_in(&kept.bundle).map(|item| item.number));
            dropped(kept);
        }
        numbers.iter_mut().for_each(|part| part.sort_unstable());
        numbers
    }
}
