//! Large systems against small ones: no cost may grow faster than the work.

use std::fmt::Write;
use std::fs;

use anyhow::Result;

use super::rig::{Rig, Workload, median};
use super::table::{Goal, compare, duration};

const ENGINES: [(&str, &str); 2] = [("3 ranks", "--np 3"), ("local", "")];

pub fn measure(rig: &Rig) -> Result<()> {
    const LARGE: &str = "--grid 32x32 --subscribers 10000 --seed 3";
    // A large `fanout` file is mostly `S` and a small one nearly all `P`, so each kind is also
    // compared with its own.
    for (work, large, small) in [
        (
            "`churn`",
            rig.generate(&format!("churn 5000 {LARGE}"))?,
            rig.generate("churn 500000 --seed 3")?,
        ),
        ("only `S`", rig.generate(&format!("fanout 0 {LARGE}"))?, subscribe_often(rig)?),
        (
            "`fanout`",
            rig.generate(&format!("fanout 50000 {LARGE}"))?,
            rig.generate("fanout 2000000 --seed 3")?,
        ),
    ] {
        per_message(
            rig,
            &format!("{work}, 32x32 and 10,000 subscribers"),
            &large,
            ("4x4 and 15", &small),
        )?;
    }
    let crowd = |subscribers, events| {
        rig.generate(&format!("fanout {events} --categories 1 --subscribers {subscribers}"))
    };
    per_message(
        rig,
        "one category, 10,000 subscribers",
        &crowd(10_000, 2_000)?,
        ("1,000", &crowd(1_000, 20_000)?),
    )?;
    per_message(
        rig,
        "100,000 subscribers come, then go",
        &come_and_go(rig, 100_000)?,
        ("10,000", &come_and_go(rig, 10_000)?),
    )?;
    let joins = |grid| rig.generate(&format!("fanout 0 --subscribers 1 --grid {grid}"));
    per_message(
        rig,
        "1000x1000 publishers join",
        &joins("1000x1000")?,
        ("300x300", &joins("300x300")?),
    )
}

fn per_message(
    rig: &Rig,
    work: &str,
    large: &Workload,
    (peer, small): (&str, &Workload),
) -> Result<()> {
    for (engine, options) in ENGINES {
        let time =
            |workload| rig.counts(workload, options).map(|counts| counts.seconds / counts.messages);
        let (large, small) = (time(large)?, median(|| time(small))?);
        compare(
            &format!("{work}, {engine}, time a message"),
            large,
            (peer, small),
            duration,
            Goal::AtMost(3.0),
        );
    }
    Ok(())
}

/// The opening of a 4x4 `fanout` file, with its `S` lines repeated many times.
fn subscribe_often(rig: &Rig) -> Result<Workload> {
    let opening = fs::read_to_string(&rig.generate("fanout 0 --seed 3")?.path)?;
    let subscriptions: String =
        opening.split_inclusive('\n').filter(|line| line.starts_with('S')).collect();
    rig.workload(|path| Ok(fs::write(path, opening + &subscriptions.repeat(10_000))?))
}

/// All join and subscribe in a scattered order of ids, get one article, and leave.
fn come_and_go(rig: &Rig, subscribers: u32) -> Result<Workload> {
    let ids = || (0..subscribers).map(|number| number.wrapping_mul(0x9e37_79b1));
    let mut text = String::new();
    (1..=16).try_for_each(|publisher| writeln!(text, "J {publisher} 1 2 3"))?;
    ids().try_for_each(|id| writeln!(text, "T {id}\nS {id} 1 2"))?;
    text.push_str("P 1 1\nG\n");
    ids().try_for_each(|id| writeln!(text, "L {id}"))?;
    rig.workload(|path| Ok(fs::write(path, text)?))
}
