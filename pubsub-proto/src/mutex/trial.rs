//! The protocol of a trial: contenders use a lock to guard a counter, and a driver directs them.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Awaited, LockMessage, Mishap, NodeId, Timestamp, Traffic};
use crate::{Address, Protocol, Rank, RankCount, Tagged};

/// The protocol of `pubsub mutex`.
#[derive(Debug)]
pub struct Trial;

impl Protocol for Trial {
    type Message<'a> = Message<'a>;
    type Output<'a> = Output;

    const CHAPTER: &'static str = "entry";
}

/// Where the nodes of a trial live: node `k` on rank `k`, and round again if ranks run out.
#[derive(Clone, Copy, Debug)]
pub struct Seating(pub RankCount);

impl Seating {
    /// The node that keeps the guarded counter.
    pub const COUNTER: Address = Address::new(Rank::ROOT, 1);
    const FIRST_SERIAL: u64 = 2;

    /// The address of a node of the lock.
    pub fn address(self, node: NodeId) -> Address {
        let rank = Rank((node.0 % u32::from(self.0.get())) as u16);
        Address::new(rank, Self::FIRST_SERIAL + u64::from(node.0))
    }

    /// The node of the lock that has this address.
    pub fn node(address: Address) -> NodeId {
        NodeId((address.serial() - Self::FIRST_SERIAL) as u32)
    }
}

/// For each node, how many of its requests happened before now: a vector clock of requests.
type History<'a> = Cow<'a, [u32]>;

/// One message of a trial. All but the first belong to the observer, and not to the algorithm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the fields are named after what they hold")]
pub enum Message<'a> {
    /// The algorithm's. The history rides along unseen by it.
    Lock { message: LockMessage, history: History<'a> },
    /// To the next node, after a request. Like an application's own messages, it makes one request
    /// happen before another behind the lock's back.
    Gossip { clock: Timestamp, history: History<'a> },
    /// From the driver, under a light load: ask now.
    Go,
    /// To the counter, on entering, with the history at the request.
    Read { history: History<'a> },
    /// The counter's answer.
    Value(u64),
    /// To the counter.
    Write(u64),
    /// The counter's answer, on which the node leaves.
    Written,
    /// To the driver, on leaving.
    Done,
    /// From the counter to a fault's victim.
    Strike(Mishap),
    /// A victim's last words to the driver. The other nodes must find out for themselves.
    Crashed,
    /// From the driver, when entries have ceased.
    Poll,
    /// The answer to that.
    Condition(Condition),
    /// From the driver, after the last entry: report your traffic from now on.
    Close,
    /// The answer to that.
    Traffic(Traffic),
    /// From the driver to the counter, at the end.
    Audit,
    /// The answer to that.
    Totals(Totals),
}

/// A node's answer to a poll.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    /// Its steps so far.
    pub steps: u64,
    /// Whether a time-out may yet move it.
    pub has_timers: bool,
    /// What it waits for.
    pub awaited: Option<Awaited>,
}

/// What the counter has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// The entries that got as far as their write.
    pub entries: u64,
    /// The updates that were lost, because two nodes were inside at once.
    pub violations: u64,
    /// The entries that were overtaken by a request which their own had happened before.
    pub out_of_order: u64,
}

/// A node that cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Wait {
    /// Which.
    pub node: NodeId,
    /// Why not.
    pub awaited: Awaited,
}

/// How a trial ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// What the counter saw.
    #[serde(flatten)]
    pub totals: Totals,
    /// The nodes that crashed, ascending.
    pub crashed: Vec<NodeId>,
    /// Whether it was given up while live nodes still had entries to make.
    pub stuck: bool,
    /// Who then waited for whom.
    pub waiting: Vec<Wait>,
}

/// What the nodes of a trial give to their sinks.
#[derive(Debug)]
pub enum Output {
    /// The node is inside. Its request had this timestamp, if the algorithm uses any.
    Entered(NodeId, Option<Timestamp>),
    /// The node has left, or has crashed inside.
    Left(NodeId),
    /// From the driver, at the end.
    Ended(Outcome),
}

impl Tagged for Message<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Lock { message, .. } => message.kind(),
            _ => self.into(),
        }
    }
}

impl fmt::Display for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lock { message, .. } => message.fmt(f),
            Self::Value(value) | Self::Write(value) => write!(f, "value={value}"),
            Self::Strike(mishap) => mishap.fmt(f),
            Self::Totals(Totals { entries, violations, .. }) => {
                write!(f, "entries={entries} violations={violations}")
            }
            _ => Ok(()),
        }
    }
}
