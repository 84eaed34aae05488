//! The messages of a bus: publish/subscribe among the ranks of a user's program, with one node a
//! rank and no coordinator on the path of an article.

use std::fmt;

use pubsub_grid::Wave;
use serde::{Deserialize, Serialize};

use crate::bundle::Bundle;
use crate::pool::Signal;
use crate::{Address, CategoryId, Protocol, Rank, Tagged};

/// The protocol of a bus.
#[derive(Debug)]
pub struct BusProtocol;

impl Protocol for BusProtocol {
    type Message<'a> = Message<'a>;
    type Output<'a> = ();
}

/// The node of a rank.
pub const fn address(rank: Rank) -> Address {
    Address::new(rank, 0)
}

/// What a rank asks of the publishers of one category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wish {
    /// The rank.
    pub subscriber: Rank,
    /// The category.
    pub category: CategoryId,
    /// Whether it subscribes, or unsubscribes.
    pub is_wanted: bool,
}

/// One message between two ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the fields are named after what they hold")]
pub enum Message<'a> {
    /// Along the snake of the category's publishers.
    Traversal { wave: Wave, wish: Wish },
    /// From the snake's last publisher to the subscriber.
    Traversed,
    /// From a publisher to each subscriber. The bundles that leave a publisher together are a
    /// shipment, and their articles interleave.
    Articles {
        category: CategoryId,
        #[serde(borrow)]
        bundle: Bundle<'a>,
        is_whole_shipment: bool,
    },
    /// Follows a shipment that may have several bundles.
    EndOfShipment,
    /// To a publisher: this much of all that it has sent here no longer counts against it.
    Credit { total: u64 },
    /// To the rank whose credit the sender awaits, and on from there for as long as ranks wait.
    Probe { origin: Rank, hops_left: u16 },
    /// To rank 0: the sender is at the barrier.
    Arrived,
    /// From rank 0: all are.
    Released,
    /// Between termination detectors, which count each message above as work.
    Signal(Signal),
    /// From rank 0: no rank has work, and no message is on its way.
    Closed,
    /// The sender has left without closing.
    Abandoned,
}

impl Tagged for Message<'_> {
    fn kind(&self) -> &'static str {
        self.into()
    }

    fn weight(&self) -> u64 {
        match self {
            Self::Articles { bundle, .. } => bundle.count.into(),
            _ => 1,
        }
    }
}

impl fmt::Display for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Traversal { wish: Wish { subscriber, category, is_wanted }, .. } => {
                write!(f, "subscriber={subscriber} category={category} wanted={is_wanted}")
            }
            Self::Articles { category, bundle, .. } => {
                write!(f, "category={category} count={}", bundle.count)
            }
            Self::Credit { total } => write!(f, "total={total}"),
            Self::Probe { origin, .. } => write!(f, "origin={origin}"),
            Self::Signal(signal) => f.write_str(signal.into()),
            _ => Ok(()),
        }
    }
}
