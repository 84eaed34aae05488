//! The nodes of one lock and the channels between them, moved by hand.

use std::collections::{BTreeMap, VecDeque};

use pubsub_node::mutex::{Effects, Lock, View};
use pubsub_proto::mutex::{LockMessage, NodeId, Phase, Setup};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Network<L> {
    locks: BTreeMap<u32, L>,
    /// By sender and receiver. None is empty.
    pub channels: BTreeMap<(u32, u32), VecDeque<LockMessage>>,
}

impl<L: Lock> Network<L> {
    /// Locks that have not been started.
    pub fn new(setup: &Setup, lock: fn(&Setup, NodeId) -> L) -> Self {
        let locks = setup.members().map(|node| (node.0, lock(setup, node))).collect();
        Network { locks, channels: BTreeMap::new() }
    }

    /// Calls a node's lock, and posts what it sends.
    pub fn call(&mut self, node: u32, out: &mut Effects, act: impl FnOnce(&mut L, &mut Effects)) {
        act(self.locks.get_mut(&node).expect("the node exists"), out);
        for (to, message) in out.messages() {
            self.channels.entry((node, to.0)).or_default().push_back(message);
        }
    }

    pub fn take(&mut self, from: u32, to: u32) -> LockMessage {
        let message = self.channels.get_mut(&(from, to)).and_then(VecDeque::pop_front);
        self.channels.retain(|_, channel| !channel.is_empty());
        message.unwrap_or_else(|| panic!("nothing is on its way from {from} to {to}"))
    }

    pub fn view(&self, node: u32) -> View {
        self.locks[&node].view()
    }

    pub fn nodes_that_are(&self, phase: Phase) -> Vec<u32> {
        self.locks.keys().copied().filter(|&node| self.view(node).phase == phase).collect()
    }
}
