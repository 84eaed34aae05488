//! What the nodes of a lock say to each other.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::NodeId;
use crate::Tagged;

/// A reading of a node's logical clock.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Timestamp(pub u64);

/// A place in a manager's queue, by which its successor puts the queue together again.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Ticket(pub u64);

/// Where a node stands with the critical section.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display,
)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    /// It has not asked.
    #[default]
    Idle,
    /// It has asked.
    Waiting,
    /// It is in the critical section.
    Inside,
}

/// What keeps a node from going on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Awaited {
    /// The token, wherever that is.
    Token,
    /// A message from each of these.
    Nodes(Vec<NodeId>),
}

/// One message between two nodes of a lock.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the fields are named after what they hold")]
pub enum LockMessage {
    /// To the manager, or to the parent in Raymond's tree.
    Request,
    /// From the manager: enter.
    #[strum(serialize = "reply")]
    Grant,
    /// From the manager: the request is queued. It has no ticket while the queue is being rebuilt.
    Denied { ticket: Option<Ticket> },
    /// To the manager.
    Release,
    /// To a new manager.
    Standing { phase: Phase, ticket: Option<Ticket> },

    /// Lamport's and Ricart and Agrawala's, to all others.
    #[strum(serialize = "request")]
    StampedRequest(Timestamp),
    /// The answer to that.
    #[strum(serialize = "reply")]
    StampedReply(Timestamp),
    /// Lamport's, to all others.
    #[strum(serialize = "release")]
    StampedRelease(Timestamp),

    /// LeLann's token, with how many nodes in a row have said that they will not ask again.
    #[strum(serialize = "token")]
    RingToken { retired: u32 },
    /// The monitor's question, once round the ring: who has the token?
    Probe { monitor: NodeId, round: u64, found: bool },
    /// To the predecessor on the ring, for a token or a probe.
    Ack,

    /// Chandy's, to all others, for the sender's entry with this number.
    #[strum(serialize = "request")]
    NumberedRequest { entry: u64 },
    /// Chandy's token, with each node's entries so far.
    #[strum(serialize = "token")]
    CountingToken { entries: Vec<u64> },

    /// Raymond's token.
    Token,

    /// To the manager or the monitor, from a node that has waited long.
    Ping,
    /// The answer to that.
    Alive,
    /// To all higher nodes: this leader is silent.
    Election { failed: NodeId },
    /// From a higher node: leave it to me.
    Overrule,
    /// From the winner to all.
    Elected,
}

impl LockMessage {
    /// The kinds that the textbook formulas count.
    pub const COUNTED_KINDS: [&str; 4] = ["request", "reply", "token", "release"];
}

impl Tagged for LockMessage {
    fn kind(&self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for LockMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Denied { ticket: Some(ticket) } => write!(f, "ticket={}", ticket.0),
            Self::Standing { phase, .. } => phase.fmt(f),
            Self::StampedRequest(time) | Self::StampedReply(time) | Self::StampedRelease(time) => {
                write!(f, "time={}", time.0)
            }
            Self::Probe { round, found, .. } => write!(f, "round={round} found={found}"),
            Self::NumberedRequest { entry } => write!(f, "entry={entry}"),
            Self::CountingToken { entries } => write!(f, "entries={entries:?}"),
            Self::Election { failed } => write!(f, "{failed} is silent"),
            _ => Ok(()),
        }
    }
}
