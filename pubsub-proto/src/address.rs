//! Where nodes live.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One process of a job, real or simulated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Rank(pub u16);

impl Rank {
    /// The rank that reads the input and prints the results.
    pub const ROOT: Rank = Rank(0);

    /// The rank as an index into a table of ranks.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The number of ranks in a job.
pub type RankCount = std::num::NonZeroU16;

/// Names one node for a whole run: its rank, and a serial number that is never used again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address(pub(crate) u64);

impl Address {
    /// The node that drives a run.
    pub const COORDINATOR: Address = Address::new(Rank::ROOT, 0);

    /// The node with this serial number, which must be below 2^48, on `rank`.
    pub const fn new(rank: Rank, serial: u64) -> Self {
        assert!(serial >> (u64::BITS - u16::BITS) == 0, "a serial number has 48 bits");
        Address(serial << u16::BITS | rank.0 as u64)
    }

    /// The rank that hosts the node.
    pub const fn rank(self) -> Rank {
        Rank(self.0 as u16)
    }

    /// What tells the node from the others of its rank.
    pub const fn serial(self) -> u64 {
        self.0 >> u16::BITS
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {} on rank {}", self.serial(), self.rank())
    }
}
