use hashbrown::HashMap;
use pubsub_grid::{Coord, Grid};
use pubsub_proto::event::Categories;
use pubsub_proto::{CategoryId, Rank};

/// Who publishes what. Every rank of a bus has the same, from the join on.
#[derive(Clone, Debug)]
pub struct Directory {
    /// By rank.
    categories: Vec<Categories<'static>>,
    /// Ascending.
    publishers: HashMap<CategoryId, Vec<Rank>>,
}

/// The publishers of one category, on a grid of their own, so that a traversal waits for no other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lattice<'a> {
    pub(super) grid: Grid,
    publishers: &'a [Rank],
}

impl Directory {
    /// The directory of the ranks that publish these categories, in the order of the ranks.
    pub fn new(categories: Vec<Categories<'static>>) -> Self {
        let mut publishers = HashMap::<_, Vec<_>>::new();
        for (own, rank) in categories.iter().zip(0..) {
            own.iter().for_each(|own| publishers.entry(own).or_default().push(Rank(rank)));
        }
        Directory { categories, publishers }
    }

    /// Whether any rank publishes `category`.
    pub fn has(&self, category: CategoryId) -> bool {
        self.publishers.contains_key(&category)
    }

    /// The number of ranks that publish anything.
    pub fn publishers(&self) -> usize {
        self.categories.iter().filter(|own| !own.is_empty()).count()
    }

    pub(super) fn ranks(&self) -> u16 {
        self.categories.len() as u16
    }

    pub(super) fn categories(&self, rank: Rank) -> &Categories<'_> {
        &self.categories[rank.index()]
    }

    pub(super) fn lattice(&self, category: CategoryId) -> Lattice<'_> {
        let publishers = &self.publishers[&category];
        let grid = Grid::square_for(publishers.len() as u32).expect("the category has a publisher");
        Lattice { grid, publishers }
    }
}

impl Lattice<'_> {
    pub(super) fn rank_at(self, cell: Coord) -> Rank {
        self.publishers[self.grid.index(cell).expect("the cell is occupied") as usize]
    }

    pub(super) fn cell_of(self, rank: Rank) -> Coord {
        let index = self.publishers.binary_search(&rank).ok();
        index.and_then(|index| self.grid.cell(index as u32)).expect("the rank is on the grid")
    }
}
