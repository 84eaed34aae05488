//! Vertices and edges, and the workers that own them.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::pool::{Split, WorkerId};

/// A vertex as its file names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct VertexId(pub u64);

impl fmt::Display for VertexId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A vertex as workers know it. These numbers have no gaps, ascend as the ids do, and are below
/// 2^31.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Vertex(pub u32);

/// A directed edge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// Where it starts.
    pub from: Vertex,
    /// Where it ends.
    pub to: Vertex,
    /// Finite, and not negative.
    pub weight: f64,
}

impl Edge {
    /// The size of its wire form.
    pub const BYTES: usize = 16;

    /// The same edge the other way.
    pub fn reversed(self) -> Edge {
        Edge { from: self.to, to: self.from, ..self }
    }

    /// Appends its wire form.
    #[inline]
    pub fn pack(self, parcel: &mut Vec<u8>) {
        let ends = u128::from(self.from.0) | u128::from(self.to.0) << 32;
        parcel.extend_from_slice(&(ends | u128::from(self.weight.to_bits()) << 64).to_le_bytes());
    }

    /// The edges that were packed into `parcel`.
    #[inline]
    pub fn unpack(parcel: &[u8]) -> impl ExactSizeIterator<Item = Edge> {
        parcel.as_chunks().0.iter().map(|&bytes| {
            let bits = u128::from_le_bytes(bytes);
            let (from, to) = (Vertex(bits as u32), Vertex((bits >> 32) as u32));
            Edge { from, to, weight: f64::from_bits((bits >> 64) as u64) }
        })
    }
}

/// Gives each worker a run of vertices, with the edges that start there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocks {
    first: u32,
    split: Split,
}

impl Blocks {
    /// Shares out `vertices`, which must not be empty, among `workers` at most.
    pub fn new(vertices: Range<u32>, workers: NonZeroU32) -> Self {
        let count = NonZeroU32::new(vertices.len() as u32).expect("a graph has a vertex");
        Blocks { first: vertices.start, split: Split::new(count, workers) }
    }

    /// The number of workers.
    pub fn workers(self) -> NonZeroU32 {
        self.split.parts()
    }

    /// The worker that has `vertex`.
    #[inline]
    pub fn owner(self, vertex: Vertex) -> WorkerId {
        WorkerId(self.split.part_of(vertex.0 - self.first))
    }

    /// The vertices of the workers at these places.
    pub fn vertices(self, places: Range<u32>) -> Range<u32> {
        let numbers = self.split.numbers(places);
        self.first + numbers.start..self.first + numbers.end
    }
}
