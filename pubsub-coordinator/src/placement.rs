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
        let &(nodes, rank) = self.by_load.first().expect("a job has a rank");
        self.set_load(rank, nodes + 1);
        self.last_serial += 1;
        Address::new(rank, self.last_serial)
    }

    pub(crate) fn free(&mut self, address: Address) {
        self.set_load(address.rank(), self.nodes_on[address.rank().index()] - 1);
    }

    fn set_load(&mut self, rank: Rank, nodes: u32) {
        let before = std::mem::replace(&mut self.nodes_on[rank.index()], nodes);
        self.by_load.remove(&(before, rank));
        self.by_load.insert((nodes, rank));
    }
}
