//! The snake: even rows left to right, odd rows right to left, empty cells skipped.

use crate::{Coord, Direction, Grid, Topology};

/// What a message carries so that each cell can pass it on along the snake.
///
/// Under a partly filled top row the next cell of the snake is not a neighbour. The message then
/// passes through other cells, where [`Wave::visits`] is false.
///
/// ```
/// use pubsub_grid::{Coord, Direction, Grid, Wave};
///
/// let grid = Grid::new(4, 4)?.with_occupied(6);
/// let corner = Coord::new(3, 0);
///
/// // The cell above the corner is empty, so the snake turns back towards <1,1>.
/// let hop = grid.hops(corner, Wave::forward_from(corner)).next().unwrap();
/// assert_eq!(hop.direction, Direction::Left);
/// assert_eq!(hop.wave.target(), Coord::new(1, 1));
/// assert!(!hop.wave.visits(Coord::new(2, 0)));
/// # Ok::<(), pubsub_grid::SizeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Wave {
    target: Coord,
    heading: Heading,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Heading {
    Forward,
    Backward,
    Both,
}

/// An instruction to send `wave` over one link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// The link to use.
    pub direction: Direction,
    /// What the message must carry.
    pub wave: Wave,
}

impl Wave {
    /// Visits `start` and every later cell of the snake, in order.
    pub const fn forward_from(start: Coord) -> Self {
        Wave { target: start, heading: Heading::Forward }
    }

    /// Visits `start`, and there splits into two waves that between them visit every other cell.
    pub const fn both_ways_from(start: Coord) -> Self {
        Wave { target: start, heading: Heading::Both }
    }

    /// The next cell to be visited.
    pub const fn target(self) -> Coord {
        self.target
    }

    /// Whether the cell that holds the message should act on it, and not only pass it on.
    pub fn visits(self, cell: Coord) -> bool {
        self.target == cell
    }
}

impl Grid {
    /// The occupied cells in snake order: even rows left to right, and odd rows right to left.
    ///
    /// ```
    /// let grid = pubsub_grid::Grid::new(3, 2)?;
    /// let ranks = grid.snake().filter_map(|cell| grid.index(cell));
    /// assert_eq!(Vec::from_iter(ranks), [0, 1, 2, 5, 4, 3]);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn snake(self) -> impl Iterator<Item = Coord> {
        (0..self.occupied()).filter_map(move |position| self.snake_cell(position))
    }

    /// The place of an occupied cell on the snake, counted from 0.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid};
    ///
    /// let grid = Grid::new(3, 2)?;
    /// assert_eq!(grid.snake_position(Coord::new(0, 1)), Some(5));
    /// assert_eq!(grid.snake_cell(5), Some(Coord::new(0, 1)));
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    #[inline]
    pub fn snake_position(self, cell: Coord) -> Option<u32> {
        self.index(cell)?;
        Some(cell.y * self.width() + self.mirror_odd_row(cell).x)
    }

    /// The cell at this place on the snake.
    pub fn snake_cell(self, position: u32) -> Option<Coord> {
        self.cell(position).map(|cell| self.mirror_odd_row(cell))
    }

    /// Where the cell `at` sends a wave that it holds: nowhere at an end of the snake, two ways
    /// where a wave splits, and otherwise one.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Direction, Grid, Wave};
    ///
    /// let corner = Coord::new(3, 0);
    /// let hops = Grid::new(4, 4)?.hops(corner, Wave::both_ways_from(corner));
    /// assert_eq!(Vec::from_iter(hops.map(|hop| hop.direction)), [Direction::Up, Direction::Left]);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    #[inline]
    pub fn hops(self, at: Coord, wave: Wave) -> impl Iterator<Item = Hop> {
        let onward = |heading, step| {
            let position = self.snake_position(at)?.checked_add_signed(step)?;
            Some(Wave { target: self.snake_cell(position)?, heading })
        };
        let waves = match wave.heading {
            _ if !wave.visits(at) => [Some(wave), None],
            Heading::Forward => [onward(Heading::Forward, 1), None],
            Heading::Backward => [onward(Heading::Backward, -1), None],
            Heading::Both => [onward(Heading::Forward, 1), onward(Heading::Backward, -1)],
        };
        waves
            .into_iter()
            .flatten()
            .filter_map(move |wave| Some(Hop { direction: self.next_hop(at, wave.target)?, wave }))
    }

    fn mirror_odd_row(self, cell: Coord) -> Coord {
        if cell.y.is_multiple_of(2) {
            return cell;
        }
        let row_length = self.width().min(self.occupied() - cell.y * self.width());
        Coord::new(row_length - 1 - cell.x, cell.y)
    }
}
