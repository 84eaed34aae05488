//! `--trace`, for every command that has it.

use std::io::{BufWriter, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pubsub_lab::trace::{Trace, View};
use pubsub_proto::process::Chapter;
use pubsub_runtime::engine::{Report, TraceLimits};
use pubsub_runtime::io::Stream;
use pubsub_runtime::launch::Voice;

use crate::messages::Console;

#[derive(Debug, Args)]
#[command(next_help_heading = "Tracing")]
pub struct TraceOptions {
    /// Record every message: as a page (.html), as lines (.txt), or for ShiViz (.log)
    #[arg(long, value_name = "FILE", value_parser = trace_file)]
    trace: Option<(PathBuf, View)>,

    /// Trace only these lines of an event file, entries of mutex or rounds of paths; either end may be left out
    #[arg(long, value_name = "A..B", value_parser = line_range, requires = "trace")]
    trace_lines: Option<RangeInclusive<Chapter>>,
}

fn trace_file(text: &str) -> Result<(PathBuf, View), &'static str> {
    let view = View::of(text.as_ref()).ok_or("the name must end in .html, .txt or .log")?;
    Ok((text.into(), view))
}

fn line_range(text: &str) -> Result<RangeInclusive<Chapter>, &'static str> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let end = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let ends = end(first, 0).zip(end(last, u32::MAX)).filter(|(first, last)| first <= last);
    ends.map(|(first, last)| Chapter(first)..=Chapter(last))
        .ok_or("write two numbers, the lower first, such as 20..35")
}

/// A trace file that has been made, and waits for its run.
pub struct TraceFile(Stream, View);

impl TraceOptions {
    pub fn limits(&self) -> Option<TraceLimits> {
        let whole = self.trace.as_ref()?.1.limits();
        Some(TraceLimits { chapters: self.trace_lines.clone().unwrap_or(whole.chapters), ..whole })
    }

    /// Makes the file before the run, so that a bad path costs no time. It must not be one of the
    /// job's `others`.
    pub fn create<'a>(
        &self,
        others: impl IntoIterator<Item = &'a Stream>,
    ) -> Result<Option<TraceFile>> {
        let Some((path, view)) = &self.trace else { return Ok(None) };
        Ok(Some(TraceFile(Stream::create(path, others)?, *view)))
    }
}

impl TraceFile {
    /// Takes the logs out of `report`, and writes them.
    pub fn write(self, title: String, problem: Option<String>, report: &mut Report) -> Result<()> {
        let TraceFile(file, view) = self;
        let mut trace =
            Trace::assemble(title, std::mem::take(&mut report.traces), view.max_messages());
        trace.problem = problem;
        if trace.is_cut {
            let (name, count) = (file.name(), trace.messages.len());
            Console::show_note(&format!(
                "{name} is cut after {count} messages; `--trace-lines A..B` picks another part"
            ));
        }
        let mut output = BufWriter::new(file);
        view.write(&trace, &mut output)?;
        Ok(output.flush()?)
    }
}
