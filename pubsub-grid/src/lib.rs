//! A grid of processes: coordinates, neighbours and traversals that use grid links only.
//!
//! The crate knows nothing of MPI or of publishing. It answers one question for a process that
//! holds a message: which neighbour gets it next?
//!
//! ```
//! use pubsub_grid::{Coord, Direction, Grid, Wave};
//!
//! let grid = Grid::new(4, 4)?.with_occupied(6);
//! let corner = Coord::new(3, 0);
//!
//! // The cell above the corner is empty, so the snake turns back towards <1,1>.
//! let hop = grid.hops(corner, Wave::forward_from(corner)).next().unwrap();
//! assert_eq!(hop.direction, Direction::Left);
//! assert_eq!(hop.wave.target(), Coord::new(1, 1));
//! # Ok::<(), pubsub_grid::SizeError>(())
//! ```

mod coord;
mod grid;
mod snake;
mod tree;

pub use coord::{Coord, Direction};
pub use grid::{Grid, SizeError};
pub use snake::{Hop, Wave};
