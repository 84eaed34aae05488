use hashbrown::HashMap;
use pubsub_proto::pool::{Crew, WorkerId};

/// Takes the items that a worker puts. Those for one owner travel together.
#[derive(Debug)]
pub struct Lanes<I> {
    crew: Crew,
    /// A map, since a worker of a large crew writes to few of the others.
    lanes: HashMap<WorkerId, Vec<I>>,
    /// The lanes that hold items, in the order of their first.
    filled: Vec<WorkerId>,
}

impl<I> Lanes<I> {
    pub(super) fn new(crew: Crew) -> Self {
        Lanes { crew, lanes: HashMap::new(), filled: Vec::new() }
    }

    /// The workers that items can go to.
    pub fn crew(&self) -> Crew {
        self.crew
    }

    /// Gives an item to the worker that owns it, which may be the one that calls.
    #[inline]
    pub fn put(&mut self, owner: WorkerId, item: I) {
        let lane = self.lanes.entry(owner).or_default();
        if lane.is_empty() {
            self.filled.push(owner);
        }
        lane.push(item);
    }

    /// Empties every lane into `send`.
    pub(super) fn drain(&mut self, mut send: impl FnMut(WorkerId, &[I])) {
        const ITEMS_A_MESSAGE: usize = 8 << 10;
        for owner in self.filled.drain(..) {
            let lane = self.lanes.get_mut(&owner).expect("the lane was filled");
            lane.chunks(ITEMS_A_MESSAGE).for_each(|items| send(owner, items));
            lane.clear();
        }
    }
}
