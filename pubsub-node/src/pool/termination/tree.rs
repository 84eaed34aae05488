//! The tree of active workers.
//!
//! The sender of the work that wakes a node becomes its parent. All other work is acknowledged at
//! once, but that first message only when the node has no work and awaits no acknowledgement. So
//! the parent of an active node is active, and the root is the last to become idle.

use pubsub_proto::Address;

use super::receipts::Receipts;
use super::{Detector, Link, Signal};

#[derive(Debug, Default)]
pub(super) struct Tree {
    is_root: bool,
    parent: Option<Address>,
    receipts: Receipts,
}

impl Tree {
    pub(super) fn root() -> Self {
        Tree { is_root: true, ..Tree::default() }
    }
}

impl Detector for Tree {
    fn on_sent(&mut self) {
        self.receipts.await_one();
    }

    fn on_work(&mut self, from: Address, _link: &mut dyn Link) {
        if self.is_root || self.parent.is_some() {
            self.receipts.owe(from);
        } else {
            self.parent = Some(from);
        }
    }

    fn on_signal(&mut self, _from: Address, signal: Signal, _link: &mut dyn Link) {
        match signal {
            Signal::Ack(count) => self.receipts.receive(count),
            Signal::Leave => self.receipts.receive(1),
            _ => panic!("{signal:?} is not a signal of the tree"),
        }
    }

    fn settle(&mut self, has_work: bool, link: &mut dyn Link) {
        self.receipts.pay(link);
        if !has_work
            && self.receipts.awaited() == 0
            && let Some(parent) = self.parent.take()
        {
            link.send(parent, Signal::Leave);
        }
    }

    fn is_active(&self) -> bool {
        self.parent.is_some() || self.receipts.awaited() > 0
    }

    fn parent(&self) -> Option<Address> {
        self.parent
    }

    fn status(&self) -> String {
        format!("unacknowledged: {}", self.receipts.awaited())
    }
}
