use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use pubsub_lab::explore::paths::{self as scenario, Method};
use pubsub_proto::Rank;
use pubsub_runtime::Status;
use pubsub_runtime::engine::{Engine, Watch};
use pubsub_runtime::io::{Files, Input, Stream, Streams};
use pubsub_runtime::launch::{Job, Voice};
use pubsub_runtime::paths::{self, Direction, Found, Query, Row, Search, VertexId};
use pubsub_runtime::pool::Termination;

use crate::exploring::ExploreOptions;
use crate::messages::{self, Console, refusal, usage};
use crate::options::{EngineOptions, FormatName, one_of};
use crate::tracing::TraceOptions;

const MAX_WORKERS: u32 = 1 << 16;
const MAX_EXPLORED_VERTICES: u32 = 200;
const DEFAULT_WAIT_US: u32 = 1000;

#[derive(Debug, Args)]
pub struct Paths {
    /// A DIMACS .gr file or a list of `from to weight` lines, or - for standard input
    graph: Input,

    /// The vertex that distances are measured from
    #[arg(long, value_name = "V")]
    from: u64,

    /// Print only a shortest path to this vertex
    #[arg(long, value_name = "V")]
    to: Option<u64>,

    /// Let every edge lead both ways
    #[arg(long)]
    undirected: bool,

    /// How many workers share the vertices; with one a vertex they run without a distance bound
    /// [default: one a rank]
    #[arg(long, value_name = "N", value_parser = count_up_to::<MAX_WORKERS>)]
    workers: Option<NonZeroU32>,

    /// How the pool finds out that all work is done
    #[arg(long, default_value_t, value_parser = one_of::<Termination>())]
    termination: Termination,

    /// Write the distances to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// How distances are printed
    #[arg(long, value_enum, default_value_t)]
    format: FormatName,

    /// Print messages by kind, relaxations and time on standard error
    #[arg(long)]
    stats: bool,

    /// On the local engine, give messages the delays that this seed picks
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    #[command(flatten)]
    trace: TraceOptions,

    #[command(flatten)]
    engine: EngineOptions,
}

fn count_up_to<const MOST: u32>(text: &str) -> Result<NonZeroU32, String> {
    let count = text.parse().ok().filter(|count: &NonZeroU32| count.get() <= MOST);
    count.ok_or_else(|| format!("give a number from 1 to {MOST}"))
}

impl Paths {
    pub fn launch(&self) -> Status {
        self.engine.launch().run(self)
    }

    fn query(&self, input: Stream) -> Result<Query> {
        let graph = input.with_text(|text| paths::read(text))?;
        let graph = graph.map_err(|bad_line| refusal(&self.graph, *bad_line))?;
        Query::new(graph, VertexId(self.from), self.to.map(VertexId))
            .map_err(|error| usage(format_args!("{}: {error}", self.graph)))
    }

    fn print(&self, found: &Found, output: &mut Stream) -> io::Result<()> {
        const BUFFER_BYTES: usize = 128 << 10;
        let write = match self.format {
            FormatName::Text => Row::write_text,
            FormatName::Json => Row::write_json,
        };
        let mut buffer = Vec::new();
        for row in found.rows() {
            write(row, &mut buffer);
            if buffer.len() >= BUFFER_BYTES {
                output.write_all(&buffer)?;
                buffer.clear();
            }
        }
        output.write_all(&buffer)
    }
}

impl Job for Paths {
    type Voice = Console;

    fn files(&self) -> Files {
        Files { input: Some(self.graph.clone()), output: self.output.clone() }
    }

    fn run(&self, engine: &mut Engine, streams: Option<Streams>) -> Result<Status> {
        let search = Search {
            direction: if self.undirected { Direction::BothWays } else { Direction::OneWay },
            workers: self.workers,
            termination: self.termination,
            seed: self.seed,
            watch: Watch { count: self.stats, trace: self.trace.limits() },
        };
        let Some(mut streams) = streams else {
            return Ok(search.run(engine, None).map(|_| Status::Done)?);
        };
        if self.seed.is_some() && !engine.hosts(Rank(engine.ranks().get() - 1)) {
            Console::show_note("`--seed` changes nothing on MPI, where the delays are real");
        }
        let trace = self.trace.create(streams.iter())?;
        let query = self.query(streams.input.take().expect("the job has an input"))?;
        let mut found = search.run(engine, Some(query))?.expect("rank 0 gets what was found");
        let title = format!("{}, from vertex {}", self.graph, self.from);
        trace.map(|trace| trace.write(title, None, &mut found.report)).transpose()?;
        self.print(&found, &mut streams.output)?;
        if self.stats {
            let sizes = [
                ("workers", found.workers.into()),
                ("vertices", found.vertices.into()),
                ("edges", found.edges),
                ("relaxations", found.relaxations()),
            ];
            messages::stats(&found.report, &sizes);
        }
        Ok(Status::Done)
    }
}

#[derive(Debug, Args)]
pub struct ExplorePaths {
    /// The detector to try
    #[arg(long, value_enum, default_value_t)]
    termination: MethodName,

    /// How long the naive counter waits before it stops, in microseconds [default: 1000]
    #[arg(long, value_name = "D")]
    wait_us: Option<u32>,

    /// The most vertices in each generated graph
    #[arg(long, value_name = "N", default_value = "16", value_parser = count_up_to::<MAX_EXPLORED_VERTICES>)]
    vertices: NonZeroU32,

    #[command(flatten)]
    options: ExploreOptions,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum MethodName {
    /// The tree of active workers
    #[default]
    Tree,
    /// The master counter, with acknowledgements
    Counter,
    /// The master counter with only a wait, which can stop early
    Naive,
}

impl ExplorePaths {
    pub fn run(&self) -> Result<Status> {
        let method = match (self.termination, self.wait_us) {
            (MethodName::Naive, wait) => Method::Naive { wait_us: wait.unwrap_or(DEFAULT_WAIT_US) },
            (_, Some(_)) => return Err(usage("`--wait-us` goes with `--termination naive`")),
            (MethodName::Tree, None) => Method::Sound(Termination::Tree),
            (MethodName::Counter, None) => Method::Sound(Termination::Counter),
        };
        self.options.explore(|seed| scenario::Paths::generated(self.vertices, method, seed))
    }
}
