//! The arguments that make MPI's Cartesian topology agree with ours.

use crate::{Coord, Direction, Grid};

impl Grid {
    /// The `dims` for `MPI_Cart_create`: rows first. MPI then gives each cell the rank that
    /// [`Grid::index`] does.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid};
    ///
    /// let grid = Grid::new(4, 3)?;
    /// assert_eq!(grid.mpi_dims(), [3, 4]);
    /// assert_eq!(grid.cell(6).map(Coord::mpi_coords), Some([1, 2]));
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub const fn mpi_dims(self) -> [u32; 2] {
        [self.height(), self.width()]
    }
}

impl Coord {
    /// The `coords` of `MPI_Cart_coords` and `MPI_Cart_rank`, under [`Grid::mpi_dims`].
    pub const fn mpi_coords(self) -> [u32; 2] {
        [self.y, self.x]
    }
}

impl Direction {
    /// The `direction` and `disp` for which the destination of `MPI_Cart_shift` is this neighbour.
    ///
    /// ```
    /// assert_eq!(pubsub_grid::Direction::Left.mpi_shift(), (1, -1));
    /// ```
    pub const fn mpi_shift(self) -> (i32, i32) {
        match self {
            Self::Down => (0, -1),
            Self::Up => (0, 1),
            Self::Left => (1, -1),
            Self::Right => (1, 1),
        }
    }
}
