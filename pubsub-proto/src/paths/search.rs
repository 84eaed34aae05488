//! The items and the results of a search.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Vertex;

/// The last step of a path. Of two equally short paths, the one with the lower `Via` is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Via(u32);

impl Via {
    /// For the source, and for a vertex that is not reached.
    pub const NOWHERE: Via = Via(u32::MAX);
    const FLAT: u32 = 1 << 31;

    /// A step from `vertex`. It is flat if it adds nothing to the distance.
    #[inline]
    pub fn new(vertex: Vertex, is_flat: bool) -> Self {
        Via(vertex.0 | if is_flat { Self::FLAT } else { 0 })
    }

    /// Whether to take this step in place of an equally good one. Flat steps could close a cycle.
    #[inline]
    pub fn displaces(self, other: Via) -> bool {
        self.0 < other.0.min(Self::FLAT)
    }

    /// Where the step starts.
    pub fn vertex(self) -> Option<Vertex> {
        (self != Self::NOWHERE).then_some(Vertex(self.0 & !Self::FLAT))
    }
}

/// The item of work: there is a path of this length to this vertex.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The end of the path.
    pub vertex: Vertex,
    /// Its last step.
    pub via: Via,
    /// Its length.
    pub distance: f64,
}

impl Offer {
    /// The item that starts a search.
    pub fn source(vertex: Vertex) -> Self {
        Offer { vertex, via: Via::NOWHERE, distance: 0.0 }
    }
}

impl fmt::Display for Offer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "vertex={} distance={}", self.vertex.0, self.distance)
    }
}

/// What a worker has found for a run of its vertices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The first of the run.
    pub first: Vertex,
    /// Infinite where no path leads.
    pub distances: Vec<f64>,
    /// The last step to each, under [`Plan::wants_routes`](super::Plan::wants_routes).
    pub routes: Vec<Via>,
    /// How often the worker has followed an edge, in its first findings, and 0 in the others.
    pub relaxations: u64,
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.distances[..] {
            [distance] => write!(f, "vertex={} distance={distance}", self.first.0),
            _ => write!(f, "vertices={}", self.distances.len()),
        }
    }
}
