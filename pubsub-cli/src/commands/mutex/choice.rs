use anyhow::Result;
use clap::Args;
use pubsub_proto::mutex::{Algorithm, Fault, Moment, NodeId, Tree};

use crate::messages::usage;
use crate::options::one_of;

/// Which locks are tried, and what goes wrong with them.
#[derive(Debug, Args)]
pub struct Choice {
    /// One algorithm, or several with commas [default: all but none that the faults apply to]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = one_of::<Algorithm>())]
    algorithm: Vec<Algorithm>,

    /// The tree of raymond [default: grid; explore draws one for each run]
    #[arg(long, value_parser = one_of::<Tree>())]
    pub tree: Option<Tree>,

    /// Stop a node (from 1), or `manager`, at this entry of the whole run (from 1); may be repeated
    #[arg(long, value_name = "NODE@ENTRY", value_parser = crash)]
    crash: Vec<Fault>,

    /// Lose the token at the end of this entry of the whole run; may be repeated
    #[arg(long, value_name = "ENTRY")]
    lose_token: Vec<u64>,
}

fn crash(text: &str) -> Result<Fault, &'static str> {
    let read = || {
        let (node, entry) = text.split_once('@')?;
        let node = match node {
            "manager" => NodeId::MANAGER,
            _ => NodeId(node.parse().ok().filter(|&number| number > 0)?),
        };
        Some(Fault::Crash(node, Moment::Entry(entry.parse().ok()?)))
    };
    read().ok_or("write a node's number from 1 or `manager`, `@`, and an entry, such as 3@10")
}

impl Choice {
    pub fn faults(&self) -> Vec<Fault> {
        let losses = self.lose_token.iter().copied().map(Fault::LoseToken);
        self.crash.iter().copied().chain(losses).collect()
    }

    pub fn algorithms(&self) -> Result<Vec<Algorithm>> {
        let mut algorithms = self.algorithm.clone();
        if algorithms.is_empty() {
            let faults = self.faults();
            algorithms.extend(Algorithm::SAFE);
            algorithms.retain(|&algorithm| faults.iter().all(|fault| fault.applies_to(algorithm)));
        }
        if algorithms.is_empty() {
            Err(usage("no algorithm has both a manager to crash and a token to lose"))
        } else if self.tree.is_some() && !algorithms.contains(&Algorithm::Raymond) {
            Err(usage("`--tree` shapes only `raymond`, which is not among the algorithms"))
        } else {
            Ok(algorithms)
        }
    }
}
