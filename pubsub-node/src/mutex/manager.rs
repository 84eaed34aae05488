//! The manager's side of `central`.

use std::collections::VecDeque;

use pubsub_proto::Timer;
use pubsub_proto::mutex::{LockMessage, NodeId, Phase, Ticket};

use super::lock::Effects;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Manager {
    holder: Option<NodeId>,
    queue: VecDeque<(NodeId, Option<Ticket>)>,
    last_ticket: Ticket,
    /// While this lasts the holder may be unknown, so nothing is granted.
    roll_call: Option<RollCall>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct RollCall {
    unheard: u32,
    /// Whoever has not answered by then has crashed.
    deadline: Timer,
}

impl Manager {
    /// The successor of a failed manager. It learns the holder and the queue from the `nodes`.
    pub(super) fn succeeding(nodes: u32, deadline: Timer) -> Self {
        Manager { roll_call: Some(RollCall { unheard: nodes, deadline }), ..Manager::default() }
    }

    pub(super) fn holder(&self) -> Option<NodeId> {
        self.holder
    }

    pub(super) fn queue(&self) -> impl Iterator<Item = NodeId> {
        self.queue.iter().map(|&(node, _)| node)
    }

    pub(super) fn on_request(&mut self, from: NodeId, out: &mut Effects) {
        if self.holder.is_none() && self.roll_call.is_none() {
            self.holder = Some(from);
            return out.send(from, LockMessage::Grant);
        }
        let ticket = self.roll_call.is_none().then(|| {
            self.last_ticket.0 += 1;
            self.last_ticket
        });
        self.queue.push_back((from, ticket));
        out.send(from, LockMessage::Denied { ticket });
    }

    pub(super) fn on_release(&mut self, from: NodeId, out: &mut Effects) {
        self.holder.take_if(|holder| *holder == from);
        self.grant_next(out);
    }

    pub(super) fn on_standing(
        &mut self,
        from: NodeId,
        phase: Phase,
        ticket: Option<Ticket>,
        out: &mut Effects,
    ) {
        match phase {
            Phase::Idle => {}
            Phase::Waiting => self.queue.push_back((from, ticket)),
            Phase::Inside => self.holder = Some(from),
        }
        self.last_ticket = self.last_ticket.max(ticket.unwrap_or_default());
        if let Some(roll_call) = &mut self.roll_call {
            roll_call.unheard -= 1;
        }
        self.end_roll_call_if(|roll_call| roll_call.unheard == 0, out);
    }

    pub(super) fn on_timer(&mut self, timer: Timer, out: &mut Effects) {
        self.end_roll_call_if(|roll_call| roll_call.deadline == timer, out);
    }

    fn end_roll_call_if(&mut self, is_over: impl FnOnce(&mut RollCall) -> bool, out: &mut Effects) {
        if self.roll_call.take_if(is_over).is_some() {
            // The old queue, and then the requests that the old manager never saw.
            self.queue.make_contiguous().sort_by_key(|&(_, ticket)| (ticket.is_none(), ticket));
        }
        self.grant_next(out);
    }

    fn grant_next(&mut self, out: &mut Effects) {
        if self.holder.is_none() && self.roll_call.is_none() {
            self.holder = self.queue.pop_front().map(|(node, _)| node);
            out.send_all(self.holder, &LockMessage::Grant);
        }
    }
}
