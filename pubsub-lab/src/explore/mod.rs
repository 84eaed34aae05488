//! Runs a protocol under many seeded schedules, and shrinks the first run that goes wrong.
//!
//! A protocol takes part by implementing [`Scenario`]; [`events`] does so for publish/subscribe.

pub mod events;
pub mod mutex;
pub mod paths;
mod quiet;
pub mod relays;
mod saved;
mod shrink;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use pubsub_runtime::engine::simulated::Schedule;
use pubsub_runtime::engine::{Report, Watch};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::saved::{SavedError, SavedFailure};
pub use self::shrink::without_runs;

/// A job, with the means to tell whether a run of it was right.
pub trait Scenario: Clone + Send + Serialize + DeserializeOwned {
    /// Names the scenario in a saved failure.
    const NAME: &'static str;

    /// Runs the job once on the simulated engine, and judges the run.
    fn play(&self, schedule: &Schedule, watch: &Watch) -> Played;

    /// Smaller scenarios that may fail as this one does, the boldest first.
    fn simpler(&self) -> impl Iterator<Item = Self>;

    /// About how many events a run has. It bounds the effort of shrinking.
    fn size(&self) -> usize;

    /// The scenario as a user would write it.
    fn describe(&self) -> String;
}

/// How one run went.
#[derive(Debug)]
pub struct Played {
    /// What the engine observed.
    pub report: Report,
    /// What was wrong, if anything was.
    pub problem: Option<String>,
    /// The rare things that happened, so that a test can tell that they sometimes do.
    pub seen: Vec<&'static str>,
}

/// A run that went wrong, with all that is needed to repeat it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure<S> {
    /// What was wrong.
    pub problem: String,
    /// The delays.
    pub schedule: Schedule,
    /// The job.
    pub case: S,
}

impl<S: Scenario> Failure<S> {
    /// Runs it again.
    pub fn replay(&self, watch: &Watch) -> Played {
        quiet::quietly(|| self.case.play(&self.schedule, watch))
    }
}

/// The result of many runs.
#[derive(Debug)]
pub struct Exploration<S> {
    /// The runs that passed, up to the first that did not.
    pub passed: u64,
    /// In how many runs each of [`Played::seen`] happened.
    pub seen: BTreeMap<&'static str, u64>,
    /// The failure with the lowest seed, shrunk.
    pub failure: Option<Failure<S>>,
}

/// Plays `scenario(seed)` under the schedule of each seed, on all cores. `on_pass` is called after
/// each good run.
pub fn explore<S: Scenario>(
    seeds: Range<u64>,
    scenario: impl Fn(u64) -> S + Sync,
    on_pass: impl Fn() + Sync,
) -> Exploration<S> {
    let (next, end) = (AtomicU64::new(seeds.start), AtomicU64::new(seeds.end));
    let work = || {
        let mut seen = BTreeMap::<_, u64>::new();
        // Every seed below a failing one is still played, so the result does not depend on timing.
        while let Ok(seed) =
            next.fetch_update(Relaxed, Relaxed, |seed| (seed < end.load(Relaxed)).then(|| seed + 1))
        {
            let (case, schedule) = (scenario(seed), Schedule::drawn(seed));
            let played = quiet::quietly(|| case.play(&schedule, &Watch::default()));
            if let Some(problem) = played.problem {
                end.fetch_min(seed, Relaxed);
                return (seen, Some(Failure { problem, schedule, case }));
            }
            played.seen.into_iter().for_each(|name| *seen.entry(name).or_default() += 1);
            on_pass();
        }
        (seen, None)
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().expect("a scenario's own checks do not panic"))
            .collect()
    });
    let mut all_seen = BTreeMap::new();
    let failures = results.into_iter().filter_map(|(seen, failure)| {
        seen.into_iter().for_each(|(name, runs)| *all_seen.entry(name).or_default() += runs);
        failure
    });
    let failure = failures.min_by_key(|failure| failure.schedule.seed).map(shrink::shrink);
    Exploration { passed: end.into_inner().saturating_sub(seeds.start), seen: all_seen, failure }
}
