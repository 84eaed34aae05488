//! One module for each subcommand.

mod check;
mod completions;
mod explore;
mod generate;
mod lines;
mod man;
mod model;
mod mutex;
mod paths;
mod run;
mod verify;

use clap::Subcommand;
use pubsub_runtime::Status;

use crate::messages;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run an event file
    Run(run::Run),
    /// List the bad lines of an event file, without running it
    Check(check::Check),
    /// Write an event file from a seed
    Gen(generate::Gen),
    /// Print what an event file must print, by the sequential model
    Model(model::Model),
    /// Compare algorithms for distributed mutual exclusion
    Mutex(mutex::Mutex),
    /// Find shortest paths with a distributed work pool
    Paths(paths::Paths),
    /// Run under many seeded schedules, and shrink the first that goes wrong
    Explore(explore::Explore),
    /// Mark the output of other programs
    Verify(verify::Verify),
    /// Print our wording, as a file for --lines
    Lines,
    /// Print a script that lets a shell complete these commands
    Completions(completions::Completions),
    /// Write the man pages into a directory
    Man(man::Man),
}

impl Command {
    pub fn run(&self) -> Status {
        let result = match self {
            Command::Run(command) => return command.launch(),
            Command::Mutex(command) => return command.launch(),
            Command::Paths(command) => return command.launch(),
            Command::Check(command) => command.run(),
            Command::Gen(command) => command.run(),
            Command::Model(command) => command.run(),
            Command::Explore(command) => command.run(),
            Command::Verify(command) => command.run(),
            Command::Lines => lines::run(),
            Command::Completions(command) => command.run(),
            Command::Man(command) => command.run(),
        };
        pubsub_runtime::launch::conclude::<messages::Console>(result)
    }
}
