//! Everything that goes to standard error.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use pubsub_proto::event::BadLine;
use pubsub_runtime::engine::Report;
use pubsub_runtime::launch::Voice;
use pubsub_runtime::{Error, Status};

/// One write, so that a launcher cannot splice it with another's. Its failure has nowhere to go.
pub fn say(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Our way of reporting errors.
pub struct Console;

impl Voice for Console {
    type Error = anyhow::Error;

    const TAKES_SIGNALS: bool = true;

    fn explain(error: &anyhow::Error) -> (String, Status) {
        let status = match (error.downcast_ref::<Error>(), error.downcast_ref::<io::Error>()) {
            (Some(error), _) => error.status(),
            (_, Some(error)) if error.kind() == io::ErrorKind::BrokenPipe => Status::Done,
            _ => Status::Failed,
        };
        (format!("{error:#}"), status)
    }

    fn show_error(message: &str) {
        say(format_args!("error: {message}"));
    }

    fn show_note(message: &str) {
        say(format_args!("note: {message}"));
    }
}

/// An error that ends a command with exit code 2.
pub fn usage(message: impl Display) -> anyhow::Error {
    Error::Usage(message.to_string()).into()
}

/// An error that ends a command with the picture of a bad line, and exit code 2.
pub fn refusal(file: impl Display, bad_line: BadLine) -> anyhow::Error {
    usage(picture(file, &bad_line))
}

/// Reports a bad line, and lets the command go on.
pub fn bad_line(file: impl Display, bad_line: &BadLine) {
    Console::show_error(&picture(file, bad_line));
}

fn picture(file: impl Display, bad_line: &BadLine) -> String {
    let snippet = Snippet::source(&bad_line.text)
        .line_start(bad_line.line as usize)
        .path(file.to_string())
        .annotation(AnnotationKind::Primary.span(bad_line.span.clone()));
    let title = Level::ERROR.no_name().primary_title(&bad_line.cause);
    let report = title.element(snippet).element(Level::HELP.message(&bad_line.fix));
    let has_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if has_colour { Renderer::styled() } else { Renderer::plain() }.render(&[report])
}

/// Prints `--stats`. `extra` rows stand between the messages and the time.
pub fn stats(report: &Report, extra: &[(&str, u64)]) {
    let mut table = format!("messages: {}\n", report.messages.values().sum::<u64>());
    for (kind, count) in &report.messages {
        let _ = writeln!(table, "  {kind}: {count}");
    }
    for (name, count) in [("MPI sends", report.mpi_sends)].iter().chain(extra) {
        let _ = writeln!(table, "{name}: {count}");
    }
    say(format_args!("{table}time: {:.6} s", report.elapsed.as_secs_f64()));
}

/// `1 event`, `2 events`.
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
