//! The lines of an event file that build a network of relays, or do things to it.

use std::fmt;
use std::time::Duration;

use crate::{RegionId, RelayId, SubscriberId};

/// One such line. `Display` writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkEvent {
    /// `REGION r [IN parent]`
    Region(RegionId, Option<RegionId>),
    /// `RELAY id IN r`
    Relay(RelayId, RegionId),
    /// `LINK a b ms`
    Link(RelayId, RelayId, Duration),
    /// `MOVE sid AT relay`
    Move(SubscriberId, RelayId),
    /// `CUT a b`
    Cut(RelayId, RelayId),
    /// `MEND a b`
    Mend(RelayId, RelayId),
    /// `DELAY a b ms`
    Delay(RelayId, RelayId, Duration),
    /// `CRASH relay`
    Crash(RelayId),
    /// `RECOVER relay`
    Recover(RelayId),
    /// `WAIT ms`
    Wait(Duration),
    /// `ROUTES`
    Routes,
}

/// The end of a `J` or `T`: `[AT relay] [PULL]`. `Display` writes it, with a blank before each word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attachment {
    /// The relay that the node sends and receives through.
    pub relay: Option<RelayId>,
    /// Whether its articles wait for `POLL` or `FETCH`.
    pub pulls: bool,
}

/// Shows a time as its number of milliseconds.
#[derive(Clone, Copy, Debug)]
pub struct Milliseconds(pub Duration);

impl Milliseconds {
    /// The number.
    pub fn get(self) -> f64 {
        self.0.as_nanos() as f64 / 1e6
    }
}

impl fmt::Display for Milliseconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl fmt::Display for NetworkEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Region(region, None) => write!(f, "REGION {region}"),
            Self::Region(region, Some(parent)) => write!(f, "REGION {region} IN {parent}"),
            Self::Relay(relay, region) => write!(f, "RELAY {relay} IN {region}"),
            Self::Link(a, b, delay) => write!(f, "LINK {a} {b} {}", Milliseconds(delay)),
            Self::Move(subscriber, relay) => write!(f, "MOVE {subscriber} AT {relay}"),
            Self::Cut(a, b) => write!(f, "CUT {a} {b}"),
            Self::Mend(a, b) => write!(f, "MEND {a} {b}"),
            Self::Delay(a, b, delay) => write!(f, "DELAY {a} {b} {}", Milliseconds(delay)),
            Self::Crash(relay) => write!(f, "CRASH {relay}"),
            Self::Recover(relay) => write!(f, "RECOVER {relay}"),
            Self::Wait(time) => write!(f, "WAIT {}", Milliseconds(time)),
            Self::Routes => f.write_str("ROUTES"),
        }
    }
}

impl fmt::Display for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.relay.map_or(Ok(()), |relay| write!(f, " AT {relay}"))?;
        f.write_str(if self.pulls { " PULL" } else { "" })
    }
}
