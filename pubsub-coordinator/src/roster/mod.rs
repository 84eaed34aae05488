//! The membership table: who is present, where, and whether an event makes sense.

mod delivery;

use std::collections::BTreeMap;
use std::mem;

use hashbrown::{HashMap, HashSet};
use pubsub_grid::{Coord, Direction, Grid};
use pubsub_proto::event::{Categories, DEFAULT_GRID, Event};
use pubsub_proto::message::Subscription;
use pubsub_proto::mutex::MAX_NODES;
use pubsub_proto::{Address, CategoryId, Group, PublisherId, RankCount, SubscriberId};

use crate::placement::Placement;
use crate::problem::{Fault, Problem, WHOLE_LINE};
use crate::relay::{Atlas, NetworkProblem};

/// How many departures are remembered at least, for the sake of error messages.
const RECENT_DEPARTURES: usize = 4096;

#[derive(Debug)]
pub(crate) struct Roster {
    grid: Grid,
    placement: Placement,
    publishers: HashMap<PublisherId, Member<Categories<'static>>>,
    /// The publishers in the grid's filling order.
    cells: Vec<Address>,
    subscribers: HashMap<SubscriberId, Member<Vec<CategoryId>>>,
    readers: HashMap<CategoryId, HashSet<SubscriberId>>,
    /// The lines on which subscribers left: the newest, and the generation before them.
    departures: [HashMap<SubscriberId, u64>; 2],
    atlas: Atlas,
    /// The first join without `AT`.
    unattached_since: Option<u64>,
    has_pulled: bool,
}

#[derive(Debug)]
struct Member<C> {
    address: Address,
    since_line: u64,
    categories: C,
    pulls: bool,
}

/// Whom a valid event concerns: the node that joins, publishes, subscribes or leaves.
pub(crate) type Subject = Address;

impl Roster {
    pub(crate) fn new(ranks: RankCount) -> Self {
        Roster {
            grid: DEFAULT_GRID.with_occupied(0),
            placement: Placement::new(ranks),
            publishers: HashMap::new(),
            cells: Vec::new(),
            subscribers: HashMap::new(),
            readers: HashMap::new(),
            departures: Default::default(),
            atlas: Atlas::default(),
            unattached_since: None,
            has_pulled: false,
        }
    }

    /// Enters an event in the table. One that is refused changes nothing.
    #[inline]
    pub(crate) fn admit(&mut self, line: u64, event: &Event<'_>) -> Result<Subject, Fault> {
        match *event {
            Event::Publish(id, category, _) => self.publisher_of(id, category),
            Event::Grid(grid) => self.resize(grid).map(|()| Address::COORDINATOR),
            Event::JoinPublisher(id, ref categories, at) => {
                self.join(line, at, |roster| roster.add_publisher(line, id, categories, at.pulls))
            }
            Event::JoinSubscriber(id, at) => {
                self.join(line, at, |roster| roster.add_subscriber(line, id, at.pulls))
            }
            Event::Subscribe(id, ref categories) => self.subscribe(id, categories),
            Event::Leave(id) => self.remove_subscriber(line, id),
            Event::Count => Ok(Address::COORDINATOR),
            Event::Contend(_, category, ref ids) => self.check_contenders(ids, category),
            Event::Exclusive(id, category, to, _) => {
                self.publisher_of(id, category).and_then(|from| self.subscriber(to).and(Ok(from)))
            }
            Event::Poll(id) => self.pull_publisher(id),
            Event::Fetch(id, _) => self.pull_subscriber(id),
            Event::Network(event) => self.admit_network(line, event),
        }
        .map_err(|problem| problem.at(WHOLE_LINE))
    }

    pub(crate) fn subscriber(&self, id: SubscriberId) -> Result<Address, Problem> {
        self.subscribers.get(&id).map(|member| member.address).ok_or_else(|| self.absent(id))
    }

    pub(crate) fn grid(&self) -> Grid {
        self.grid
    }

    pub(crate) fn publishers(&self) -> &[Address] {
        &self.cells
    }

    pub(crate) fn publisher_at(&self, cell: Coord) -> Option<Address> {
        self.grid.index(cell).map(|index| self.cells[index as usize])
    }

    /// The publishers that were there before the newest, on `cell`, and that it must greet.
    pub(crate) fn neighbours(&self, cell: Coord) -> Vec<(Direction, Address)> {
        let neighbours = self.grid.neighbours(cell);
        neighbours.filter_map(|(side, cell)| Some((side, self.publisher_at(cell)?))).collect()
    }

    /// The publishers among `ids` in snake order, each with how often it is named.
    pub(crate) fn along_the_snake(&self, ids: &[PublisherId]) -> Vec<(Address, u32)> {
        let mut contenders = BTreeMap::new();
        for id in ids {
            let address = self.publishers[id].address;
            // Serial numbers rise with every join, and so they do along `cells`.
            let index = self.cells.partition_point(|other| other.serial() < address.serial());
            let position =
                self.grid.cell(index as u32).and_then(|cell| self.grid.snake_position(cell));
            contenders.entry(position).or_insert((address, 0)).1 += 1;
        }
        contenders.into_values().collect()
    }

    pub(crate) fn subscribers(&self) -> Group {
        let mut addresses: Vec<_> =
            self.subscribers.values().map(|member| member.address).collect();
        // The table's own order changes from run to run.
        addresses.sort_unstable();
        addresses.into()
    }

    pub(crate) fn nodes(&self) -> usize {
        self.publishers.len() + self.subscribers.len()
    }

    /// How many deliveries an article will cause. Only the window's size depends on it.
    #[inline]
    pub(crate) fn readers_of(&self, category: CategoryId) -> usize {
        self.readers.get(&category).map_or(0, HashSet::len)
    }

    /// The subscriptions that a new publisher of these categories takes on, by ascending id.
    pub(crate) fn standing_in(&self, categories: &Categories<'_>) -> Vec<Subscription> {
        let mut topics_of = BTreeMap::<SubscriberId, u64>::new();
        for (place, category) in categories.iter().enumerate() {
            for &reader in self.readers.get(&category).into_iter().flatten() {
                *topics_of.entry(reader).or_default() |= 1 << place;
            }
        }
        let subscription = |(subscriber, topics)| Subscription {
            subscriber,
            address: self.subscribers[&subscriber].address,
            topics,
        };
        topics_of.into_iter().map(subscription).collect()
    }

    #[inline(always)]
    pub(crate) fn publisher_of(
        &self,
        id: PublisherId,
        category: CategoryId,
    ) -> Result<Address, Problem> {
        let member = self.publishers.get(&id).ok_or(Problem::UnknownPublisher(id))?;
        if member.categories.position(category).is_some() {
            return Ok(member.address);
        }
        Err(Problem::ForeignCategory { publisher: id, category, own: member.categories.clone() })
    }

    #[cold]
    fn check_contenders(
        &self,
        ids: &[PublisherId],
        category: CategoryId,
    ) -> Result<Subject, Problem> {
        if self.lets_articles_wait() {
            return Err(NetworkProblem::Contest.into());
        }
        ids.iter().try_for_each(|&id| self.publisher_of(id, category).map(drop))?;
        match self.along_the_snake(ids).len() > MAX_NODES as usize {
            true => Err(Problem::CrowdedContest),
            false => Ok(Address::COORDINATOR),
        }
    }

    fn resize(&mut self, grid: Grid) -> Result<(), Problem> {
        if !self.cells.is_empty() {
            return Err(Problem::LateGrid);
        }
        self.grid = grid.with_occupied(0);
        Ok(())
    }

    fn add_publisher(
        &mut self,
        line: u64,
        id: PublisherId,
        categories: &Categories<'static>,
        pulls: bool,
    ) -> Result<Address, Problem> {
        if let Some(member) = self.publishers.get(&id) {
            return Err(Problem::PublisherInUse { id, since_line: member.since_line });
        }
        self.grid.occupy_next().ok_or(Problem::FullGrid(self.grid))?;
        let address = self.placement.place();
        self.cells.push(address);
        self.publishers.insert(
            id,
            Member { address, since_line: line, categories: categories.clone(), pulls },
        );
        Ok(address)
    }

    fn add_subscriber(
        &mut self,
        line: u64,
        id: SubscriberId,
        pulls: bool,
    ) -> Result<Address, Problem> {
        if let Some(member) = self.subscribers.get(&id) {
            return Err(Problem::SubscriberInUse { id, since_line: member.since_line });
        }
        let address = self.placement.place();
        self.subscribers
            .insert(id, Member { address, since_line: line, categories: Vec::new(), pulls });
        Ok(address)
    }

    fn subscribe(
        &mut self,
        id: SubscriberId,
        categories: &Categories<'_>,
    ) -> Result<Address, Problem> {
        let Some(member) = self.subscribers.get_mut(&id) else { return Err(self.absent(id)) };
        for category in categories.iter() {
            if self.readers.entry(category).or_default().insert(id) {
                member.categories.push(category);
            }
        }
        Ok(member.address)
    }

    fn remove_subscriber(&mut self, line: u64, id: SubscriberId) -> Result<Address, Problem> {
        let member = self.subscribers.remove(&id).ok_or_else(|| self.absent(id))?;
        for category in member.categories {
            let readers = self.readers.get_mut(&category).expect("it subscribed to this");
            readers.remove(&id);
            if readers.is_empty() {
                self.readers.remove(&category);
            } else if is_sparse(readers.len(), readers.capacity()) {
                readers.shrink_to_fit();
            }
        }
        if is_sparse(self.subscribers.len(), self.subscribers.capacity()) {
            self.subscribers.shrink_to_fit();
        }
        self.placement.free(member.address);
        let [newest, older] = &mut self.departures;
        if newest.len() == RECENT_DEPARTURES {
            mem::swap(newest, older);
            newest.clear();
        }
        newest.insert(id, line);
        Ok(member.address)
    }

    fn absent(&self, id: SubscriberId) -> Problem {
        match self.departures.iter().find_map(|departures| departures.get(&id)) {
            Some(&on_line) => Problem::SubscriberLeft { id, on_line },
            None => {
                Problem::UnknownSubscriber { id, may_have_left: !self.departures[1].is_empty() }
            }
        }
    }
}

/// Walking a hash table costs its capacity, so one that a crowd has left is shrunk.
fn is_sparse(len: usize, capacity: usize) -> bool {
    capacity > 256 && len < capacity / 8
}
