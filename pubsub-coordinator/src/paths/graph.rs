use pubsub_proto::paths::{Edge, Vertex};

use super::Names;

/// The most vertices that a graph may have.
pub const MAX_VERTICES: u32 = 100_000_000;
/// The most edges that a file may list.
pub const MAX_EDGES: u64 = 1_000_000_000;

const EDGES_A_PAGE: usize = 64 << 10;

/// Which way the edges of a file lead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// From their first vertex to their second.
    #[default]
    OneWay,
    /// Both ways.
    BothWays,
}

/// A graph as it was read.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    /// Its vertices.
    pub names: Names,
    pub(super) edges: Pages,
}

impl Graph {
    /// Its edges, in the order of the file.
    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        self.edges.pages.iter().flatten().copied()
    }

    /// How many there are.
    pub fn edge_count(&self) -> u64 {
        self.edges.count
    }
}

/// Edges in pieces, so that they are never moved as they grow, and are freed as they are dealt.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Pages {
    pages: Vec<Vec<Edge>>,
    count: u64,
}

impl Pages {
    #[inline]
    pub(super) fn push(&mut self, edge: Edge) {
        match self.pages.last_mut() {
            Some(page) if page.len() < EDGES_A_PAGE => page.push(edge),
            _ => {
                self.pages.push(Vec::with_capacity(EDGES_A_PAGE));
                return self.push(edge);
            }
        }
        self.count += 1;
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn ends(&mut self) -> impl Iterator<Item = &mut Vertex> {
        self.pages.iter_mut().flatten().flat_map(|edge| [&mut edge.from, &mut edge.to])
    }

    pub(super) fn into_pages(self) -> std::vec::IntoIter<Vec<Edge>> {
        self.pages.into_iter()
    }
}
