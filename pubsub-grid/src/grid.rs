use std::fmt;

use crate::{Coord, Direction, Topology};

/// A rectangle whose cells fill row by row from `<0,0>`, left to right.
///
/// ```
/// use pubsub_grid::{Coord, Direction, Grid};
///
/// let grid = Grid::new(4, 4)?.with_occupied(6);
/// assert_eq!(grid.cell(5), Some(Coord::new(1, 1)));
/// assert_eq!(grid.neighbour(Coord::new(1, 1), Direction::Right), None);
/// # Ok::<(), pubsub_grid::SizeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Grid {
    width: u32,
    height: u32,
    occupied: u32,
}

/// A grid was asked for with no cells, or with more than a `u32` can count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeError;

impl fmt::Display for SizeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a grid has from 1 to {} cells", u32::MAX)
    }
}

impl std::error::Error for SizeError {}

impl Grid {
    /// A grid with every cell occupied.
    pub const fn new(width: u32, height: u32) -> Result<Self, SizeError> {
        match width.checked_mul(height) {
            None | Some(0) => Err(SizeError),
            Some(occupied) => Ok(Grid { width, height, occupied }),
        }
    }

    /// The smallest square that holds `cells`, with that many occupied.
    ///
    /// ```
    /// let grid = pubsub_grid::Grid::square_for(7)?;
    /// assert_eq!((grid.width(), grid.height(), grid.occupied()), (3, 3, 7));
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn square_for(cells: u32) -> Result<Self, SizeError> {
        let side = cells.checked_sub(1).ok_or(SizeError)?.isqrt() + 1;
        Ok(Grid::new(side, side)?.with_occupied(cells))
    }

    /// The same rectangle with only its first `occupied` cells in use.
    ///
    /// # Panics
    /// If that is more than [`Grid::capacity`].
    pub fn with_occupied(self, occupied: u32) -> Self {
        assert!(occupied <= self.capacity(), "{occupied} cells do not fit in {self:?}");
        Grid { occupied, ..self }
    }

    /// The number of columns.
    pub const fn width(self) -> u32 {
        self.width
    }

    /// The number of rows, empty ones included.
    pub const fn height(self) -> u32 {
        self.height
    }

    /// The number of cells, empty ones included.
    pub const fn capacity(self) -> u32 {
        self.width * self.height
    }

    /// The number of cells in use.
    pub const fn occupied(self) -> u32 {
        self.occupied
    }

    /// Occupies the next cell and returns it, or `None` if the grid is full.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid};
    ///
    /// let mut grid = Grid::new(2, 1)?.with_occupied(1);
    /// assert_eq!(grid.occupy_next(), Some(Coord::new(1, 0)));
    /// assert_eq!(grid.occupy_next(), None);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn occupy_next(&mut self) -> Option<Coord> {
        if self.occupied == self.capacity() {
            return None;
        }
        self.occupied += 1;
        self.cell(self.occupied - 1)
    }

    /// The occupied cell with this place in the filling order, counted from 0: the cell of a rank.
    pub fn cell(self, index: u32) -> Option<Coord> {
        (index < self.occupied).then(|| Coord::new(index % self.width, index / self.width))
    }

    /// The place of an occupied cell in the filling order: its rank, as [MPI](Grid::mpi_dims) has it.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid};
    ///
    /// let grid = Grid::new(4, 3)?;
    /// assert_eq!(grid.index(Coord::new(2, 1)), Some(6));
    /// assert_eq!(grid.index(Coord::new(4, 0)), None);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn index(self, cell: Coord) -> Option<u32> {
        (cell.x < self.width && cell.y < self.height)
            .then(|| cell.y * self.width + cell.x)
            .filter(|&index| index < self.occupied)
    }

    /// The occupied cells, in filling order.
    pub fn cells(self) -> impl Iterator<Item = Coord> {
        (0..self.occupied).filter_map(move |index| self.cell(index))
    }

    /// The occupied cells of row `y`, from the left.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid};
    ///
    /// let grid = Grid::new(4, 4)?.with_occupied(6);
    /// assert_eq!(Vec::from_iter(grid.row(1)), [Coord::new(0, 1), Coord::new(1, 1)]);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn row(self, y: u32) -> impl Iterator<Item = Coord> {
        self.line(Coord::new(0, y), Direction::Right)
    }

    /// The occupied cells of column `x`, from the bottom.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid};
    ///
    /// let grid = Grid::new(4, 4)?.with_occupied(6);
    /// assert_eq!(Vec::from_iter(grid.column(1)), [Coord::new(1, 0), Coord::new(1, 1)]);
    /// assert_eq!(grid.column(2).count(), 1);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn column(self, x: u32) -> impl Iterator<Item = Coord> {
        self.line(Coord::new(x, 0), Direction::Up)
    }

    fn line(self, first: Coord, direction: Direction) -> impl Iterator<Item = Coord> {
        (0..=u32::MAX).map_while(move |steps| self.shift(first, direction, steps))
    }

    /// The occupied cell one link away, if there is one.
    pub fn neighbour(self, cell: Coord, direction: Direction) -> Option<Coord> {
        self.shift(cell, direction, 1)
    }

    /// Every occupied cell one link away, with the link that leads to it.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Direction, Grid};
    ///
    /// let links = Grid::new(4, 4)?.neighbours(Coord::ORIGIN).map(|(link, _)| link);
    /// assert_eq!(Vec::from_iter(links), [Direction::Right, Direction::Up]);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn neighbours(self, cell: Coord) -> impl Iterator<Item = (Direction, Coord)> {
        Direction::ALL
            .into_iter()
            .filter_map(move |direction| Some((direction, self.neighbour(cell, direction)?)))
    }
}
