//! Who holds articles that are not delivered yet, and how much memory those take.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use pubsub_proto::Address;
use pubsub_proto::relay::MAX_WAITING_BYTES;

/// After this much has been published, the run waits for it to be delivered.
const BYTES_BETWEEN_DRAINS: u64 = 2 << 20;

#[derive(Debug, Default)]
pub(super) struct Backlog {
    /// The publishers that may keep articles.
    publishers: BTreeMap<Address, Keeper>,
    /// The pull subscribers that have reported.
    trays: HashMap<Address, u64>,
    waiting_bytes: u64,
    /// What has been published since the last drain.
    fresh_bytes: u64,
}

/// A publisher keeps an article once, and then each pull subscriber does. The copies count from the
/// start, since one `POLL` or `MEND` could otherwise make any number of them at once.
#[derive(Debug, Default)]
struct Keeper {
    /// Its part of the waiting bytes, as of its last answer.
    waiting_bytes: u64,
    /// What it has booked since it last kept nothing, without the copies and with them.
    booked_bytes: u64,
    with_copies: u64,
}

impl Backlog {
    /// A publisher keeps `bytes` more, of which pull subscribers will make `bytes_of_copies`.
    pub(super) fn book(&mut self, publisher: Address, bytes: u64, bytes_of_copies: u64) {
        if bytes > 0 {
            let keeper = self.publishers.entry(publisher).or_default();
            keeper.booked_bytes += bytes;
            keeper.with_copies += bytes + bytes_of_copies;
            self.fresh_bytes += bytes + bytes_of_copies;
        }
    }

    /// The publishers that may keep articles, ascending.
    pub(super) fn keepers(&self) -> Vec<Address> {
        self.publishers.keys().copied().collect()
    }

    pub(super) fn begin_drain(&mut self) {
        self.fresh_bytes = 0;
    }

    pub(super) fn set_kept(&mut self, publisher: Address, bytes: u64) {
        let keeper = self.publishers.remove(&publisher).unwrap_or_default();
        let share = bytes as f64 / keeper.booked_bytes.max(1) as f64;
        let waiting_bytes = bytes.max((share * keeper.with_copies as f64) as u64);
        self.waiting_bytes = self.waiting_bytes - keeper.waiting_bytes + waiting_bytes;
        self.publishers
            .extend((bytes > 0).then_some((publisher, Keeper { waiting_bytes, ..keeper })));
    }

    pub(super) fn set_tray(&mut self, subscriber: Address, bytes: u64) {
        self.waiting_bytes -= self.trays.remove(&subscriber).unwrap_or(0);
        self.waiting_bytes += bytes;
        self.trays.extend((bytes > 0).then_some((subscriber, bytes)));
    }

    pub(super) fn needs_drain(&self) -> bool {
        self.fresh_bytes >= BYTES_BETWEEN_DRAINS || self.is_past_limit()
    }

    pub(super) fn is_past_limit(&self) -> bool {
        self.waiting_bytes > MAX_WAITING_BYTES
    }
}
