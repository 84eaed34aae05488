//! Runs a work pool: the wiring of a master and its workers to an engine.
//!
//! ```
//! use std::num::NonZeroU32;
//!
//! use pubsub_runtime::engine::Engine;
//! use pubsub_runtime::pool::{Crew, Lanes, PoolRun, Worker, WorkerId};
//!
//! /// Counts the calls that the plain recursion for a Fibonacci number makes.
//! struct Calls(u64);
//!
//! impl Worker for Calls {
//!     type Item = u32;
//!     type Result = u64;
//!
//!     fn take(&mut self, n: u32, pool: &mut Lanes<u32>) {
//!         self.0 += 1;
//!         if n >= 2 {
//!             for next in [n - 1, n - 2] {
//!                 pool.put(WorkerId(next % pool.crew().size()), next);
//!             }
//!         }
//!     }
//!
//!     fn results(&mut self) -> Vec<u64> {
//!         vec![self.0]
//!     }
//! }
//!
//! let mut engine = Engine::local(Engine::DEFAULT_RANKS);
//! let crew = Crew::new(NonZeroU32::new(4).unwrap(), engine.ranks());
//! let workers = crew.workers().map(|id| (id, Calls(0)));
//! let outcome = PoolRun::new(crew).run(&mut engine, workers, [(WorkerId(0), 10)])?;
//! assert_eq!(outcome.results.iter().sum::<u64>(), 177);
//! # Ok::<(), pubsub_runtime::Error>(())
//! ```

pub use pubsub_node::pool::termination::Termination;
pub use pubsub_node::pool::{
    Bound, Cargo, Crew, Effort, Lanes, Left, Pace, Stretch, Worker, WorkerId,
};
use pubsub_node::pool::{Master, Member};
use pubsub_proto::pool::Pool;
use pubsub_proto::{Address, Rank, Sink};

use crate::Error;
use crate::engine::simulated::{self, Schedule};
use crate::engine::{Cast, Engine, Report, Watch};

/// How a pool is run.
#[derive(Clone, Debug)]
pub struct PoolRun {
    /// The workers.
    pub crew: Crew,
    /// How the end is detected.
    pub termination: Termination,
    /// Whether they advance under a bound.
    pub pace: Pace,
    /// Delays messages as this seed says, if one process hosts every rank.
    pub seed: Option<u64>,
    /// What to observe.
    pub watch: Watch,
}

/// What a run of a pool gave. Only the process of rank 0 gets anything.
#[derive(Debug)]
pub struct Outcome<R> {
    /// The results of all workers, in the order of the crew.
    pub results: Vec<R>,
    /// What was observed.
    pub report: Report,
}

impl PoolRun {
    /// The defaults: the tree detector, no bound, and nothing observed.
    pub fn new(crew: Crew) -> Self {
        let (termination, pace, watch) = Default::default();
        PoolRun { crew, termination, pace, seed: None, watch }
    }

    /// Plays this process's part. It keeps those of `workers` that it hosts, all of which must be
    /// there. `items` are the first ones, with their owners, and count only on rank 0.
    pub fn run<W: Worker>(
        &self,
        engine: &mut Engine,
        workers: impl IntoIterator<Item = (WorkerId, W)>,
        items: impl IntoIterator<Item = (WorkerId, W::Item)>,
    ) -> Result<Outcome<W::Result>, Error> {
        let PoolRun { crew, termination, pace, .. } = *self;
        let (mut results, mut cast) = (Results::default(), Cast::default());
        if engine.hosts(Rank::ROOT) {
            cast.add(Address::COORDINATOR, Master::new(items, crew, pace, &termination));
        }
        for (id, worker) in workers.into_iter().filter(|&(id, _)| engine.hosts(crew.rank(id))) {
            cast.add(crew.address(id), Member::new(id, worker, crew, &termination));
        }
        let is_alone = (0..engine.ranks().get()).all(|rank| engine.hosts(Rank(rank)));
        let report = match self.seed.filter(|_| is_alone) {
            Some(seed) => {
                let schedule = Schedule { max_steps: u64::MAX, ..Schedule::drawn(seed) };
                let (report, ran) = simulated::run(cast, &mut results, &self.watch, &schedule);
                ran.map(|()| report)
            }
            None => engine.run(cast, &mut results, &self.watch),
        }?;
        Ok(Outcome { results: results.into_sorted(), report })
    }
}

/// The sink that keeps what the master of a pool collects.
#[derive(Debug)]
pub struct Results<R>(Vec<(WorkerId, R)>);

impl<R> Default for Results<R> {
    fn default() -> Self {
        Results(Vec::new())
    }
}

impl<R> Results<R> {
    /// The results in the order of the crew, and those of one worker as it gave them.
    pub fn into_sorted(mut self) -> Vec<R> {
        self.0.sort_by_key(|&(id, _)| id);
        self.0.into_iter().map(|(_, result)| result).collect()
    }
}

impl<I: Cargo, R: Cargo> Sink<Pool<I, R>> for Results<R> {
    fn emit(&mut self, &(id, result): &(WorkerId, &R)) {
        self.0.push((id, result.clone()));
    }

    fn caption(&self, (id, result): &(WorkerId, &R)) -> Option<String> {
        Some(format!("{id}: {result}"))
    }
}
