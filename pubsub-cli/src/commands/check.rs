use std::io::Write;

use anyhow::Result;
use clap::Args;
use pubsub_coordinator::Checker;
use pubsub_coordinator::reader::{Lines, NextLine};
use pubsub_runtime::Status;
use pubsub_runtime::io::{Input, Stream};

use crate::messages::{self, plural};

#[derive(Debug, Args)]
pub struct Check {
    /// The event file, or - for standard input
    file: Input,
}

impl Check {
    pub fn run(&self) -> Result<Status> {
        let mut checker = Checker::default();
        let mut bad_lines = 0u64;
        self.file.open()?.with_text(|chunks| {
            let mut lines = Lines::new(chunks);
            while let NextLine::Line(number, text) = lines.next_line() {
                if let Err(bad_line) = checker.check(number, text) {
                    messages::bad_line(&self.file, &bad_line);
                    bad_lines += 1;
                }
            }
        })?;
        let summary = checker.summary();
        let ranks = summary.ranks_for_one_node_each();
        writeln!(
            Stream::stdout()?,
            "{}: {}, {}; {} each node its own (--np {ranks})",
            self.file,
            plural(summary.events, "event"),
            plural(bad_lines, "bad line"),
            if ranks == 1 { "1 rank gives".to_owned() } else { format!("{ranks} ranks give") },
        )?;
        Ok(if bad_lines == 0 { Status::Done } else { Status::BadInput })
    }
}
