//! What an event file means: each event done at once, in one place, with no messages.
//!
//! It shares only the reader with the real roles, so that it can judge them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hashbrown::HashMap;
use pubsub_coordinator::Checker;
use pubsub_coordinator::reader::{Lines, NextLine};
use pubsub_grid::Coord;
use pubsub_proto::event::{BadLine, Categories, DEFAULT_GRID, Event};
use pubsub_proto::mutex::Algorithm;
use pubsub_proto::output::{
    Article, Detail, Output, PublishedIn, PublisherCounts, ReceivedIn, Record, SubscriberCounts,
};
use pubsub_proto::{CategoryId, IdList, PublisherId, Rank, RankCount, SubscriberId};

/// The state of a system between two events.
#[derive(Debug)]
pub struct Model {
    detail: Detail,
    width: u32,
    /// Rank 0 is among these only when it is alone.
    nodes_on: BTreeMap<Rank, usize>,
    publishers: BTreeMap<PublisherId, Publisher>,
    subscribers: HashMap<SubscriberId, Subscriber>,
    writers: HashMap<CategoryId, Vec<PublisherId>>,
    readers: HashMap<CategoryId, BTreeSet<SubscriberId>>,
    entry_orders: BTreeMap<u64, EntryOrder>,
}

/// The order in which one run's publishers took their turns in a `C`.
#[derive(Clone, Debug, Default)]
pub struct EntryOrder {
    /// As the lines were printed.
    pub printed: Vec<PublisherId>,
    /// As the subscribers got the articles. Only `none` lets that differ.
    pub received: Vec<PublisherId>,
}

#[derive(Debug)]
struct Publisher {
    rank: Rank,
    cell: Coord,
    published: BTreeMap<CategoryId, u64>,
    subscribers: u64,
}

#[derive(Debug)]
struct Subscriber {
    rank: Rank,
    categories: BTreeSet<CategoryId>,
    publishers: BTreeSet<PublisherId>,
    received: BTreeMap<CategoryId, u64>,
}

/// Where the model's output goes.
pub type Emit<'a> = &'a mut dyn FnMut(&Output<'_>);

impl Model {
    /// An empty system on `ranks` ranks.
    pub fn new(ranks: RankCount, detail: Detail) -> Self {
        let hosts = if ranks.get() == 1 { 0..1 } else { 1..ranks.get() };
        Model {
            detail,
            width: DEFAULT_GRID.width(),
            nodes_on: hosts.map(|rank| (Rank(rank), 0)).collect(),
            publishers: BTreeMap::new(),
            subscribers: HashMap::new(),
            writers: HashMap::new(),
            readers: HashMap::new(),
            entry_orders: BTreeMap::new(),
        }
    }

    /// Takes the `C` on each of these lines in the given order, if that is a legal one. Any other
    /// goes in the order in which it names its publishers.
    pub fn following(self, entry_orders: BTreeMap<u64, EntryOrder>) -> Self {
        Model { entry_orders, ..self }
    }

    /// Does the events of a file, up to its first bad line.
    pub fn run(
        &mut self,
        chunks: impl Iterator<Item = String>,
        emit: Emit<'_>,
    ) -> Result<(), Box<BadLine>> {
        let (mut lines, mut checker) = (Lines::new(chunks), Checker::default());
        while let NextLine::Line(line, text) = lines.next_line() {
            if let Some(event) = checker.check(line, text)? {
                self.apply(line, &event, emit);
            }
        }
        Ok(())
    }

    /// Does one event, which a [`Checker`] must have passed.
    pub fn apply(&mut self, line: u64, event: &Event<'_>, emit: Emit<'_>) {
        let print = &mut |record: Record<'_>| emit(&Output::Record(line, record));
        match *event {
            Event::Grid(grid) => self.width = grid.width(),
            Event::JoinPublisher(id, ref categories) => self.join_publisher(id, categories, print),
            Event::JoinSubscriber(id) => self.join_subscriber(id, print),
            Event::Subscribe(id, ref categories) => self.subscribe(id, categories, print),
            Event::Publish(id, category, ref body) => {
                let article = self.publish(id, category, body, print);
                self.deliver(article, emit);
            }
            Event::Contend(algorithm, category, ref ids) => {
                self.contend(line, algorithm, category, ids, emit)
            }
            Event::Leave(id) => self.leave(id, print),
            Event::Count => self.count(print),
        }
    }

    fn place(&mut self) -> Rank {
        let (&rank, nodes) =
            self.nodes_on.iter_mut().min_by_key(|(_, nodes)| **nodes).expect("there is a rank");
        *nodes += 1;
        rank
    }

    fn join_publisher(
        &mut self,
        id: PublisherId,
        categories: &Categories<'_>,
        print: &mut dyn FnMut(Record<'_>),
    ) {
        let index = self.publishers.len() as u32;
        let (rank, cell) = (self.place(), Coord::new(index % self.width, index / self.width));
        let published = categories.iter().map(|category| (category, 0)).collect();
        self.publishers.insert(id, Publisher { rank, cell, published, subscribers: 0 });
        print(Record::PublisherJoined { publisher: id, rank, cell });
        let mut standing = BTreeSet::new();
        for category in categories.iter() {
            self.writers.entry(category).or_default().push(id);
            standing.extend(self.readers.get(&category).into_iter().flatten());
        }
        standing.into_iter().for_each(|subscriber| print(self.connect(subscriber, id)));
    }

    fn join_subscriber(&mut self, id: SubscriberId, print: &mut dyn FnMut(Record<'_>)) {
        let rank = self.place();
        let (categories, publishers, received) = Default::default();
        self.subscribers.insert(id, Subscriber { rank, categories, publishers, received });
        print(Record::SubscriberJoined { subscriber: id, rank });
    }

    fn subscribe(
        &mut self,
        id: SubscriberId,
        categories: &Categories<'_>,
        print: &mut dyn FnMut(Record<'_>),
    ) {
        let mut matches = Vec::new();
        for category in categories.iter() {
            self.subscriber(id).categories.insert(category);
            self.readers.entry(category).or_default().insert(id);
            matches.extend(self.writers.get(&category).into_iter().flatten());
        }
        matches.sort_by_cached_key(|publisher| {
            let Coord { x, y } = self.publishers[publisher].cell;
            (y, if y % 2 == 0 { x } else { self.width - x })
        });
        matches.dedup();
        matches.into_iter().for_each(|publisher| print(self.connect(id, publisher)));
    }

    fn connect(&mut self, subscriber: SubscriberId, publisher: PublisherId) -> Record<'static> {
        let reader = self.subscriber(subscriber);
        let (subscriber_rank, is_new) = (reader.rank, reader.publishers.insert(publisher));
        let writer = self.publisher(publisher);
        writer.subscribers += u64::from(is_new);
        Record::Subscribed { subscriber, subscriber_rank, publisher, publisher_rank: writer.rank }
    }

    fn publish<'a>(
        &mut self,
        publisher: PublisherId,
        category: CategoryId,
        body: &'a str,
        print: &mut dyn FnMut(Record<'_>),
    ) -> Article<'a> {
        let notified: IdList<'_, _> =
            self.readers.get(&category).into_iter().flatten().copied().collect();
        for subscriber in notified.iter() {
            *self.subscriber(subscriber).received.entry(category).or_default() += 1;
        }
        print(Record::Published { publisher, category, notified });
        let published = &mut self.publisher(publisher).published;
        *published.entry(category).or_default() += 1;
        Article { publisher, category, number: published.values().sum(), body: body.as_bytes() }
    }

    fn deliver(&self, article: Article<'_>, emit: Emit<'_>) {
        if self.detail.articles {
            let readers = self.readers.get(&article.category).into_iter().flatten();
            readers.for_each(|&subscriber| emit(&Output::Article(subscriber, article)));
        }
    }

    fn contend(
        &mut self,
        line: u64,
        algorithm: Algorithm,
        category: CategoryId,
        named: &[PublisherId],
        emit: Emit<'_>,
    ) {
        let sorted = |ids: &[PublisherId]| {
            let mut ids = ids.to_vec();
            ids.sort_unstable();
            ids
        };
        let seen = self.entry_orders.remove(&line).unwrap_or_default();
        let printed = if sorted(&seen.printed) == sorted(named) { &seen.printed } else { named };
        let may_differ = algorithm == Algorithm::None && sorted(&seen.received) == sorted(named);
        let print = &mut |record: Record<'_>| emit(&Output::Record(line, record));
        let mut articles = HashMap::<_, VecDeque<_>>::new();
        for &id in printed {
            articles.entry(id).or_default().push_back(self.publish(id, category, "", print));
        }
        for id in if may_differ { &seen.received } else { printed } {
            let article = articles.get_mut(id).and_then(VecDeque::pop_front);
            self.deliver(article.expect("both orders have the same publishers"), emit);
        }
    }

    fn leave(&mut self, id: SubscriberId, print: &mut dyn FnMut(Record<'_>)) {
        let Subscriber { rank, categories, publishers, received } =
            self.subscribers.remove(&id).expect("it is present");
        for category in categories {
            self.readers.entry(category).or_default().remove(&id);
        }
        publishers.into_iter().for_each(|publisher| self.publisher(publisher).subscribers -= 1);
        *self.nodes_on.entry(rank).or_default() -= 1;
        print(Record::Left { subscriber: id, rank, received: received.values().sum() });
    }

    fn count(&self, print: &mut dyn FnMut(Record<'_>)) {
        let readers_of = |category| self.readers.get(&category).map_or(0, BTreeSet::len) as u64;
        for (&id, publisher) in &self.publishers {
            let by_category = publisher.published.iter().filter(|_| self.detail.categories);
            print(Record::PublisherCounts(&PublisherCounts {
                publisher: id,
                subscribers: publisher.subscribers,
                published: publisher.published.values().sum(),
                categories: by_category
                    .map(|(&category, &published)| PublishedIn {
                        category,
                        subscribers: readers_of(category),
                        published,
                    })
                    .collect(),
            }));
        }
        for (&id, subscriber) in self.subscribers.iter().collect::<BTreeMap<_, _>>() {
            let by_category = subscriber.received.iter().filter(|_| self.detail.categories);
            print(Record::SubscriberCounts(&SubscriberCounts {
                subscriber: id,
                publishers: subscriber.publishers.len() as u64,
                received: subscriber.received.values().sum(),
                categories: by_category
                    .map(|(&category, &received)| ReceivedIn { category, received })
                    .collect(),
            }));
        }
    }

    fn publisher(&mut self, id: PublisherId) -> &mut Publisher {
        self.publishers.get_mut(&id).expect("the checker knows this publisher")
    }

    fn subscriber(&mut self, id: SubscriberId) -> &mut Subscriber {
        self.subscribers.get_mut(&id).expect("the checker knows this subscriber")
    }
}
