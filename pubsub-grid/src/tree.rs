//! Spanning trees of grid links.

use crate::topology::ways_closer;
use crate::{Coord, Direction, Grid, Topology};

/// Spreads from a root along its row, and from there along each column. Followed the other way, it
/// gathers or reduces. It comes from [`Topology::broadcast_tree`].
///
/// ```
/// use pubsub_grid::{Coord, Grid, Topology};
///
/// let tree = Grid::new(3, 2)?.broadcast_tree(Coord::new(1, 0)).unwrap();
/// assert_eq!(tree.children(tree.root()).count(), 3);
/// assert_eq!(Vec::from_iter(tree.children(Coord::new(2, 0))), [Coord::new(2, 1)]);
/// assert_eq!(tree.parent(Coord::new(2, 1)), Some(Coord::new(2, 0)));
/// # Ok::<(), pubsub_grid::SizeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BroadcastTree<T> {
    pub(crate) topology: T,
    pub(crate) root: Coord,
}

impl<T: Topology> BroadcastTree<T> {
    /// Where a broadcast starts.
    pub fn root(self) -> Coord {
        self.root
    }

    /// The neighbour from which `cell` hears a broadcast. The root has none.
    pub fn parent(self, cell: Coord) -> Option<Coord> {
        self.topology.shift(cell, self.link_to_parent(cell)?, 1)
    }

    /// The neighbours to which `cell` passes a broadcast on.
    pub fn children(self, cell: Coord) -> impl Iterator<Item = Coord> {
        // Links are compared, since on a narrow torus two of them lead to the same cell.
        Direction::ALL.into_iter().filter_map(move |link| {
            let child = self.topology.shift(cell, link, 1)?;
            (self.link_to_parent(child)? == link.opposite()).then_some(child)
        })
    }

    fn link_to_parent(self, cell: Coord) -> Option<Direction> {
        ways_closer(self.topology, cell, self.root).into_iter().flatten().next_back()
    }
}

impl Grid {
    /// The parent of an occupied cell in the [`BroadcastTree`] whose root is `<0,0>`.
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
        self.broadcast_tree(Coord::ORIGIN)?.parent(cell)
    }
}
