use std::collections::BTreeMap;

use pubsub_proto::mutex::{Awaited, LockMessage, NodeId, Outcome, Totals, Wait};

use crate::engine::Report;

/// The result of a trial.
#[derive(Debug)]
pub struct Measured {
    /// What the driver and the counter saw.
    pub outcome: Outcome,
    /// What the engine saw. It must have counted the messages.
    pub report: Report,
}

impl Measured {
    /// The algorithm's requests, replies, releases and passes of the token.
    pub fn messages(&self) -> u64 {
        LockMessage::COUNTED_KINDS.iter().map(|kind| self.report.count(kind)).sum()
    }

    /// Those of them that lead to an entry: all but the releases.
    pub fn messages_before_entry(&self) -> u64 {
        self.messages() - self.report.count("release")
    }

    /// All other messages by kind: denials, recovery, and the observer's.
    pub fn other_messages(&self) -> BTreeMap<&str, u64> {
        let all = self.report.messages.iter().map(|(kind, &count)| (kind.as_str(), count));
        all.filter(|(kind, _)| !LockMessage::COUNTED_KINDS.contains(kind)).collect()
    }

    /// What went wrong, if anything did: lost updates, or who waits for whom.
    pub fn problem(&self) -> Option<String> {
        let Totals { entries, violations, .. } = self.outcome.totals;
        let mut lines = Vec::new();
        if violations > 0 {
            lines.push(format!(
                "nodes were inside together, and {violations} of {entries} updates were lost"
            ));
        }
        if self.outcome.stuck {
            lines.push(format!("stuck, with the counter at {}", entries - violations));
            lines.extend(self.outcome.waiting.iter().map(|wait| self.describe(wait)));
        }
        (!lines.is_empty()).then(|| lines.join("\n  "))
    }

    fn describe(&self, Wait { node, awaited }: &Wait) -> String {
        let name = |node: &NodeId| match self.outcome.crashed.contains(node) {
            true => format!("{node} (crashed)"),
            false => node.to_string(),
        };
        let awaited = match awaited {
            Awaited::Token => "the token, which is lost".to_owned(),
            Awaited::Nodes(nodes) => nodes.iter().map(name).collect::<Vec<_>>().join(", "),
        };
        format!("{node} waits for {awaited}")
    }
}
