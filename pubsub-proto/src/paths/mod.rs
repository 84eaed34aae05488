//! Shortest paths: the [`Handout`] of a graph, the [`Offer`]s that a work pool then passes
//! around, and the [`Row`]s that result.

mod graph;
mod handout;
mod row;
mod search;

pub use self::graph::{Blocks, Edge, Vertex, VertexId};
pub use self::handout::{Handout, HandoutMessage, Plan};
pub use self::row::Row;
pub use self::search::{Findings, Offer, Via};
