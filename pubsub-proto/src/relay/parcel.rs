//! What travels from a publisher to its subscribers and back, over any number of relays.
//!
//! The bundles from one publisher to one subscriber form a *stream*, and are numbered along it.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Address, CategoryId, IdList, PublisherId, RegionId, RelayId};

/// A bundle's place in its stream, from 0, or a number of bundles from the stream's start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sequence(pub u64);

/// Counts the times that a stream has been sent again, so that one loss causes one resending.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Round(pub u32);

/// Where a node is attached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// The relay's region.
    pub region: RegionId,
    /// The relay.
    pub relay: RelayId,
}

impl Site {
    /// Where every node is in a file without relays.
    pub const ONLY: Site = Site { region: RegionId(0), relay: RelayId(0) };
}

/// One message for many nodes. Relays split it where its ways part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parcel<'a> {
    /// What all its receivers are told.
    pub label: Label,
    /// The receivers, by ascending address.
    pub stops: Cow<'a, [Stop]>,
    /// The [bytes of a bundle](crate::bundle::Bundle::bytes), if the label names goods. No relay
    /// opens it.
    #[serde(with = "serde_bytes")]
    pub bundle: &'a [u8],
}

/// The outside of a parcel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// The publisher or subscriber that sent it.
    pub sender: Address,
    /// Where an answer goes.
    pub site: Site,
    /// Its articles. Queries and receipts have none.
    pub goods: Option<Goods>,
    /// The relays that an exclusive has passed.
    pub trail: Vec<RelayId>,
}

impl Label {
    /// Whether it is on an exclusive, which takes the shortest path and not the tree.
    pub fn is_exclusive(&self) -> bool {
        self.goods.is_some_and(|goods| goods.exclusive_line.is_some())
    }
}

/// The articles of a parcel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goods {
    /// Whose they are.
    pub publisher: PublisherId,
    /// Their category.
    pub category: CategoryId,
    /// How many.
    pub count: u32,
    /// The line of the `X`, for an exclusive.
    pub exclusive_line: Option<u64>,
}

/// One receiver of a parcel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stop {
    /// The receiver.
    pub node: Address,
    /// Where the sender takes it to be.
    pub site: Site,
    /// What the parcel means for their stream.
    pub slip: Slip,
}

/// What a parcel tells one receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum Slip {
    /// The bundle has this place. Bundles of different categories interleave, so a subscriber
    /// gathers them up to one that `closes` the run, and then sorts their articles.
    Bundle { place: Sequence, closes: bool },
    /// So many bundles were `sent`: have they come?
    Query { sent: Sequence, round: Round },
    /// The subscriber's own acknowledgement. `missed` answers a query whose bundles have not come.
    Receipt { delivered: Sequence, missed: Option<Round> },
}

impl Parcel<'_> {
    /// What it tells `node`, if that is where the sender takes it to be.
    pub fn slip_for(&self, node: Address, site: Site) -> Option<Slip> {
        let stop = self.stops[self.stops.binary_search_by_key(&node, |stop| stop.node).ok()?];
        (stop.site == site).then_some(stop.slip)
    }

    pub(super) fn kind(&self) -> &'static str {
        match self.stops.first().map(|stop| stop.slip) {
            Some(Slip::Query { .. }) => "query",
            Some(Slip::Receipt { .. }) => "delivered",
            _ => "parcel",
        }
    }
}

impl fmt::Display for Parcel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Goods { publisher, category, count, .. }) = self.label.goods {
            write!(f, "publisher={publisher} category={category} articles={count} ")?;
        }
        write!(f, "for={:?}", IdList::from_iter(self.stops.iter().map(|stop| stop.site.relay)))
    }
}
