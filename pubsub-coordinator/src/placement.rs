use std::collections::BTreeSet;

use pubsub_proto::{Address, Rank, RankCount};

/// Gives each new node the rank from 1 up that hosts the fewest, the lowest on a tie.
#[derive(Debug)]
pub(crate) struct Placement {
    nodes_on: Vec<u32>,
    by_load: BTreeSet<(u32, Rank)>,
    last_serial: u64,
}

impl Placement {
    pub(crate) fn new(ranks: RankCount) -> Self {
        let first_host = u16::from(ranks.get() > 1);
        Placement {
            nodes_on: vec![0; ranks.get().into()],
            by_load: (first_host..ranks.get()).map(|rank| (0, Rank(rank))).collect(),
            last_serial: Address::COORDINATOR.serial(),
        }
    }

    pub(crate) fn place(&mut self) -> Address {
        self.place_on(self.by_load.first().map_or(Rank::ROOT, |&(_, rank)| rank))
    }

    /// For a standby. If it takes rank 0 to keep it apart, it goes there.
    pub(crate) fn place_apart_from(&mut self, taken: Rank) -> Address {
        let other = self.by_load.iter().map(|&(_, rank)| rank).find(|&rank| rank != taken);
        self.place_on(other.unwrap_or(Rank::ROOT))
    }

    /// Places nothing more on a rank, and tells how many nodes it has.
    pub(crate) fn lose(&mut self, rank: Rank) -> u32 {
        let nodes = self.nodes_on[rank.index()];
        self.by_load.remove(&(nodes, rank));
        nodes
    }

    fn place_on(&mut self, rank: Rank) -> Address {
        self.set_load(rank, self.nodes_on[rank.index()] + 1);
        self.last_serial += 1;
        Address::new(rank, self.last_serial)
    }

    pub(crate) fn free(&mut self, address: Address) {
        self.set_load(address.rank(), self.nodes_on[address.rank().index()] - 1);
    }

    fn set_load(&mut self, rank: Rank, nodes: u32) {
        let before = std::mem::replace(&mut self.nodes_on[rank.index()], nodes);
        if self.by_load.remove(&(before, rank)) {
            self.by_load.insert((nodes, rank));
        }
    }
}
