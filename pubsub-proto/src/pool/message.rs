//! The messages of a work pool.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::WorkerId;
use crate::Tagged;

/// What the nodes of a pool send each other.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message<'a, I: Clone, R> {
    /// Items for their owner. The bound rides along, since the master wakes only some workers.
    Items(Bound, Cow<'a, [I]>),
    /// From the master: some of the work that you have put off is now within the bound.
    Resume(Bound),
    /// Between termination detectors. A [farewell](Signal::is_farewell) brings news.
    Signal(Signal, News),
    /// From the master: all work is done.
    Stop,
    /// A result of a worker that was told to stop.
    Result(R),
    /// A worker's last message.
    Stopped,
}

/// What termination detectors tell each other. It does not depend on what the work is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    /// This many of your messages of work have arrived.
    Ack(u32),
    /// The acknowledgement that a child has held back: it leaves the tree.
    Leave,
    /// To the master counter, "-1": the sender was idle and has work.
    Busy,
    /// From the master counter: your "-1" is counted.
    Confirm,
    /// To the master counter, "+1": the sender is idle again.
    Idle,
}

impl Signal {
    /// Whether its sender becomes idle by it. Its receiver is then sure to be active still.
    pub fn is_farewell(self) -> bool {
        matches!(self, Signal::Leave | Signal::Idle)
    }
}

/// How far workers may go in one round, where work has keys and makes no work with a lower key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// The round's number, from 1.
    pub round: u32,
    /// No work anywhere has a lower key.
    pub floor: f64,
    /// Work with a higher key waits for a later round.
    pub limit: f64,
}

impl Bound {
    /// The only round of a pool in which no work waits.
    pub const NONE: Bound = Bound { round: 1, floor: f64::INFINITY, limit: f64::INFINITY };
}

/// An amount of work, in a unit of the worker's choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    /// All of it.
    pub total: u64,
    /// The part that did again what had been done in the same round.
    pub repeated: u64,
}

impl AddAssign for Effort {
    fn add_assign(&mut self, other: Effort) {
        self.total += other.total;
        self.repeated += other.repeated;
    }
}

/// What the master must know to set the next bound.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct News {
    /// Workers that have put work off, each with its lowest key.
    pub waiting: Vec<(WorkerId, f64)>,
    /// The work done.
    pub effort: Effort,
}

impl News {
    /// Adds the news of others.
    pub fn merge(&mut self, other: &News) {
        self.waiting.extend_from_slice(&other.waiting);
        self.effort += other.effort;
    }
}

impl<I: Clone + Display, R: Display> Tagged for Message<'_, I, R> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Items(..) => "item",
            Self::Resume(_) => "resume",
            Self::Signal(signal, _) => signal.into(),
            Self::Stop => "stop",
            Self::Result(_) => "result",
            Self::Stopped => "stopped",
        }
    }

    fn weight(&self) -> u64 {
        match self {
            Self::Items(_, items) => items.len() as u64,
            _ => 1,
        }
    }
}

impl<I: Clone + Display, R: Display> Display for Message<'_, I, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_ITEMS: usize = 4;
        match self {
            Self::Items(_, items) => {
                let shown: Vec<_> = items.iter().take(SHOWN_ITEMS).map(I::to_string).collect();
                f.write_str(&shown.join(", "))?;
                match items.len() - shown.len() {
                    0 => Ok(()),
                    more => write!(f, " and {more} more"),
                }
            }
            Self::Resume(bound) => write!(f, "limit={}", bound.limit),
            Self::Signal(Signal::Ack(count @ 2..), _) => write!(f, "count={count}"),
            Self::Signal(Signal::Busy, _) => f.write_str("-1"),
            Self::Signal(Signal::Idle, _) => f.write_str("+1"),
            Self::Result(result) => result.fmt(f),
            Self::Signal(..) | Self::Stop | Self::Stopped => Ok(()),
        }
    }
}
