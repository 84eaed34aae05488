//! The batches in flight, and the bounds on them.

use std::collections::VecDeque;
use std::ops::{AddAssign, SubAssign};

use hashbrown::HashMap;
use pubsub_proto::message::{BatchNumber, Stamp, Traversals};
use pubsub_proto::{Outbox, PubSub, Rank, SubscriberId};

use crate::batch::{Batch, Outcome};
use crate::mutex::contest::Contest;

/// How much may be in flight. A batch is begun while the window is below all three limits, so an
/// empty window takes any event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits(Load);

impl Limits {
    /// One event at a time, as in the assignment.
    pub const SERIAL: Limits = Limits::events(1);

    /// The default window, with at most `events` events, and at least one.
    pub const fn events(events: u16) -> Self {
        let events = if events == 0 { 1 } else { events as usize };
        Limits(Load { events, deliveries: 1 << 20, bytes: 32 << 20 })
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits::events(u16::MAX)
    }
}

/// Several batches share the window, so that rank 0 prints one while the nodes work on the next.
const BATCHES_IN_A_WINDOW: usize = 4;
/// Every `G` ends a batch, and subscribers keep a page for each.
const MAX_BATCHES: usize = 256;

/// What events cost while they are in flight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Load {
    pub(crate) events: usize,
    pub(crate) deliveries: usize,
    /// Of bodies, counting every copy.
    pub(crate) bytes: usize,
}

impl Load {
    #[inline]
    fn is_below(self, limit: Load, shares: usize) -> bool {
        self.events * shares < limit.events
            && self.deliveries * shares < limit.deliveries
            && self.bytes * shares < limit.bytes
    }
}

impl AddAssign for Load {
    #[inline]
    fn add_assign(&mut self, other: Load) {
        self.events += other.events;
        self.deliveries += other.deliveries;
        self.bytes += other.bytes;
    }
}

impl SubAssign for Load {
    fn sub_assign(&mut self, other: Load) {
        self.events -= other.events;
        self.deliveries -= other.deliveries;
        self.bytes -= other.bytes;
    }
}

#[derive(Debug)]
pub(crate) struct Window {
    limits: Load,
    /// The batch that takes new events.
    pub(crate) open: Batch,
    in_flight: VecDeque<Batch>,
    load: Load,
    /// What this turn has started.
    started: Load,
    /// How many of `in_flight`, from the front, are released.
    released: usize,
    /// Whether the newest batch is a `C`. It runs alone: after all before it, and before all else.
    ends_in_contest: bool,
    pub(crate) traversals: Traversals,
    pub(crate) finished_traversals: Traversals,
    /// The subscribers whose inboxes are not closed yet, with the batch of their `L`.
    closing_inboxes: HashMap<SubscriberId, BatchNumber>,
}

impl Window {
    pub(crate) fn new(limits: Limits) -> Self {
        Window {
            limits: limits.0,
            open: Batch::default(),
            in_flight: VecDeque::new(),
            load: Load::default(),
            started: Load::default(),
            released: 0,
            ends_in_contest: false,
            traversals: Traversals::default(),
            finished_traversals: Traversals::default(),
            closing_inboxes: HashMap::new(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.in_flight.is_empty() && self.open.len() == 0
    }

    #[inline]
    pub(crate) fn has_room(&self) -> bool {
        self.load.is_below(self.limits, 1)
            && self.in_flight.len() < MAX_BATCHES
            && !self.ends_in_contest
    }

    /// Whether this turn may start another event.
    #[inline]
    pub(crate) fn takes_more(&self) -> bool {
        self.has_room() && !self.is_a_turns_worth(self.started)
    }

    pub(crate) fn end_turn(&mut self) {
        self.close_batch();
        self.started = Load::default();
    }

    /// The stamp of the next event.
    #[inline]
    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { batch: self.open.number, index: self.open.next_index(), leading: self.is_empty() }
    }

    /// Accounts for the event that was just added to the open batch.
    #[inline]
    pub(crate) fn charge(&mut self, deliveries: usize, bytes: usize) {
        self.open.load += Load { events: 1, deliveries, bytes };
        self.started += Load { events: 1, deliveries, bytes };
        if self.is_a_turns_worth(self.open.load) {
            self.close_batch();
        }
    }

    pub(crate) fn close_batch(&mut self) {
        if self.open.len() > 0 {
            let next = self.open.successor();
            let mut batch = std::mem::replace(&mut self.open, next);
            batch.traversals = self.traversals;
            self.load += batch.load;
            self.in_flight.push_back(batch);
        }
    }

    /// Whether an `L` in flight awaits a subscriber on this rank.
    pub(crate) fn has_leaver_on(&self, rank: Rank) -> bool {
        let batches = self.in_flight.iter().chain([&self.open]);
        batches.flat_map(Batch::leavers).any(|(_, address)| address.rank() == rank)
    }

    /// Adds a `C`, in a batch of its own.
    pub(crate) fn push_contest(&mut self, line: u64, contest: Contest) {
        self.close_batch();
        self.open.due.reports += 1;
        self.open.push(line, Outcome::Contended(Box::new(contest)));
        self.charge(0, 0);
        self.close_batch();
        self.ends_in_contest = true;
    }

    /// Notes that the next event closes this subscriber's inbox.
    pub(crate) fn close_inbox(&mut self, id: SubscriberId) {
        self.closing_inboxes.insert(id, self.open.number);
    }

    /// Keeps the next event's subscriber from writing to an inbox before its predecessor, perhaps
    /// on another rank, has closed it.
    pub(crate) fn reopen_inbox(&mut self, id: SubscriberId) {
        let Some(closing) = self.closing_inboxes.remove(&id) else { return };
        if closing == self.open.number {
            self.close_batch();
        }
        self.open.released_after = self.open.released_after.max(Some(closing));
    }

    #[inline]
    pub(crate) fn batch(&mut self, number: BatchNumber) -> &mut Batch {
        let first = self.open.number.0 - self.in_flight.len() as u64;
        &mut self.in_flight[(number.0 - first) as usize]
    }

    /// Whether `load` is a batch's share of the window, or more. Rank 0 prints and starts about
    /// that much in a turn, so that the other ranks need not wait for a whole window's worth.
    #[inline]
    fn is_a_turns_worth(&self, load: Load) -> bool {
        !load.is_below(self.limits, BATCHES_IN_A_WINDOW)
    }

    /// Whether the oldest batch can be printed.
    pub(crate) fn has_finished_batch(&self) -> bool {
        self.released > 0 && self.in_flight[0].due.answers == 0
    }

    /// Releases the batches that have settled, and prints a turn's worth of the finished ones.
    pub(crate) fn advance(&mut self, out: &mut Outbox<'_, PubSub>) {
        let mut printed = Load::default();
        self.release(out);
        while self.has_finished_batch() && !self.is_a_turns_worth(printed) {
            let batch = self.in_flight.pop_front().expect("a batch is released");
            self.released -= 1;
            self.ends_in_contest &= !self.in_flight.is_empty();
            self.load -= batch.load;
            self.finished_traversals = batch.traversals;
            for (id, _) in batch.leavers() {
                if self.closing_inboxes.get(&id) == Some(&batch.number) {
                    self.closing_inboxes.remove(&id);
                }
            }
            printed += batch.load;
            batch.print(out);
            self.release(out);
        }
    }

    pub(crate) fn release(&mut self, out: &mut Outbox<'_, PubSub>) {
        if self.ends_in_contest && self.in_flight.len() == 1 {
            self.in_flight[0].open_contest(out);
        }
        let oldest = self.in_flight.front().map(|batch| batch.number);
        while let Some(batch) = self.in_flight.get_mut(self.released)
            && batch.is_settled()
            && batch.released_after < oldest
        {
            batch.release(out);
            self.released += 1;
        }
    }
}
