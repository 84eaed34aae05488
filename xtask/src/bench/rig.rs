//! What every group needs: the binary, scratch files, and a stopwatch.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::build::{Build, workspace};
use crate::tools::{self, Tool};

/// Each time is the median of this many runs.
const RUNS: usize = 3;

pub struct Rig {
    pub pubsub: PathBuf,
    pub mpicc: PathBuf,
    scratch: TempDir,
    /// By command line.
    start_up_seconds: RefCell<HashMap<String, f64>>,
}

/// A generated event file, and what a run of it does. Its files go when it does.
pub struct Workload {
    pub path: PathBuf,
    pub events: f64,
    directory: TempDir,
}

/// From `--stats`.
pub struct Counts {
    pub messages: f64,
    pub deliveries: f64,
    pub seconds: f64,
}

pub type Measure<'a> = &'a dyn Fn() -> Result<f64>;

/// Takes the measures in turns, so that a change in the machine's pace meets them all alike.
pub fn medians<const N: usize>(measures: [Measure<'_>; N]) -> Result<[f64; N]> {
    let mut figures = [[0.0; RUNS]; N];
    for run in 0..RUNS {
        for (figures, measure) in figures.iter_mut().zip(measures) {
            figures[run] = measure()?;
        }
    }
    Ok(figures.map(|mut figures| {
        figures.sort_by(f64::total_cmp);
        figures[RUNS / 2]
    }))
}

pub fn median(measure: impl Fn() -> Result<f64>) -> Result<f64> {
    medians([&measure]).map(|[figure]| figure)
}

/// The wall time of a command that must succeed.
pub fn seconds(command: &mut Command) -> Result<f64> {
    let began = Instant::now();
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(began.elapsed().as_secs_f64())
}

/// The number after `name` in the output of `--stats`.
pub fn figure(stats: &str, name: &str) -> Result<f64> {
    let line = stats.lines().find_map(|line| line.strip_prefix(name));
    line.and_then(|rest| rest.split_whitespace().next()?.parse().ok())
        .with_context(|| format!("no {name} in {stats}"))
}

/// A program with the blank-separated `words` as its first arguments.
pub fn command(program: &Path, words: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words.split_whitespace()).stdin(Stdio::null());
    command
}

impl Rig {
    pub fn new() -> Result<Self> {
        let missing = Tool::missing(&Tool::FOR_MPI);
        ensure!(
            missing.is_empty(),
            "the benchmark needs {}; run `cargo xtask setup`",
            Tool::list(&missing)
        );
        let mpicc = tools::mpicc().context("there is no mpicc")?;
        let pubsub = Build::with_mpi(Some(mpicc.clone())).release_binary()?;
        let scratch = tempfile::Builder::new().prefix("pubsub-bench").tempdir()?;
        Ok(Rig { pubsub, mpicc, scratch, start_up_seconds: RefCell::default() })
    }

    pub fn command(&self, words: &str) -> Command {
        command(&self.pubsub, words)
    }

    /// A path that nothing is at. Emptying an old file would be timed with the run.
    pub fn fresh(&self, name: &str) -> PathBuf {
        let path = self.scratch.path().join(name);
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        path
    }

    /// Builds one of the C programs in `xtask/peers`.
    pub fn compile(&self, compiler: &Path, name: &str) -> Result<PathBuf> {
        let (source, program) =
            (workspace().join("xtask/peers").join(name).with_extension("c"), self.fresh(name));
        seconds(command(compiler, "-O2 -o").arg(&program).arg(source))?;
        Ok(program)
    }

    /// The file of `pubsub gen RECIPE`.
    pub fn generate(&self, recipe: &str) -> Result<Workload> {
        self.workload(|path| {
            seconds(self.command(&format!("gen {recipe} --output")).arg(path)).map(drop)
        })
    }

    /// The file that `write` makes.
    pub fn workload(&self, write: impl FnOnce(&Path) -> Result<()>) -> Result<Workload> {
        let directory = tempfile::tempdir_in(self.scratch.path())?;
        let path = directory.path().join("events.txt");
        write(&path)?;
        // Otherwise the kernel writes it back in the middle of a measurement.
        File::open(&path)?.sync_all()?;
        let events = fs::read(&path)?.iter().filter(|&&byte| byte == b'\n').count() as f64;
        Ok(Workload { path, events, directory })
    }

    /// The time of one `pubsub run OPTIONS` net of start-up, with its output checked.
    pub fn net_seconds(&self, workload: &Workload, options: &str) -> Result<f64> {
        self.net_seconds_of(&self.pubsub, workload, options)
    }

    pub fn net_seconds_of(&self, pubsub: &Path, workload: &Workload, options: &str) -> Result<f64> {
        let whole = self.checked_run(pubsub, workload, options)?;
        let key = format!("{} {options}", pubsub.display());
        if !self.start_up_seconds.borrow().contains_key(&key) {
            let empty = self.workload(|path| Ok(fs::write(path, "")?))?;
            let start_up = median(|| self.checked_run(pubsub, &empty, options))?;
            self.start_up_seconds.borrow_mut().insert(key.clone(), start_up);
        }
        Ok(whole - self.start_up_seconds.borrow()[&key])
    }

    /// One whole run. `--inbox` as the last option gets a new directory.
    pub fn checked_run(&self, pubsub: &Path, workload: &Workload, options: &str) -> Result<f64> {
        let output = self.fresh("output");
        let mut run = command(pubsub, &format!("run {options}"));
        run.args(options.ends_with("--inbox").then(|| self.fresh("inbox")));
        let time = seconds(run.arg(&workload.path).arg("--output").arg(&output))?;
        self.check(workload, options, &output).map(|()| time)
    }

    /// Compares a run's output with the model's.
    pub fn check(&self, workload: &Workload, options: &str, output: &Path) -> Result<()> {
        let words: Vec<_> = options.split_whitespace().collect();
        let shaping = words.windows(2).filter(|pair| ["--np", "--format"].contains(&pair[0]));
        let shaping = shaping.flatten().copied().collect::<Vec<_>>().join(" ");
        let expected = workload.directory.path().join(format!("expected {shaping}"));
        if !expected.exists() {
            let file = File::create(&expected)?;
            seconds(
                self.command(&format!("model {shaping}"))
                    .arg(&workload.path)
                    .stdout(file.try_clone()?),
            )?;
            file.sync_all()?;
        }
        let compared = seconds(command(Path::new("cmp"), "").arg(output).arg(expected));
        fs::remove_file(output)?;
        compared.map(drop).with_context(|| format!("`pubsub run {options}` differs from the model"))
    }

    pub fn counts(&self, workload: &Workload, options: &str) -> Result<Counts> {
        let output = self.fresh("output");
        let ran = self
            .command(&format!("run --stats {options} --output"))
            .arg(&output)
            .arg(&workload.path)
            .output()?;
        self.check(workload, options, &output)?;
        let stats = String::from_utf8(ran.stderr)?;
        let figure = |name| figure(&stats, name);
        Ok(Counts {
            messages: figure("messages:")?,
            deliveries: figure("deliveries:")?,
            seconds: figure("time:")?,
        })
    }
}
