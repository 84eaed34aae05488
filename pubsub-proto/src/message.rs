//! The messages of publish/subscribe. `docs/protocol.md` shows how they fit together.

use std::fmt;

use pubsub_grid::{Coord, Direction, Grid, Wave};
use serde::{Deserialize, Serialize};

use crate::bundle::Bundle;
use crate::event::{Categories, excerpt};
use crate::id::EventIndex;
use crate::mutex::{LockMessage, NodeId, Setup, Traffic};
use crate::output::{Detail, PublisherCounts, SubscriberCounts};
use crate::relay::{Delivery, Mode};
use crate::{Address, CategoryId, IdList, PublisherId, Rank, SubscriberId, Tagged};

/// Numbers the batches: runs of events that are acknowledged and printed together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BatchNumber(pub u64);

/// An event's place in the run. Stamps sort in event order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp {
    /// The event's batch.
    pub batch: BatchNumber,
    /// Its place in that batch.
    pub index: EventIndex,
    /// Every earlier event was done when this one began, so no watermark need be waited for.
    /// Under `--serial` this is always so.
    pub leading: bool,
}

/// A number of traversals (`S` and `L` events), counted from the start of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Traversals(pub u64);

/// What `S` and `L` carry across the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traversal {
    /// The event.
    pub stamp: Stamp,
    /// The traversals before this one.
    pub after: Traversals,
    /// The traversals that no unfinished event precedes, which a publisher is free to apply.
    pub finished: Traversals,
    /// The publishers at the event. Later ones are not visited.
    pub publishers: u32,
    /// Where it is going.
    pub wave: Wave,
    /// Whom it concerns.
    pub subscriber: SubscriberId,
}

/// All that a new publisher is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublisherJoin<'a> {
    /// The event.
    pub stamp: Stamp,
    /// The traversals before it, which this publisher will never see.
    pub after: Traversals,
    /// Its id.
    pub id: PublisherId,
    /// The grid, with this publisher on it.
    pub grid: Grid,
    /// Its cell.
    pub cell: Coord,
    /// Its categories.
    #[serde(borrow)]
    pub categories: Categories<'a>,
    /// Its left and lower neighbours, where it has them.
    pub neighbours: Vec<(Direction, Address)>,
    /// The subscriptions that already stand in its categories, by ascending id.
    pub standing: Vec<Subscription>,
    /// What it must report.
    pub detail: Detail,
    /// Its relay, and whether it pulls.
    pub mode: Mode,
}

/// A subscriber's interest in one publisher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subscription {
    /// The subscriber.
    pub subscriber: SubscriberId,
    /// Where its articles go.
    pub address: Address,
    /// Bit `n` is set if it wants the publisher's `n`th category, in ascending order.
    pub topics: u64,
}

/// All that a publisher is told of a `C`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contention {
    /// The event. It is always leading, and alone in its batch.
    pub stamp: Stamp,
    /// The traversals before it.
    pub after: Traversals,
    /// Where the articles go.
    pub category: CategoryId,
    /// The lock.
    pub setup: Setup,
    /// This publisher's id in the lock.
    pub me: NodeId,
    /// The publishers of the lock, by their ids in it.
    pub peers: Vec<Address>,
    /// How many articles this publisher has, at least one.
    pub articles: u32,
}

impl Contention {
    /// The publisher that is `node` in the lock.
    pub fn address(&self, node: NodeId) -> Address {
        self.peers[node.index() - NodeId::FIRST.index()]
    }
}

/// One message between two nodes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the fields are named after what they hold")]
pub enum Message<'a> {
    /// `J`, from the coordinator. It makes the publisher.
    JoinPublisher(#[serde(borrow)] Box<PublisherJoin<'a>>),
    /// From a new publisher to a neighbour, which has it on this `side`.
    Greet { side: Direction },
    /// The neighbour's answer.
    Welcome,
    /// From a publisher that joined late to a subscriber whose subscription it took on.
    Adopted { stamp: Stamp, publisher: PublisherId },
    /// `T`, from the coordinator. It makes the subscriber.
    JoinSubscriber { stamp: Stamp, id: SubscriberId, detail: Detail, mode: Mode },
    /// `S`, along the snake, with the number of publishers that have matched so far.
    Subscribe { traversal: Traversal, address: Address, categories: Categories<'a>, matches: u32 },
    /// From a matching publisher, at this `position` on the snake, to the subscriber.
    Registered { stamp: Stamp, publisher: PublisherId, position: u32 },
    /// From the snake's last publisher to the subscriber.
    Matches { stamp: Stamp, matches: u32 },
    /// The subscriber's acknowledgement of `S`, with the matches in traversal order.
    Subscribed { stamp: Stamp, publishers: Vec<(PublisherId, Rank)>, wants_watermark: bool },
    /// `P`, from the coordinator. The publisher holds it until it has seen `after` traversals.
    Publish {
        stamp: Stamp,
        after: Traversals,
        category: CategoryId,
        #[serde(with = "serde_bytes")]
        body: &'a [u8],
    },
    /// From the publisher to each subscriber of the category. The stamp is the first article's.
    Article { stamp: Stamp, publisher: PublisherId, category: CategoryId, bundle: Bundle<'a> },
    /// From the publisher to the coordinator: whom it has sent the articles of these events.
    Notified {
        batch: BatchNumber,
        events: IdList<'a, EventIndex>,
        audience: IdList<'a, SubscriberId>,
    },
    /// `L`, in two waves along the snake.
    Leave { traversal: Traversal },
    /// From the coordinator to a leaving subscriber, when all its articles have arrived.
    Dismiss { stamp: Stamp },
    /// The subscriber's last message.
    Left { stamp: Stamp, received: u64 },
    /// `G`, from the coordinator. A publisher holds it as it does `Publish`; a subscriber is sent
    /// it only when all earlier articles have arrived.
    Count { stamp: Stamp, after: Traversals },
    /// A publisher's answer.
    PublisherCounts { stamp: Stamp, counts: PublisherCounts },
    /// A subscriber's answer.
    SubscriberCounts { stamp: Stamp, counts: SubscriberCounts },
    /// To the coordinator: `count` more of the things that it awaits for this batch are done.
    Ack { batch: BatchNumber, count: u32, wants_watermark: bool },
    /// To the subscribers that asked: everything up to the end of this batch has arrived.
    Watermark { batch: BatchNumber },
    /// `C`, from the coordinator to each of its publishers.
    Contend(Box<Contention>),
    /// Between those publishers.
    Lock { batch: BatchNumber, from: NodeId, message: LockMessage },
    /// From the holder of the lock to each subscriber, which takes it in the order of arrival.
    #[strum(serialize = "article")]
    LockedArticle { batch: BatchNumber, publisher: PublisherId, category: CategoryId, number: u64 },
    /// From the holder to the coordinator: whom it has sent that article.
    Entered { batch: BatchNumber, publisher: PublisherId, audience: IdList<'a, SubscriberId> },
    /// The answer to either. The holder releases the lock when it has them all.
    Receipt,
    /// To the coordinator, from a publisher that has no more articles for its `C`.
    Traffic { batch: BatchNumber, node: NodeId, traffic: Traffic },
    /// All that concerns relays, exclusives and pulling. It is boxed to keep the others small.
    Delivery(#[serde(borrow, with = "out_of_line")] Box<Delivery<'a>>),
}

/// Keeps a rare and large variant's code out of that which every message runs through.
mod out_of_line {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[inline(never)]
    pub fn serialize<T: Serialize, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        value.serialize(to)
    }

    #[inline(never)]
    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<T, D::Error> {
        T::deserialize(from)
    }
}

impl<'a> Message<'a> {
    /// The message, if it is one of reliable delivery.
    pub fn delivery(&self) -> Option<&Delivery<'a>> {
        match self {
            Self::Delivery(delivery) => Some(delivery),
            _ => None,
        }
    }
}

impl Tagged for Message<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Lock { message, .. } => message.kind(),
            Self::Delivery(delivery) => delivery.kind(),
            _ => self.into(),
        }
    }

    fn weight(&self) -> u64 {
        match self {
            Self::Article { bundle, .. } => bundle.count.into(),
            Self::Notified { events, .. } => events.len() as u64,
            _ => 1,
        }
    }

    fn is_routine(&self) -> bool {
        self.delivery().is_some_and(Tagged::is_routine)
    }
}

impl fmt::Display for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_BYTES: usize = 80;
        let shown = |body: &[u8]| match body {
            [] => String::new(),
            _ => {
                let start = String::from_utf8_lossy(&body[..body.len().min(2 * SHOWN_BYTES)]);
                format!(" body={:?}", excerpt(&start, SHOWN_BYTES))
            }
        };
        match self {
            Self::JoinPublisher(join) => {
                write!(f, "id={} cell={} categories={:?}", join.id, join.cell, join.categories)
            }
            Self::Adopted { publisher, .. } | Self::Registered { publisher, .. } => {
                write!(f, "publisher={publisher}")
            }
            Self::JoinSubscriber { id, .. } => write!(f, "id={id}"),
            Self::Subscribe { traversal, categories, matches, .. } => {
                write!(f, "{traversal} categories={categories:?} matches={matches}")
            }
            Self::Matches { matches, .. } => write!(f, "matches={matches}"),
            Self::Subscribed { publishers, .. } => write!(f, "publishers={}", publishers.len()),
            Self::Publish { category, body, .. } => write!(f, "category={category}{}", shown(body)),
            Self::Article { category, bundle, .. } => {
                write!(f, "category={category}")?;
                bundle
                    .items()
                    .try_for_each(|item| write!(f, " number={}{}", item.number, shown(item.body)))
            }
            Self::Contend(terms) => {
                let Contention { setup, category, articles, .. } = **terms;
                write!(f, "lock={} category={category} articles={articles}", setup.algorithm)
            }
            Self::Lock { message, .. } => message.fmt(f),
            Self::Delivery(delivery) => delivery.fmt(f),
            Self::LockedArticle { category, number, .. } => {
                write!(f, "category={category} number={number}")
            }
            Self::Notified { audience, .. } | Self::Entered { audience, .. } => {
                write!(f, "count={}", audience.len())
            }
            Self::Leave { traversal } => traversal.fmt(f),
            Self::Left { received, .. } => write!(f, "received={received}"),
            Self::PublisherCounts { counts, .. } => {
                write!(f, "subscribers={} published={}", counts.subscribers, counts.published)
            }
            Self::SubscriberCounts { counts, .. } => {
                write!(f, "publishers={} received={}", counts.publishers, counts.received)
            }
            Self::Ack { count: count @ 2.., .. } => write!(f, "count={count}"),
            Self::Watermark { batch } => write!(f, "batch={}", batch.0),
            Self::Greet { .. }
            | Self::Welcome
            | Self::Receipt
            | Self::Traffic { .. }
            | Self::Dismiss { .. }
            | Self::Count { .. }
            | Self::Ack { .. } => Ok(()),
        }
    }
}

impl fmt::Display for Traversal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "subscriber={} for={}", self.subscriber, self.wave.target())
    }
}
