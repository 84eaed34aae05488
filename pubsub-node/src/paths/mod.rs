//! Shortest paths on the work [`pool`](crate::pool). A rank's [`Store`] takes in its edges and
//! becomes a [`Part`] of the graph, which gives each [`Searcher`] of the rank its own block.

mod part;
mod searcher;
mod store;

pub use self::part::Part;
pub use self::searcher::Searcher;
pub use self::store::Store;
