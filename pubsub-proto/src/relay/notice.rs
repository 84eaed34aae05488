//! What reliable delivery tells the user, apart from printed results.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::MAX_WAITING_BYTES;
use crate::{PublisherId, Rank, SubscriberId};

/// Something for standard error. Rank 0 emits it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// In a file with relays, the node of this name has been given this rank.
    Placed(String, Rank),
    /// Articles were outstanding at their subscriber's `L`, or at the end.
    Stranded(Stranded),
    /// Waiting articles passed [`MAX_WAITING_BYTES`], so the lines after this one were not run.
    Overflow(u64),
    /// At the end: so many articles came in parcels, which counts of messages cannot tell from
    /// their duplicates.
    Delivered(u64),
}

impl Notice {
    /// Whether the run has failed its user.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Overflow(_) | Self::Stranded(Stranded { reason: Reason::CutOff, .. }))
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Placed(name, rank) => write!(f, "{name}: rank {rank}"),
            Self::Stranded(stranded) => stranded.fmt(f),
            Self::Overflow(line) => write!(
                f,
                "stopped after line {line}: more than {} MiB of articles wait, and none can move; \
                 `MEND`, `POLL` or `FETCH` sooner",
                MAX_WAITING_BYTES >> 20
            ),
            Self::Delivered(count) => write!(f, "{count} articles came in parcels"),
        }
    }
}

/// Why articles did not reach a subscriber.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    /// They came, and no `FETCH` took them.
    NeverFetched,
    /// No path led to it.
    CutOff,
    /// No `POLL` released them.
    NeverPolled,
}

/// The articles of one publisher that one subscriber did not get, for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stranded {
    /// Whom they were for.
    pub subscriber: SubscriberId,
    /// Whose they were.
    pub publisher: PublisherId,
    /// Why.
    pub reason: Reason,
    /// How many.
    pub count: u64,
    /// Their numbers at the publisher, ascending, in at most [`Self::MAX_RUNS`] runs.
    pub numbers: Vec<RangeInclusive<u64>>,
}

impl Stranded {
    /// Past this many runs of numbers, articles are only counted.
    pub const MAX_RUNS: usize = 1000;

    /// The list of these ascending numbers, unless there are none.
    pub fn list(
        subscriber: SubscriberId,
        publisher: PublisherId,
        reason: Reason,
        numbers: &[u64],
    ) -> Option<Self> {
        let runs = numbers.chunk_by(|a, b| a + 1 == *b).take(Self::MAX_RUNS);
        let (count, numbers) =
            (numbers.len() as u64, runs.map(|run| run[0]..=run[run.len() - 1]).collect());
        (count > 0).then_some(Stranded { subscriber, publisher, reason, count, numbers })
    }
}

impl fmt::Display for Stranded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stranded { subscriber, publisher, reason, count, numbers } = self;
        let plural = if *count == 1 { "" } else { "s" };
        let reason = match reason {
            Reason::NeverFetched => "never fetched",
            Reason::CutOff => "cut off",
            Reason::NeverPolled => "never polled",
        };
        write!(
            f,
            "subscriber {subscriber} did not get {count} article{plural} of publisher {publisher} \
             ({reason}): number{plural}"
        )?;
        let mut unlisted = *count;
        for (first, last) in numbers.iter().map(|run| (*run.start(), *run.end())) {
            unlisted -= last - first + 1;
            if first == last { write!(f, " {first}") } else { write!(f, " {first}-{last}") }?;
        }
        if unlisted > 0 { write!(f, " and {unlisted} more") } else { Ok(()) }
    }
}

/// A step on one of the ways back from a fault. `explore` counts them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter, strum::IntoStaticStr,
)]
#[allow(missing_docs, reason = "each is named as `explore` prints it")]
pub enum Recovery {
    #[strum(serialize = "a link found dead")]
    LinkFoundDead,
    #[strum(serialize = "a link found again")]
    LinkFoundAgain,
    #[strum(serialize = "a link suspected falsely")]
    LinkSuspectedFalsely,
    #[strum(serialize = "a link weighed anew")]
    LinkWeighed,
    #[strum(serialize = "a parcel sent another way")]
    Rerouted,
    #[strum(serialize = "a parcel resent to a new copy")]
    ResentToNewCopy,
    #[strum(serialize = "a parcel given up by a relay")]
    GivenUp,
    #[strum(serialize = "a take-over")]
    TakeOver,
    #[strum(serialize = "a master's take-over")]
    MasterTakeOver,
    #[strum(serialize = "a hand-back")]
    HandBack,
    #[strum(serialize = "a relay suspected falsely")]
    RelaySuspectedFalsely,
    #[strum(serialize = "a loss mended by the publisher")]
    ResentByPublisher,
    #[strum(serialize = "articles following a move")]
    FollowedMove,
    #[strum(serialize = "a duplicate dropped")]
    DuplicateDropped,
    #[strum(serialize = "a parcel held for its turn")]
    HeldForItsTurn,
}
