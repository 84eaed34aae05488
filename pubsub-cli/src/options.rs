//! The options that several commands share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use pubsub_proto::RankCount;
use pubsub_proto::wording::Wording;
use pubsub_runtime::events::{Format, wording_file};
use pubsub_runtime::io::Input;
use pubsub_runtime::launch::{EngineKind, Launch};

use crate::messages::{refusal, usage};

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
            survive: false,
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

/// Another course's words for the printed lines.
#[derive(Debug, Args)]
pub struct WordingOption {
    /// A TOML file with a template for each kind of line; `pubsub lines` prints ours
    #[arg(long, value_name = "FILE")]
    lines: Option<PathBuf>,
}

impl WordingOption {
    pub fn load(&self) -> Result<Wording> {
        let Some(file) = self.lines.clone().map(Input::Path) else { return Ok(Wording::default()) };
        wording_file::parse(&file.open()?.into_text()?).map_err(|bad_line| refusal(file, *bad_line))
    }

    /// Finds mistakes before a run, unless the file is a pipe, which can be read only once.
    pub fn check(&self, name: FormatName, output: Option<&Path>) -> Result<()> {
        if let Some(file) = self.lines.as_ref().filter(|file| file.is_file() || !file.exists()) {
            self.format(name)?;
            output
                .map_or(Ok(()), |output| Input::Path(file.clone()).open()?.protect_from(output))?;
        }
        Ok(())
    }

    /// How records are printed, given `--format` too.
    pub fn format(&self, name: FormatName) -> Result<Format> {
        match name {
            FormatName::Text => Ok(Format::Text(self.load()?.into())),
            FormatName::Json if self.lines.is_none() => Ok(Format::Json),
            FormatName::Json => {
                Err(usage("`--lines` words the text format, so it cannot go with `--format json`"))
            }
        }
    }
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
