use std::collections::VecDeque;

use pubsub_proto::mutex::{LockMessage, NodeId, Phase, Setup};

use super::lock::{Effects, Lock, View, foreign};

/// Chandy (1982). A request goes to all, and whoever has the token sends it straight on. The token
/// counts each node's entries, which tells a request that still stands from one that was served.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Chandy {
    setup: Setup,
    me: NodeId,
    phase: Phase,
    /// The number of our latest entry, made or asked for.
    entry: u64,
    token: Option<Vec<u64>>,
    queue: VecDeque<(NodeId, u64)>,
}

/// Where the token keeps a node's count.
fn place(node: NodeId) -> usize {
    node.index() - NodeId::FIRST.index()
}

impl Chandy {
    /// The part of node `me`.
    pub fn new(setup: &Setup, me: NodeId) -> Self {
        let token = (me == NodeId::FIRST).then(|| vec![0; setup.nodes as usize]);
        Chandy { setup: *setup, me, phase: Phase::Idle, entry: 0, token, queue: VecDeque::new() }
    }

    fn enter_with(&mut self, mut entries: Vec<u64>, out: &mut Effects) {
        entries[place(self.me)] = self.entry;
        self.token = Some(entries);
        out.enter(&mut self.phase);
    }

    fn pass_token_if_wanted(&mut self, out: &mut Effects) {
        let Some(entries) = self.token.take_if(|_| self.phase == Phase::Idle) else { return };
        while let Some((node, entry)) = self.queue.pop_front() {
            if entry > entries[place(node)] {
                return out.send(node, LockMessage::CountingToken { entries });
            }
        }
        self.token = Some(entries);
    }
}

impl Lock for Chandy {
    fn request(&mut self, out: &mut Effects) {
        self.phase = Phase::Waiting;
        self.entry += 1;
        match self.token.take() {
            Some(entries) => self.enter_with(entries, out),
            None => {
                let request = LockMessage::NumberedRequest { entry: self.entry };
                out.send_all(self.setup.peers_of(self.me), &request);
            }
        }
    }

    fn release(&mut self, out: &mut Effects) {
        self.phase = Phase::Idle;
        self.pass_token_if_wanted(out);
    }

    fn on_message(&mut self, from: NodeId, message: &LockMessage, out: &mut Effects) {
        match *message {
            LockMessage::NumberedRequest { entry } => {
                // Its last request has been served, so a node that never asks keeps a short queue.
                self.queue.retain(|&(node, _)| node != from);
                self.queue.push_back((from, entry));
                self.pass_token_if_wanted(out);
            }
            LockMessage::CountingToken { ref entries } => self.enter_with(entries.clone(), out),
            _ => foreign(message),
        }
    }

    fn lose_token(&mut self) {
        self.token = None;
    }

    fn view(&self) -> View {
        View {
            queue: self.queue.iter().map(|&(node, _)| node).collect(),
            ..View::with_token(self.phase, self.token.is_some())
        }
    }
}
