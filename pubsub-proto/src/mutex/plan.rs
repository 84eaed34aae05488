//! What a trial of a lock is to do, and what is to go wrong in it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Algorithm, MAX_NODES, NodeId, Setup, Timing, Tree};

/// The most entries of a trial, over all its nodes.
pub const MAX_ENTRIES: u64 = 10_000_000;

/// How much the nodes compete.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Load {
    /// One request at a time.
    Light,
    /// All ask at the start, and again as soon as they have left.
    Heavy,
}

/// Something that goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The node stops for good.
    Crash(NodeId, Moment),
    /// The token vanishes at the end of this entry of the trial, counted from 1.
    LoseToken(u64),
}

/// When a node crashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// When it hears that this entry of the trial, counted from 1, has begun.
    Entry(u64),
    /// When it has taken this many steps: its start, and each message or time-out.
    Step(u32),
}

/// A fault as its victim is told of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Mishap {
    /// See [`Fault::Crash`].
    Crash,
    /// See [`Fault::LoseToken`].
    LoseToken,
}

impl Fault {
    /// Whether `algorithm` has the thing that fails.
    pub fn applies_to(self, algorithm: Algorithm) -> bool {
        match self {
            Fault::Crash(NodeId::MANAGER, _) => algorithm == Algorithm::Central,
            Fault::Crash(..) => true,
            Fault::LoseToken(_) => algorithm.has_token(),
        }
    }

    /// Whether `algorithm` has a way to recover from it.
    pub fn is_handled_by(self, algorithm: Algorithm) -> bool {
        algorithm == Algorithm::Lelann || matches!(self, Fault::Crash(NodeId::MANAGER, _))
    }

    /// The entry at which it strikes, if it goes by entries.
    pub fn entry(self) -> Option<u64> {
        match self {
            Fault::Crash(_, Moment::Entry(entry)) | Fault::LoseToken(entry) => Some(entry),
            Fault::Crash(_, Moment::Step(_)) => None,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Crash(node, Moment::Entry(entry)) => {
                write!(f, "the crash of {node} at entry {entry}")
            }
            Fault::Crash(node, Moment::Step(steps)) => {
                write!(f, "the crash of {node} after {steps} steps")
            }
            Fault::LoseToken(entry) => write!(f, "the loss of the token at entry {entry}"),
        }
    }
}

/// One trial of one algorithm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The lock.
    pub algorithm: Algorithm,
    /// How many nodes compete.
    pub nodes: u32,
    /// How often each enters.
    pub entries: u32,
    /// When they ask.
    pub load: Load,
    /// The tree of `raymond`.
    pub tree: Tree,
    /// What goes wrong. With no fault, no timer is set.
    pub faults: Vec<Fault>,
    /// What the time-outs assume.
    pub timing: Timing,
    /// Picks who asks next under a light load.
    pub seed: u64,
}

/// A plan that cannot be carried out.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    /// Too few or too many nodes.
    #[error("a lock has from 1 to {MAX_NODES} nodes, not {0}")]
    Nodes(u32),
    /// Too few or too many entries.
    #[error("a trial has from 1 to {MAX_ENTRIES} entries over all its nodes, not {0}")]
    Entries(u64),
    /// The fault names a manager or a token that the algorithm does not have.
    #[error(
        "{0} cannot happen to `{1}`: only `central` has a manager, and only `lelann`, `chandy` \
         and `raymond` have a token"
    )]
    Inapplicable(Fault, Algorithm),
    /// The fault names a node past the last.
    #[error("{0} cannot happen: the nodes are numbered from 1 to {1}")]
    NoSuchNode(Fault, u32),
    /// The fault names an entry past the last.
    #[error("{0} cannot happen: the entries are numbered from 1 to {1}")]
    NoSuchEntry(Fault, u64),
}

impl Plan {
    /// A heavy load and no faults. The time-outs, if faults are added, allow a message one second.
    pub fn new(algorithm: Algorithm, nodes: u32, entries: u32) -> Self {
        Plan {
            algorithm,
            nodes,
            entries,
            load: Load::Heavy,
            tree: Tree::default(),
            faults: Vec::new(),
            timing: Timing { max_delay: std::time::Duration::from_secs(1) },
            seed: 0,
        }
    }

    /// The entries of all nodes together.
    pub fn total_entries(&self) -> u64 {
        u64::from(self.nodes) * u64::from(self.entries)
    }

    /// The lock. Its recovery is on only if there is a fault that it can recover from.
    pub fn setup(&self) -> Setup {
        let recovers = self.faults.iter().any(|fault| fault.is_handled_by(self.algorithm));
        let recovery = recovers.then_some(self.timing);
        Setup { tree: self.tree, recovery, ..Setup::new(self.algorithm, self.nodes) }
    }

    /// Finds the first reason why it cannot be carried out.
    pub fn check(&self) -> Result<(), PlanError> {
        let total = self.total_entries();
        if !(1..=MAX_NODES).contains(&self.nodes) {
            return Err(PlanError::Nodes(self.nodes));
        }
        if !(1..=MAX_ENTRIES).contains(&total) {
            return Err(PlanError::Entries(total));
        }
        self.faults.iter().try_for_each(|&fault| match fault {
            _ if !fault.applies_to(self.algorithm) => {
                Err(PlanError::Inapplicable(fault, self.algorithm))
            }
            Fault::Crash(node, _) if node.0 > self.nodes => {
                Err(PlanError::NoSuchNode(fault, self.nodes))
            }
            _ if fault.entry().is_some_and(|entry| !(1..=total).contains(&entry)) => {
                Err(PlanError::NoSuchEntry(fault, total))
            }
            _ => Ok(()),
        })
    }
}
