//! Installs what is missing with the system's package manager.

use std::env;
use std::io::{self, IsTerminal};

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

use crate::tools::Tool;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Manager {
    Apt,
    Dnf,
    Brew,
}

impl Manager {
    fn find() -> Option<Self> {
        let managers = [("apt-get", Manager::Apt), ("dnf", Manager::Dnf), ("brew", Manager::Brew)];
        managers
            .into_iter()
            .find_map(|(program, manager)| which::which(program).is_ok().then_some(manager))
    }

    fn packages(self, tool: Tool) -> &'static str {
        match (self, tool) {
            (Manager::Apt, Tool::Mpicc) => "libopenmpi-dev pkg-config",
            (Manager::Apt, Tool::Mpirun) => "openmpi-bin",
            (Manager::Apt, Tool::Libclang) => "libclang-dev",
            (Manager::Dnf, Tool::Mpicc) => "openmpi-devel",
            (Manager::Dnf, Tool::Mpirun) => "openmpi",
            (Manager::Dnf, Tool::Libclang) => "clang-devel",
            (Manager::Brew, Tool::Mpicc | Tool::Mpirun) => "open-mpi",
            (Manager::Brew, Tool::Libclang) => "llvm",
            (_, Tool::Chromium) => "chromium",
        }
    }

    /// A line for `sh`, as the user is shown it.
    fn command(self, tools: &[Tool], is_root: bool) -> String {
        let mut packages: Vec<_> = tools.iter().map(|&tool| self.packages(tool)).collect();
        packages.dedup();
        let (packages, sudo) = (packages.join(" "), if is_root { "" } else { "sudo " });
        match self {
            Manager::Apt => format!("{sudo}apt-get update && {sudo}apt-get install -y {packages}"),
            Manager::Dnf => format!("{sudo}dnf install -y {packages}"),
            Manager::Brew => format!("brew install {packages}"),
        }
    }
}

pub fn install_missing() -> Result<()> {
    let missing = Tool::missing(&Tool::FOR_TESTS);
    if missing.is_empty() {
        eprintln!("{} are installed", Tool::list(&Tool::FOR_TESTS));
        return Ok(());
    }
    let names = Tool::list(&missing);
    let manager = Manager::find()
        .with_context(|| format!("there is no apt, dnf or brew here; install {names} yourself"))?;
    let shell = Shell::new()?;
    let is_root = cmd!(shell, "id -u").read()? == "0";
    let command = manager.command(&missing, is_root);
    eprintln!("missing: {names}\nto install: {command}");
    if !is_root && env::var_os("CI").is_none() && !is_confirmed()? {
        bail!("nothing was installed; run that command, then try again");
    }
    cmd!(shell, "sh -c {command}").env("DEBIAN_FRONTEND", "noninteractive").quiet().run()?;
    let missing = Tool::missing(&Tool::FOR_TESTS);
    ensure!(
        missing.is_empty(),
        "still missing: {}; check PATH, MPICC and LIBCLANG_PATH",
        Tool::list(&missing)
    );
    Ok(())
}

fn is_confirmed() -> Result<bool> {
    let mut answer = String::new();
    if io::stdin().is_terminal() {
        eprint!("Run it now? [y/N] ");
        io::stdin().read_line(&mut answer)?;
    }
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_missing_is_installed() {
        assert_eq!(
            Manager::Dnf.command(&[Tool::Libclang], false),
            "sudo dnf install -y clang-devel"
        );
        assert_eq!(Manager::Brew.command(&Tool::FOR_MPI, false), "brew install open-mpi llvm");
        assert_eq!(
            Manager::Apt.command(&[Tool::Mpirun], true),
            "apt-get update && apt-get install -y openmpi-bin"
        );
    }
}
