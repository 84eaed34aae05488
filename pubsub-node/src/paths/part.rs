use std::ops::Range;

use pubsub_proto::paths::{Edge, Plan, Vertex, Via};
use pubsub_proto::pool::WorkerId;

use super::Searcher;

/// The vertices of a run of workers, and the edges that start there.
#[derive(Debug)]
pub struct Part {
    plan: Plan,
    places: Range<u32>,
    slots: Vec<Slot>,
    /// Grouped by the vertex where they start.
    exits: Vec<Exit>,
}

/// All that is known of a vertex, kept together so that visiting it misses the cache once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) distance: f64,
    pub(super) via: Via,
    /// The last round in which its edges were followed, or 0.
    pub(super) expanded_in: u32,
    pub(super) first_exit: u32,
    pub(super) degree: u32,
}

/// An edge without its start.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub(super) struct Exit {
    pub(super) to: Vertex,
    pub(super) weight: f64,
}

impl Part {
    /// The part of the workers at `places`. It goes through their `edges` twice.
    pub fn new<E: Iterator<Item = Edge>>(
        plan: Plan,
        places: Range<u32>,
        edges: impl Fn() -> E,
    ) -> Self {
        let vertices = plan.blocks.vertices(places.clone());
        let index = |edge: Edge| (edge.from.0 - vertices.start) as usize;
        // First each vertex's degree, and then the place for its next edge.
        let mut cursors = vec![0; vertices.len()];
        edges().for_each(|edge| cursors[index(edge)] += 1);
        let mut total = 0;
        let slots = cursors.iter_mut().map(|cursor| {
            let (first_exit, degree) = (total, std::mem::replace(cursor, total));
            total += degree;
            Slot { distance: f64::INFINITY, via: Via::NOWHERE, expanded_in: 0, first_exit, degree }
        });
        let slots = slots.collect();
        let mut exits = vec![Exit { to: Vertex(0), weight: 0.0 }; total as usize];
        edges().for_each(|edge| {
            let cursor = &mut cursors[index(edge)];
            exits[*cursor as usize] = Exit { to: edge.to, weight: edge.weight };
            *cursor += 1;
        });
        Part { plan, places, slots, exits }
    }

    /// The search that it is a part of.
    pub fn plan(&self) -> Plan {
        self.plan
    }

    /// Its workers, each with its own block and nothing else.
    pub fn searchers(&mut self) -> impl Iterator<Item = (WorkerId, Searcher<'_>)> {
        let (plan, mut slots, mut exits) = (self.plan, &mut self.slots[..], &self.exits[..]);
        self.places.clone().map(move |place| {
            let vertices = plan.blocks.vertices(place..place + 1);
            let own_slots = slots.split_off_mut(..vertices.len()).expect("the part has the block");
            let mut edges = 0;
            for slot in own_slots.iter_mut() {
                slot.first_exit = edges;
                edges += slot.degree;
            }
            let own_exits = exits.split_off(..edges as usize).expect("the part has its edges");
            (WorkerId(place), Searcher::new(plan, Vertex(vertices.start), own_slots, own_exits))
        })
    }
}
