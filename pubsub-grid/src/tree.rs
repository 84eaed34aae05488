//! A spanning tree of grid links.

use crate::{Coord, Direction, Grid};

impl Grid {
    /// The parent of an occupied cell in a spanning tree whose root is `<0,0>`.
    ///
    /// The tree is a comb: each column hangs on the bottom row. Rows fill from the bottom, so it
    /// spans a partly filled grid too, and a parent always comes before its child on the snake.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid};
    ///
    /// let grid = Grid::new(4, 4)?;
    /// assert_eq!(grid.tree_parent(Coord::new(2, 1)), Some(Coord::new(2, 0)));
    /// assert_eq!(grid.tree_parent(Coord::new(2, 0)), Some(Coord::new(1, 0)));
    /// assert_eq!(grid.tree_parent(Coord::ORIGIN), None);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn tree_parent(self, cell: Coord) -> Option<Coord> {
        self.index(cell)?;
        self.neighbour(cell, Direction::Down).or_else(|| self.neighbour(cell, Direction::Left))
    }
}
