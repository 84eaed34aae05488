//! The messages of reliable delivery.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    Edition, Incumbent, LinkState, Parcel, Posting, Route, Sequence, Site, Stranded, Term, View,
};
use crate::fault::{Fault, Faulty, Passage, Peer};
use crate::id::EventIndex;
use crate::message::{BatchNumber, Message, Stamp, Traversals};
use crate::{Address, CategoryId, IdList, PubSub, RelayId, SubscriberId, Tagged};

/// A publisher's or subscriber's way into the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gateway {
    /// Its relay.
    pub site: Site,
    /// That relay's working copy.
    pub address: Address,
}

/// How a publisher or subscriber takes part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mode {
    /// In a file with relays.
    pub gateway: Option<Gateway>,
    /// Whether its articles wait for `POLL` or `FETCH`.
    pub pulls: bool,
}

/// All that a publisher is told of an `X`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exclusive<'a> {
    /// The event.
    pub stamp: Stamp,
    /// The traversals before it.
    pub after: Traversals,
    /// Its line.
    pub line: u64,
    /// The article's category.
    pub category: CategoryId,
    /// Whom it is for.
    pub subscriber: SubscriberId,
    /// That subscriber's address.
    pub address: Address,
    /// The article's content.
    #[serde(borrow)]
    pub body: Cow<'a, str>,
}

impl Exclusive<'_> {
    /// A copy that can be kept.
    pub fn to_kept(&self) -> Exclusive<'static> {
        Exclusive { body: self.body.to_string().into(), ..*self }
    }
}

/// What crosses a link between two relays.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are named after what they hold")]
pub enum Crossing<'a> {
    /// It stays in the sender's table, under this id, until it is acknowledged.
    Parcel {
        id: u64,
        #[serde(borrow)]
        parcel: Parcel<'a>,
    },
    /// These have crossed. That judges the link, and says nothing of their delivery.
    Acks(Vec<u64>),
    /// It is sent straight back, and collects its time on the link both ways.
    Echo { id: u64, is_returning: bool, on_link: Duration },
}

/// One message of reliable delivery.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the fields are named after what they hold")]
pub enum Delivery<'a> {
    /// Between a publisher or subscriber and its relay, or without relays between the two.
    Parcel(#[serde(borrow)] Parcel<'a>),
    /// Between neighbours. Only this meets cuts and delays.
    Link { relay: RelayId, term: Term, crossing: Crossing<'a> },

    /// From the coordinator. It makes a primary, or a standby that `watches` one.
    StartRelay { site: Site, watches: Option<Address> },
    /// From the coordinator to the engine around a copy.
    Faults(Vec<Fault>),
    /// The engine's answer.
    Applied,
    /// From a standby to its primary.
    KeepAlive { beat: u64 },
    /// The answer.
    Alive { beat: u64 },
    /// To the registry, from a copy that wants the job.
    Claim(RelayId),
    /// The registry gives it.
    Posting(Posting),
    /// The registry has given it to the other copy.
    Relieve,
    /// To the registry: which copy works for this address, which does not answer?
    Locate(Address),
    /// From a new copy to those that know it, and the registry's answer to `Locate`.
    Announce(Incumbent),
    /// From a relay to its master, whenever one of its links changes.
    Report { relay: RelayId, term: Term, links: Vec<LinkState> },
    /// From a master to a relay that has reported in the term `reported`.
    Routes { edition: Edition, reported: Term, table: Vec<Route> },
    /// From the coordinator to a relay, with a number that the answer repeats.
    Survey(u64),
    /// The answer.
    View(u64, View),

    /// From the registry to a publisher or subscriber, after a take-over or a `MOVE`.
    Attach(Gateway),
    /// From a publisher to the registry: where are these subscribers?
    WhereAre(Vec<Address>),
    /// The answer, and the news of a `MOVE`.
    Sites(Vec<(Address, Site)>),
    /// As `Notified`, for articles that the publisher keeps, in `bytes`, until they are delivered.
    /// A pull subscriber will need `bytes_a_copy` for them.
    Booked {
        batch: BatchNumber,
        events: IdList<'a, EventIndex>,
        audience: IdList<'a, SubscriberId>,
        bytes: u64,
        bytes_a_copy: u64,
    },
    /// `X`, from the coordinator.
    Exclusive(Exclusive<'a>),
    /// From a subscriber to the coordinator: the exclusive of this line has come, this way.
    Arrived { line: u64, trail: Vec<RelayId> },
    /// `POLL`, from the coordinator.
    Poll,
    /// To a publisher: answer when all that is released is delivered, but at these relays.
    Drain { cut_off: Vec<RelayId> },
    /// The answer, with the memory of what it still keeps.
    Drained { bytes: u64 },
    /// From a pull subscriber to the coordinator: the memory of its articles has changed.
    Holding { bytes: u64 },
    /// `FETCH`, from the coordinator.
    Fetch { most: Option<u32> },
    /// The answer.
    Fetched { count: u64 },
    /// Before `L` and at the end: the subscriber is to take no more parcels.
    Recall,
    /// The answer: how far each publisher's stream has come, and how many articles that made.
    Recalled { streams: Vec<(Address, Sequence)>, articles: u64 },
    /// To a publisher: list and drop what these subscribers lack, given how far each has come.
    /// It answers with `Drained`.
    Forget { only: Option<Address>, streams: Vec<(Address, Sequence)> },
    /// To the coordinator, before the answer to `Recall` or `Forget`.
    Stranded(Stranded),
}

impl<'a> From<Delivery<'a>> for Message<'a> {
    fn from(delivery: Delivery<'a>) -> Self {
        Message::Delivery(Box::new(delivery))
    }
}

impl Tagged for Delivery<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Parcel(parcel) | Self::Link { crossing: Crossing::Parcel { parcel, .. }, .. } => {
                parcel.kind()
            }
            Self::Link { crossing: Crossing::Acks(_), .. } => "hop-ack",
            Self::Link { crossing: Crossing::Echo { .. }, .. } => "echo",
            _ => self.into(),
        }
    }

    fn is_routine(&self) -> bool {
        matches!(
            self,
            Self::Link { crossing: Crossing::Echo { .. }, .. }
                | Self::KeepAlive { .. }
                | Self::Alive { .. }
                | Self::Survey(_)
                | Self::View(..)
        )
    }
}

impl fmt::Display for Delivery<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parcel(parcel) | Self::Link { crossing: Crossing::Parcel { parcel, .. }, .. } => {
                parcel.fmt(f)
            }
            Self::Posting(Posting { term, .. }) => write!(f, "term={}", term.0),
            Self::Announce(Incumbent { relay, term, .. }) => {
                write!(f, "relay={relay} term={}", term.0)
            }
            Self::Report { links, .. } => {
                let dead = links.iter().filter(|link| !link.is_up).map(|link| link.peer);
                write!(f, "dead={:?}", IdList::from_iter(dead))
            }
            Self::Routes { edition, .. } => write!(f, "edition={}.{}", edition.0.0, edition.1),
            Self::Attach(gateway) => write!(f, "relay={}", gateway.site.relay),
            Self::Booked { audience, .. } => write!(f, "count={}", audience.len()),
            Self::Exclusive(Exclusive { category, subscriber, .. }) => {
                write!(f, "category={category} subscriber={subscriber}")
            }
            Self::Arrived { trail, .. } => write!(f, "via={:?}", IdList::from_iter(trail.clone())),
            Self::Fetched { count } => write!(f, "count={count}"),
            Self::Stranded(stranded) => write!(f, "count={}", stranded.count),
            _ => Ok(()),
        }
    }
}

impl Faulty for PubSub {
    fn passage<'m>(message: &'m Message<'_>) -> Passage<'m> {
        match message.delivery() {
            Some(Delivery::Link { relay, .. }) => Passage::Link(Peer(relay.0)),
            Some(Delivery::Faults(faults)) => Passage::Faults(faults),
            _ => Passage::Direct,
        }
    }

    fn applied() -> Message<'static> {
        Delivery::Applied.into()
    }

    fn stamp(message: &mut Message<'_>, time: Duration) {
        if let Message::Delivery(delivery) = message
            && let Delivery::Link { crossing: Crossing::Echo { on_link, .. }, .. } = &mut **delivery
        {
            *on_link += time;
        }
    }
}
