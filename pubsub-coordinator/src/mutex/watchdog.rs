//! Ends a trial that a fault has brought to a halt.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use pubsub_proto::mutex::{Condition, NodeId, Plan, Wait};

/// Time-outs that one recovery may take: to notice, to elect, and to rebuild or probe.
const TIMEOUTS_A_FAULT: u32 = 10;
/// Time-outs that an entry may take, besides one for each node that a token must pass.
const TIMEOUTS_AN_ENTRY: u32 = 5;

/// When a time-out passes with no entry, the driver polls the nodes. If none has a timer, and none
/// has moved since the poll before, nothing can happen any more. Nodes with timers never fall
/// silent, so they are given as long as the slowest recovery could take.
#[derive(Debug)]
pub(super) struct Watchdog {
    patience: u32,
    /// Since the last entry or crash.
    polls: u32,
    has_seen_entry: bool,
    unheard: BTreeSet<NodeId>,
    answers: BTreeMap<NodeId, Condition>,
    earlier_answers: BTreeMap<NodeId, Condition>,
}

/// What the driver should do next.
#[derive(Debug)]
pub(super) enum Verdict {
    LookAgainLater,
    Stuck(Vec<Wait>),
}

impl Watchdog {
    pub(super) fn new(plan: &Plan) -> Self {
        let patience = TIMEOUTS_AN_ENTRY + plan.nodes + TIMEOUTS_A_FAULT * plan.faults.len() as u32;
        let (unheard, answers, earlier_answers) = Default::default();
        Watchdog { patience, polls: 0, has_seen_entry: false, unheard, answers, earlier_answers }
    }

    pub(super) fn on_entry(&mut self) {
        (self.has_seen_entry, self.polls) = (true, 0);
    }

    /// A time-out has passed. Tells whether the `live` nodes must be polled.
    pub(super) fn wants_poll(&mut self, live: &BTreeSet<NodeId>) -> bool {
        if mem::take(&mut self.has_seen_entry) {
            return false;
        }
        self.polls += 1;
        self.unheard.clone_from(live);
        self.earlier_answers = mem::take(&mut self.answers);
        true
    }

    /// A crash may set off a recovery, which gets its full time. The node will answer no poll.
    pub(super) fn on_crash(&mut self, node: NodeId) -> Option<Verdict> {
        self.polls = 0;
        self.hear(node, None)
    }

    /// Takes a node's answer. The last of a poll brings a verdict.
    pub(super) fn hear(&mut self, node: NodeId, answer: Option<&Condition>) -> Option<Verdict> {
        self.unheard.take(&node)?;
        self.answers.extend(answer.map(|answer| (node, answer.clone())));
        if !self.unheard.is_empty() {
            return None;
        }
        let is_still = self.answers == self.earlier_answers
            && self.answers.values().all(|answer| !answer.has_timers);
        if !is_still && self.polls <= self.patience {
            return Some(Verdict::LookAgainLater);
        }
        let wait = |(node, answer): (_, Condition)| Some(Wait { node, awaited: answer.awaited? });
        Some(Verdict::Stuck(mem::take(&mut self.answers).into_iter().filter_map(wait).collect()))
    }
}
