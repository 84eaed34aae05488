//! Rank 0's part in finding shortest paths: it [`read`]s a [`Graph`], hands it out as the
//! [`Dealer`], and puts the workers' findings together as the [`Answer`].

mod answer;
mod dealer;
mod graph;
mod names;
mod reader;

pub use self::answer::Answer;
pub use self::dealer::Dealer;
pub use self::graph::{Direction, Graph, MAX_EDGES, MAX_VERTICES};
pub use self::names::Names;
pub use self::reader::read;
