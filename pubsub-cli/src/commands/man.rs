use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, CommandFactory};
use pubsub_runtime::Status;

use crate::Cli;
use crate::messages::usage;

#[derive(Debug, Args)]
pub struct Man {
    /// Where the pages go, such as ~/.local/share/man/man1; it is made if need be
    directory: PathBuf,
}

impl Man {
    pub fn run(&self) -> Result<Status> {
        let Man { directory } = self;
        fs::create_dir_all(directory)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), directory))
            .map_err(|error| {
                usage(format_args!("cannot write {}: {error}", directory.display()))
            })?;
        Ok(Status::Done)
    }
}
