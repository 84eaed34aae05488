//! A search for shortest paths as a [`Scenario`]. It must end, never early, and with the distances
//! that petgraph finds.

mod auditor;

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::num::NonZeroU32;
use std::time::Duration;

use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, NodeIndex};
use pubsub_coordinator::paths::{Answer, Names};
use pubsub_node::paths::Part;
use pubsub_node::pool::termination::{Detection, Naive, Termination};
use pubsub_node::pool::{Crew, Master, Member, Pace};
use pubsub_proto::Address;
use pubsub_proto::paths::{Blocks, Edge, Offer, Plan, Vertex};
use pubsub_runtime::engine::simulated::{self, Schedule};
use pubsub_runtime::engine::{Cast, Engine, Watch};
use pubsub_runtime::pool::Results;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use self::auditor::{Audit, Audited};
use super::{Played, Scenario, without_runs};

const SOURCE: Vertex = Vertex(1);

/// The detector on trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// One that must never fail.
    Sound(Termination),
    /// The [`Naive`] counter.
    Naive {
        /// Its wait before it stops.
        wait_us: u32,
    },
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Method::Sound(termination) => write!(f, "the {termination} detector"),
            Method::Naive { wait_us } => write!(f, "the naive counter with a wait of {wait_us} µs"),
        }
    }
}

/// One way to search one graph from its vertex 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paths {
    /// The edges. The vertices are those from 1 to the highest that they name.
    pub edges: Vec<Edge>,
    /// The most workers.
    pub workers: NonZeroU32,
    /// Whether they advance under a bound.
    pub pace: Pace,
    /// How the end is detected.
    pub method: Method,
}

impl Paths {
    /// A graph of up to `most_vertices`, with the workers and the pace that `seed` picks.
    pub fn generated(most_vertices: NonZeroU32, method: Method, seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32));
        let vertices = random.random_range(most_vertices.get().div_ceil(4)..=most_vertices.get());
        // Few weights give ties and zeros. Quarters are exact in a saved failure.
        let heaviest = 1u32 << random.random_range(0..10);
        let edges = (0..random.random_range(vertices..=5 * vertices)).map(|_| {
            let [from, to] = [(); 2].map(|()| Vertex(random.random_range(1..=vertices)));
            Edge { from, to, weight: f64::from(random.random_range(0..=heaviest)) / 4.0 }
        });
        let edges = edges.collect();
        let (workers, pace) = match method {
            Method::Sound(_) if random.random_ratio(2, 3) => {
                (random.random_range(1..=vertices), Pace::Bounded)
            }
            _ => (vertices, Pace::Free),
        };
        Paths { edges, workers: NonZeroU32::new(workers).expect("there is a vertex"), pace, method }
    }

    /// As [`Scenario::play`], with any detectors.
    pub fn play_with(
        &self,
        detection: &dyn Detection,
        schedule: &Schedule,
        watch: &Watch,
    ) -> Played {
        let plan = self.plan();
        let Plan { crew, blocks, .. } = plan;
        let audit = RefCell::new(Audit::new(crew, self.method == Method::Sound(Termination::Tree)));
        let mut part = Part::new(plan, 0..crew.size(), || self.edges.iter().copied());
        let (mut results, mut cast) = (Results::default(), Cast::default());
        let first_item = (blocks.owner(SOURCE), Offer::source(SOURCE));
        let master = Master::new([first_item], crew, self.pace, detection);
        cast.add(Address::COORDINATOR, Audited::new(master, &audit));
        for (id, searcher) in part.searchers() {
            let member = Member::new(id, searcher, crew, detection);
            cast.add(crew.address(id), Audited::new(member, &audit));
        }
        let (report, ran) = simulated::run(cast, &mut results, watch, schedule);
        let (problem, seen) = audit.into_inner().verdict();
        let problem = problem.or_else(|| match ran {
            Err(error) => Some(error.to_string()),
            Ok(()) if report.undelivered > 0 => {
                Some(format!("{} messages outlive the run", report.undelivered))
            }
            Ok(()) => self.fault(&Answer::new(Names::run(self.vertices()), results.into_sorted())),
        });
        Played { report, problem, seen }
    }

    fn vertices(&self) -> std::ops::Range<u32> {
        let highest = self.edges.iter().map(|edge| edge.from.max(edge.to)).max();
        SOURCE.0..highest.unwrap_or(SOURCE).0 + 1
    }

    fn plan(&self) -> Plan {
        let blocks = Blocks::new(self.vertices(), self.workers);
        Plan {
            crew: Crew::new(blocks.workers(), Engine::DEFAULT_RANKS),
            blocks,
            wants_routes: false,
        }
    }

    fn fault(&self, answer: &Answer) -> Option<String> {
        let mut graph = DiGraph::<(), f64>::new();
        (0..self.vertices().end).for_each(|_| _ = graph.add_node(()));
        graph
            .extend_with_edges(self.edges.iter().map(|edge| (edge.from.0, edge.to.0, edge.weight)));
        let distances = dijkstra(&graph, SOURCE.0.into(), None, |edge| *edge.weight());
        let wrong_distance = answer.rows().find_map(|row| {
            let expected = distances.get(&NodeIndex::new(row.vertex.0 as usize));
            let expected = expected.copied().unwrap_or(f64::INFINITY);
            (row.distance != expected)
                .then(|| format!("vertex {} is at {expected}, not {}", row.vertex, row.distance))
        });
        let (relaxations, edges) = (answer.relaxations(), self.edges.len() as u64);
        let is_wasteful = self.pace == Pace::Bounded && relaxations > 3 * edges;
        wrong_distance
            .or(is_wasteful.then(|| format!("{relaxations} relaxations of {edges} edges")))
    }

    /// The same with one vertex fewer: `gone` becomes the source, and those above it move down.
    fn merged(&self, gone: Vertex) -> Self {
        let moved = |vertex: Vertex| match vertex {
            _ if vertex == gone => SOURCE,
            _ => Vertex(vertex.0 - u32::from(vertex > gone)),
        };
        let edges = self.edges.iter().map(|&edge| Edge {
            from: moved(edge.from),
            to: moved(edge.to),
            ..edge
        });
        Paths { edges: edges.collect(), ..self.clone() }
    }
}

impl Scenario for Paths {
    const NAME: &'static str = "paths";

    fn play(&self, schedule: &Schedule, watch: &Watch) -> Played {
        let is_usable = |edge: &Edge| {
            edge.from.min(edge.to) >= SOURCE
                && edge.from.max(edge.to).0 <= 1 << 20
                && edge.weight >= 0.0
        };
        if let Some(edge) = self.edges.iter().find(|edge| !is_usable(edge)) {
            let problem = Some(format!("no generated graph has {edge:?}"));
            return Played { report: Default::default(), problem, seen: Vec::new() };
        }
        match self.method {
            Method::Sound(termination) => self.play_with(&termination, schedule, watch),
            Method::Naive { wait_us } => {
                let naive = Naive { wait: Duration::from_micros(wait_us.into()) };
                self.play_with(&naive, schedule, watch)
            }
        }
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        let with_edges = |edges| Paths { edges, ..self.clone() };
        let unweighted = self.edges.iter().map(|&edge| Edge { weight: 1.0, ..edge }).collect();
        without_runs(self.edges.clone())
            .map(with_edges)
            .chain(self.vertices().skip(1).map(|gone| self.merged(Vertex(gone))))
            .chain([with_edges(unweighted), Paths { pace: Pace::Free, ..self.clone() }])
            .filter(move |simpler| simpler != self)
    }

    fn size(&self) -> usize {
        self.edges.len() + self.vertices().len()
    }

    fn describe(&self) -> String {
        let (method, workers) = (self.method, self.plan().crew.size());
        let bound = if self.pace == Pace::Bounded { " under a bound" } else { "" };
        let mut text = format!("# from vertex 1, {workers} workers{bound}, {method}");
        for Edge { from, to, weight } in &self.edges {
            let _ = write!(text, "\n{} {} {weight}", from.0, to.0);
        }
        text
    }
}
