//! Every other way in and out, on a small input and on a large one.

use std::fs::File;
use std::process::{Command, Stdio};

use anyhow::Result;

use super::rig::{Rig, Workload, median, seconds};
use super::table::{duration, per_second, state};

const RECIPE: &str = "--grid 5x3 --subscribers 24 --categories 12 --body 40 --seed 4";

pub fn measure(rig: &Rig) -> Result<()> {
    let inputs = [
        rig.generate(&format!("mixed 100 {RECIPE}"))?,
        rig.generate(&format!("mixed 300000 {RECIPE}"))?,
    ];
    for options in
        ["", "--format json", "--inbox", "--np 32", "--np 32 --format json", "--np 32 --inbox"]
    {
        row(format!("run {options}").trim(), &inputs, |workload| {
            rig.checked_run(&rig.pubsub, workload, options)
        })?;
    }
    for options in ["-", "--np 32 -"] {
        row(&format!("run {options}"), &inputs, |workload| {
            let mut cat = Command::new("cat").arg(&workload.path).stdout(Stdio::piped()).spawn()?;
            let output = rig.fresh("output");
            let mut run = rig.command(&format!("run {options}"));
            let time = seconds(
                run.stdin(cat.stdout.take().expect("it is piped")).stdout(File::create(&output)?),
            )?;
            cat.wait()?;
            rig.check(workload, options, &output).map(|()| time)
        })?;
    }
    let to_file =
        |command: &mut Command| seconds(command.stdout(File::create(rig.fresh("output"))?));
    for tool in ["check", "model"] {
        row(tool, &inputs, |workload| to_file(rig.command(tool).arg(&workload.path)))?;
    }
    row("verify", &inputs, |workload| {
        let output = rig.fresh("marked");
        seconds(rig.command("run --output").arg(&output).arg(&workload.path))?;
        to_file(rig.command("verify").arg(&workload.path).arg(output))
    })?;
    row("run --trace t.html", &inputs, |workload| {
        to_file(
            rig.command("run --trace")
                .arg(rig.fresh("t.html"))
                .arg(&workload.path)
                .stderr(Stdio::null()),
        )
    })?;
    let cores = std::thread::available_parallelism()?.get() as f64;
    for (files, file) in [("generated files", None), ("one file", Some(&inputs[0].path))] {
        let time = median(|| {
            to_file(rig.command("explore --runs 10000").args(file).stderr(Stdio::null()))
        })?;
        state(
            &format!("`explore`, {files} of 100 events, schedules a core"),
            &per_second(10_000.0 / time / cores),
        );
    }
    row("gen", &inputs, |workload| {
        to_file(&mut rig.command(&format!("gen mixed {} {RECIPE}", workload.events)))
    })?;

    let heavy = rig.generate("fanout 600 --body 1048576 --seed 4")?;
    let deliveries = rig.counts(&heavy, "")?.deliveries;
    for (engine, options) in [("32 ranks", "--np 32"), ("local", "")] {
        state(
            &format!("deliveries, {engine}, bodies of 1 MiB"),
            &per_second(deliveries / median(|| rig.net_seconds(&heavy, options))?),
        );
    }
    Ok(())
}

pub fn row(
    command: &str,
    [small, large]: &[Workload; 2],
    time: impl Fn(&Workload) -> Result<f64>,
) -> Result<()> {
    let times = [median(|| time(small))?, median(|| time(large))?].map(duration);
    state(
        &format!("`{command}`, 100 and 300,000 `mixed` events, whole command"),
        &times.join(", "),
    );
    Ok(())
}
