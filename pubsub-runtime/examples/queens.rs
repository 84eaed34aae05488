//! Counts the ways to place n queens, with a work pool.
//!
//! `cargo run --release --example queens -- 12` runs in one process. Built with `--features mpi`,
//! the same program runs under `mpirun`.

use std::fmt;
use std::process::ExitCode;

use pubsub_runtime::engine::Engine;
use pubsub_runtime::io::{Files, Streams};
use pubsub_runtime::launch::{Job, Launch, Plain};
use pubsub_runtime::pool::{Crew, Lanes, PoolRun, Worker, WorkerId};
use pubsub_runtime::{Error, Status};
use serde::{Deserialize, Serialize};

/// Boards with fewer queens are shared out, and the others are finished where they are.
const SHARED_QUEENS: u32 = 3;

/// The squares of the next row that are attacked, as bits.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Board {
    columns: u32,
    rising: u32,
    falling: u32,
}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "columns={:b}", self.columns)
    }
}

struct Solver {
    size: u32,
    solutions: u64,
}

impl Worker for Solver {
    type Item = Board;
    type Result = u64;

    fn take(&mut self, board: Board, pool: &mut Lanes<Board>) {
        let Board { columns, rising, falling } = board;
        self.solutions += u64::from(columns.count_ones() == self.size);
        let squares = (0..self.size).map(|column| 1 << column);
        for queen in squares.filter(|square| square & (columns | rising | falling) == 0) {
            let next = Board {
                columns: columns | queen,
                rising: (rising | queen) << 1,
                falling: (falling | queen) >> 1,
            };
            if columns.count_ones() < SHARED_QUEENS {
                pool.put(WorkerId((next.rising + next.falling) % pool.crew().size()), next);
            } else {
                self.take(next, pool);
            }
        }
    }

    fn results(&mut self) -> Vec<u64> {
        vec![self.solutions]
    }
}

struct Queens;

impl Job for Queens {
    type Voice = Plain;

    fn files(&self) -> Files {
        Files::default()
    }

    fn run(&self, engine: &mut Engine, streams: Option<Streams>) -> Result<Status, Error> {
        let size = std::env::args().nth(1).and_then(|size| size.parse().ok());
        let size = size.filter(|size| (1..=20).contains(size));
        let size = size.ok_or_else(|| Error::Usage("give a board size from 1 to 20".to_owned()))?;
        let crew = Crew::new(engine.ranks().into(), engine.ranks());
        let solvers = crew.workers().map(|id| (id, Solver { size, solutions: 0 }));
        let outcome = PoolRun::new(crew).run(engine, solvers, [(WorkerId(0), Board::default())])?;
        if streams.is_some() {
            println!("{}", outcome.results.iter().sum::<u64>());
        }
        Ok(Status::Done)
    }
}

fn main() -> ExitCode {
    ExitCode::from(Launch::default().run(&Queens) as u8)
}
