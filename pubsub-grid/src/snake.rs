//! The snake: even rows left to right, odd rows right to left, empty cells skipped.

use crate::{Coord, Direction, Grid};

/// What a message carries so that each cell can pass it on along the snake.
///
/// Under a partly filled top row the next cell of the snake is not a neighbour. The message then
/// passes through other cells, where [`Wave::visits`] is false.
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
    /// The occupied cells in snake order.
    pub fn snake(self) -> impl Iterator<Item = Coord> {
        (0..self.occupied()).filter_map(move |position| self.snake_cell(position))
    }

    /// The place of an occupied cell on the snake, counted from 0.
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
            .map(move |wave| Hop { direction: towards(at, wave.target), wave })
    }

    fn mirror_odd_row(self, cell: Coord) -> Coord {
        if cell.y.is_multiple_of(2) {
            return cell;
        }
        let row_length = self.width().min(self.occupied() - cell.y * self.width());
        Coord::new(row_length - 1 - cell.x, cell.y)
    }
}

/// Moves sideways in the lower of the two rows, because only the top row can have gaps.
fn towards(at: Coord, target: Coord) -> Direction {
    if target.y < at.y {
        Direction::Down
    } else if target.x < at.x {
        Direction::Left
    } else if target.x > at.x {
        Direction::Right
    } else {
        Direction::Up
    }
}
