//! One end of a link: its table of what is unacknowledged, the sweep, and the echoes.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;
use std::time::Duration;

use pubsub_proto::RelayId;
use pubsub_proto::relay::{
    Crossing, Delivery, Incumbent, Label, LinkState, Parcel, Recovery, Stop, TICK,
};

use super::{Out, recovered};

const TICKS_AN_ECHO: u32 = 4;
/// A sweep's period has this much beside the round trip, and twice as much after each false alarm.
const FIRST_SLACK: Duration = TICK.saturating_mul(3);
const MAX_SLACK: Duration = TICK.saturating_mul(48);
/// A weight changes when this many echoes in a row are off by over a fifth, and by over `NOISE`.
const ECHOES_TO_REWEIGH: u32 = 5;
const NOISE: Duration = Duration::from_millis(2);

/// A parcel in a relay's hands.
#[derive(Debug)]
pub(super) struct Held {
    pub(super) label: Label,
    pub(super) stops: Vec<Stop>,
    pub(super) bundle: Rc<[u8]>,
    /// The neighbour that last failed to acknowledge it.
    pub(super) failed_at: Option<RelayId>,
}

impl Held {
    pub(super) fn parcel(&self) -> Parcel<'_> {
        Parcel { label: self.label.clone(), stops: self.stops[..].into(), bundle: &self.bundle }
    }
}

#[derive(Debug)]
pub(super) struct Neighbour {
    me: Incumbent,
    pub(super) far_end: Incumbent,
    pub(super) is_up: bool,
    /// By id. An echo has no parcel.
    table: BTreeMap<u64, Option<Held>>,
    next_id: u64,
    /// The table's entries below this id were in it at the last sweep.
    snapshot: u64,
    next_sweep: Duration,
    slack: Duration,
    /// The entry for which the link was last declared dead.
    blamed: Option<u64>,
    acks_owed: Vec<u64>,
    ticks_to_echo: u32,
    round_trip: Duration,
    declared: Duration,
    measured: Option<Duration>,
    echoes_off: u32,
}

impl Neighbour {
    pub(super) fn new(me: Incumbent, far_end: Incumbent, declared: Duration) -> Self {
        Neighbour {
            me,
            far_end,
            is_up: true,
            table: BTreeMap::new(),
            // No answer to an earlier term's message can be mistaken for one to ours.
            next_id: u64::from(me.term.0) << 40,
            snapshot: 0,
            next_sweep: Duration::ZERO,
            slack: FIRST_SLACK,
            blamed: None,
            acks_owed: Vec::new(),
            ticks_to_echo: 0,
            round_trip: 2 * declared,
            declared,
            measured: None,
            echoes_off: 0,
        }
    }

    /// The same link, for a copy that has been posted again.
    pub(super) fn kept_by(self, me: Incumbent) -> Self {
        Neighbour { me, ..self }
    }

    pub(super) fn state(&self) -> LinkState {
        LinkState { peer: self.far_end.relay, is_up: self.is_up, measured: self.measured }
    }

    pub(super) fn weight(&self) -> Duration {
        self.measured.unwrap_or(self.declared)
    }

    pub(super) fn send(&mut self, held: Held, out: Out) {
        self.cross(Crossing::Parcel { id: self.next_id, parcel: held.parcel() }, out);
        self.table.insert(self.next_id, Some(held));
        self.next_id += 1;
    }

    pub(super) fn cross(&self, crossing: Crossing<'_>, out: Out) {
        let Incumbent { relay, term, .. } = self.me;
        out.send(self.far_end.address, &Delivery::Link { relay, term, crossing }.into());
    }

    pub(super) fn owe_ack(&mut self, id: u64) {
        self.acks_owed.push(id);
    }

    pub(super) fn send_acks(&mut self, out: Out) {
        if !self.acks_owed.is_empty() {
            let acks = Crossing::Acks(mem::take(&mut self.acks_owed));
            self.cross(acks, out);
        }
    }

    pub(super) fn on_ack(&mut self, id: u64, out: Out) {
        self.table.remove(&id);
        if self.blamed.take_if(|blamed| *blamed == id).is_some() {
            self.slack = MAX_SLACK.min(2 * self.slack);
            recovered(Recovery::LinkSuspectedFalsely, out);
        }
    }

    /// Takes an echo that has come back.
    pub(super) fn on_echo(&mut self, id: u64, round_trip: Duration, out: Out) {
        self.on_ack(id, out);
        if !mem::replace(&mut self.is_up, true) {
            recovered(Recovery::LinkFoundAgain, out);
        }
        self.round_trip = round_trip;
        let is_off = (round_trip / 2).abs_diff(self.weight()) > NOISE.max(self.weight() / 5);
        self.echoes_off = if is_off { self.echoes_off + 1 } else { 0 };
        if self.echoes_off == ECHOES_TO_REWEIGH {
            (self.measured, self.echoes_off) = (Some(round_trip / 2), 0);
            recovered(Recovery::LinkWeighed, out);
        }
    }

    /// Sends an echo now, which on a dead link is a probe.
    pub(super) fn echo(&mut self, out: Out) {
        let id = self.next_id;
        self.cross(Crossing::Echo { id, is_returning: false, on_link: Duration::ZERO }, out);
        self.table.extend(self.is_up.then_some((id, None)));
        self.next_id += 1;
        self.ticks_to_echo = TICKS_AN_ECHO;
    }

    /// Echoes and sweeps when that is due, and tells whether the sweep has found the link dead.
    pub(super) fn tick(&mut self, lateness: Duration, out: Out) -> bool {
        self.ticks_to_echo = self.ticks_to_echo.saturating_sub(1);
        if self.ticks_to_echo == 0 || !self.is_up || self.echoes_off > 0 {
            self.echo(out);
        }
        // After a sleep the answers may be here, unread. That time is not the link's.
        self.next_sweep += lateness;
        if out.now() < self.next_sweep {
            return false;
        }
        self.next_sweep = out.now() + self.round_trip + self.round_trip / 4 + self.slack;
        let snapshot = mem::replace(&mut self.snapshot, self.next_id);
        let Some(&oldest) = self.table.keys().next().filter(|&&id| id < snapshot) else {
            return false;
        };
        (self.is_up, self.blamed) = (false, Some(oldest));
        recovered(Recovery::LinkFoundDead, out);
        true
    }

    /// Empties the table, and gives its parcels, oldest first.
    pub(super) fn take_back(&mut self) -> Vec<Held> {
        let failed_at = Some(self.far_end.relay);
        let parcels = mem::take(&mut self.table).into_values().flatten();
        parcels.map(|held| Held { failed_at, ..held }).collect()
    }
}
