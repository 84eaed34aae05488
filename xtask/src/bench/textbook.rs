//! Against MPI programs in C, and against ourselves on MPICH.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};

use super::rig::{Rig, command, median, seconds};
use super::table::{Goal, compare, duration, leave_out, per_second};
use crate::build::{Build, workspace};
use crate::tools::mpirun_beside;

pub fn measure(rig: &Rig) -> Result<()> {
    let (serial, empty) = (rig.compile(&rig.mpicc, "serial")?, rig.compile(&rig.mpicc, "empty")?);
    let start_up = median(|| under_mpirun(rig, &empty, None))?;
    let example = workspace().join("events.txt");
    let ours = median(|| {
        seconds(rig.command("run --np 32 --output").arg(rig.fresh("output")).arg(&example))
    })?;
    compare(
        "`events.txt`, 32 ranks, whole command",
        ours,
        ("empty MPI program", start_up),
        duration,
        Goal::AtMost(1.1),
    );

    for (shape, events, least) in [("fanout", 8_000_000, 200.0), ("churn", 4_000_000, 100.0)] {
        let short = rig.generate(&format!("{shape} 25000"))?;
        let textbook =
            short.events / (median(|| under_mpirun(rig, &serial, Some(&short.path)))? - start_up);
        let long = rig.generate(&format!("{shape} {events}"))?;
        let ours = long.events / rig.net_seconds(&long, "--np 32")?;
        let peer = ("serial.c", textbook);
        compare(
            &format!("`{shape}`, 32 ranks, events"),
            ours,
            peer,
            per_second,
            Goal::AtLeast(least),
        );
        let one_at_a_time = short.events / rig.net_seconds(&short, "--np 32 --serial")?;
        compare(
            &format!("`{shape}`, `--serial`, events"),
            one_at_a_time,
            peer,
            per_second,
            Goal::AtLeast(1.0),
        );

        let Ok(mpich) = which::which("mpicc.mpich") else {
            leave_out("MPICH");
            continue;
        };
        let on_mpich = Build::with_mpi(Some(mpich)).release_binary()?;
        let rate = long.events / rig.net_seconds_of(&on_mpich, &long, "--np 32")?;
        compare(
            &format!("`{shape}` on MPICH, events"),
            rate,
            ("Open MPI", ours),
            per_second,
            Goal::AtLeast(0.5),
        );
    }
    Ok(())
}

fn under_mpirun(rig: &Rig, program: &Path, events: Option<&Path>) -> Result<f64> {
    let mpirun = mpirun_beside(&rig.mpicc).context("there is no mpirun beside mpicc")?;
    let mut run = command(&mpirun, "--allow-run-as-root --oversubscribe -np 32");
    seconds(run.arg(program).args(events).stdout(File::create(rig.fresh("output"))?))
}
