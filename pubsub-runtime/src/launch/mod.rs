//! Decides where a job runs: in this process, as a rank that a launcher has started, or under an
//! mpirun that we start.

#[cfg(feature = "mpi")]
mod desk;
mod environment;
#[cfg(feature = "mpi")]
mod handover;
#[cfg(feature = "mpi")]
mod library;
#[cfg(feature = "mpi")]
mod line;
#[cfg(feature = "mpi")]
mod mpirun;
#[cfg(feature = "mpi")]
mod open_mpi;
mod plain;
#[cfg(feature = "mpi")]
mod rank;
#[cfg(feature = "mpi")]
mod remarks;
#[cfg(unix)]
mod signals;

use std::ffi::OsString;
use std::path::PathBuf;

use pubsub_proto::RankCount;

use self::environment::Launched;
pub use self::plain::Plain;
use crate::engine::Engine;
use crate::io::{Files, Streams};
use crate::{Error, Status};

/// An engine that a user can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineKind {
    /// Real processes, under mpirun.
    Mpi,
    /// One process.
    Local,
}

/// What the user said about where to run.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The engine, if one is forced.
    pub engine: Option<EngineKind>,
    /// The number of ranks. Naming one asks for MPI, where there is any.
    pub ranks: Option<RankCount>,
    /// For mpirun.
    pub hostfile: Option<PathBuf>,
    /// For mpirun.
    pub launcher_args: Vec<OsString>,
    /// Go on when a rank's process dies, if [the protocol can](pubsub_proto::Process::on_lost_rank).
    /// It asks for MPI, and is refused unless we start Open MPI on this host alone.
    pub survive: bool,
}

/// A command that runs on an engine. Under MPI the program is started again on every rank, with
/// the same arguments, and must arrive at the same job.
pub trait Job {
    /// How its failures are reported.
    type Voice: Voice;

    /// What rank 0 reads and writes.
    fn files(&self) -> Files;

    /// Looks for mistakes before any output file is made: on rank 0, and if that is on this host
    /// also before mpirun takes seconds to start.
    fn check(&self) -> Result<(), JobError<Self>> {
        Ok(())
    }

    /// Plays this process's part. Only rank 0 gets `streams`, and only its status counts.
    fn run(&self, engine: &mut Engine, streams: Option<Streams>) -> Result<Status, JobError<Self>>;
}

/// How a program speaks to its user.
pub trait Voice {
    /// The program's own error type.
    type Error: From<Error>;

    /// Whether SIGINT and SIGTERM are ours to handle, so that they end the process after a whole
    /// line of output and with a message. While we wait for mpirun they always are.
    const TAKES_SIGNALS: bool = false;

    /// The message and the exit code for an error.
    fn explain(error: &Self::Error) -> (String, Status);

    /// Shows the user an error's message. Only one process of a job does.
    fn show_error(message: &str);

    /// Shows the user a remark.
    fn show_note(message: &str);
}

/// The error type of a job.
pub type JobError<J> = <<J as Job>::Voice as Voice>::Error;

/// Whether an MPI launcher has started this process.
pub fn is_launched() -> bool {
    Launched::from_environment().is_some()
}

/// False if a launcher has started this process and it is not the first, so that a mistake in the
/// arguments can be reported once.
pub fn is_first_process() -> bool {
    Launched::from_environment().is_none_or(|launched| launched.rank == 0)
}

/// The name and version of the MPI library in this build, if it has one.
pub fn mpi_version() -> Option<String> {
    #[cfg(feature = "mpi")]
    return Some(library::Library::loaded().name);
    #[cfg(not(feature = "mpi"))]
    None
}

const HOW_TO_GET_MPI: &str = "`cargo xtask setup` installs it, and `--features mpi` builds it in";

impl Launch {
    /// Runs `job` where the user asked, reports any error once, and gives this process's exit code.
    pub fn run<J: Job>(&self, job: &J) -> Status {
        match Launched::from_environment() {
            #[cfg(feature = "mpi")]
            Some(launched) if self.engine != Some(EngineKind::Local) => rank::run(self, &launched, job),
            Some(launched) if launched.is_one_of_many() => {
                launched.refuse::<J::Voice>(&match self.engine {
                    Some(EngineKind::Local) => "`--engine local` under a launcher would run the job once on every rank; leave out one of the two".to_owned(),
                    _ => format!("this build has no MPI, so every rank would run the job alone; {HOW_TO_GET_MPI}"),
                })
            }
            _ => conclude::<J::Voice>(self.start(job)),
        }
    }

    fn start<J: Job>(&self, job: &J) -> Result<Status, JobError<J>> {
        if self.survive && self.engine == Some(EngineKind::Local) {
            return Err(cannot_survive("the local engine is a single process").into());
        }
        let needs_mpi =
            self.engine == Some(EngineKind::Mpi) || self.may_use_other_hosts() || self.survive;
        if needs_mpi && self.engine == Some(EngineKind::Local) {
            let conflict = "`--engine local` starts no launcher, so it takes no hostfile or launcher arguments";
            return Err(Error::Usage(conflict.to_owned()).into());
        }
        let files = job.files();
        if !self.may_use_other_hosts() {
            files.input.as_ref().map_or(Ok(()), crate::io::Input::check)?;
            job.check()?;
        }
        if needs_mpi || (self.engine.is_none() && self.ranks.is_some()) {
            #[cfg(feature = "mpi")]
            let lack = match mpirun::Mpirun::find() {
                Ok(mpirun) => return Ok(mpirun.launch::<J::Voice>(self, &files)?),
                Err(lack) => lack,
            };
            #[cfg(not(feature = "mpi"))]
            let lack = format!("this build has no MPI; {HOW_TO_GET_MPI}");
            if self.survive {
                return Err(cannot_survive(&lack).into());
            }
            if needs_mpi {
                return Err(Error::Usage(lack).into());
            }
            J::Voice::show_note(&format!("running on the local engine, since {lack}"));
        }
        #[cfg(unix)]
        signals::end_between_lines::<J::Voice>(0, true);
        let mut engine = Engine::local(self.ranks.unwrap_or(Engine::DEFAULT_RANKS));
        job.run(&mut engine, Some(files.open()?))
    }

    fn may_use_other_hosts(&self) -> bool {
        self.hostfile.is_some() || !self.launcher_args.is_empty()
    }
}

fn cannot_survive(reason: &str) -> Error {
    Error::Usage(format!("cannot use `--survive`: {reason}"))
}

/// Shows the error, if there is one, and gives the exit code.
pub fn conclude<V: Voice>(result: Result<Status, V::Error>) -> Status {
    result.unwrap_or_else(|error| {
        let (message, status) = V::explain(&error);
        if status != Status::Done {
            V::show_error(&message);
        }
        status
    })
}
