//! How the master moves the bound.
//!
//! A narrow step takes many rounds, and a wide one lets workers do work that a lower key then
//! undoes. No width suits every job, or even all of one, so each follows from the round before.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;

use pubsub_proto::pool::{Bound, Effort, News, WorkerId};
use serde::{Deserialize, Serialize};

/// Of a round's work, the share in percent that was repeated: below it the next step is wider.
const LITTLE_REPEATED: u64 = 15;
/// And above this it is narrower.
const MUCH_REPEATED: u64 = 30;

/// Whether workers wait for each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pace {
    /// Each does whatever it has, under [`Bound::NONE`].
    #[default]
    Free,
    /// They advance in rounds under a shared bound, which starts at 0. No key may be negative.
    Bounded,
}

#[derive(Debug)]
pub(super) struct Rounds {
    pub(super) bound: Bound,
    width: f64,
    /// By the bits of their keys, which sort as the keys do. An entry that has become stale costs
    /// a message.
    waiting: BinaryHeap<Reverse<(u64, WorkerId)>>,
}

impl Rounds {
    pub(super) fn new(pace: Pace) -> Self {
        let bound = match pace {
            Pace::Free => Bound::NONE,
            Pace::Bounded => Bound { round: 1, floor: 0.0, limit: 0.0 },
        };
        Rounds { bound, width: 0.0, waiting: BinaryHeap::new() }
    }

    /// Sets the next bound, and gives the workers that have work within it: none at the end.
    pub(super) fn advance(&mut self, news: News) -> Vec<WorkerId> {
        self.waiting.extend(news.waiting.iter().map(|&(id, key)| Reverse((key.to_bits(), id))));
        let Some((floor, _)) = self.first_waiting() else { return Vec::new() };
        self.width = self.next_width(floor, news.effort);
        self.bound = Bound { round: self.bound.round + 1, floor, limit: floor + self.width };
        let mut resumed = Vec::new();
        while let Some((_, id)) = self.first_waiting().filter(|&(key, _)| key <= self.bound.limit) {
            self.waiting.pop();
            resumed.push(id);
        }
        resumed.sort_unstable();
        resumed.dedup();
        resumed
    }

    fn first_waiting(&self) -> Option<(f64, WorkerId)> {
        self.waiting.peek().map(|&Reverse((bits, id))| (f64::from_bits(bits), id))
    }

    fn next_width(&self, floor: f64, effort: Effort) -> f64 {
        let progress = floor - self.bound.floor;
        match 100 * effort.repeated / effort.total.max(1) {
            // A worker found the step too wide to finish.
            _ if floor <= self.bound.limit => progress,
            _ if self.width == 0.0 => progress,
            ..LITTLE_REPEATED => self.width * 2.0,
            MUCH_REPEATED.. => self.width / 2.0,
            _ => self.width,
        }
    }
}

/// The title of the current round.
impl fmt::Display for Rounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bound {
            Bound::NONE => f.write_str("work"),
            Bound { limit, .. } => write!(f, "work up to {limit}"),
        }
    }
}
