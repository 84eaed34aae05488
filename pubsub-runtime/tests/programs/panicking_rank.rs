//! A job for the end-to-end tests, in which the rank that the argument names panics.

use std::process::ExitCode;

use pubsub_proto::{Rank, RankCount};
use pubsub_runtime::engine::Engine;
use pubsub_runtime::io::{Files, Streams};
use pubsub_runtime::launch::{Job, Launch, Plain};
use pubsub_runtime::{Error, Status};

struct Doomed(Rank);

impl Job for Doomed {
    type Voice = Plain;

    fn files(&self) -> Files {
        Files::default()
    }

    fn run(&self, engine: &mut Engine, _: Option<Streams>) -> Result<Status, Error> {
        assert!(!engine.hosts(self.0), "a planted bug");
        Ok(Status::Done)
    }
}

fn main() -> ExitCode {
    let rank = std::env::args().nth(1).and_then(|rank| rank.parse().ok()).expect("a rank is given");
    let launch = Launch { ranks: RankCount::new(3), ..Launch::default() };
    ExitCode::from(launch.run(&Doomed(Rank(rank))) as u8)
}
