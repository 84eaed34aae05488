//! `cargo xtask`: builds, runs, tests and benchmarks `pubsub` with whatever this machine has.

mod bench;
mod build;
mod setup;
mod tools;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::build::Build;
use crate::tools::Tool;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  run ARGS       build in release mode, then `pubsub run ARGS`
  pubsub ARGS    the same for any other command of pubsub, such as `check` or `gen`
  test [ARGS]    install what is missing, then run every test; ARGS go to `cargo test`
  setup          install MPI, libclang and Chromium, if they are missing
  bench [GROUP]  measure pubsub beside its peers; `bench --list` names the groups

Set MPICC to build against another MPI than that of `mpicc`.";

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    let command = arguments.next().unwrap_or_default();
    let result = match command.to_str() {
        Some("run") => pubsub(std::iter::once(command.clone()).chain(arguments)),
        Some("pubsub") => pubsub(arguments),
        Some("test") => test(arguments.collect()),
        Some("setup") => setup::install_missing().map(|()| ExitCode::SUCCESS),
        Some("bench") => {
            bench::run(&arguments.map(|name| name.display().to_string()).collect::<Vec<_>>())
        }
        Some("help" | "--help" | "-h") => {
            println!("{USAGE}");
            Ok(ExitCode::SUCCESS)
        }
        _ => {
            eprintln!("{USAGE}");
            Ok(ExitCode::from(2))
        }
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn pubsub(arguments: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let missing = Tool::missing(&Tool::FOR_MPI);
    if !missing.is_empty() {
        eprintln!("note: building without MPI, for lack of {}", Tool::list(&missing));
    }
    let build =
        if missing.is_empty() { Build::with_mpi(tools::mpicc()) } else { Build::without_mpi() };
    replace_self(Command::new(build.release_binary()?).args(arguments))
}

fn test(arguments: Vec<OsString>) -> Result<ExitCode> {
    setup::install_missing().context("the tests cannot run")?;
    let mut cargo = Build::with_mpi(tools::mpicc()).cargo("test");
    cargo.args([
        "--workspace",
        "--features",
        "pubsub-cli/mpi,pubsub-tests/mpi,pubsub-tests/browser",
    ]);
    replace_self(cargo.args(arguments))
}

/// Leaves signals and the exit code to the command itself.
#[cfg(unix)]
fn replace_self(command: &mut Command) -> Result<ExitCode> {
    let error = std::os::unix::process::CommandExt::exec(command);
    Err(error).with_context(|| format!("cannot start {}", command.get_program().display()))
}

#[cfg(not(unix))]
fn replace_self(command: &mut Command) -> Result<ExitCode> {
    let status = command
        .status()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}
