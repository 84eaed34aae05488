use std::io::Write;

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use pubsub_runtime::Status;
use pubsub_runtime::io::Stream;

use crate::Cli;

#[derive(Debug, Args)]
pub struct Completions {
    /// The shell that will load the script
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Result<Status> {
        // Into memory, since `generate` panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "pubsub", &mut script);
        Stream::stdout()?.write_all(&script)?;
        Ok(Status::Done)
    }
}
