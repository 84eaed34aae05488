//! The `pubsub` command: arguments, messages and exit codes.

mod commands;
mod exploring;
mod messages;
mod options;
mod progress;
mod remarks;
mod tracing;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use pubsub_runtime::launch;

use crate::commands::Command;

/// It uses huge pages, without which a large grid spends most of its time on address translation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Publish/subscribe on MPI, with the tools to watch, break and verify it.
#[derive(Debug, Parser)]
#[command(
    name = "pubsub",
    version,
    after_help = "Exit codes: 0 done, 1 failed or different, 2 bad input or usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let mpi = launch::mpi_version().unwrap_or_else(|| "without MPI".to_owned());
    let definition = Cli::command().long_version(format!("{} ({mpi})", env!("CARGO_PKG_VERSION")));
    let arguments = with_implied_run(&definition, env::args_os().collect());
    let parsed = definition
        .try_get_matches_from(arguments)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let status = match parsed {
        Ok(cli) => cli.command.run(),
        Err(_) if !launch::is_first_process() => return ExitCode::SUCCESS,
        Err(error) => error.exit(),
    };
    ExitCode::from(status as u8)
}

/// `pubsub FILE` means `pubsub run FILE`. A bare word that is no file is left to be reported as a
/// mistyped command.
fn with_implied_run(definition: &clap::Command, mut arguments: Vec<OsString>) -> Vec<OsString> {
    let Some(first) = arguments.get(1) else { return arguments };
    let is_ours = definition.find_subcommand(first).is_some()
        || ["help", "-h", "--help", "-V", "--version"].iter().any(|word| first == word);
    let is_bare_word = first.to_str().is_some_and(|word| word.chars().all(char::is_alphabetic));
    if !is_ours && (!is_bare_word || Path::new(first).exists() || launch::is_launched()) {
        arguments.insert(1, "run".into());
    }
    arguments
}
