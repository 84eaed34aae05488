use std::fmt;

use crate::{Coord, Direction};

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
    pub fn occupy_next(&mut self) -> Option<Coord> {
        if self.occupied == self.capacity() {
            return None;
        }
        self.occupied += 1;
        self.cell(self.occupied - 1)
    }

    /// The occupied cell with this place in the filling order, counted from 0.
    pub fn cell(self, index: u32) -> Option<Coord> {
        (index < self.occupied).then(|| Coord::new(index % self.width, index / self.width))
    }

    /// The place of an occupied cell in the filling order.
    pub fn index(self, cell: Coord) -> Option<u32> {
        (cell.x < self.width && cell.y < self.height)
            .then(|| cell.y * self.width + cell.x)
            .filter(|&index| index < self.occupied)
    }

    /// The occupied cells, in filling order.
    pub fn cells(self) -> impl Iterator<Item = Coord> {
        (0..self.occupied).filter_map(move |index| self.cell(index))
    }

    /// The occupied cell one link away, if there is one.
    pub fn neighbour(self, cell: Coord, direction: Direction) -> Option<Coord> {
        let Coord { x, y } = cell;
        let next = match direction {
            Direction::Left => Coord::new(x.checked_sub(1)?, y),
            Direction::Right => Coord::new(x.checked_add(1)?, y),
            Direction::Down => Coord::new(x, y.checked_sub(1)?),
            Direction::Up => Coord::new(x, y.checked_add(1)?),
        };
        self.index(next).map(|_| next)
    }

    /// Every occupied cell one link away, with the link that leads to it.
    pub fn neighbours(self, cell: Coord) -> impl Iterator<Item = (Direction, Coord)> {
        Direction::ALL
            .into_iter()
            .filter_map(move |direction| Some((direction, self.neighbour(cell, direction)?)))
    }
}
