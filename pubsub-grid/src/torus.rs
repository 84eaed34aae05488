use crate::{Coord, Direction, Grid, SizeError, Topology};

/// A full grid whose rows and columns wrap around, as MPI's does when both dimensions are periodic.
///
/// ```
/// use pubsub_grid::{Coord, Direction, Topology, Torus};
///
/// let torus = Torus::new(4, 3)?;
/// assert_eq!(torus.neighbour(Coord::ORIGIN, Direction::Down), Some(Coord::new(0, 2)));
/// assert_eq!(torus.grid().index(Coord::new(0, 2)), Some(8));
/// # Ok::<(), pubsub_grid::SizeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Torus(Grid);

impl Torus {
    /// A torus of `width` columns and `height` rows.
    pub fn new(width: u32, height: u32) -> Result<Self, SizeError> {
        Grid::new(width, height).map(Torus)
    }

    /// The cell one link away, unless `cell` itself is outside the torus. In a row or column of
    /// one cell, that is the cell itself.
    pub fn neighbour(self, cell: Coord, direction: Direction) -> Option<Coord> {
        self.shift(cell, direction, 1)
    }
}

impl Topology for Torus {
    fn grid(self) -> Grid {
        self.0
    }

    fn shift(self, cell: Coord, direction: Direction, steps: u32) -> Option<Coord> {
        self.0.index(cell)?;
        let moved = |place: u32, sign: i64, length: u32| {
            (i64::from(place) + sign * i64::from(steps)).rem_euclid(length.into()) as u32
        };
        Some(match direction {
            Direction::Left => Coord { x: moved(cell.x, -1, self.0.width()), ..cell },
            Direction::Right => Coord { x: moved(cell.x, 1, self.0.width()), ..cell },
            Direction::Down => Coord { y: moved(cell.y, -1, self.0.height()), ..cell },
            Direction::Up => Coord { y: moved(cell.y, 1, self.0.height()), ..cell },
        })
    }

    fn offset(self, from: Coord, to: Coord) -> Option<(i64, i64)> {
        let shorter = |offset: i64, length: i64| {
            let forward = offset.rem_euclid(length);
            if 2 * forward > length { forward - length } else { forward }
        };
        let (right, up) = self.0.offset(from, to)?;
        Some((shorter(right, self.0.width().into()), shorter(up, self.0.height().into())))
    }
}
