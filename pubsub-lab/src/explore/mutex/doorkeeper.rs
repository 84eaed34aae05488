use std::collections::BTreeMap;

use pubsub_proto::Sink;
use pubsub_proto::mutex::{NodeId, Output, Timestamp, Trial};
use pubsub_runtime::mutex::Ending;

/// Sees every entry and exit in their true order, as only a simulation can. So it also catches an
/// overlap that happens to lose no update.
#[derive(Debug, Default)]
pub(super) struct Doorkeeper {
    inside: Option<NodeId>,
    last_request: Option<(Timestamp, NodeId)>,
    entries: BTreeMap<NodeId, u32>,
    /// The first thing that was wrong.
    pub(super) complaint: Option<String>,
    pub(super) ending: Ending,
}

impl Doorkeeper {
    pub(super) fn entries_of(&self, node: NodeId) -> u32 {
        self.entries.get(&node).copied().unwrap_or(0)
    }

    pub(super) fn has_seen_timestamps(&self) -> bool {
        self.last_request.is_some()
    }

    fn admit(&mut self, node: NodeId, time: Option<Timestamp>) -> Result<(), String> {
        *self.entries.entry(node).or_default() += 1;
        if let Some(other) = self.inside.replace(node) {
            return Err(format!("{node} enters while {other} is inside"));
        }
        let Some(time) = time else { return Ok(()) };
        match self.last_request.replace((time, node)) {
            Some((later, other)) if (later, other) >= (time, node) => Err(format!(
                "{node} asked at time {}, and enters after {other}, which asked at time {}",
                time.0, later.0
            )),
            _ => Ok(()),
        }
    }
}

impl Sink<Trial> for Doorkeeper {
    fn emit(&mut self, output: &Output) {
        match *output {
            Output::Entered(node, time) => {
                let complaint = self.admit(node, time).err();
                self.complaint = self.complaint.take().or(complaint);
            }
            Output::Left(_) => self.inside = None,
            Output::Ended(_) => self.ending.emit(output),
        }
    }

    fn caption(&self, output: &Output) -> Option<String> {
        self.ending.caption(output)
    }
}
