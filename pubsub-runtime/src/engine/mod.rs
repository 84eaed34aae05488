//! Engines move the messages of any protocol. They name no role.
//!
//! All three drive the same host of nodes, and all carry encoded bytes.

mod faults;
mod host;
mod local;
#[cfg(feature = "mpi")]
pub(crate) mod mpi;
pub(crate) mod port;
mod recorder;
mod report;
pub mod simulated;

use std::task::Waker;

use pubsub_proto::{Address, Process, Protocol, Rank, RankCount, Sink};

pub use self::faults::Fallible;
use self::host::Host;
pub use self::recorder::{Note, TraceLimits, TraceLog};
pub use self::report::{Report, Watch};
use crate::Error;

/// Makes the node that a message is for, if it is a message that makes nodes.
pub type Spawner<'a, P> =
    Box<dyn Fn(&<P as Protocol>::Message<'_>) -> Option<Box<dyn Process<P> + 'a>> + 'a>;

/// The nodes of a job, as far as this process [hosts](Engine::hosts) them.
pub struct Cast<'a, P: Protocol> {
    /// The nodes that are there from the start.
    pub nodes: Vec<(Address, Box<dyn Process<P> + 'a>)>,
    /// Makes the others.
    pub spawner: Spawner<'a, P>,
}

impl<P: Protocol> Default for Cast<'_, P> {
    fn default() -> Self {
        Cast { nodes: Vec::new(), spawner: Box::new(|_| None) }
    }
}

impl<'a, P: Protocol> Cast<'a, P> {
    /// Adds a node that is there from the start.
    pub fn add(&mut self, address: Address, process: impl Process<P> + 'a) {
        self.nodes.push((address, Box::new(process)));
    }
}

/// This process's part in a job: all of it, or one MPI rank.
pub struct Engine(pub(crate) Kind);

pub(crate) enum Kind {
    Local(RankCount),
    #[cfg(feature = "mpi")]
    Mpi(Box<mpi::World>),
}

impl Engine {
    /// The ranks of the assignment, which is how many a run has unless it is told otherwise.
    pub const DEFAULT_RANKS: RankCount = RankCount::new(32).unwrap();

    /// An engine that plays all `ranks` on the calling thread, in virtual time.
    pub fn local(ranks: RankCount) -> Self {
        Engine(Kind::Local(ranks))
    }

    /// The number of ranks in the job.
    pub fn ranks(&self) -> RankCount {
        match &self.0 {
            Kind::Local(ranks) => *ranks,
            #[cfg(feature = "mpi")]
            Kind::Mpi(world) => world.ranks(),
        }
    }

    /// Whether this process runs the nodes of `rank`.
    pub fn hosts(&self, rank: Rank) -> bool {
        match &self.0 {
            Kind::Local(ranks) => rank.0 < ranks.get(),
            #[cfg(feature = "mpi")]
            Kind::Mpi(world) => world.rank() == rank,
        }
    }

    /// The operating system's id of each rank's process, on that rank's host. Only rank 0 of an MPI
    /// job knows them: elsewhere, and on the local engine, there are none.
    pub fn process_ids(&self) -> &[u32] {
        match &self.0 {
            Kind::Local(_) => &[],
            #[cfg(feature = "mpi")]
            Kind::Mpi(world) => world.process_ids(),
        }
    }

    /// Lets another thread end the engine's sleep. Call it on the thread that will run the job.
    pub fn waker(&self) -> Waker {
        match &self.0 {
            Kind::Local(_) => local::waker(),
            #[cfg(feature = "mpi")]
            Kind::Mpi(world) => world.waker(),
        }
    }

    /// Runs a job until one of its nodes finishes it. On MPI every rank must call this, and rank 0
    /// gets the report or the error of them all.
    pub fn run<'a, P: Protocol>(
        &mut self,
        cast: Cast<'a, P>,
        sink: &'a mut dyn Sink<P>,
        watch: &Watch,
    ) -> Result<Report, Error> {
        match &mut self.0 {
            Kind::Local(_) => local::run(Host::new(cast, sink, watch, 1)),
            #[cfg(feature = "mpi")]
            Kind::Mpi(world) => world.run(Host::new(cast, sink, watch, world.ranks().get().into())),
        }
    }
}
