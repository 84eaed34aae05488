//! Who holds articles that are not delivered yet, and how much memory those take.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use pubsub_proto::Address;
use pubsub_proto::relay::MAX_WAITING_BYTES;

/// After this much has been published, the run waits for it to be delivered.
const BYTES_BETWEEN_DRAINS: u64 = 2 << 20;

#[derive(Debug, Default)]
pub(super) struct Backlog {
    /// The publishers that may keep articles, with what they kept at their last answer.
    publishers: BTreeMap<Address, u64>,
    /// The pull subscribers that have reported.
    trays: HashMap<Address, u64>,
    waiting_bytes: u64,
    /// What has been published since the last drain.
    fresh_bytes: u64,
}

impl Backlog {
    pub(super) fn book(&mut self, publisher: Address, bytes: u64) {
        if bytes > 0 {
            self.publishers.entry(publisher).or_default();
            self.fresh_bytes += bytes;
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
        self.waiting_bytes -= self.publishers.remove(&publisher).unwrap_or(0);
        self.waiting_bytes += bytes;
        self.publishers.extend((bytes > 0).then_some((publisher, bytes)));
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
