//! What a run costs besides time: memory, an idle processor, and the way out through the launcher.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::processes::{Running, peak_bytes, processor_seconds};
use super::rig::{Rig, Workload, median, medians, seconds};
use super::table::{Goal, compare, duration, mebibytes, rounded, state};

pub fn measure(rig: &Rig) -> Result<()> {
    let long = rig.generate("churn 10000000 --seed 2")?;
    let short = rig.generate("churn 1000000 --seed 2")?;
    let base = ("1 M events", median(|| largest_rank_bytes(rig, &short, Duration::ZERO))?);
    let ten_times = median(|| largest_rank_bytes(rig, &long, Duration::ZERO))?;
    compare(
        "largest rank's peak memory, 10 M `churn` events",
        ten_times,
        base,
        mebibytes,
        Goal::AtMost(1.2),
    );
    let stalled = median(|| largest_rank_bytes(rig, &short, Duration::from_secs(5)))?;
    compare(
        "the same, 1 M events, stdout unread for 5 s",
        stalled,
        base,
        mebibytes,
        Goal::AtMost(1.2),
    );

    let workload = rig.generate("fanout 4000000 --seed 2")?;
    let [to_file, redirected] =
        medians([&|| rig.checked_run(&rig.pubsub, &workload, "--np 32"), &|| {
            let output = rig.fresh("output");
            let time = seconds(
                rig.command("run --np 32").arg(&workload.path).stdout(File::create(&output)?),
            )?;
            rig.check(&workload, "--np 32", &output).map(|()| time)
        }])?;
    compare(
        "`> out`, 4 M events, whole command",
        redirected,
        ("`--output out`", to_file),
        duration,
        Goal::AtMost(1.3),
    );

    typing(rig, "--np 32", "32 ranks")?;
    typing(rig, "", "local")
}

pub fn largest_rank_bytes(rig: &Rig, workload: &Workload, stall: Duration) -> Result<f64> {
    let mut run =
        Running::start(rig.command("run --np 32").arg(&workload.path).stdout(Stdio::piped()))?;
    let mut stdout = run.0.stdout.take().context("stdout is piped")?;
    let reader = thread::spawn(move || {
        thread::sleep(stall);
        io::copy(&mut stdout, &mut io::sink())
    });
    let mut largest = 0.0;
    while !reader.is_finished() {
        largest =
            run.family().iter().filter_map(|process| peak_bytes(process)).fold(largest, f64::max);
        thread::sleep(Duration::from_millis(50));
    }
    ensure!(run.0.wait()?.success(), "the run failed");
    Ok(largest)
}

/// Types lines at a run, with pauses long enough for every rank to fall asleep.
fn typing(rig: &Rig, options: &str, engine: &str) -> Result<()> {
    const IDLE: Duration = Duration::from_secs(5);
    let mut run = Running::start(
        rig.command(&format!("run {options} -")).stdin(Stdio::piped()).stdout(Stdio::piped()),
    )?;
    let mut keyboard = run.0.stdin.take().context("stdin is piped")?;
    let mut screen = BufReader::new(run.0.stdout.take().context("stdout is piped")?).lines();
    let mut delay_of = |line: &str| -> Result<f64> {
        let typed_at = Instant::now();
        keyboard.write_all(format!("{line}\n").as_bytes())?;
        screen.next().context("the run ended early")??;
        Ok(typed_at.elapsed().as_secs_f64())
    };
    for line in ["J 1 7", "T 1", "S 1 7"] {
        delay_of(line)?;
    }
    let busy_seconds =
        || run.family().iter().map(|process| processor_seconds(process)).sum::<f64>();
    let before = busy_seconds();
    thread::sleep(IDLE);
    let percent = 100.0 * (busy_seconds() - before) / IDLE.as_secs_f64();
    let show = |percent| format!("{} %", rounded(percent));
    compare(
        &format!("processor use on an idle stdin, {engine}"),
        percent,
        ("one core", 100.0),
        show,
        Goal::AtMost(0.15),
    );
    let delay_of = RefCell::new(delay_of);
    let delay = median(|| {
        thread::sleep(Duration::from_millis(500));
        delay_of.borrow_mut()("P 1 7")
    })?;
    state(&format!("from a typed `P` to its line, {engine}"), &duration(delay));
    drop(keyboard);
    ensure!(run.0.wait()?.success(), "the run failed");
    Ok(())
}
