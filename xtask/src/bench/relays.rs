//! Reliable delivery: its cost beside direct delivery, its time to recover, and its memory.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::processes::Running;
use super::resources::largest_rank_bytes;
use super::rig::{Rig, Workload, figure, median, medians};
use super::table::{Goal, compare, duration, mebibytes, per_second};

/// Three hops from relay 1 to relay 4, and a slower way round relay 2.
const NETWORK: &str = "REGION 1\nRELAY 1 IN 1\nRELAY 2 IN 1\nRELAY 3 IN 1\nRELAY 4 IN 1\n\
                       LINK 1 2 0\nLINK 2 3 0\nLINK 3 4 0\n";
const DETOUR: &str = "LINK 1 3 0.001\n";

pub fn measure(rig: &Rig) -> Result<()> {
    for (recipe, name) in [
        ("fanout 4000000 --seed 4", "empty bodies"),
        ("fanout 1000000 --body 128 --seed 4", "128 B"),
        ("fanout 50000 --body 4096 --seed 4", "4 KiB"),
    ] {
        let direct = rig.generate(recipe)?;
        let relayed = over_three_hops(rig, &direct)?;
        let due = rig.counts(&direct, "--np 32")?.deliveries;
        let [ours, theirs] = medians([&|| rate(rig, &relayed, due), &|| rate(rig, &direct, due)])?;
        let work = format!("deliveries over 3 hops, `fanout`, {name}, 32 ranks");
        compare(&work, ours, ("direct", theirs), per_second, Goal::AtLeast(0.2));
    }
    for (fault, name) in
        [("CUT 1 2", "a cut"), ("CRASH 3", "a crash"), ("CRASH 1", "a master's crash")]
    {
        let time = median(|| recovery_seconds(rig, fault))?;
        let work = format!("from {name} to the next article's delivery, 32 ranks");
        compare(&work, time, ("the aim", 0.25), duration, Goal::AtMost(1.0));
    }
    let peak = |events: u64| {
        let workload = over_three_hops(rig, &rig.generate(&format!("fanout {events} --seed 4"))?)?;
        median(|| largest_rank_bytes(rig, &workload, Duration::ZERO))
    };
    let (work, base) = ("largest rank's peak memory, 10 M articles over 3 hops", peak(1_000_000)?);
    compare(work, peak(10_000_000)?, ("1 M", base), mebibytes, Goal::AtMost(1.2));
    Ok(())
}

/// The same events, with every publisher at one end of the network and every subscriber at the other.
fn over_three_hops(rig: &Rig, direct: &Workload) -> Result<Workload> {
    let mut text = NETWORK.to_owned();
    for line in fs::read_to_string(&direct.path)?.lines() {
        let end = match line.get(..2) {
            Some("J ") => " AT 1\n",
            Some("T ") => " AT 4\n",
            _ => "\n",
        };
        text.extend([line, end]);
    }
    rig.workload(|path| Ok(fs::write(path, text)?))
}

/// Deliveries a second, of which there must be as many as are `due`.
fn rate(rig: &Rig, workload: &Workload, due: f64) -> Result<f64> {
    let mut run = rig.command("run --np 32 --stats --output");
    let ran = run.arg(rig.fresh("output")).arg(&workload.path).output()?;
    let stats = String::from_utf8(ran.stderr)?;
    ensure!(ran.status.success() && figure(&stats, "deliveries:")? == due, "wrong run: {stats}");
    Ok(due / figure(&stats, "time:")?)
}

/// Types a fault, an article that runs into it, and a `G`, which waits for that article.
fn recovery_seconds(rig: &Rig, fault: &str) -> Result<f64> {
    let mut command = rig.command("run --np 32 -");
    let mut run = Running::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
    let mut keyboard = run.0.stdin.take().context("stdin is piped")?;
    let mut screen = BufReader::new(run.0.stdout.take().context("stdout is piped")?).lines();
    let mut until_received = |lines: &str, count: u32| {
        let (typed_at, awaited) = (Instant::now(), format!("received={count}"));
        keyboard.write_all(format!("{lines}\nP 1 7\nG\n").as_bytes())?;
        let last = screen.find(|line| line.as_ref().is_ok_and(|line| line.contains("received=")));
        ensure!(last.context("the run ended early")??.ends_with(&awaited), "an article is missing");
        Ok(typed_at.elapsed().as_secs_f64())
    };
    until_received(&format!("{NETWORK}{DETOUR}J 1 7 AT 1\nT 1 AT 4\nS 1 7"), 1)?;
    thread::sleep(Duration::from_millis(500));
    let time = until_received(fault, 2)?;
    drop(keyboard);
    ensure!(run.0.wait()?.success(), "the run failed");
    Ok(time)
}
