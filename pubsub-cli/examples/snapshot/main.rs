//! A new protocol that gets both engines, `explore` and the trace page. The algorithm is in
//! `protocol.rs` and its check in `scenario.rs`; this file is the command line.
//!
//! ```sh
//! cargo run --example snapshot -- --trace snapshot.html
//! cargo run --example snapshot --features mpi -- --np 4
//! cargo run --example snapshot -- --explore 1000 --forgetful --trace failure.html
//! ```

mod protocol;
mod scenario;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, value_parser};
use pubsub_lab::explore::{Scenario, explore};
use pubsub_lab::trace::{Trace, View};
use pubsub_proto::RankCount;
use pubsub_runtime::engine::{Engine, Report, Watch};
use pubsub_runtime::io::{Files, Stream, Streams};
use pubsub_runtime::launch::{self, Job, Launch, Plain};
use pubsub_runtime::{Error, Status};

use crate::protocol::{Count, Economy};

/// Counts the money of banks that keep paying each other, by Chandy and Lamport's snapshot.
#[derive(Parser)]
struct Options {
    /// The number of banks
    #[arg(long, default_value_t = 9, value_parser = value_parser!(u32).range(1..=100_000))]
    banks: u32,

    /// Plant a mistake: leave out the payments that are on their way
    #[arg(long)]
    forgetful: bool,

    /// Run on this many MPI processes
    #[arg(long, value_name = "N")]
    np: Option<RankCount>,

    /// Try this many schedules, and shrink the first that goes wrong
    #[arg(long, value_name = "RUNS", conflicts_with = "np")]
    explore: Option<u64>,

    /// Write the run, or the failure that --explore finds, as a page
    #[arg(long, value_name = "FILE.html")]
    trace: Option<PathBuf>,
}

impl Options {
    fn economy(&self) -> Economy {
        Economy { banks: self.banks, is_forgetful: self.forgetful }
    }

    fn watch(&self) -> Watch {
        Watch { trace: self.trace.is_some().then(|| View::Page.limits()), ..Watch::default() }
    }

    fn write_trace(&self, report: Report, problem: Option<String>) -> Result<(), Error> {
        let Some(path) = &self.trace else { return Ok(()) };
        let title = "A snapshot of the banks".to_owned();
        let mut trace = Trace::assemble(title, report.traces, View::Page.max_messages());
        trace.problem = problem;
        Ok(View::Page.write(&trace, &mut Stream::create(path, None)?)?)
    }

    fn explore(&self, runs: u64) -> Result<Status, Error> {
        let exploration = explore(0..runs, |_seed| self.economy(), || {});
        let Some(failure) = exploration.failure else {
            println!("{} schedules passed", exploration.passed);
            return Ok(Status::Done);
        };
        println!("with {}, {}", failure.case.describe(), failure.problem);
        let played = failure.replay(&self.watch());
        self.write_trace(played.report, played.problem)?;
        Ok(Status::Failed)
    }
}

impl Job for Options {
    type Voice = Plain;

    fn files(&self) -> Files {
        Files::default()
    }

    fn run(&self, engine: &mut Engine, streams: Option<Streams>) -> Result<Status, Error> {
        let cast = self.economy().cast(engine.ranks(), |rank| engine.hosts(rank));
        let mut count = Count::default();
        let report = engine.run(cast, &mut count, &self.watch())?;
        // Only rank 0 has streams.
        if let Some(mut streams) = streams {
            writeln!(streams.output, "counted {} of {} coins", count.0, self.economy().money())?;
            self.write_trace(report, None)?;
        }
        Ok(Status::Done)
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let status = match options.explore {
        Some(runs) => launch::conclude::<Plain>(options.explore(runs)),
        None => Launch { ranks: options.np, ..Launch::default() }.run(&options),
    };
    ExitCode::from(status as u8)
}
