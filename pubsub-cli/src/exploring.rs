//! What `explore` does for any scenario: the runs, the progress bar, and the saved failure.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use pubsub_lab::explore::{Failure, SavedFailure, Scenario, explore};
use pubsub_runtime::Status;
use pubsub_runtime::engine::Watch;
use pubsub_runtime::io::Stream;

use crate::messages::{self, plural, usage};
use crate::tracing::TraceFile;

#[derive(Debug, Args)]
pub struct ExploreOptions {
    /// How many schedules to try
    #[arg(long, value_name = "N", default_value = "10000")]
    runs: NonZeroU64,

    /// The seed of the first run; each further run takes the next
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Where to save a failure [default: failure-SEED.json]
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

impl ExploreOptions {
    /// Plays the scenario of each seed, and reports.
    pub fn explore<S: Scenario>(&self, scenario: impl Fn(u64) -> S + Sync) -> Result<Status> {
        let end = self
            .seed
            .checked_add(self.runs.get())
            .ok_or_else(|| usage("`--seed` plus `--runs` is past the last seed"))?;
        let style = ProgressStyle::with_template(
            "{wide_bar} {human_pos}/{human_len} schedules, {eta} left",
        )?;
        let (progress, began) =
            (ProgressBar::new(self.runs.get()).with_style(style), Instant::now());
        let exploration = explore(self.seed..end, scenario, || progress.inc(1));
        progress.finish_and_clear();
        let mut output = Stream::stdout()?;
        let Some(failure) = exploration.failure else {
            writeln!(output, "{} passed", plural(exploration.passed, "schedule"))?;
            exploration
                .seen
                .iter()
                .try_for_each(|(name, runs)| writeln!(output, "  {runs} with {name}"))?;
            messages::say(format_args!(
                "{:.0} schedules a second",
                exploration.passed as f64 / began.elapsed().as_secs_f64()
            ));
            return Ok(Status::Done);
        };
        let seed = self.seed + exploration.passed;
        writeln!(
            output,
            "seed {seed} failed, after {} that passed. Shrunk:\n",
            plural(exploration.passed, "schedule")
        )?;
        writeln!(output, "{}\n\n{}\n", failure.case.describe(), failure.problem)?;
        let path = self.save.clone().unwrap_or_else(|| format!("failure-{seed}.json").into());
        Stream::create(&path, None)?.write_all(SavedFailure::write(&failure).as_bytes())?;
        let path = path.to_string_lossy();
        writeln!(
            output,
            "replay it with: pubsub explore --replay {} --trace failure.html",
            shlex::try_quote(&path)?
        )?;
        Ok(Status::Failed)
    }
}

/// Runs a saved failure again.
pub fn replay<S: Scenario>(
    failure: &Failure<S>,
    title: String,
    watch: &Watch,
    trace: Option<TraceFile>,
) -> Result<Status> {
    let mut played = failure.replay(watch);
    trace
        .map(|trace| trace.write(title, played.problem.clone(), &mut played.report))
        .transpose()?;
    let verdict = played.problem.as_deref().unwrap_or("this run passes now");
    writeln!(Stream::stdout()?, "{}\n\n{verdict}", failure.case.describe())?;
    Ok(if played.problem.is_some() { Status::Failed } else { Status::Done })
}
