//! Running commands, and what Linux's `/proc` tells of their descendants.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Context, Result};

/// A child that does not outlive the benchmark.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        command.spawn().map(Running).with_context(|| format!("cannot start {command:?}"))
    }

    /// The `/proc` directories of the child and of all below it.
    pub fn family(&self) -> Vec<PathBuf> {
        let mut family = vec![Path::new("/proc").join(self.0.id().to_string())];
        let mut visited = 0;
        while let Some(process) = family.get(visited) {
            let children = each_thread(process, "children").join(" ");
            family.extend(children.split_whitespace().map(|pid| Path::new("/proc").join(pid)));
            visited += 1;
        }
        family
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn each_thread(process: &Path, file: &str) -> Vec<String> {
    let threads = fs::read_dir(process.join("task")).into_iter().flatten().flatten();
    threads.filter_map(|thread| fs::read_to_string(thread.path().join(file)).ok()).collect()
}

pub fn processor_seconds(process: &Path) -> f64 {
    let nanoseconds = |stat: &String| stat.split_whitespace().next()?.parse::<f64>().ok();
    each_thread(process, "schedstat").iter().filter_map(nanoseconds).sum::<f64>() / 1e9
}

/// The most memory that a `pubsub` process has had resident. `None` for any other program.
pub fn peak_bytes(process: &Path) -> Option<f64> {
    let status = fs::read_to_string(process.join("status")).ok()?;
    let field =
        |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    let kibibytes: f64 =
        field("VmHWM:").filter(|_| field("Name:") == Some("pubsub"))?.parse().ok()?;
    Some(kibibytes * 1024.0)
}
