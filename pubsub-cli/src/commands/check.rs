use std::io::{Read, Write};

use anyhow::Result;
use clap::Args;
use pubsub_coordinator::Checker;
use pubsub_coordinator::reader::{Lines, NextLine, with_text};
use pubsub_lab::assignment::Rules;
use pubsub_proto::RankCount;
use pubsub_proto::event::BadLine;
use pubsub_runtime::Status;
use pubsub_runtime::engine::Engine;
use pubsub_runtime::io::{Input, Stream};

use crate::messages::{self, plural};
use crate::options::rank_count;

#[derive(Debug, Args)]
pub struct Check {
    /// The event file, or - for standard input
    file: Input,

    /// Hold the file to the assignment: plain ASCII, only J, T, S, P, L and G, three categories,
    /// every J first, one node a rank
    #[arg(long)]
    assignment: bool,

    /// The ranks that `--assignment` has for its nodes and the coordinator
    #[arg(long, short = 'n', value_name = "N", value_parser = rank_count, default_value_t = Engine::DEFAULT_RANKS)]
    np: RankCount,
}

impl Check {
    pub fn run(&self) -> Result<Status> {
        let mut checker = Checker::default();
        let mut rules = self.assignment.then(|| Rules::new(self.np));
        let mut bad_lines = 0u64;
        let mut report = |result: Result<(), Box<BadLine>>| {
            if let Err(bad_line) = result {
                messages::bad_line(&self.file, &bad_line);
                bad_lines += 1;
            }
        };
        let (mut input, mut start) = (self.file.open()?, Vec::new());
        if self.assignment {
            Read::by_ref(&mut input).take(4).read_to_end(&mut start)?;
            report(Rules::check_start(&start));
        }
        with_text(start.chain(input), |chunks| {
            let mut lines = Lines::new(chunks);
            while let NextLine::Line(number, text) = lines.next_line() {
                report(checker.check(number, text).and_then(|event| {
                    rules
                        .as_mut()
                        .map_or(Ok(()), |rules| rules.check(number, text, event.as_ref(), &checker))
                }));
            }
        })?;
        checker.finish().into_iter().for_each(|bad_line| report(Err(bad_line.into())));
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
