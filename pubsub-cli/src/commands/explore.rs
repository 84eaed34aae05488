use std::sync::Arc;

use anyhow::Result;
use clap::{Args, Subcommand};
use pubsub_coordinator::Checker;
use pubsub_lab::explore::events::Events;
use pubsub_lab::explore::mutex::Mutex;
use pubsub_lab::explore::paths::Paths;
use pubsub_lab::explore::relays::Relays;
use pubsub_lab::explore::{SavedFailure, Scenario};
use pubsub_runtime::Status;
use pubsub_runtime::engine::Watch;
use pubsub_runtime::io::Input;

use crate::exploring::{ExploreOptions, replay};
use crate::messages::{refusal, usage};
use crate::tracing::TraceOptions;

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Explore {
    #[command(subcommand)]
    protocol: Option<Protocol>,

    /// The event file [default: a generated file for each run]
    file: Option<Input>,

    /// The events in each generated file
    #[arg(long, value_name = "N", default_value_t = 100, conflicts_with = "file", value_parser = clap::value_parser!(u64).range(..=100_000))]
    events: u64,

    #[command(flatten)]
    options: ExploreOptions,

    /// Run a saved failure again
    #[arg(long, value_name = "FILE", conflicts_with_all = ["file", "events", "runs", "seed", "save"])]
    replay: Option<Input>,

    #[command(flatten)]
    trace: TraceOptions,
}

#[derive(Debug, Subcommand)]
enum Protocol {
    /// Explore the algorithms for mutual exclusion
    Mutex(super::mutex::ExploreMutex),
    /// Explore the work pool's termination detectors
    Paths(super::paths::ExplorePaths),
    /// Explore reliable delivery, on generated networks with generated faults
    Relays(ExploreOptions),
}

impl Explore {
    pub fn run(&self) -> Result<Status> {
        match &self.protocol {
            Some(Protocol::Mutex(command)) => command.run(),
            Some(Protocol::Paths(command)) => command.run(),
            Some(Protocol::Relays(options)) => options.explore(Relays::generated),
            None => self.events(),
        }
    }

    fn events(&self) -> Result<Status> {
        match (&self.replay, &self.file) {
            (Some(saved), _) => self.replay(saved),
            _ if self.trace.limits().is_some() => {
                Err(usage("`--trace` goes with `--replay`; `pubsub run --trace` traces a file"))
            }
            (None, None) => self.options.explore(|seed| Events::generated(self.events, seed)),
            (None, Some(file)) => {
                let text: Arc<str> = file.open()?.into_text()?.into();
                let summary =
                    Checker::check_all(&text).map_err(|bad_line| refusal(file, *bad_line))?;
                match summary.has_relays {
                    true => self.options.explore(|seed| Relays::drawn(text.clone(), seed)),
                    false => self.options.explore(|seed| Events::drawn(text.clone(), seed)),
                }
            }
        }
    }

    fn replay(&self, file: &Input) -> Result<Status> {
        let input = file.open()?;
        let trace = self.trace.create([&input])?;
        let unusable = |error| usage(format_args!("cannot replay {file}: {error}"));
        let saved = SavedFailure::read(&input.into_text()?).map_err(unusable)?;
        let (title, watch) = (file.to_string(), Watch { count: false, trace: self.trace.limits() });
        match saved.scenario() {
            Events::NAME => {
                replay::<Events>(&saved.open().map_err(unusable)?, title, &watch, trace)
            }
            Mutex::NAME => replay::<Mutex>(&saved.open().map_err(unusable)?, title, &watch, trace),
            Paths::NAME => replay::<Paths>(&saved.open().map_err(unusable)?, title, &watch, trace),
            Relays::NAME => {
                replay::<Relays>(&saved.open().map_err(unusable)?, title, &watch, trace)
            }
            _ => Err(unusable(pubsub_lab::explore::SavedError::Unknown)),
        }
    }
}
