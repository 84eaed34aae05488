use std::fmt;

/// A cell. `<0,0>` is the lower left corner.
///
/// ```
/// assert_eq!(pubsub_grid::Coord::new(3, 1).to_string(), "<3,1>");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Coord {
    /// The column, from the left.
    pub x: u32,
    /// The row, from the bottom.
    pub y: u32,
}

impl Coord {
    /// The lower left corner, where the snake starts.
    pub const ORIGIN: Coord = Coord::new(0, 0);

    /// The cell in column `x` of row `y`.
    pub const fn new(x: u32, y: u32) -> Self {
        Coord { x, y }
    }
}

impl fmt::Display for Coord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{},{}>", self.x, self.y)
    }
}

/// One of a cell's four links. `direction as usize` indexes an array of four neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Direction {
    /// Towards a lower `x`.
    Left,
    /// Towards a higher `x`.
    Right,
    /// Towards a lower `y`.
    Down,
    /// Towards a higher `y`.
    Up,
}

impl Direction {
    /// All four directions.
    pub const ALL: [Direction; 4] = [Self::Left, Self::Right, Self::Down, Self::Up];

    /// The same link, seen from its other end.
    ///
    /// ```
    /// use pubsub_grid::Direction;
    ///
    /// assert_eq!(Direction::Up.opposite(), Direction::Down);
    /// ```
    pub const fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
            Self::Down => Self::Up,
            Self::Up => Self::Down,
        }
    }
}
