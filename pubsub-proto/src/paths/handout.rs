//! How a graph gets from rank 0 to the ranks of its workers.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::{Blocks, Edge};
use crate::pool::Crew;
use crate::{Address, Protocol, Rank, Tagged};

/// The protocol between the dealer, which is [`Address::COORDINATOR`], and one store a rank.
#[derive(Debug)]
pub struct Handout;

impl Handout {
    /// The node that takes the edges of a rank.
    pub fn store(rank: Rank) -> Address {
        Address::new(rank, 1)
    }
}

impl Protocol for Handout {
    type Message<'a> = HandoutMessage<'a>;
    type Output<'a> = ();
}

/// What every rank must know of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The workers.
    pub crew: Crew,
    /// Their vertices.
    pub blocks: Blocks,
    /// Whether they report by which edge each vertex is reached.
    pub wants_routes: bool,
}

/// A message of the [`Handout`].
#[derive(Debug, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum HandoutMessage<'a> {
    /// The first that a store gets.
    Plan(Plan),
    /// [Packed](Edge::pack) edges that start on the store's rank.
    Parcel(#[serde(with = "serde_bytes")] &'a [u8]),
    /// The answer to a parcel of this many edges.
    Stored(u32),
}

impl Tagged for HandoutMessage<'_> {
    fn kind(&self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for HandoutMessage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plan(plan) => write!(f, "workers={}", plan.crew.size()),
            Self::Parcel(parcel) => write!(f, "edges={}", parcel.len() / Edge::BYTES),
            Self::Stored(edges) => write!(f, "edges={edges}"),
        }
    }
}
