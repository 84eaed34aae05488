//! Seeded users of the bus's nodes under seeded delays, before a judge who sees all ranks at once.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pubsub_node::bus::{Article, Directory, Ending, Peer};
use pubsub_proto::bus::{BusProtocol, Message, address};
use pubsub_proto::portrait::Portrait;
use pubsub_proto::{Address, CategoryId, Outbox, Process, Rank, Sink};
use pubsub_runtime::engine::simulated::{self, Schedule};
use pubsub_runtime::engine::{Cast, Report, Watch};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const WINDOW_BYTES: u64 = 4000;
const LARGEST_BODY: usize = 6000;

type Out<'a> = Outbox<'a, BusProtocol>;

#[derive(Clone, Copy, Debug)]
enum Step {
    Wish(CategoryId, bool),
    AwaitWish(CategoryId, bool),
    /// The article's first byte says how many replies may follow from it.
    Publish {
        category: CategoryId,
        bytes: usize,
        replies: u8,
        is_batched: bool,
    },
    Take,
    Arrive,
    AwaitBarrier,
}

#[derive(Default)]
struct Judge {
    /// The subscriptions that are certain, and those that are being changed.
    standing: BTreeSet<(Rank, CategoryId)>,
    changing: BTreeSet<(Rank, CategoryId)>,
    /// By publisher and subscriber: what has not been taken, and whether it must come.
    held: BTreeMap<(Rank, Rank), VecDeque<(Published, bool)>>,
    most_held_bytes: usize,
    taken: u64,
    arrivals: u32,
    closed: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Published {
    number: u64,
    category: CategoryId,
    bytes: usize,
}

impl Judge {
    fn publish(&mut self, publisher: Rank, article: Published) {
        for wish in self.standing.union(&self.changing).filter(|wish| wish.1 == article.category) {
            let held = self.held.entry((publisher, wish.0)).or_default();
            held.push_back((article, self.standing.contains(wish)));
            let bytes = held.iter().filter(|held| held.1).map(|held| held.0.bytes).sum();
            self.most_held_bytes = self.most_held_bytes.max(bytes);
        }
    }

    fn take(&mut self, subscriber: Rank, article: &Article) {
        let Article { publisher, category, number, .. } = *article;
        let held = self.held.entry((publisher, subscriber)).or_default();
        while held.front().is_some_and(|&(first, must)| first.number < number && !must) {
            held.pop_front();
        }
        let taken = Published { number, category, bytes: article.body().len() };
        assert_eq!(Some(taken), held.pop_front().map(|held| held.0), "at rank {subscriber}");
        self.taken += 1;
    }
}

struct User<'a> {
    peer: Peer,
    rank: Rank,
    ranks: u16,
    /// When none is left, the user is closing.
    steps: VecDeque<Step>,
    reply_in: Option<CategoryId>,
    published: u64,
    barriers: u32,
    judge: &'a RefCell<Judge>,
}

impl User<'_> {
    /// Tells whether the step is done.
    fn try_step(&mut self, step: Step, out: &mut Out<'_>) -> bool {
        let (peer, mut judge) = (&mut self.peer, self.judge.borrow_mut());
        match step {
            Step::Wish(category, is_wanted) => {
                judge.standing.remove(&(self.rank, category));
                judge.changing.insert((self.rank, category));
                peer.wish(category, is_wanted, out);
            }
            Step::AwaitWish(..) if peer.is_traversing() => return false,
            Step::AwaitWish(category, is_wanted) => {
                judge.changing.remove(&(self.rank, category));
                judge.standing.extend(is_wanted.then_some((self.rank, category)));
            }
            Step::Publish { category, bytes, replies, is_batched } => {
                if !peer.has_credit(category) && !peer.await_credit(category, out) {
                    return false;
                }
                self.published += 1;
                judge.publish(self.rank, Published { number: self.published, category, bytes });
                peer.publish(category, &vec![replies; bytes], out);
                if !is_batched {
                    peer.ship(out);
                }
            }
            Step::Take => peer.take(out).iter().for_each(|article| judge.take(self.rank, article)),
            Step::Arrive => {
                (judge.arrivals, self.barriers) = (judge.arrivals + 1, self.barriers + 1);
                peer.arrive(out);
            }
            Step::AwaitBarrier if peer.is_at_barrier() => {
                peer.rest(out);
                return false;
            }
            Step::AwaitBarrier => assert!(judge.arrivals >= self.barriers * u32::from(self.ranks)),
        }
        true
    }

    fn go_on_closing(&mut self, out: &mut Out<'_>) {
        let Some(article) = self.peer.take(out) else { return self.peer.rest(out) };
        self.judge.borrow_mut().take(self.rank, &article);
        if let (Some(category), Some(&left @ 1..)) = (self.reply_in, article.body().first()) {
            let (bytes, replies) = (article.body().len(), left - 1);
            self.steps.push_back(Step::Publish { category, bytes, replies, is_batched: false });
        }
        out.keep_working();
    }

    fn note_closing(&mut self) {
        assert_eq!(self.peer.ending(), Some(Ending::Closed));
        assert!(self.steps.is_empty(), "rank {} is left with {:?}", self.rank, self.steps);
        self.judge.borrow_mut().closed += 1;
    }
}

impl Process<BusProtocol> for User<'_> {
    fn on_start(&mut self, out: &mut Out<'_>) {
        self.peer.on_start(out);
    }

    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Out<'_>) {
        self.peer.on_message(from, message, out);
        if self.peer.ending().is_some() {
            self.note_closing();
        }
    }

    fn on_idle(&mut self, out: &mut Out<'_>) {
        match self.steps.front().copied() {
            Some(step) if self.try_step(step, out) => {
                self.steps.pop_front();
                out.keep_working();
            }
            Some(_) => {}
            None => self.go_on_closing(out),
        }
        if self.peer.ending().is_some() {
            self.note_closing();
            out.finish();
        }
    }

    fn portrait(&self) -> Portrait {
        self.peer.portrait()
    }
}

struct NoOutput;

impl Sink<BusProtocol> for NoOutput {
    fn emit(&mut self, (): &()) {}
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Anyone may wait for anyone.
    Tangled,
    /// Articles go only to higher ranks, so no wait is part of a cycle.
    Downhill,
}

fn draw_steps(
    random: &mut Xoshiro256PlusPlus,
    own: &[CategoryId],
    wanted: &[CategoryId],
    shape: Shape,
) -> VecDeque<Step> {
    let mut steps = VecDeque::new();
    for turn in 0..60 {
        let mut pick = |from: &[CategoryId]| {
            from.get(random.random_range(0..6u32) as usize % from.len().max(1)).copied()
        };
        match (pick(own), pick(wanted), if turn < 2 { 0 } else { random.random_range(0..10) }) {
            _ if turn % 25 == 24 && shape == Shape::Tangled => {
                steps.extend([Step::Arrive, Step::AwaitBarrier])
            }
            (_, Some(category), 0) => {
                let is_wanted = random.random_ratio(3, 4);
                steps.extend([
                    Step::Wish(category, is_wanted),
                    Step::AwaitWish(category, is_wanted),
                ]);
            }
            (Some(category), _, 3..) => steps.push_back(Step::Publish {
                category,
                bytes: [0, 1, 300, 2000, LARGEST_BODY][random.random_range(0..5u32) as usize],
                replies: random.random_range(0..12u8).saturating_sub(9),
                is_batched: shape == Shape::Tangled && random.random_ratio(3, 4),
            }),
            _ => steps.push_back(Step::Take),
        }
    }
    steps
}

fn run(seed: u64, shape: Shape) -> (Report, Judge) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let ranks = random.random_range(1..=7);
    let draw_categories = |rank: u16| -> Vec<_> {
        let first = if shape == Shape::Downhill { 3 * u32::from(rank) } else { 0 };
        (first..first + 3).filter(|_| random.random_ratio(2, 3)).map(CategoryId).collect()
    };
    let named: Vec<_> = (0..ranks).map(draw_categories).collect();
    let directory = Directory::new(named.iter().map(|own| own.iter().copied().collect()).collect());
    let (judge, mut cast) = (RefCell::default(), Cast::default());
    for (own, rank) in named.iter().zip((0..).map(Rank)) {
        let sources = if shape == Shape::Downhill { &named[..rank.index()] } else { &named };
        let user = User {
            peer: Peer::new(rank, directory.clone(), WINDOW_BYTES),
            rank,
            ranks,
            steps: draw_steps(&mut random, own, &sources.concat(), shape),
            reply_in: own.first().copied(),
            published: 0,
            barriers: 0,
            judge: &judge,
        };
        cast.add(address(rank), user);
    }
    let watch = Watch { count: true, ..Watch::default() };
    let (report, outcome) = simulated::run(cast, &mut NoOutput, &watch, &Schedule::drawn(seed));
    outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let judge: Judge = judge.take();
    let lost: Vec<_> = judge.held.values().flatten().filter(|held| held.1).collect();
    assert!(lost.is_empty(), "seed {seed}: {lost:?} never came");
    assert_eq!((judge.closed, report.undelivered), (ranks, 0), "seed {seed}");
    (report, judge)
}

/// Below the window, one more article may leave.
const BOUND_BYTES: usize = WINDOW_BYTES as usize + LARGEST_BODY;

#[test]
fn every_article_comes_once_and_in_order_and_the_bus_closes_only_then() {
    let (mut total, mut taken, mut most_held_bytes) = (Report::default(), 0, 0);
    for seed in 0..1000 {
        let (report, judge) = run(seed, Shape::Tangled);
        total.merge(report);
        taken += judge.taken;
        most_held_bytes = most_held_bytes.max(judge.most_held_bytes);
    }
    assert!(taken > 100_000, "{taken}");
    assert!(most_held_bytes > 10 * BOUND_BYTES, "no cycle needed a loan");
    for kind in ["traversal", "end-of-shipment", "credit", "probe", "released"] {
        assert!(total.count(kind) > 1000, "{:?}", total.messages);
    }
}

#[test]
fn with_no_cycle_no_publisher_gets_past_its_window() {
    let mut probes = 0;
    for seed in 0..1000 {
        let (report, judge) = run(seed, Shape::Downhill);
        assert!(judge.most_held_bytes < BOUND_BYTES, "seed {seed}: {}", judge.most_held_bytes);
        probes += report.count("probe");
    }
    assert!(probes > 1000, "publishers seldom waited: {probes}");
}
