//! Shortest paths, against petgraph's Dijkstra in one process.

mod graphs;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::graphs::Graph;
use super::rig::{Rig, Workload, command, medians, seconds};
use super::table::{Goal, compare, duration, rounded};
use crate::build::Build;

/// The ranks, and the most time that they may take as a multiple of the peer's.
const GOALS: [(u16, f64); 2] = [(3, 1.5), (32, 4.0)];

pub fn measure(rig: &Rig) -> Result<()> {
    let bench = Bench { rig, peer: build_peer(rig)? };
    let point = bench.file(&Graph::grid(1))?;
    for (name, graph) in [
        ("grid of 1 M vertices", Graph::grid(1000)),
        ("random graph of 5 M edges", Graph::random(1_000_000, 5_000_000)),
    ] {
        let file = bench.file(&graph)?;
        bench.times(name, &file, &point)?;
        bench.relaxations(name, &file)?;
    }
    for (name, graph) in [
        ("shuffled grid of 1 M vertices", Graph::grid(1000)),
        ("30 forks before a grid, shuffled", Graph::grid(300).behind_forks(30)),
        ("10,000 shortcuts into a grid, shuffled", Graph::grid(300).behind_shortcuts(10_000)),
    ] {
        bench.relaxations(name, &bench.file(&graph.shuffled())?)?;
    }
    Ok(())
}

fn build_peer(rig: &Rig) -> Result<PathBuf> {
    let mut cargo = Build::with_mpi(Some(rig.mpicc.clone())).cargo("build");
    seconds(cargo.args(["--quiet", "--release", "--package", "xtask", "--example", "dijkstra"]))?;
    Ok(rig.pubsub.with_file_name("examples").join("dijkstra"))
}

struct Bench<'a> {
    rig: &'a Rig,
    peer: PathBuf,
}

impl Bench<'_> {
    fn file(&self, graph: &Graph) -> Result<Workload> {
        self.rig.workload(|path| graph.write(path))
    }

    fn times(&self, name: &str, file: &Workload, point: &Workload) -> Result<()> {
        for (ranks, most) in GOALS {
            let ours = |file: &Workload| {
                let mut run = self.rig.command(&format!("paths --from 1 --np {ranks} --output"));
                seconds(run.arg(self.rig.fresh("output")).arg(&file.path))
            };
            let [start_up, theirs, whole] =
                medians([&|| ours(point), &|| self.run_peer(file), &|| ours(file)])?;
            let work = format!("`paths`, {name}, {ranks} ranks, time");
            compare(&work, whole - start_up, ("petgraph", theirs), duration, Goal::AtMost(most));
        }
        Ok(())
    }

    /// Also checks the distances against the peer's.
    fn relaxations(&self, name: &str, file: &Workload) -> Result<()> {
        self.run_peer(file)?;
        let expected = fs::read(expected_for(&file.path))?;
        for (ranks, _) in GOALS {
            let mut run = self.rig.command(&format!("paths --from 1 --stats --np {ranks}"));
            let ran = run.arg(&file.path).output()?;
            let stats = String::from_utf8(ran.stderr)?;
            ensure!(ran.stdout == expected, "{run:?} differs from petgraph\n{stats}");
            let figure = |name: &str| {
                let figure = stats.lines().find_map(|line| line.strip_prefix(name)?.parse().ok());
                figure.with_context(|| format!("no {name} in {stats}"))
            };
            compare(
                &format!("`paths`, {name}, {ranks} ranks, relaxations"),
                figure("relaxations: ")?,
                ("edges", figure("edges: ")?),
                |count| format!("{} M", rounded(count / 1e6)),
                Goal::AtMost(3.0),
            );
        }
        Ok(())
    }

    fn run_peer(&self, file: &Workload) -> Result<f64> {
        let expected = expected_for(&file.path);
        // Emptying an old file would be timed with the run.
        let _ = fs::remove_file(&expected);
        seconds(command(&self.peer, "").arg(&file.path).arg("1").stdout(File::create(expected)?))
    }
}

fn expected_for(graph: &Path) -> PathBuf {
    graph.with_extension("distances")
}
