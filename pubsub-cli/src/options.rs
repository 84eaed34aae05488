//! The options that several commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use pubsub_proto::RankCount;
use pubsub_runtime::launch::{EngineKind, Launch};

/// Where a job runs.
#[derive(Debug, Args)]
#[command(next_help_heading = "Where to run")]
pub struct EngineOptions {
    /// Run on this many MPI ranks [default: the local engine, with ranks numbered as for 32]
    #[arg(long, short = 'n', value_name = "N", value_parser = rank_count)]
    np: Option<RankCount>,

    /// Force an engine: real MPI processes, or all ranks in this process
    #[arg(long)]
    engine: Option<EngineName>,

    /// Passed to the MPI launcher
    #[arg(long, value_name = "FILE")]
    hostfile: Option<PathBuf>,

    /// Passed to the MPI launcher
    #[arg(last = true, value_name = "LAUNCHER ARGS")]
    launcher_args: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum EngineName {
    Mpi,
    Local,
}

impl EngineOptions {
    pub fn launch(&self) -> Launch {
        Launch {
            engine: self.engine.map(|name| match name {
                EngineName::Mpi => EngineKind::Mpi,
                EngineName::Local => EngineKind::Local,
            }),
            ranks: self.np,
            hostfile: self.hostfile.clone(),
            launcher_args: self.launcher_args.clone(),
        }
    }
}

pub fn rank_count(text: &str) -> Result<RankCount, String> {
    text.parse().map_err(|_| format!("a job has from 1 to {} ranks", RankCount::MAX))
}

/// How results are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum FormatName {
    /// Lines for people
    #[default]
    Text,
    /// One JSON object a line
    Json,
}

/// Reads a library's enum by the names that strum gives it.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames
        + std::str::FromStr<Err = strum::ParseError>
        + Clone
        + Send
        + Sync
        + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}
