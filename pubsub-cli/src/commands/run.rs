use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pubsub_runtime::Status;
use pubsub_runtime::engine::{Engine, Watch};
use pubsub_runtime::events::{FileRun, Format, Limits};
use pubsub_runtime::io::{Files, Inboxes, Input, Streams};
use pubsub_runtime::launch::{Job, Launch};

use crate::messages::{self, Console};
use crate::options::{EngineOptions, FormatName, WordingOption};
use crate::progress::Progress;
use crate::remarks::Remarks;
use crate::tracing::TraceOptions;

#[derive(Debug, Args)]
pub struct Run {
    /// The event file, or - for standard input
    file: Input,

    /// Run one event at a time, with just the assignment's messages; --trace implies it
    #[arg(long)]
    serial: bool,

    /// Write the results to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// How results are printed
    #[arg(long, value_enum, default_value_t)]
    format: FormatName,

    #[command(flatten)]
    wording: WordingOption,

    /// Keep each subscriber's articles in DIR/SID.jsonl
    #[arg(long, value_name = "DIR")]
    inbox: Option<PathBuf>,

    /// Report a bad line, skip it, and exit with 2 at the end
    #[arg(long)]
    keep_going: bool,

    /// Print messages by kind, MPI sends, deliveries and time on standard error
    #[arg(long)]
    stats: bool,

    /// Picks the publisher at which each L starts
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    trace: TraceOptions,

    #[command(flatten)]
    engine: EngineOptions,

    /// Go on when the process of a relay with a standby is killed (Open MPI, on one host)
    #[arg(long)]
    survive: bool,
}

impl Run {
    pub fn launch(&self) -> Status {
        Launch { survive: self.survive, ..self.engine.launch() }.run(self)
    }
}

impl Job for Run {
    type Voice = Console;

    fn files(&self) -> Files {
        Files { input: Some(self.file.clone()), output: self.output.clone() }
    }

    fn check(&self) -> Result<()> {
        self.wording.check(self.format, self.output.as_deref())?;
        Ok(self.inbox.as_deref().map_or(Ok(()), Inboxes::check)?)
    }

    fn run(&self, engine: &mut Engine, streams: Option<Streams>) -> Result<Status> {
        let is_root = streams.is_some();
        // Only rank 0 prints, and the file of `--lines` may be on its host alone.
        let format = if is_root { self.wording.format(self.format)? } else { Format::default() };
        let trace = streams
            .as_ref()
            .map(|streams| self.trace.create(streams.iter()))
            .transpose()?
            .flatten();
        let watch = Watch { count: self.stats, trace: self.trace.limits() };
        let run = FileRun {
            limits: if self.serial || watch.trace.is_some() {
                Limits::SERIAL
            } else {
                Limits::default()
            },
            seed: self.seed,
            keep_going: self.keep_going,
            format: &format,
            inbox: self.inbox.as_deref(),
            watch: &watch,
        };
        let process_ids = self.stats.then(|| engine.process_ids().to_vec());
        let mut remarks = Remarks::new(&self.file, process_ids);
        let progress = Progress::of(streams.as_ref());
        let mut report =
            run.run(engine, streams, &mut |remark| progress.aside(|| remarks.show(remark)))?;
        drop(progress);
        trace.map(|trace| trace.write(self.file.to_string(), None, &mut report)).transpose()?;
        if self.stats && is_root {
            messages::stats(
                &report,
                &[("deliveries", report.count("article") + remarks.in_parcels)],
            );
        }
        Ok(remarks.status)
    }
}
