//! Random files that use reliable delivery: a network with faults, pulling and exclusives.

use std::fmt::Write;
use std::time::Duration;

use pubsub_proto::event::{Categories, Event};
use pubsub_proto::relay::{Attachment, NetworkEvent, Pair, pair};
use pubsub_proto::{CategoryId, PublisherId, RegionId, RelayId, SubscriberId};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const CATEGORIES: u32 = 3;
const DELAYS_US: [u64; 7] = [0, 0, 500, 2_000, 5_000, 12_000, 30_000];
/// Mostly shorter than it takes to notice a fault, and at times longer than a relay keeps a parcel.
const WAITS_MS: [u64; 10] = [1, 3, 10, 10, 30, 30, 80, 160, 300, 1300];

/// What a file is made of. The same recipe always gives the same file.
#[derive(Clone, Copy, Debug)]
pub struct DeliveryRecipe {
    /// The first three form a chain. With none, the file has no relays.
    pub regions: u32,
    /// At least one for each region.
    pub relays: u32,
    /// From 1 to 16.
    pub publishers: u32,
    /// At the start; at least one.
    pub subscribers: u32,
    /// How many `P`.
    pub articles: u64,
    /// How many cuts, mends, crashes, recoveries, new delays and moves.
    pub faults: u64,
    /// How many of all other events.
    pub others: u64,
    /// Whether the file ends by mending, polling and fetching everything.
    pub heals: bool,
    /// Picks the rest.
    pub seed: u64,
}

impl DeliveryRecipe {
    /// A small network and a short file, whose sizes `seed` picks too.
    pub fn drawn(seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(17));
        let regions = random.random_range(1..=4);
        DeliveryRecipe {
            regions,
            relays: regions + random.random_range(1..=4),
            publishers: random.random_range(1..=3),
            subscribers: random.random_range(1..=4),
            articles: random.random_range(8..=30),
            faults: random.random_range(2..=10),
            others: random.random_range(2..=12),
            heals: random.random_ratio(3, 4),
            seed,
        }
    }

    /// The file.
    pub fn text(&self) -> String {
        let mut writer = Writer {
            random: Xoshiro256PlusPlus::seed_from_u64(self.seed),
            text: String::new(),
            regions: Vec::new(),
            relays: 0,
            links: Vec::new(),
            cut: Vec::new(),
            crashed: Vec::new(),
            publishers: Vec::new(),
            subscribers: Vec::new(),
        };
        (0..self.regions).for_each(|_| writer.add_region());
        (self.regions..self.relays).for_each(|_| writer.add_relay());
        (0..self.publishers).for_each(|_| writer.add_publisher());
        (0..self.subscribers).for_each(|id| writer.add_subscriber(SubscriberId(id)));
        let (mut articles, mut faults, mut others) = (self.articles, self.faults, self.others);
        while let left @ 1.. = articles + faults + others {
            let (count, write): (_, fn(&mut Writer)) = match writer.random.random_range(0..left) {
                pick if pick < faults => (&mut faults, Writer::fault),
                pick if pick < faults + others => (&mut others, Writer::other),
                _ => (&mut articles, Writer::publish),
            };
            *count -= 1;
            write(&mut writer);
        }
        if self.heals {
            writer.heal();
        }
        writer.line(Event::Count);
        writer.text
    }
}

struct Writer {
    random: Xoshiro256PlusPlus,
    text: String,
    /// The relays of each, the master first.
    regions: Vec<Vec<RelayId>>,
    relays: u32,
    links: Vec<Pair>,
    cut: Vec<Pair>,
    crashed: Vec<RelayId>,
    publishers: Vec<(PublisherId, Attachment)>,
    subscribers: Vec<(SubscriberId, Attachment)>,
}

impl Writer {
    fn line(&mut self, event: Event<'_>) {
        writeln!(self.text, "{event}").expect("a string takes any text");
    }

    fn network(&mut self, event: NetworkEvent) {
        self.line(Event::Network(event));
    }

    fn pick<T: Copy>(&mut self, list: impl Fn(&Self) -> &[T]) -> Option<T> {
        let length = list(self).len() as u32;
        let place = (length > 0).then(|| self.random.random_range(0..length))?;
        Some(list(self)[place as usize])
    }

    fn any_relay(&mut self) -> Option<RelayId> {
        (self.relays > 0).then(|| RelayId(self.random.random_range(0..self.relays)))
    }

    fn delay(&mut self) -> Duration {
        Duration::from_micros(*DELAYS_US.choose(&mut self.random).expect("there are delays"))
    }

    fn category(&mut self) -> CategoryId {
        CategoryId(self.random.random_range(0..CATEGORIES))
    }

    fn add_region(&mut self) {
        let id = self.regions.len() as u32;
        let parent = if id < 3 { id.checked_sub(1) } else { Some(self.random.random_range(0..id)) };
        self.network(NetworkEvent::Region(RegionId(id), parent.map(RegionId)));
        self.regions.push(Vec::new());
        let master = self.declare_relay(id);
        parent.inspect(|&parent| self.link(master, self.regions[parent as usize][0]));
    }

    /// Most relays get a second link, so that there is another way.
    fn add_relay(&mut self) {
        let region = self.random.random_range(0..self.regions.len() as u32);
        let others = self.regions[region as usize].clone();
        let (relay, links) = (self.declare_relay(region), self.random.random_range(1..=3u32));
        for &other in others.sample(&mut self.random, links as usize) {
            self.link(relay, other);
        }
    }

    fn declare_relay(&mut self, region: u32) -> RelayId {
        let id = RelayId(self.relays);
        self.relays += 1;
        self.regions[region as usize].push(id);
        self.network(NetworkEvent::Relay(id, RegionId(region)));
        id
    }

    fn link(&mut self, a: RelayId, b: RelayId) {
        let delay = self.delay();
        self.links.push(pair(a, b));
        self.network(NetworkEvent::Link(a, b, delay));
    }

    fn attachment(&mut self) -> Attachment {
        let one_in = if self.relays > 0 { 6 } else { 2 };
        Attachment { relay: self.any_relay(), pulls: self.random.random_ratio(1, one_in) }
    }

    fn add_publisher(&mut self) {
        let (id, at) = (PublisherId(self.publishers.len() as u32), self.attachment());
        self.publishers.push((id, at));
        self.line(Event::JoinPublisher(id, (0..CATEGORIES).map(CategoryId).collect(), at));
    }

    fn add_subscriber(&mut self, id: SubscriberId) {
        let at = self.attachment();
        self.subscribers.push((id, at));
        self.line(Event::JoinSubscriber(id, at));
        (0..2).for_each(|_| self.subscribe(id));
    }

    fn subscribe(&mut self, id: SubscriberId) {
        let categories = Categories::from_iter([self.category()]);
        self.line(Event::Subscribe(id, categories));
    }

    fn publish(&mut self) {
        let (id, _) = self.pick(|writer| &writer.publishers).expect("there is a publisher");
        let (category, body) = (self.category(), format!("at byte {}", self.text.len()));
        self.line(Event::Publish(id, category, body.into()));
    }

    fn fault(&mut self) {
        let Some(relay) = self.any_relay() else { return };
        let (Some((a, b)), Some((subscriber, _))) =
            (self.pick(|writer| &writer.links), self.pick(|writer| &writer.subscribers))
        else {
            return self.network(NetworkEvent::Crash(relay));
        };
        let event = match self.random.random_range(0..12) {
            0..3 if !self.cut.is_empty() => {
                let (a, b) = self.cut.remove(0);
                NetworkEvent::Mend(a, b)
            }
            0..6 => {
                self.cut.push((a, b));
                NetworkEvent::Cut(a, b)
            }
            6..8 if !self.crashed.is_empty() => NetworkEvent::Recover(self.crashed.remove(0)),
            6..10 => {
                self.crashed.push(relay);
                NetworkEvent::Crash(relay)
            }
            10 => NetworkEvent::Move(subscriber, relay),
            _ => NetworkEvent::Delay(a, b, self.delay() * self.random.random_range(1..=4)),
        };
        self.network(event);
    }

    fn other(&mut self) {
        let (publisher, sends) = self.pick(|writer| &writer.publishers).expect("there is one");
        let (subscriber, takes) = self.pick(|writer| &writer.subscribers).expect("there is one");
        match self.random.random_range(0..24) {
            0..4 if sends.pulls => self.line(Event::Poll(publisher)),
            4..8 if takes.pulls => {
                let most = self.random.random::<bool>().then(|| self.random.random_range(0..5));
                self.line(Event::Fetch(subscriber, most));
            }
            8..11 => {
                let category = self.category();
                self.line(Event::Exclusive(publisher, category, subscriber, "for you".into()));
            }
            11..13 => self.line(Event::Count),
            13..15 => {
                self.subscribers.retain(|&(id, _)| id != subscriber);
                self.line(Event::Leave(subscriber));
                self.add_subscriber(subscriber);
            }
            15 => self.subscribe(subscriber),
            16 => self.network(NetworkEvent::Routes),
            17 if self.publishers.len() < 16 => self.add_publisher(),
            18 if (1..8).contains(&self.relays) => self.add_relay(),
            19 if (1..6).contains(&self.regions.len()) && self.random.random() => self.add_region(),
            _ => {
                let time = *WAITS_MS.choose(&mut self.random).expect("there are times");
                self.network(NetworkEvent::Wait(Duration::from_millis(time)));
            }
        }
    }

    fn heal(&mut self) {
        self.cut.clone().into_iter().for_each(|(a, b)| self.network(NetworkEvent::Mend(a, b)));
        let pulling = self.publishers.clone().into_iter().filter(|(_, at)| at.pulls);
        pulling.for_each(|(id, _)| self.line(Event::Poll(id)));
        let pulling = self.subscribers.clone().into_iter().filter(|(_, at)| at.pulls);
        pulling.for_each(|(id, _)| self.line(Event::Fetch(id, None)));
    }
}
