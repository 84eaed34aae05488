use std::collections::VecDeque;

use pubsub_proto::message::Traversals;

/// Merges two streams back into event order: changes, which traversals bring in any order, and
/// orders, which arrive in order and each say how many changes come first.
///
/// A change does not know which orders precede it, so it is applied only when a later order needs
/// it, or when the coordinator has said that all before it is finished. The window bounds both
/// queues.
#[derive(Debug)]
pub(super) struct Sequencer<Change, Order> {
    applied: Traversals,
    /// The changes from number `applied` on, with gaps for those still on their way.
    changes: VecDeque<Option<Change>>,
    orders: VecDeque<(Traversals, Order)>,
}

impl<Change, Order> Sequencer<Change, Order> {
    pub(super) fn starting_at(applied: Traversals) -> Self {
        Sequencer { applied, changes: VecDeque::new(), orders: VecDeque::new() }
    }

    pub(super) fn add_change(&mut self, after: Traversals, change: Change) {
        let place = after.0.checked_sub(self.applied.0).expect("a traversal visits once") as usize;
        if self.changes.len() <= place {
            self.changes.resize_with(place + 1, || None);
        }
        self.changes[place] = Some(change);
    }

    /// Whether an order that has just arrived may be carried out now.
    #[inline]
    pub(super) fn admits(&mut self, after: Traversals, apply: impl FnMut(Change)) -> bool {
        self.orders.is_empty() && self.advance_to(after, apply)
    }

    pub(super) fn hold_order(&mut self, after: Traversals, order: Order) {
        self.orders.push_back((after, order));
    }

    /// The first held order, if all the changes before it have arrived.
    pub(super) fn next_order(&mut self, apply: impl FnMut(Change)) -> Option<Order> {
        let &(after, _) = self.orders.front()?;
        let is_due = self.advance_to(after, apply);
        is_due.then(|| self.orders.pop_front()).flatten().map(|(_, order)| order)
    }

    /// Applies changes up to `goal` or to the first gap, and tells whether it reached `goal`.
    #[inline]
    pub(super) fn advance_to(&mut self, goal: Traversals, mut apply: impl FnMut(Change)) -> bool {
        while self.applied < goal {
            let Some(change) = self.changes.front_mut().and_then(Option::take) else {
                return false;
            };
            self.changes.pop_front();
            self.applied.0 += 1;
            apply(change);
        }
        true
    }
}
