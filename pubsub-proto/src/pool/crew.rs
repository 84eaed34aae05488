//! Who the workers are, and where they run.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Address, Rank, RankCount};

/// A worker's place in its crew, from 0. Users see it counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct WorkerId(pub u32);

impl WorkerId {
    /// The worker at an address that [`Crew::address`] gave.
    pub fn at(address: Address) -> Self {
        WorkerId(address.serial() as u32 - 1)
    }
}

impl fmt::Display for WorkerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "worker {}", self.0 + 1)
    }
}

/// Cuts the numbers below a count into runs whose lengths differ by one at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    count: u32,
    parts: u32,
    /// `parts / count` in fixed point, which spares [`Self::part_of`] a division.
    scale: u64,
}

impl Split {
    const FRACTION_BITS: u32 = 63;

    /// No part is empty, so there may be fewer than `parts`. `count` must be below 2^31.
    pub fn new(count: NonZeroU32, parts: NonZeroU32) -> Self {
        assert!(count.get() < 1 << 31, "the scale is exact only below 2^31");
        let (count, parts) = (count.get(), parts.min(count).get());
        let scale = (u128::from(parts) << Self::FRACTION_BITS).div_ceil(count.into()) as u64;
        Split { count, parts, scale }
    }

    /// How many numbers there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// How many parts there are.
    pub fn parts(self) -> NonZeroU32 {
        NonZeroU32::new(self.parts).expect("there is a part")
    }

    /// The part that holds `number`.
    #[inline]
    pub fn part_of(self, number: u32) -> u32 {
        ((u128::from(number) * u128::from(self.scale)) >> Self::FRACTION_BITS) as u32
    }

    /// The numbers in a run of parts. Parts past the last are empty.
    pub fn numbers(self, parts: Range<u32>) -> Range<u32> {
        let start = |part: u32| {
            let share = u64::from(part.min(self.parts)) * u64::from(self.count);
            share.div_ceil(self.parts.into()) as u32
        };
        start(parts.start)..start(parts.end)
    }
}

/// The workers of a pool, spread evenly over the ranks. The master is [`Address::COORDINATOR`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crew(Split);

impl Crew {
    /// A crew of `workers`.
    pub fn new(workers: NonZeroU32, ranks: RankCount) -> Self {
        Crew(Split::new(workers, ranks.into()))
    }

    /// The number of workers.
    pub fn size(self) -> u32 {
        self.0.count()
    }

    /// Every worker.
    pub fn workers(self) -> impl Iterator<Item = WorkerId> {
        (0..self.size()).map(WorkerId)
    }

    /// The ranks that have a worker.
    pub fn ranks(self) -> impl Iterator<Item = Rank> {
        (0..self.0.parts().get() as u16).map(Rank)
    }

    /// The places of the workers of one rank.
    pub fn places_on(self, rank: Rank) -> Range<u32> {
        self.0.numbers(rank.0.into()..u32::from(rank.0) + 1)
    }

    /// The rank of a worker.
    #[inline]
    pub fn rank(self, worker: WorkerId) -> Rank {
        Rank(self.0.part_of(worker.0) as u16)
    }

    /// The node of a worker.
    pub fn address(self, worker: WorkerId) -> Address {
        assert!(worker.0 < self.size(), "a crew of {} has no {worker}", self.size());
        Address::new(self.rank(worker), u64::from(worker.0) + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_holds_the_numbers_that_map_to_it() {
        for count in (1..40).chain([1_000_003, (1 << 31) - 1]).filter_map(NonZeroU32::new) {
            for parts in (1..40).chain([65_521]).filter_map(NonZeroU32::new) {
                let split = Split::new(count, parts);
                assert_eq!(split.numbers(0..parts.get()), 0..count.get());
                for part in 0..split.parts().get() {
                    let numbers = split.numbers(part..part + 1);
                    assert_eq!(split.part_of(numbers.start), part);
                    assert_eq!(split.part_of(numbers.end - 1), part);
                }
            }
        }
    }
}
