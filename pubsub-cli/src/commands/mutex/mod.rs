//! `pubsub mutex` and `pubsub explore mutex`.

mod choice;
mod rows;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};
use pubsub_lab::explore::mutex::{Faults, Palette};
use pubsub_proto::mutex::{Load, Plan, Timing};
use pubsub_runtime::engine::Engine;
use pubsub_runtime::io::{Files, Streams};
use pubsub_runtime::launch::{Job, Voice};
use pubsub_runtime::{Status, mutex};

use self::choice::Choice;
use crate::exploring::ExploreOptions;
use crate::messages::{self, Console, usage};
use crate::options::{EngineOptions, FormatName, one_of};
use crate::tracing::TraceOptions;

#[derive(Debug, Args)]
pub struct Mutex {
    /// The nodes that compete for the lock
    #[arg(long, value_name = "N", default_value_t = 8)]
    nodes: u32,

    /// How often each node enters
    #[arg(long, value_name = "K", default_value_t = 10)]
    entries: u32,

    /// One request at a time (light), or all nodes asking all the time (heavy)
    #[arg(long, value_parser = one_of::<Load>(), default_value_t = Load::Heavy)]
    load: Load,

    #[command(flatten)]
    choice: Choice,

    /// With a fault: the longest that a message may take before its receiver can be taken for dead
    #[arg(long, value_name = "MS", default_value_t = 1000, value_parser = value_parser!(u64).range(1..=3_600_000))]
    max_delay: u64,

    /// Picks who asks next under a light load
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Write the results to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// How results are printed
    #[arg(long, value_enum, default_value_t)]
    format: FormatName,

    /// Print each algorithm's messages by kind, MPI sends and time on standard error
    #[arg(long)]
    stats: bool,

    #[command(flatten)]
    trace: TraceOptions,

    #[command(flatten)]
    engine: EngineOptions,
}

impl Mutex {
    pub fn launch(&self) -> Status {
        self.engine.launch().run(self)
    }

    fn plans(&self) -> Result<Vec<Plan>> {
        let algorithms = self.choice.algorithms()?;
        if algorithms.len() > 1 && self.trace.limits().is_some() {
            return Err(usage("a trace shows one algorithm; name it with `--algorithm`"));
        }
        let plan = |algorithm| {
            let plan = Plan {
                load: self.load,
                tree: self.choice.tree.unwrap_or_default(),
                faults: self.choice.faults(),
                timing: Timing { max_delay: Duration::from_millis(self.max_delay) },
                seed: self.seed,
                ..Plan::new(algorithm, self.nodes, self.entries)
            };
            plan.check().map_err(usage).map(|()| plan)
        };
        algorithms.into_iter().map(plan).collect()
    }
}

impl Job for Mutex {
    type Voice = Console;

    fn files(&self) -> Files {
        Files { input: None, output: self.output.clone() }
    }

    fn check(&self) -> Result<()> {
        self.plans().map(drop)
    }

    fn run(&self, engine: &mut Engine, mut streams: Option<Streams>) -> Result<Status> {
        let plans = self.plans()?;
        let mut trace = None;
        if let Some(streams) = &mut streams {
            trace = self.trace.create(streams.iter())?;
            streams.output.write_all(rows::head(self.format).as_bytes())?;
        }
        let mut status = Status::Done;
        for plan in &plans {
            let measured = mutex::run(engine, plan, self.trace.limits())?;
            let Some((mut measured, streams)) = measured.zip(streams.as_mut()) else { continue };
            streams.output.write_all(rows::row(self.format, plan, &measured)?.as_bytes())?;
            if self.stats {
                messages::stats(&measured.report, &[]);
            }
            let problem = measured.problem();
            if let Some(problem) = &problem {
                Console::show_error(&format!("{}: {problem}", plan.algorithm));
                status = Status::Failed;
            }
            if let Some(trace) = trace.take() {
                let title = format!("{}, {} load", plan.algorithm, plan.load);
                trace.write(title, problem, &mut measured.report)?;
            }
        }
        Ok(status)
    }
}

#[derive(Debug, Args)]
pub struct ExploreMutex {
    /// The nodes that compete for the lock [default: from 1 to 32, drawn for each run]
    #[arg(long, value_name = "N")]
    nodes: Option<u32>,

    /// How often each node enters [default: from 1 to 4, drawn for each run]
    #[arg(long, value_name = "K")]
    entries: Option<u32>,

    /// One request at a time, or all nodes asking all the time [default: drawn for each run]
    #[arg(long, value_parser = one_of::<Load>())]
    load: Option<Load>,

    #[command(flatten)]
    choice: Choice,

    /// Draw up to three faults for each run, at any step
    #[arg(long, conflicts_with_all = ["crash", "lose_token"])]
    faults: bool,

    #[command(flatten)]
    options: ExploreOptions,
}

impl ExploreMutex {
    pub fn run(&self) -> Result<Status> {
        let palette = Palette {
            algorithms: self.choice.algorithms()?,
            nodes: self.nodes,
            entries: self.entries,
            load: self.load,
            tree: self.choice.tree,
            faults: if self.faults { Faults::Drawn } else { Faults::Fixed(self.choice.faults()) },
        };
        palette.check().map_err(usage)?;
        self.options.explore(|seed| palette.draw(seed))
    }
}
