//! Runs the real `pubsub` binary in a scratch directory.

mod typist;

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub use self::typist::{Typist, kill};

/// No test's command takes nearly this long, so one that does has hung.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// The engines that this build of the tests covers, as values of `--engine`.
pub const ENGINES: &[&str] = if cfg!(feature = "mpi") { &["local", "mpi"] } else { &["local"] };

/// The binary, built once, with MPI if the tests have their `mpi` feature.
pub static PUBSUB: LazyLock<PathBuf> = LazyLock::new(|| {
    let build = escargot::CargoBuild::new()
        .manifest_path(workspace().join("Cargo.toml"))
        .package("pubsub-cli")
        .bin("pubsub");
    let build = if cfg!(feature = "mpi") { build.features("mpi") } else { build };
    build.run().expect("pubsub builds").path().to_owned()
});

/// The top of the repository.
pub fn workspace() -> &'static Path {
    // Asked at run time, since cargo reuses the binary in a checkout that was moved or copied.
    static PACKAGE: LazyLock<PathBuf> = LazyLock::new(|| {
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()).into()
    });
    PACKAGE.parent().expect("the tests are in the workspace")
}

/// A working directory for commands.
#[derive(Debug)]
pub struct Scratch {
    directory: TempDir,
    /// The commands' `TMPDIR`.
    temporary: TempDir,
}

/// How a command ended. `Display` gives all of it, for snapshots.
#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    /// The exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Default for Scratch {
    fn default() -> Self {
        let [directory, temporary] =
            [(); 2].map(|()| tempfile::tempdir().expect("there is a temporary directory"));
        Scratch { directory, temporary }
    }
}

impl Scratch {
    /// A directory with one file in it.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let scratch = Scratch::default();
        scratch.write(name, contents);
        scratch
    }

    /// Where a file of the directory is.
    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Makes or replaces a file.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents)
            .unwrap_or_else(|error| panic!("cannot write {name}: {error}"));
    }

    /// The text of a file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name))
            .unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// Any program, set to run here with the blank-separated `arguments`.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.directory)
            .env("TMPDIR", self.temporary.path());
        command
    }

    /// Runs `pubsub` with the blank-separated `arguments`.
    pub fn pubsub(&self, arguments: &str) -> Ran {
        self.run(self.command(&*PUBSUB, arguments), "")
    }

    /// Runs a command to its end, and checks that it leaves nothing behind.
    pub fn run(&self, command: Command, stdin: impl Into<Vec<u8>>) -> Ran {
        let description = format!("{command:?}");
        let began = Instant::now();
        let output =
            assert_cmd::Command::from_std(command).write_stdin(stdin).timeout(PATIENCE).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {description}: {error}"));
        assert!(began.elapsed() < PATIENCE, "{description} hung");
        self.assert_nothing_is_left();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8(bytes).expect("output is text"));
        Ran { code: output.status.code(), stdout, stderr }
    }

    /// The live processes that descend from a command of this directory.
    #[cfg(target_os = "linux")]
    pub fn processes(&self) -> Vec<PathBuf> {
        let mark = format!("TMPDIR={}", self.temporary.path().display());
        let is_ours = |process: &PathBuf| has_variable(process, &mark);
        fs::read_dir("/proc")
            .expect("Linux has /proc")
            .flatten()
            .map(|entry| entry.path())
            .filter(is_ours)
            .collect()
    }

    /// The process id of an MPI rank, once it has been started.
    #[cfg(target_os = "linux")]
    pub fn rank(&self, rank: u16) -> u32 {
        let marks = ["OMPI_COMM_WORLD_RANK", "PMI_RANK"].map(|name| format!("{name}={rank}"));
        let is_it = |process: &PathBuf| marks.iter().any(|mark| has_variable(process, mark));
        let mut found = None;
        wait_until("the rank is there", || {
            found = self.processes().into_iter().find(is_it);
            found.is_some()
        });
        found.and_then(|path| path.file_name()?.to_str()?.parse().ok()).expect("it has a number")
    }

    /// The names in the commands' temporary directory.
    pub fn temporary_files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.temporary).expect("the directory is there").flatten();
        entries.map(|entry| entry.file_name().display().to_string()).collect()
    }

    /// Fails if a process of a command still runs, or a temporary file of ours is still there.
    pub fn assert_nothing_is_left(&self) {
        #[cfg(target_os = "linux")]
        wait_until("every process has ended", || self.processes().is_empty());
        let mut ours = self.temporary_files();
        ours.retain(|name| name.starts_with("pubsub"));
        assert!(ours.is_empty(), "temporary files are left: {ours:?}");
    }
}

#[cfg(target_os = "linux")]
fn has_variable(process: &Path, setting: &str) -> bool {
    let environment = fs::read(process.join("environ")).unwrap_or_default();
    environment.split(|&byte| byte == 0).any(|variable| variable == setting.as_bytes())
}

/// Fails unless `holds` comes true within a generous time.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Ran {
    /// The output of a command that must have ended with exit code 0.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self}");
        self.stdout
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.stdout)?;
        self.stderr
            .lines()
            .try_for_each(|line| writeln!(f, "{}", format!("stderr: {line}").trim_end()))?;
        writeln!(f, "exit: {}", self.code.map_or("by a signal".to_owned(), |code| code.to_string()))
    }
}
