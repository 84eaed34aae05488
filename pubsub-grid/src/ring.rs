//! The ring: a snake that spares the first column, and returns by it.

use crate::{Coord, Grid, Topology, Torus};

/// A round trip from `<0,0>` that visits every cell once, and takes one link at each step.
///
/// ```
/// use pubsub_grid::{Coord, Grid};
///
/// let grid = Grid::new(3, 4)?;
/// let ring = grid.ring().unwrap();
/// assert_eq!(ring.after(Coord::new(0, 1)), Some(Coord::ORIGIN));
/// assert_eq!(ring.before(Coord::new(2, 1)), Some(Coord::new(2, 0)));
/// assert_eq!(
///     grid.picture(|cell| ring.position(cell).unwrap()),
///     "\
/// 9  - 8  - 7
/// |    |    |
/// 10 - 5  - 6
/// |    |    |
/// 11 - 4  - 3
/// |    |    |
/// 0  - 1  - 2
/// "
/// );
/// # Ok::<(), pubsub_grid::SizeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ring {
    /// Mirrored in its diagonal, if `is_mirrored`.
    grid: Grid,
    is_mirrored: bool,
}

impl Grid {
    /// The ring of a full grid, if there is one. There is none in a line of more than two cells, or
    /// if both sides are odd and more than 1: join the ends of the [snake](Grid::snake) by a
    /// [route](Topology::route) there.
    ///
    /// ```
    /// use pubsub_grid::Grid;
    ///
    /// assert!(Grid::new(4, 3)?.ring().is_some());
    /// assert!(Grid::new(3, 3)?.ring().is_none());
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn ring(self) -> Option<Ring> {
        let (width, height, cells) = (self.width(), self.height(), self.capacity());
        let exists = cells <= 2 || (width.min(height) > 1 && cells.is_multiple_of(2));
        // Only after an even number of rows does the snake end beside the first column.
        let is_mirrored = !height.is_multiple_of(2);
        let grid = if is_mirrored { Grid::new(height, width).ok()? } else { self };
        (exists && self.occupied() == cells).then_some(Ring { grid, is_mirrored })
    }
}

impl Torus {
    /// Every torus has a ring.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Torus};
    ///
    /// let ring = Torus::new(3, 3)?.ring();
    /// assert_eq!(ring.after(Coord::new(2, 2)), Some(Coord::new(0, 2)));
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn ring(self) -> Ring {
        Ring { grid: self.grid(), is_mirrored: false }
    }
}

impl Ring {
    /// The cells in ring order.
    pub fn cells(self) -> impl Iterator<Item = Coord> {
        (0..self.grid.capacity()).filter_map(move |position| self.cell(position))
    }

    /// The cell at this place on the ring, counted from 0.
    pub fn cell(self, position: u32) -> Option<Coord> {
        let steps_home = self.grid.capacity().checked_sub(position).filter(|&steps| steps > 0)?;
        let cell = match position {
            0 => Coord::ORIGIN,
            _ if steps_home < self.grid.height() => Coord::new(0, steps_home),
            _ => {
                let Coord { x, y } = self.snaking_part()?.snake_cell(position - 1)?;
                Coord::new(x + 1, y)
            }
        };
        Some(self.mirror(cell))
    }

    /// The place of a cell on the ring.
    pub fn position(self, cell: Coord) -> Option<u32> {
        let cell = self.mirror(cell);
        self.grid.index(cell)?;
        Some(match cell {
            Coord::ORIGIN => 0,
            Coord { x: 0, y } => self.grid.capacity() - y,
            Coord { x, y } => 1 + self.snaking_part()?.snake_position(Coord::new(x - 1, y))?,
        })
    }

    /// The cell that follows `cell`.
    pub fn after(self, cell: Coord) -> Option<Coord> {
        self.cell((self.position(cell)? + 1) % self.grid.capacity())
    }

    /// The cell that `cell` follows.
    pub fn before(self, cell: Coord) -> Option<Coord> {
        self.cell(self.position(cell)?.checked_sub(1).unwrap_or(self.grid.capacity() - 1))
    }

    fn snaking_part(self) -> Option<Grid> {
        Grid::new(self.grid.width() - 1, self.grid.height()).ok()
    }

    fn mirror(self, cell: Coord) -> Coord {
        if self.is_mirrored { Coord::new(cell.y, cell.x) } else { cell }
    }
}
