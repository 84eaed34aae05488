//! What a grid and a torus share: shifts, routes and trees.

use crate::{BroadcastTree, Coord, Direction, Grid};

/// Cells and the links between them: a [`Grid`], or a [`Torus`](crate::Torus).
pub trait Topology: Copy {
    /// The cells, with their ranks, rows and columns.
    fn grid(self) -> Grid;

    /// The cell that lies `steps` links away in one direction. It is the destination that
    /// `MPI_Cart_shift` gives, with `None` for `MPI_PROC_NULL`.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Direction, Grid, Topology, Torus};
    ///
    /// let cell = Coord::new(1, 0);
    /// assert_eq!(Grid::new(4, 4)?.shift(cell, Direction::Left, 2), None);
    /// assert_eq!(Torus::new(4, 4)?.shift(cell, Direction::Left, 2), Some(Coord::new(3, 0)));
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    fn shift(self, cell: Coord, direction: Direction, steps: u32) -> Option<Coord>;

    /// The links to the right and the links upwards on a shortest way between two occupied cells.
    /// Where both ways round a torus are equally long, it takes the one to the right or upwards.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid, Topology, Torus};
    ///
    /// let far = Coord::new(3, 2);
    /// assert_eq!(Grid::new(4, 4)?.offset(Coord::ORIGIN, far), Some((3, 2)));
    /// assert_eq!(Torus::new(4, 4)?.offset(Coord::ORIGIN, far), Some((-1, 2)));
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    fn offset(self, from: Coord, to: Coord) -> Option<(i64, i64)>;

    /// The number of links on a shortest way between two occupied cells.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Grid, Topology};
    ///
    /// assert_eq!(Grid::new(4, 4)?.distance(Coord::new(3, 0), Coord::new(1, 1)), Some(3));
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    fn distance(self, from: Coord, to: Coord) -> Option<u32> {
        let (right, up) = self.offset(from, to)?;
        u32::try_from(right.abs() + up.abs()).ok()
    }

    /// The link on which `at` sends a message for `to`, in dimension order: along the row, and then
    /// along the column. Where a partly filled top row ends too soon, the row below takes over.
    /// `None` means that the message has arrived, or that one of the cells is not occupied.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Direction, Grid, Topology};
    ///
    /// let (grid, to) = (Grid::new(4, 4)?, Coord::new(2, 3));
    /// assert_eq!(grid.next_hop(Coord::new(0, 0), to), Some(Direction::Right));
    /// assert_eq!(grid.next_hop(Coord::new(2, 0), to), Some(Direction::Up));
    /// assert_eq!(grid.next_hop(to, to), None);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    #[inline]
    fn next_hop(self, at: Coord, to: Coord) -> Option<Direction> {
        let [in_row, in_column] = ways_closer(self, at, to);
        in_row.or(in_column)
    }

    /// The cells that a message reaches by [`next_hop`](Self::next_hop), without `from` itself.
    ///
    /// ```
    /// use pubsub_grid::{Coord, Topology, Torus};
    ///
    /// let route = Torus::new(4, 4)?.route(Coord::ORIGIN, Coord::new(3, 1));
    /// assert_eq!(Vec::from_iter(route), [Coord::new(3, 0), Coord::new(3, 1)]);
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    fn route(self, from: Coord, to: Coord) -> impl Iterator<Item = Coord> {
        let step = move |&at: &Coord| self.shift(at, self.next_hop(at, to)?, 1);
        std::iter::successors(step(&from), step)
    }

    /// A tree that reaches every cell from `root` on a shortest way, if `root` is occupied. See
    /// [`BroadcastTree`] for an example.
    fn broadcast_tree(self, root: Coord) -> Option<BroadcastTree<Self>> {
        self.grid().index(root).map(|_| BroadcastTree { topology: self, root })
    }
}

/// The links of `at` that lead closer to `to`: first that of its row, and then that of its column.
#[inline]
pub(crate) fn ways_closer(topology: impl Topology, at: Coord, to: Coord) -> [Option<Direction>; 2] {
    let (right, up) = topology.offset(at, to).unwrap_or_default();
    let in_row = (right != 0).then_some(if right > 0 { Direction::Right } else { Direction::Left });
    let in_column = (up != 0).then_some(if up > 0 { Direction::Up } else { Direction::Down });
    let is_open = |&way: &Direction| topology.shift(at, way, 1).is_some();
    [in_row.filter(is_open), in_column.filter(is_open)]
}

impl Topology for Grid {
    fn grid(self) -> Grid {
        self
    }

    #[inline]
    fn shift(self, cell: Coord, direction: Direction, steps: u32) -> Option<Coord> {
        let Coord { x, y } = cell;
        let next = match direction {
            Direction::Left => Coord::new(x.checked_sub(steps)?, y),
            Direction::Right => Coord::new(x.checked_add(steps)?, y),
            Direction::Down => Coord::new(x, y.checked_sub(steps)?),
            Direction::Up => Coord::new(x, y.checked_add(steps)?),
        };
        self.index(next).map(|_| next)
    }

    #[inline]
    fn offset(self, from: Coord, to: Coord) -> Option<(i64, i64)> {
        self.index(from).and(self.index(to))?;
        Some((i64::from(to.x) - i64::from(from.x), i64::from(to.y) - i64::from(from.y)))
    }
}
