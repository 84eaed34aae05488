//! What each lock costs, in entries a second and in messages an entry.

use std::fs;

use anyhow::{Result, ensure};

use super::rig::{Rig, figure, median};
use super::table::{per_second, rounded, state};

const NODES: u32 = 32;
/// Each algorithm, with enough entries a node to last about a second on MPI.
const TRIALS: [(&str, u32); 7] = [
    ("central", 300),
    ("lamport", 50),
    ("lamport-lean", 50),
    ("ricart-agrawala", 50),
    ("lelann", 300),
    ("chandy", 100),
    ("raymond", 300),
];
const CONTESTS: u32 = 100;
const PUBLISHERS: u32 = 16;

pub fn measure(rig: &Rig) -> Result<()> {
    for (algorithm, each) in TRIALS {
        let trial = format!("mutex --algorithm {algorithm} --nodes {NODES} --entries {each}");
        let entries = f64::from(NODES * each);
        let rate =
            |engine| median(|| Ok(entries / run(rig, &format!("{trial} {engine}"))?.seconds));
        let (on_mpi, local) = (per_second(rate("--np 32")?), per_second(rate("")?));
        let messages = rounded(run(rig, &trial)?.messages / entries);
        state(
            &format!("`{algorithm}`, {NODES} nodes, heavy load, entries"),
            &format!("{on_mpi} on 32 ranks, {local} local, {messages} messages each"),
        );
    }
    for algorithm in ["central", "ricart-agrawala", "lelann"] {
        let file = rig.fresh("contests.txt");
        fs::write(&file, contests(algorithm))?;
        let command = format!("run --np 32 {}", file.display());
        let rate = median(|| Ok(f64::from(CONTESTS * PUBLISHERS) / run(rig, &command)?.seconds))?;
        let work =
            format!("`C {algorithm}`, {PUBLISHERS} publishers, 15 subscribers, 32 ranks, articles");
        state(&work, &per_second(rate));
    }
    Ok(())
}

fn contests(algorithm: &str) -> String {
    let mut file: String = (1..=PUBLISHERS).map(|id| format!("J {id} 1\n")).collect();
    file.extend((1..=15).map(|id| format!("T {id}\nS {id} 1\n")));
    let all: String = (1..=PUBLISHERS).map(|id| format!(" {id}")).collect();
    file + &format!("C {algorithm} 1{all}\n").repeat(CONTESTS as usize)
}

struct Figures {
    /// Without MPI's start and end.
    seconds: f64,
    /// The lock's own.
    messages: f64,
}

/// Runs a command that must succeed, which a trial does only with no violation.
fn run(rig: &Rig, words: &str) -> Result<Figures> {
    let ran = rig.command(&format!("{words} --stats")).output()?;
    let stats = String::from_utf8(ran.stderr)?;
    ensure!(ran.status.success(), "`pubsub {words}` failed: {stats}");
    let kinds = ["  request:", "  reply:", "  release:", "  token:"];
    Ok(Figures {
        seconds: figure(&stats, "time:")?,
        messages: kinds.into_iter().filter_map(|kind| figure(&stats, kind).ok()).sum(),
    })
}
