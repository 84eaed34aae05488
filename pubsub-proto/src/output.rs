//! What a run produces.

use std::io::Write;

use pubsub_grid::Coord;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::event::BadLine;
use crate::relay::{Milliseconds, Notice, Recovery, Tree};
use crate::{CategoryId, IdList, PublisherId, Rank, RegionId, RelayId, SubscriberId};

/// What the nodes of [`PubSub`](crate::PubSub) give to their sinks.
#[derive(Debug)]
pub enum Output<'a> {
    /// A result of the event on this line of the file. Rank 0 emits them, in event order.
    Record(u64, Record<'a>),
    /// A line that was not run.
    BadLine(&'a BadLine),
    /// Every event so far is done, and input or time is awaited, so nothing should be held back.
    CaughtUp,
    /// A subscriber's next article, on the subscriber's rank.
    Article(SubscriberId, Article<'a>),
    /// The subscriber is leaving. Its articles must be stored now, since its id may join again on
    /// another rank.
    InboxClosed(SubscriberId),
    /// Something about reliable delivery that the user should know.
    Notice(&'a Notice),
    /// The node has taken a step to recover from a fault, real or suspected.
    Recovery(Recovery),
}

/// One printed line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are named after what they hold")]
pub enum Record<'a> {
    /// The result of `J`.
    PublisherJoined { publisher: PublisherId, rank: Rank, cell: Coord },
    /// The result of `T`.
    SubscriberJoined { subscriber: SubscriberId, rank: Rank },
    /// One match of `S`, or of a late `J`.
    Subscribed {
        subscriber: SubscriberId,
        subscriber_rank: Rank,
        publisher: PublisherId,
        publisher_rank: Rank,
    },
    /// The result of `P`.
    Published { publisher: PublisherId, category: CategoryId, notified: IdList<'a, SubscriberId> },
    /// The result of `L`.
    Left { subscriber: SubscriberId, rank: Rank, received: u64 },
    /// A publisher's answer to `G`.
    PublisherCounts(&'a PublisherCounts),
    /// A subscriber's answer to `G`.
    SubscriberCounts(&'a SubscriberCounts),
    /// The result of `X`. With relays it has those that the article passed: none if it still waits.
    Exclusive {
        publisher: PublisherId,
        category: CategoryId,
        subscriber: SubscriberId,
        #[serde(skip_serializing_if = "Option::is_none")]
        via: Option<&'a [RelayId]>,
    },
    /// The result of `FETCH`.
    Fetched { subscriber: SubscriberId, count: u64 },
    /// One region's answer to `ROUTES`.
    Tree {
        region: RegionId,
        #[serde(flatten, serialize_with = "in_milliseconds")]
        tree: &'a Tree,
    },
}

fn in_milliseconds<S: Serializer>(tree: &&Tree, serializer: S) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct("Tree", 2)?;
    fields.serialize_field("weight", &Milliseconds(tree.weight).get())?;
    fields.serialize_field("links", &tree.links)?;
    fields.end()
}

impl Record<'_> {
    /// Appends the start of a record's line of JSON, which names the line of its event.
    #[inline]
    pub fn open_json(line: u64, buffer: &mut Vec<u8>) {
        buffer.extend_from_slice(b"{\"line\":");
        crate::append::decimal(buffer, line);
    }

    /// Appends the rest of that line, which is the same for any event with this result.
    pub fn close_json(&self, buffer: &mut Vec<u8>) {
        let opening_brace = buffer.len();
        write_json_line(self, buffer);
        buffer[opening_brace] = b',';
    }
}

/// A publisher's state at a `G`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublisherCounts {
    /// Whose counts these are.
    pub publisher: PublisherId,
    /// Its distinct subscribers.
    pub subscribers: u64,
    /// Its articles so far.
    pub published: u64,
    /// The same for each of its categories, ascending, under [`Detail::categories`].
    pub categories: Vec<PublishedIn>,
}

/// A publisher's counts for one category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublishedIn {
    /// The category.
    pub category: CategoryId,
    /// Its subscribers.
    pub subscribers: u64,
    /// The articles in it so far.
    pub published: u64,
}

/// A subscriber's state at a `G`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubscriberCounts {
    /// Whose counts these are.
    pub subscriber: SubscriberId,
    /// The distinct publishers that it is subscribed to.
    pub publishers: u64,
    /// Its articles so far.
    pub received: u64,
    /// The categories that it has had articles in, ascending, under [`Detail::categories`].
    pub categories: Vec<ReceivedIn>,
}

/// A subscriber's count for one category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReceivedIn {
    /// The category.
    pub category: CategoryId,
    /// The articles received in it.
    pub received: u64,
}

/// The output that costs memory or time, and so is made only when a sink wants it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detail {
    /// Subscribers emit their articles, and do not only count them.
    pub articles: bool,
    /// `G` counts each category too.
    pub categories: bool,
}

impl Detail {
    /// All output.
    pub const FULL: Detail = Detail { articles: true, categories: true };
}

/// What a subscriber receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Article<'a> {
    /// Who published it.
    pub publisher: PublisherId,
    /// In which category.
    pub category: CategoryId,
    /// Its place among that publisher's articles, from 1.
    pub number: u64,
    /// Its content.
    #[serde(serialize_with = "as_text")]
    pub body: &'a [u8],
}

impl Article<'_> {
    /// Appends the article as a line of an inbox file.
    pub fn write_json(&self, buffer: &mut Vec<u8>) {
        write_json_line(self, buffer);
    }
}

/// An [`Article`] with its own copy of the body, so that it can wait.
#[derive(Debug)]
pub struct KeptArticle {
    head: Article<'static>,
    body: Box<[u8]>,
}

impl From<Article<'_>> for KeptArticle {
    fn from(article: Article<'_>) -> Self {
        KeptArticle { head: Article { body: &[], ..article }, body: article.body.into() }
    }
}

impl KeptArticle {
    /// The article.
    pub fn article(&self) -> Article<'_> {
        Article { body: &self.body, ..self.head }
    }
}

fn as_text<S: Serializer>(body: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(str::from_utf8(body).map_err(serde::ser::Error::custom)?)
}

fn write_json_line(value: &impl Serialize, buffer: &mut Vec<u8>) {
    serde_json::to_writer(buffer.by_ref(), value)
        .expect("records and the bodies of events are text");
    buffer.push(b'\n');
}
