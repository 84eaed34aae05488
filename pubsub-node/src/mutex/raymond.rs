use std::collections::VecDeque;

use pubsub_proto::mutex::{Awaited, LockMessage, NodeId, Phase, Setup};

use super::lock::{Effects, Lock, View, foreign};

/// Raymond (1989). The token is at the root of a tree, and reverses each edge that it crosses. A
/// node asks its parent once for all who queue at it, itself among them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Raymond {
    me: NodeId,
    phase: Phase,
    parent: Option<NodeId>,
    /// The root has it, unless it has been lost.
    has_token: bool,
    queue: VecDeque<NodeId>,
}

impl Raymond {
    /// The part of node `me`.
    pub fn new(setup: &Setup, me: NodeId) -> Self {
        let parent = setup.parent(me);
        let (phase, queue) = Default::default();
        Raymond { me, phase, parent, has_token: parent.is_none(), queue }
    }

    fn enqueue(&mut self, asker: NodeId, out: &mut Effects) {
        self.queue.push_back(asker);
        match self.parent {
            Some(parent) if self.queue.len() == 1 => out.send(parent, LockMessage::Request),
            Some(_) => {}
            None => self.serve_next(out),
        }
    }

    fn serve_next(&mut self, out: &mut Effects) {
        if !self.has_token || self.phase == Phase::Inside {
            return;
        }
        match self.queue.pop_front() {
            None => {}
            Some(next) if next == self.me => out.enter(&mut self.phase),
            Some(next) => {
                (self.parent, self.has_token) = (Some(next), false);
                out.send(next, LockMessage::Token);
                if !self.queue.is_empty() {
                    out.send(next, LockMessage::Request);
                }
            }
        }
    }
}

impl Lock for Raymond {
    fn request(&mut self, out: &mut Effects) {
        self.phase = Phase::Waiting;
        self.enqueue(self.me, out);
    }

    fn release(&mut self, out: &mut Effects) {
        self.phase = Phase::Idle;
        self.serve_next(out);
    }

    fn on_message(&mut self, from: NodeId, message: &LockMessage, out: &mut Effects) {
        match message {
            LockMessage::Request => self.enqueue(from, out),
            LockMessage::Token => {
                (self.parent, self.has_token) = (None, true);
                self.serve_next(out);
            }
            _ => foreign(message),
        }
    }

    fn lose_token(&mut self) {
        self.has_token = false;
    }

    fn view(&self) -> View {
        let awaited = self.parent.map_or(Awaited::Token, |parent| Awaited::Nodes(vec![parent]));
        View {
            phase: self.phase,
            awaited: (!self.has_token && !self.queue.is_empty()).then_some(awaited),
            has_token: self.has_token,
            parent: self.parent,
            queue: self.queue.iter().copied().collect(),
            ..View::default()
        }
    }
}
