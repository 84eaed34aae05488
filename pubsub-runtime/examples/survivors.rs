//! Adds up numbers on workers that may be killed meanwhile, to show `Process::on_lost_rank`.
//!
//! `cargo run --features mpi --example survivors -- 3000` prints each rank's process id. `kill -9`
//! any workers but one, and the sum is still right. It needs Open MPI.

use std::collections::BTreeMap;
use std::fmt;
use std::process::ExitCode;
use std::time::Duration;

use pubsub_proto::portrait::Portrait;
use pubsub_proto::{Address, Outbox, Process, Protocol, Rank, RankCount, Sink, Tagged, Timer};
use pubsub_runtime::engine::{Cast, Engine, Watch};
use pubsub_runtime::io::{Files, Streams};
use pubsub_runtime::launch::{Job, Launch, Plain};
use pubsub_runtime::{Error, Status};
use serde::{Deserialize, Serialize};

const TASK_NUMBERS: u64 = 10_000;
/// Leaves time to kill a worker.
const TASK_TIME: Duration = Duration::from_millis(10);

struct Survivors;

impl Protocol for Survivors {
    type Message<'a> = Numbers;
    type Output<'a> = String;
}

/// A task, or its sum alone.
#[derive(Serialize, Deserialize)]
struct Numbers(Vec<u64>);

impl Tagged for Numbers {
    fn kind(&self) -> &'static str {
        "numbers"
    }
}

impl fmt::Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "count={}", self.0.len())
    }
}

struct Foreman {
    tasks: Vec<u64>,
    idle: Vec<Rank>,
    busy: BTreeMap<Rank, u64>,
    sum: u64,
}

impl Process<Survivors> for Foreman {
    fn on_message(&mut self, from: Address, sum: &Numbers, _: &mut Outbox<'_, Survivors>) {
        self.sum += sum.0[0];
        self.busy.remove(&from.rank());
        self.idle.push(from.rank());
    }

    fn on_lost_rank(&mut self, rank: Rank, out: &mut Outbox<'_, Survivors>) -> bool {
        out.emit(&format!("rank {rank} is lost"));
        self.tasks.extend(self.busy.remove(&rank));
        self.idle.retain(|&worker| worker != rank);
        self.idle.len() + self.busy.len() > 0
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, Survivors>) {
        while let (Some(&worker), Some(&task)) = (self.idle.last(), self.tasks.last()) {
            let numbers = (task * TASK_NUMBERS..(task + 1) * TASK_NUMBERS).collect();
            out.send(Address::new(worker, 0), &Numbers(numbers));
            self.busy.extend(self.idle.pop().zip(self.tasks.pop()));
        }
        if self.busy.is_empty() {
            out.emit(&format!("sum: {}", self.sum));
            out.finish();
        }
    }

    fn portrait(&self) -> Portrait {
        Portrait { name: "foreman".to_owned(), ..Portrait::default() }
    }
}

struct Worker;

impl Process<Survivors> for Worker {
    fn on_message(&mut self, _: Address, task: &Numbers, out: &mut Outbox<'_, Survivors>) {
        out.set_timer(TASK_TIME, Timer(task.0.iter().sum()));
    }

    fn on_timer(&mut self, Timer(sum): Timer, out: &mut Outbox<'_, Survivors>) {
        out.send(Address::COORDINATOR, &Numbers(vec![sum]));
    }

    fn portrait(&self) -> Portrait {
        Portrait { name: "worker".to_owned(), ..Portrait::default() }
    }
}

impl Sink<Survivors> for Survivors {
    fn emit(&mut self, line: &String) {
        println!("{line}");
    }
}

impl Job for Survivors {
    type Voice = Plain;

    fn files(&self) -> Files {
        Files::default()
    }

    fn run(&self, engine: &mut Engine, _: Option<Streams>) -> Result<Status, Error> {
        let tasks = std::env::args().nth(1).and_then(|tasks| tasks.parse::<u16>().ok());
        let tasks = tasks.ok_or_else(|| Error::Usage("give a number of tasks".to_owned()))?;
        let workers: Vec<Rank> = (1..engine.ranks().get()).map(Rank).collect();
        let mut cast = Cast::default();
        for &rank in workers.iter().filter(|&&rank| engine.hosts(rank)) {
            cast.add(Address::new(rank, 0), Worker);
        }
        if engine.hosts(Rank::ROOT) {
            println!("process ids: {:?}", engine.process_ids());
            let tasks = (0..tasks.into()).collect();
            let foreman = Foreman { tasks, idle: workers, busy: BTreeMap::new(), sum: 0 };
            cast.add(Address::COORDINATOR, foreman);
        }
        engine.run(cast, &mut Survivors, &Watch::default())?;
        Ok(Status::Done)
    }
}

fn main() -> ExitCode {
    let launch = Launch { ranks: RankCount::new(5), survive: true, ..Launch::default() };
    ExitCode::from(launch.run(&Survivors) as u8)
}
