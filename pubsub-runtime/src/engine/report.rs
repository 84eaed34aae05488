use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{TraceLimits, TraceLog};

/// What to observe of a run. What is off costs nothing.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// Count messages by kind.
    pub count: bool,
    /// Keep a trace.
    pub trace: Option<TraceLimits>,
}

/// What was observed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The messages that nodes received, by kind, under [`Watch::count`].
    pub messages: BTreeMap<String, u64>,
    /// The frames that crossed from one rank to another.
    pub mpi_sends: u64,
    /// Messages that waited in vain for their node to be made, and under a simulated schedule also
    /// those still on their way at the end.
    pub undelivered: u64,
    /// From the first event to the last output, without MPI's start and end.
    pub elapsed: Duration,
    /// The log of each process, under [`Watch::trace`].
    pub traces: Vec<TraceLog>,
}

impl Report {
    /// How many messages of one kind were received.
    pub fn count(&self, kind: &str) -> u64 {
        self.messages.get(kind).copied().unwrap_or(0)
    }

    /// Adds what was observed elsewhere, at the same time.
    pub fn merge(&mut self, other: Report) {
        for (kind, count) in other.messages {
            *self.messages.entry(kind).or_default() += count;
        }
        self.mpi_sends += other.mpi_sends;
        self.undelivered += other.undelivered;
        self.elapsed = self.elapsed.max(other.elapsed);
        self.traces.extend(other.traces);
    }
}
