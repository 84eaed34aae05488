//! Dijkstra's algorithm on one block, fed by the offers of the others.
//!
//! To expand a vertex is to offer its distance along each of its edges. Above the floor of the
//! bound that is a guess, since a shorter path may still come. A worker stops repeating guesses once
//! the repeats add up to all its edges. So under a bound it follows them three times at most: once
//! for first guesses, once for repeats, and once for distances that are certain.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use pubsub_proto::paths::{Findings, Offer, Plan, Vertex, Via};

use super::part::{Exit, Slot};
use crate::pool::{Bound, Effort, Lanes, Left, Stretch, Worker};

/// After following this many edges, a worker sends its offers and looks at those of the others.
const STRETCH_EDGES: u64 = 16 << 10;
/// A round's guesses cover about this fraction of a block at most, which limits the harm of a
/// step that turns out far too wide.
const ROUNDS_A_BLOCK: u64 = 8;
const LEAST_GUESSES_A_ROUND: u64 = 16;
const VERTICES_A_RESULT: usize = 32 << 10;

/// The worker that finds the distances of one block of vertices.
#[derive(Debug)]
pub struct Searcher<'a> {
    plan: Plan,
    first: Vertex,
    slots: &'a mut [Slot],
    exits: &'a [Exit],
    /// The vertices to expand, nearest first.
    queue: BinaryHeap<Reverse<Queued>>,
    round: u32,
    /// In edges, as are the next two.
    guesses_in_round: u64,
    repeats: u64,
    relaxations: u64,
}

/// The bits of a distance, which sort as distances do, and then a place in the block. One number
/// is compared without a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Queued(u128);

impl Queued {
    fn new(distance: f64, index: usize) -> Self {
        Queued(u128::from(distance.to_bits()) << 64 | index as u128)
    }

    fn distance(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'a> Searcher<'a> {
    pub(super) fn new(plan: Plan, first: Vertex, slots: &'a mut [Slot], exits: &'a [Exit]) -> Self {
        Searcher {
            plan,
            first,
            slots,
            exits,
            queue: BinaryHeap::new(),
            round: 0,
            guesses_in_round: 0,
            repeats: 0,
            relaxations: 0,
        }
    }

    /// The place of `vertex` in this block, if it is here.
    #[inline]
    fn index(&self, vertex: Vertex) -> Option<usize> {
        Some(vertex.0.wrapping_sub(self.first.0) as usize).filter(|&index| index < self.slots.len())
    }

    #[inline]
    fn consider(&mut self, index: usize, offer: Offer) {
        let slot = &mut self.slots[index];
        if offer.distance < slot.distance {
            (slot.distance, slot.via) = (offer.distance, offer.via);
            self.queue.push(Reverse(Queued::new(offer.distance, index)));
        } else if offer.distance == slot.distance && offer.via.displaces(slot.via) {
            slot.via = offer.via;
        }
    }

    /// The nearest vertex to expand, past those that have come nearer since they were queued.
    #[inline]
    fn nearest(&mut self) -> Option<usize> {
        loop {
            let &Reverse(queued) = self.queue.peek()?;
            if self.slots[queued.index()].distance == queued.distance() {
                return Some(queued.index());
            }
            self.queue.pop();
        }
    }

    /// Pays for a guess, if the worker can still afford it.
    #[inline]
    fn afford_guess(&mut self, slot: Slot) -> bool {
        let (edges, degree) = (self.exits.len() as u64, u64::from(slot.degree));
        let repeats = self.repeats + if slot.expanded_in == 0 { 0 } else { degree };
        let can_afford = repeats <= edges
            && self.guesses_in_round <= LEAST_GUESSES_A_ROUND.max(edges / ROUNDS_A_BLOCK);
        if can_afford {
            self.repeats = repeats;
            self.guesses_in_round += degree;
        }
        can_afford
    }

    #[inline]
    fn expand(&mut self, index: usize, pool: &mut Lanes<Offer>) -> Effort {
        let slot = self.slots[index];
        self.slots[index].expanded_in = self.round;
        let vertex = Vertex(self.first.0 + index as u32);
        for &Exit { to, weight } in &self.exits[slot.first_exit as usize..][..slot.degree as usize]
        {
            let distance = slot.distance + weight;
            let via = Via::new(vertex, distance == slot.distance);
            let offer = Offer { vertex: to, via, distance };
            match self.index(to) {
                Some(index) => self.consider(index, offer),
                None => pool.put(self.plan.blocks.owner(to), offer),
            }
        }
        let total = u64::from(slot.degree);
        self.relaxations += total;
        Effort { total, repeated: if slot.expanded_in == self.round { total } else { 0 } }
    }
}

impl Worker for Searcher<'_> {
    type Item = Offer;
    type Result = Findings;

    #[inline]
    fn take(&mut self, offer: Offer, _pool: &mut Lanes<Offer>) {
        self.consider(self.index(offer.vertex).expect("an offer goes to its owner"), offer);
    }

    fn resume(&mut self, bound: Bound, pool: &mut Lanes<Offer>) -> Stretch {
        if mem::replace(&mut self.round, bound.round) != bound.round {
            self.guesses_in_round = 0;
        }
        let mut effort = Effort::default();
        let left = loop {
            let Some(index) = self.nearest() else { break Left::Nothing };
            let slot = self.slots[index];
            if effort.total >= STRETCH_EDGES {
                break Left::Ready;
            }
            let is_certain = slot.distance <= bound.floor;
            if !(is_certain || slot.distance <= bound.limit && self.afford_guess(slot)) {
                break Left::Waiting(slot.distance);
            }
            self.queue.pop();
            effort += self.expand(index, pool);
        };
        Stretch { effort, left }
    }

    fn results(&mut self) -> Vec<Findings> {
        let firsts = (self.first.0..).step_by(VERTICES_A_RESULT).map(Vertex);
        let findings = self.slots.chunks(VERTICES_A_RESULT).zip(firsts).map(|(slots, first)| {
            let routed = if self.plan.wants_routes { slots } else { &[] };
            Findings {
                first,
                distances: slots.iter().map(|slot| slot.distance).collect(),
                routes: routed.iter().map(|slot| slot.via).collect(),
                relaxations: mem::take(&mut self.relaxations),
            }
        });
        findings.collect()
    }

    fn status(&self) -> String {
        match &*self.slots {
            [slot] if slot.distance.is_infinite() => {
                format!("vertex {}; not reached", self.first.0)
            }
            [slot] => format!("vertex {}; distance {}", self.first.0, slot.distance),
            slots => {
                let last = self.first.0 as usize + slots.len() - 1;
                format!("vertices {}–{last}; queued: {}", self.first.0, self.queue.len())
            }
        }
    }
}
