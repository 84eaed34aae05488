//! What an event file means: each event done at once, in one place, with no messages.
//!
//! It shares only the reader with the real roles, so that it can judge them.

mod network;
mod waiting;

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
use pubsub_proto::relay::{Attachment, NetworkEvent};
use pubsub_proto::{CategoryId, IdList, PublisherId, Rank, RankCount, RelayId, SubscriberId};

use self::network::Network;
pub use self::network::Pace;
use self::waiting::Waiting;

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
    /// `None` refuses relays.
    pace: Option<Pace>,
    last_line: Option<u64>,
    network: Network,
    waiting: Waiting,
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
    at: Attachment,
}

#[derive(Debug)]
struct Subscriber {
    rank: Rank,
    categories: BTreeSet<CategoryId>,
    publishers: BTreeSet<PublisherId>,
    received: BTreeMap<CategoryId, u64>,
    at: Attachment,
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
            pace: None,
            last_line: None,
            network: Network::default(),
            waiting: Waiting::default(),
        }
    }

    /// Ends the file after this line, where a run has stopped at its limit of waiting articles.
    pub fn stopping_after(self, last_line: Option<u64>) -> Self {
        Model { last_line, ..self }
    }

    /// Takes files with relays too. Those have no one result, so this gives one of its bounds.
    pub fn at_pace(self, pace: Pace) -> Self {
        Model { pace: Some(pace), ..self }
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
        let mut run = || {
            while let NextLine::Line(line, text) = lines.next_line()
                && self.last_line.is_none_or(|last| line <= last)
            {
                match checker.check(line, text)? {
                    Some(Event::Network(NetworkEvent::Relay(..))) if self.pace.is_none() => {
                        let cause = "with relays, what is printed depends on timing".to_owned();
                        let fix = "judge this file with `pubsub explore`".to_owned();
                        return Err(Box::new(BadLine::new(line, text, 0..text.len(), cause, fix)));
                    }
                    Some(event) => self.apply(line, &event, emit),
                    None => {}
                }
            }
            Ok(())
        };
        let ran = run();
        self.drain(emit);
        for id in BTreeSet::from_iter(self.subscribers.keys().copied()) {
            self.waiting.list_and_drop(id, emit);
        }
        ran
    }

    /// Does one event, which a [`Checker`] must have passed.
    pub fn apply(&mut self, line: u64, event: &Event<'_>, emit: Emit<'_>) {
        if let Event::Count
        | Event::Leave(_)
        | Event::Exclusive(..)
        | Event::Fetch(..)
        | Event::Network(NetworkEvent::Routes) = event
        {
            self.drain(emit);
        }
        let print = &mut |record: Record<'_>| emit(&Output::Record(line, record));
        match *event {
            Event::Grid(grid) => self.width = grid.width(),
            Event::JoinPublisher(id, ref categories, at) => {
                self.join_publisher(id, categories, at, print)
            }
            Event::JoinSubscriber(id, at) => self.join_subscriber(id, at, print),
            Event::Subscribe(id, ref categories) => self.subscribe(id, categories, print),
            Event::Publish(publisher, category, ref body) => {
                let audience = self.audience(category);
                print(Record::Published { publisher, category, notified: audience.borrowed() });
                let article = self.number(publisher, category, body);
                self.send(audience.iter(), article, emit);
            }
            Event::Contend(algorithm, category, ref ids) => {
                self.contend(line, algorithm, category, ids, emit)
            }
            Event::Leave(id) => {
                self.leave(id, print);
                self.waiting.list_and_drop(id, emit);
            }
            Event::Count => self.count(print),
            Event::Exclusive(publisher, category, subscriber, ref body) => {
                let path = self.path(publisher, subscriber);
                print(Record::Exclusive { publisher, category, subscriber, via: path.as_deref() });
                let article = self.number(publisher, category, body);
                self.send([subscriber], article, emit);
                self.drain(emit);
            }
            Event::Poll(id) => self.poll(id, emit),
            Event::Fetch(subscriber, most) => {
                let count = self.fetch(subscriber, most, emit);
                emit(&Output::Record(line, Record::Fetched { subscriber, count }));
            }
            Event::Network(event) => {
                match event {
                    NetworkEvent::Move(id, relay) => self.subscriber(id).at.relay = Some(relay),
                    NetworkEvent::Relay(..) => {
                        let primary = self.place();
                        self.place_apart_from(Some(primary));
                    }
                    _ => {}
                }
                self.network.apply(event, print);
            }
        }
    }

    fn place(&mut self) -> Rank {
        self.place_apart_from(None).expect("there is a rank")
    }

    fn place_apart_from(&mut self, taken: Option<Rank>) -> Option<Rank> {
        let others = self.nodes_on.iter_mut().filter(|(rank, _)| Some(**rank) != taken);
        let (&rank, nodes) = others.min_by_key(|(_, nodes)| **nodes)?;
        *nodes += 1;
        Some(rank)
    }

    /// In a file with relays: those that an exclusive would pass now, if it could leave and arrive.
    fn path(&self, from: PublisherId, to: SubscriberId) -> Option<Vec<RelayId>> {
        let Attachment { relay, pulls } = self.publishers[&from].at;
        let path = self.network.shortest_path(relay?, self.subscribers[&to].at.relay?);
        Some(path.filter(|_| !pulls).unwrap_or_default())
    }

    fn join_publisher(
        &mut self,
        id: PublisherId,
        categories: &Categories<'_>,
        at: Attachment,
        print: &mut dyn FnMut(Record<'_>),
    ) {
        let index = self.publishers.len() as u32;
        let (rank, cell) = (self.place(), Coord::new(index % self.width, index / self.width));
        let published = categories.iter().map(|category| (category, 0)).collect();
        self.publishers.insert(id, Publisher { rank, cell, published, subscribers: 0, at });
        print(Record::PublisherJoined { publisher: id, rank, cell });
        let mut standing = BTreeSet::new();
        for category in categories.iter() {
            self.writers.entry(category).or_default().push(id);
            standing.extend(self.readers.get(&category).into_iter().flatten());
        }
        standing.into_iter().for_each(|subscriber| print(self.connect(subscriber, id)));
    }

    fn join_subscriber(
        &mut self,
        id: SubscriberId,
        at: Attachment,
        print: &mut dyn FnMut(Record<'_>),
    ) {
        let rank = self.place();
        let (categories, publishers, received) = Default::default();
        self.subscribers.insert(id, Subscriber { rank, categories, publishers, received, at });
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

    fn audience(&self, category: CategoryId) -> IdList<'static, SubscriberId> {
        self.readers.get(&category).into_iter().flatten().copied().collect()
    }

    fn number<'a>(
        &mut self,
        publisher: PublisherId,
        category: CategoryId,
        body: &'a str,
    ) -> Article<'a> {
        let published = &mut self.publisher(publisher).published;
        *published.entry(category).or_default() += 1;
        Article { publisher, category, number: published.values().sum(), body: body.as_bytes() }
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
        let (audience, mut articles) = (self.audience(category), HashMap::<_, VecDeque<_>>::new());
        for &publisher in printed {
            print(Record::Published { publisher, category, notified: audience.borrowed() });
            articles.entry(publisher).or_default().push_back(self.number(publisher, category, ""));
        }
        for id in if may_differ { &seen.received } else { printed } {
            let article = articles.get_mut(id).and_then(VecDeque::pop_front);
            self.send(
                audience.iter(),
                article.expect("both orders have the same publishers"),
                emit,
            );
        }
    }

    fn leave(&mut self, id: SubscriberId, print: &mut dyn FnMut(Record<'_>)) {
        let Subscriber { rank, categories, publishers, received, .. } =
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
