//! Against MPI programs in C, and against ourselves on MPICH.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::rig::{Rig, command, medians, seconds};
use super::table::{Goal, compare, duration, leave_out, per_second};
use crate::build::{Build, workspace};
use crate::tools::mpirun_beside;

pub fn measure(rig: &Rig) -> Result<()> {
    let (serial, empty) = (rig.compile(&rig.mpicc, "serial")?, rig.compile(&rig.mpicc, "empty")?);
    let example = workspace().join("events.txt");
    let [start_up, ours] = medians([&|| under_mpirun(rig, &empty, None), &|| {
        seconds(rig.command("run --np 32 --output").arg(rig.fresh("output")).arg(&example))
    }])?;
    compare(
        "`events.txt`, 32 ranks, whole command",
        ours,
        ("empty MPI program", start_up),
        duration,
        Goal::AtMost(1.1),
    );

    let mpich = which::which("mpicc.mpich").ok();
    let on_mpich = mpich.map(|mpicc| Build::with_mpi(Some(mpicc)).release_binary()).transpose()?;
    for (shape, events, least) in [("fanout", 10_000_000, 200.0), ("churn", 3_000_000, 100.0)] {
        let (short, long) =
            (rig.generate(&format!("{shape} 25000"))?, rig.generate(&format!("{shape} {events}"))?);
        let rate_of =
            |pubsub: &PathBuf| Ok(long.events / rig.net_seconds_of(pubsub, &long, "--np 32")?);
        let [textbook, ours, one_at_a_time, mpich_rate] = medians([
            &|| Ok(short.events / (under_mpirun(rig, &serial, Some(&short.path))? - start_up)),
            &|| rate_of(&rig.pubsub),
            &|| Ok(short.events / rig.net_seconds(&short, "--np 32 --serial")?),
            &|| on_mpich.as_ref().map_or(Ok(0.0), rate_of),
        ])?;
        let peer = ("serial.c", textbook);
        compare(
            &format!("`{shape}`, 32 ranks, events"),
            ours,
            peer,
            per_second,
            Goal::AtLeast(least),
        );
        compare(
            &format!("`{shape}`, `--serial`, events"),
            one_at_a_time,
            peer,
            per_second,
            Goal::AtLeast(1.0),
        );
        match on_mpich {
            Some(_) => compare(
                &format!("`{shape}` on MPICH, events"),
                mpich_rate,
                ("Open MPI", ours),
                per_second,
                Goal::AtLeast(0.5),
            ),
            None => leave_out("MPICH"),
        }
    }
    Ok(())
}

fn under_mpirun(rig: &Rig, program: &Path, events: Option<&Path>) -> Result<f64> {
    let mpirun = mpirun_beside(&rig.mpicc).context("there is no mpirun beside mpicc")?;
    let mut run = command(&mpirun, "--allow-run-as-root --oversubscribe -np 32");
    seconds(run.arg(program).args(events).stdout(File::create(rig.fresh("output"))?))
}
