#![doc = include_str!("../README.md")]

mod cartesian;
mod coord;
mod grid;
#[cfg(feature = "network")]
pub mod network;
mod picture;
mod ring;
mod snake;
mod topology;
mod torus;
mod tree;

pub use coord::{Coord, Direction};
pub use grid::{Grid, SizeError};
pub use ring::Ring;
pub use snake::{Hop, Wave};
pub use topology::Topology;
pub use torus::Torus;
pub use tree::BroadcastTree;
