//! The bus, against the brokers and against bare MPI.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::brokers::Brokers;
use super::rig::{Rig, command, median};
use super::table::{Goal, compare, duration, per_second, state};
use crate::build::Build;
use crate::tools::mpirun_beside;

/// The bus replays a file of this many events, whose subscriptions are those of the brokers' file.
const EVENTS_A_ROUND: u32 = 10_000;

/// `pubsub-runtime/examples/bus_bench.rs`, under mpirun with no tuning.
struct Program {
    mpirun: PathBuf,
    binary: PathBuf,
}

pub fn measure(rig: &Rig) -> Result<()> {
    let program = Program {
        mpirun: mpirun_beside(&rig.mpicc).context("there is no mpirun beside mpicc")?,
        binary: Build::with_mpi(Some(rig.mpicc.clone())).release_example("bus_bench")?,
    };
    let brokers = Brokers::start(rig)?;
    let round = rig.generate(&format!("fanout {EVENTS_A_ROUND}"))?;
    for (body, rounds, their_events, least) in
        [(0, 1500, 700_000, 4.0), (128, 600, 400_000, 4.0), (4096, 30, 25_000, 2.0)]
    {
        brokers.compare(
            &format!("bus, deliveries, 32 ranks, bodies of {body} B"),
            &|| program.fan_out("batched", &round.path, body, rounds),
            &rig.generate(&format!("fanout {their_events} --body {body}"))?,
            Goal::AtLeast(least),
        )?;
    }
    let single = median(|| program.fan_out("single", &round.path, 128, 10))?;
    state("bus, deliveries, 32 ranks, bodies of 128 B, no batches", &per_second(single));

    let [ours, bare] = program.figures(2, &["ping-pong", "20000"])?;
    let work = "bus, round trip of 8 B, 2 ranks";
    compare(work, ours, ("`MPI_Send` and `MPI_Recv`", bare), duration, Goal::AtMost(2.0));
    Ok(())
}

impl Program {
    fn fan_out(&self, mode: &str, events: &Path, body: u32, rounds: u32) -> Result<f64> {
        let events = events.to_str().context("the scratch directory's name is not UTF-8")?;
        self.figures(32, &[mode, events, &body.to_string(), &rounds.to_string()]).map(|[rate]| rate)
    }

    fn figures<const N: usize>(&self, ranks: u32, arguments: &[&str]) -> Result<[f64; N]> {
        let mut run =
            command(&self.mpirun, &format!("--allow-run-as-root --oversubscribe -np {ranks}"));
        let ran = run.arg(&self.binary).args(arguments).output()?;
        ensure!(ran.status.success(), "{run:?} failed: {}", String::from_utf8_lossy(&ran.stderr));
        let text = String::from_utf8(ran.stdout)?;
        let figures = text.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        figures.try_into().ok().with_context(|| format!("{run:?} printed {text}"))
    }
}
