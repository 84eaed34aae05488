use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::NodeId;

/// For each node, the messages that were sent to it less those that it has received.
///
/// Once a node acts only on messages, it reports its own share, and again after every change. When
/// all have reported and the sum [is balanced](Self::is_balanced), no message is on its way and
/// none will follow (Mattern's vector counters). One total for all nodes could be 0 too early.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic(BTreeMap<NodeId, i64>);

impl Traffic {
    /// Notes a message on its way to `node`.
    pub fn sent_to(&mut self, node: NodeId) {
        *self.0.entry(node).or_default() += 1;
    }

    /// Notes that a message has reached `node`.
    pub fn received_by(&mut self, node: NodeId) {
        *self.0.entry(node).or_default() -= 1;
    }

    /// Whether nothing has been noted.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a report.
    pub fn add(&mut self, report: &Traffic) {
        for (&node, change) in &report.0 {
            *self.0.entry(node).or_default() += change;
        }
    }

    /// Whether each node has received as many messages as it was sent.
    pub fn is_balanced(&self) -> bool {
        self.0.values().all(|&on_the_way| on_the_way == 0)
    }
}
