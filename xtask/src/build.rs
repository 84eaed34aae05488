//! Calls cargo for one MPI, or for none.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Result, ensure};

pub fn workspace() -> &'static Path {
    // Asked at run time, since cargo reuses the binary in a checkout that was moved or copied.
    static PACKAGE: LazyLock<PathBuf> = LazyLock::new(|| {
        env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()).into()
    });
    PACKAGE.parent().expect("xtask is in the workspace")
}

pub struct Build {
    mpicc: Option<PathBuf>,
    target: PathBuf,
}

impl Build {
    pub fn without_mpi() -> Self {
        let target =
            env::var_os("CARGO_TARGET_DIR").map_or(workspace().join("target"), PathBuf::from);
        Build { mpicc: None, target }
    }

    /// Cargo does not notice a change of MPI, so each but the default has its own target directory.
    pub fn with_mpi(mpicc: Option<PathBuf>) -> Self {
        let mut target = Self::without_mpi().target;
        if let Some(other) =
            mpicc.as_ref().filter(|&mpicc| which::which("mpicc").ok().as_ref() != Some(mpicc))
        {
            target.push(
                format!("mpi{}", other.display())
                    .replace(|next: char| !next.is_alphanumeric(), "-"),
            );
        }
        Build { mpicc, target }
    }

    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.arg(subcommand).arg("--manifest-path").arg(workspace().join("Cargo.toml"));
        cargo.env("CARGO_TARGET_DIR", &self.target);
        // Cargo set these for xtask itself, and build scripts that watch them would run again.
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(|name| {
                name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
            }) {
                cargo.env_remove(name);
            }
        }
        cargo.envs(self.mpicc.as_ref().map(|mpicc| ("MPICC", mpicc)));
        cargo
    }

    /// Builds `pubsub` in release mode, and tells where it is.
    pub fn release_binary(&self) -> Result<PathBuf> {
        self.release(Path::new("pubsub"), &[])
    }

    /// The same for an example of `pubsub-runtime`.
    pub fn release_example(&self, name: &str) -> Result<PathBuf> {
        let arguments = ["--package", "pubsub-runtime", "--example", name];
        self.release(&Path::new("examples").join(name), &arguments)
    }

    fn release(&self, binary: &Path, arguments: &[&str]) -> Result<PathBuf> {
        let binary =
            self.target.join("release").join(binary).with_extension(env::consts::EXE_EXTENSION);
        let mut cargo = self.cargo("build");
        // An example is built with the binary's packages and features, so that they share their work.
        cargo.args(["--release", "--package", "pubsub-cli"]).args(arguments);
        cargo.args(self.mpicc.iter().flat_map(|_| ["--features", "pubsub-cli/mpi"]));
        // The first build is long enough to show, and later ones would only clutter the results.
        cargo.args(binary.exists().then_some("--quiet"));
        ensure!(cargo.stdin(std::process::Stdio::null()).status()?.success(), "the build failed");
        Ok(std::path::absolute(binary)?)
    }
}
