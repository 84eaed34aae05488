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

const SERIAL_BITS: u32 = u64::BITS - u16::BITS;

/// Names one node for a whole run: its rank, and a serial number that is never used again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address(pub(crate) u64);

impl Address {
    /// The node that drives a run.
    pub const COORDINATOR: Address = Address::new(Rank::ROOT, 0);

    /// No address sorts after this one.
    pub const LAST: Address = Address(u64::MAX);

    /// The node with this serial number, which must be below 2^48, on `rank`.
    pub const fn new(rank: Rank, serial: u64) -> Self {
        assert!(serial >> SERIAL_BITS == 0, "a serial number has 48 bits");
        Address((rank.0 as u64) << SERIAL_BITS | serial)
    }

    /// The rank that hosts the node.
    pub const fn rank(self) -> Rank {
        Rank((self.0 >> SERIAL_BITS) as u16)
    }

    /// What tells the node from the others of its rank.
    pub const fn serial(self) -> u64 {
        self.0 & ((1 << SERIAL_BITS) - 1)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {} on rank {}", self.serial(), self.rank())
    }
}

/// The receivers of one message, grouped by rank so that it can cross to each rank once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group(Vec<Address>);

impl From<Vec<Address>> for Group {
    fn from(mut addresses: Vec<Address>) -> Self {
        addresses.sort_by_key(|address| address.rank());
        Group(addresses)
    }
}

impl FromIterator<Address> for Group {
    fn from_iter<I: IntoIterator<Item = Address>>(addresses: I) -> Self {
        Vec::from_iter(addresses).into()
    }
}

impl std::ops::Deref for Group {
    type Target = [Address];

    fn deref(&self) -> &[Address] {
        &self.0
    }
}
