//! How a standby watches its primary.

use pubsub_proto::Address;
use pubsub_proto::relay::{Delivery, Recovery};

use super::{Out, recovered};

/// Silence is counted in beats and not in time, so that the standby's own sleep is no part of it.
const FIRST_PATIENCE_BEATS: u32 = 4;
const MAX_PATIENCE_BEATS: u32 = 64;

#[derive(Debug)]
pub(super) struct Standby {
    primary: Address,
    beat: u64,
    silent_beats: u32,
    patience_beats: u32,
    /// The beat at which the primary was last given up.
    suspected_at: u64,
}

impl Standby {
    pub(super) fn new(primary: Address) -> Self {
        let patience_beats = FIRST_PATIENCE_BEATS;
        Standby { primary, beat: 0, silent_beats: 0, patience_beats, suspected_at: 0 }
    }

    /// Sends a keep-alive, and tells whether the primary has been silent for too long.
    pub(super) fn beat(&mut self, out: Out) -> bool {
        self.beat += 1;
        self.silent_beats = self.silent_beats.saturating_add(1);
        out.send(self.primary, &Delivery::KeepAlive { beat: self.beat }.into());
        self.silent_beats > self.patience_beats
    }

    pub(super) fn suspect(&mut self) {
        self.suspected_at = self.beat;
    }

    pub(super) fn hear(&mut self, beat: u64, out: Out) {
        self.silent_beats = 0;
        if beat + 1 < std::mem::take(&mut self.suspected_at) {
            // It was only slow, and may be so again.
            self.patience_beats = MAX_PATIENCE_BEATS.min(2 * self.patience_beats);
            recovered(Recovery::RelaySuspectedFalsely, out);
        }
    }

    /// The primary has its job back.
    pub(super) fn resume(&mut self) {
        self.silent_beats = 0;
    }
}
