//! Finds shortest paths in two runs of an engine: rank 0 hands the graph out, and then a work
//! [`pool`](crate::pool) searches it.
//!
//! ```
//! use pubsub_runtime::engine::Engine;
//! use pubsub_runtime::paths::{self, Query, Search, VertexId};
//!
//! let graph = paths::read(std::iter::once("1 2 4\n2 3 1\n1 3 9\n".to_owned())).unwrap();
//! let query = Query::new(graph, VertexId(1), None)?;
//! let found = Search::default().run(&mut Engine::local(Engine::DEFAULT_RANKS), Some(query))?;
//! let distances: Vec<_> = found.unwrap().rows().map(|row| row.distance).collect();
//! assert_eq!(distances, [0.0, 4.0, 5.0]);
//! # Ok::<(), pubsub_runtime::Error>(())
//! ```

mod handout;
mod query;

use std::num::NonZeroU32;
use std::time::Instant;

use pubsub_coordinator::paths::{Answer, Dealer};
pub use pubsub_coordinator::paths::{Direction, Graph, read};
use pubsub_node::paths::Part;
use pubsub_proto::RankCount;
use pubsub_proto::paths::{Blocks, Offer, Plan, Vertex};
pub use pubsub_proto::paths::{Row, VertexId};

pub use self::query::Query;
use crate::Error;
use crate::engine::{Engine, Report, Watch};
use crate::pool::{Crew, Pace, PoolRun, Termination};

/// How a graph is searched. Every rank must have the same.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// Which way edges lead.
    pub direction: Direction,
    /// One a rank, if none is given. Asking for one a vertex, or more, also lifts the bound.
    pub workers: Option<NonZeroU32>,
    /// How the end is detected.
    pub termination: Termination,
    /// See [`PoolRun::seed`].
    pub seed: Option<u64>,
    /// What to observe of the pool.
    pub watch: Watch,
}

/// What a search found.
#[derive(Debug)]
pub struct Found {
    answer: Answer,
    target: Option<Vertex>,
    /// The number of workers.
    pub workers: u32,
    /// The number of vertices.
    pub vertices: u32,
    /// The number of directed edges.
    pub edges: u64,
    /// The messages of the pool. Its time and its MPI sends include those of the handout.
    pub report: Report,
}

impl Found {
    /// The path to the query's target, or every vertex if it has none.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let all = self.target.is_none().then(|| self.answer.rows());
        let path = self.target.map(|target| self.answer.path_to(target));
        all.into_iter().flatten().chain(path.into_iter().flatten())
    }

    /// How often an edge was followed.
    pub fn relaxations(&self) -> u64 {
        self.answer.relaxations()
    }
}

impl Search {
    /// Plays this process's part. The process of rank 0 gives the query, and gets what was found.
    pub fn run(&self, engine: &mut Engine, query: Option<Query>) -> Result<Option<Found>, Error> {
        let Some(query) = query else {
            let (mut parts, _) = handout::run(engine, None)?;
            let pool = self.pool(parts[0].plan(), Pace::default());
            return pool
                .run(engine, parts.iter_mut().flat_map(Part::searchers), None)
                .map(|_| None);
        };
        let began = Instant::now();
        let (plan, pace) = self.plan(&query, engine.ranks());
        let Query { graph, source, target } = query;
        let names = graph.names.clone();
        let edges = graph.edge_count() * if self.direction == Direction::BothWays { 2 } else { 1 };
        let dealer = Dealer::new(graph, self.direction, plan, engine.ranks());
        let (mut parts, dealt) = handout::run(engine, Some(dealer))?;
        let searchers = parts.iter_mut().flat_map(Part::searchers);
        let first_item = (plan.blocks.owner(source), Offer::source(source));
        let mut outcome = self.pool(plan, pace).run(engine, searchers, [first_item])?;
        outcome.report.merge(Report { elapsed: began.elapsed(), ..dealt });
        Ok(Some(Found {
            workers: plan.crew.size(),
            vertices: names.vertices().len() as u32,
            answer: Answer::new(names, outcome.results),
            target,
            edges,
            report: outcome.report,
        }))
    }

    fn plan(&self, query: &Query, ranks: RankCount) -> (Plan, Pace) {
        let vertices = query.graph.names.vertices();
        let is_one_a_vertex =
            self.workers.is_some_and(|asked| asked.get() as usize >= vertices.len());
        let blocks = Blocks::new(vertices, self.workers.unwrap_or(ranks.into()));
        let crew = Crew::new(blocks.workers(), ranks);
        let plan = Plan { crew, blocks, wants_routes: query.target.is_some() };
        (plan, if is_one_a_vertex { Pace::Free } else { Pace::Bounded })
    }

    fn pool(&self, plan: Plan, pace: Pace) -> PoolRun {
        let Search { termination, seed, .. } = *self;
        PoolRun { crew: plan.crew, termination, pace, seed, watch: self.watch.clone() }
    }
}
