use std::collections::BTreeSet;

use pubsub_proto::mutex::{NodeId, Setup, Traffic};

/// Finds out when a lock has fallen silent: releases and a token travel on after the last entry.
#[derive(Debug)]
pub(super) struct Settling {
    unheard: BTreeSet<NodeId>,
    traffic: Traffic,
}

impl Settling {
    pub(super) fn new(setup: &Setup) -> Self {
        Settling { unheard: setup.members().collect(), traffic: Traffic::default() }
    }

    /// Takes a node's report, and tells whether it was the last that will come.
    pub(super) fn is_settled_by(&mut self, node: NodeId, report: &Traffic) -> bool {
        self.unheard.remove(&node);
        self.traffic.add(report);
        self.unheard.is_empty() && self.traffic.is_balanced()
    }
}
