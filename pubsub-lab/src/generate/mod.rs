//! Valid event files from a seed. The same recipe gives the same file on every machine.

mod delivery;

use std::io::{self, Write};
use std::num::NonZeroU32;

use pubsub_grid::Grid;
use pubsub_proto::event::{Categories, DEFAULT_GRID, Event};
use pubsub_proto::mutex::Algorithm;
use pubsub_proto::relay::Attachment;
use pubsub_proto::{CategoryId, PublisherId, SubscriberId};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub use self::delivery::DeliveryRecipe;

/// What happens in a generated file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Shape {
    /// All nodes join and subscribe, and then there is only `P`.
    Fanout,
    /// The same, but a tenth of the events are `T`, `S`, `L` and `G`.
    Churn,
    /// Everything at once from an empty system: late `J`, reused ids, odd bodies.
    Mixed,
    /// The same, and a tenth of the events are `C`, whose lines may come in any order.
    Contended,
}

impl Shape {
    fn is_mixed(self) -> bool {
        matches!(self, Shape::Mixed | Shape::Contended)
    }
}

/// All that decides a generated file.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// What happens.
    pub shape: Shape,
    /// The events between the opening joins and the closing `G`.
    pub events: u64,
    /// The grid. Its occupied cells are the publishers that may join.
    pub grid: Grid,
    /// The most subscribers that are present at once.
    pub subscribers: u32,
    /// Categories are numbered from 1 to this.
    pub categories: NonZeroU32,
    /// The length of each body.
    pub body_bytes: usize,
    /// Keep to the assignment: every `J` first, three categories a line, and no bodies.
    pub assignment: bool,
    /// Picks everything else.
    pub seed: u64,
}

impl Recipe {
    /// The assignment's sizes: a full 4 by 4 grid, 15 subscribers and 8 categories.
    pub fn new(shape: Shape, events: u64, seed: u64) -> Self {
        let categories = NonZeroU32::new(8).expect("8 is not 0");
        Recipe {
            shape,
            events,
            grid: DEFAULT_GRID,
            subscribers: 15,
            categories,
            body_bytes: 0,
            assignment: false,
            seed,
        }
    }

    /// A `mixed` file whose sizes come from the seed too, small enough that nodes meet often.
    pub fn drawn(events: u64, seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let grid = Grid::new(random.random_range(1..=5), random.random_range(1..=4))
            .expect("it has cells");
        Recipe {
            grid: grid.with_occupied(random.random_range(1..=grid.capacity())),
            subscribers: random.random_range(1..=8),
            categories: NonZeroU32::MIN.saturating_add(random.random_range(0..6)),
            ..Recipe::new(Shape::Mixed, events, seed)
        }
    }

    /// Writes the file.
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        Writer {
            recipe: self,
            output,
            random: Xoshiro256PlusPlus::seed_from_u64(self.seed),
            publishers: Vec::new(),
            present: Vec::new(),
            departed: Vec::new(),
            next_subscriber: FIRST_SUBSCRIBER,
        }
        .write_all()
    }

    /// The file as a string.
    pub fn text(&self) -> String {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("memory takes every write");
        String::from_utf8(bytes).expect("events are text")
    }
}

const FIRST_SUBSCRIBER: u32 = 101;
const ODD_BODIES: [&str; 5] =
    ["news", "a \"quote\"; # no comment", "two\nlines\t\\", "νέα 📰", "</script><b>"];

struct Writer<'a, W> {
    recipe: &'a Recipe,
    output: &'a mut W,
    random: Xoshiro256PlusPlus,
    publishers: Vec<(PublisherId, Vec<CategoryId>)>,
    present: Vec<SubscriberId>,
    /// Ids that may be used again.
    departed: Vec<SubscriberId>,
    next_subscriber: u32,
}

impl<W: Write> Writer<'_, W> {
    fn write_all(mut self) -> io::Result<()> {
        let Recipe { shape, grid, assignment, .. } = *self.recipe;
        if (grid.width(), grid.height()) != (DEFAULT_GRID.width(), DEFAULT_GRID.height()) {
            self.line(&Event::Grid(grid))?;
        }
        while (!shape.is_mixed() || assignment) && self.has_free_cell() {
            let join = self.join_publisher();
            self.line(&join)?;
        }
        while !shape.is_mixed() && self.has_free_seat() {
            let join = self.join_subscriber();
            self.line(&join)?;
            let subscribe =
                Event::Subscribe(self.present[self.present.len() - 1], self.categories());
            self.line(&subscribe)?;
        }
        for _ in 0..self.recipe.events {
            let event = match shape {
                Shape::Fanout => self.publish(),
                Shape::Churn => self.churn(),
                Shape::Contended if !assignment && self.random.random_ratio(1, 10) => {
                    self.contend().or_else(|| self.mix())
                }
                Shape::Mixed | Shape::Contended => self.mix(),
            };
            self.line(&event.unwrap_or(Event::Count))?;
        }
        self.line(&Event::Count)
    }

    fn line(&mut self, event: &Event<'_>) -> io::Result<()> {
        writeln!(self.output, "{event}")
    }

    fn churn(&mut self) -> Option<Event<'static>> {
        match self.random.random_range(0..1000) {
            0 => Some(Event::Count),
            1..40 => self.subscribe(),
            40..100 if self.has_free_seat() => Some(self.join_subscriber()),
            40..100 => self.leave(),
            _ => None,
        }
        .or_else(|| self.publish())
    }

    fn mix(&mut self) -> Option<Event<'static>> {
        // Early on there is little to choose from, so an impossible event is drawn again.
        (0..20).find_map(|_| match self.random.random_range(0..100) {
            0..3 => Some(Event::Count),
            3..18 => self.has_free_cell().then(|| self.join_publisher()),
            18..30 => self.has_free_seat().then(|| self.join_subscriber()),
            30..48 => self.subscribe(),
            48..55 => self.leave(),
            _ => self.publish(),
        })
    }

    fn has_free_cell(&self) -> bool {
        self.publishers.len() < self.recipe.grid.occupied() as usize
    }

    fn has_free_seat(&self) -> bool {
        self.present.len() < self.recipe.subscribers as usize
    }

    fn join_publisher(&mut self) -> Event<'static> {
        let number = self.publishers.len() as u32 + 1;
        // Mixed ids are out of order, and still distinct: the factor is odd and the modulus a power of 2.
        let id = match self.recipe.shape {
            shape if shape.is_mixed() => {
                PublisherId(number * 37 % (self.recipe.grid.occupied() + 1).next_power_of_two())
            }
            _ => PublisherId(number),
        };
        let categories = self.categories();
        self.publishers.push((id, categories.iter().collect()));
        Event::JoinPublisher(id, categories, Attachment::default())
    }

    fn join_subscriber(&mut self) -> Event<'static> {
        let reused = self.departed.pop().filter(|_| self.random.random_ratio(3, 4));
        let id = reused.unwrap_or_else(|| {
            self.next_subscriber += 1;
            SubscriberId(self.next_subscriber - 1)
        });
        self.present.push(id);
        Event::JoinSubscriber(id, Attachment::default())
    }

    fn subscribe(&mut self) -> Option<Event<'static>> {
        let place = self.below(self.present.len())?;
        Some(Event::Subscribe(self.present[place], self.categories()))
    }

    fn leave(&mut self) -> Option<Event<'static>> {
        let place = self.below(self.present.len())?;
        let id = self.present.swap_remove(place);
        self.departed.extend(self.recipe.shape.is_mixed().then_some(id));
        Some(Event::Leave(id))
    }

    fn publish(&mut self) -> Option<Event<'static>> {
        let publisher = self.below(self.publishers.len())?;
        let category = self.below(self.publishers[publisher].1.len())?;
        let body = match *self.recipe {
            Recipe { assignment: true, .. } => "".into(),
            Recipe { shape, body_bytes: 0, .. } if shape.is_mixed() => ODD_BODIES
                .get(self.below(3 * ODD_BODIES.len())?)
                .copied()
                .unwrap_or_default()
                .into(),
            Recipe { body_bytes, .. } => self.letters(body_bytes).into(),
        };
        let (id, categories) = &self.publishers[publisher];
        Some(Event::Publish(*id, categories[category], body))
    }

    fn contend(&mut self) -> Option<Event<'static>> {
        let first = self.below(self.publishers.len())?;
        let category = self.below(self.publishers[first].1.len())?;
        let category = self.publishers[first].1[category];
        let able = self.publishers.iter().filter(|(_, own)| own.contains(&category));
        let able: Vec<_> = able.map(|&(id, _)| id).collect();
        let algorithm = Algorithm::SAFE[self.below(Algorithm::SAFE.len())?];
        let articles = self.random.random_range(1..=8);
        let named = (0..articles).map(|_| self.below(able.len()).map(|place| able[place]));
        Some(Event::Contend(algorithm, category, named.collect::<Option<_>>()?))
    }

    fn letters(&mut self, length: usize) -> String {
        let mut bytes = vec![0; length];
        self.random.fill_bytes(&mut bytes);
        bytes.iter_mut().for_each(|byte| *byte = b'a' + *byte % 16);
        String::from_utf8(bytes).expect("letters are text")
    }

    fn categories(&mut self) -> Categories<'static> {
        let wanted = match self.recipe.shape {
            shape if shape.is_mixed() && !self.recipe.assignment => self.random.random_range(1..=3),
            _ => 3,
        };
        let mut chosen = Vec::new();
        while chosen.len() < wanted.min(self.recipe.categories.get()) as usize {
            let category = CategoryId(self.random.random_range(1..=self.recipe.categories.get()));
            if let Err(place) = chosen.binary_search(&category) {
                chosen.insert(place, category);
            }
        }
        chosen.into_iter().collect()
    }

    /// Draws through `u32`, since a `usize` would give other files on other machines.
    fn below(&mut self, length: usize) -> Option<usize> {
        (length > 0).then(|| self.random.random_range(0..length as u32) as usize)
    }
}
