//! Finds the launcher that belongs to our MPI library, and starts the job with what it needs.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::Signals;

use super::desk::{Callers, Desk, Record, Visit};
use super::library::{Family, Library};
use super::remarks::Remarks;
use super::{Launch, Voice, cannot_survive, line, open_mpi, signals};
use crate::engine::Engine;
use crate::io::Files;
use crate::{Error, Status};

/// Names the launcher, for an MPI that keeps it somewhere unusual.
const LAUNCHER_VARIABLE: &str = "PUBSUB_MPIRUN";

/// What mpirun gets to end by itself after a signal to us.
const TIME_TO_END: Duration = Duration::from_secs(4);

pub(super) struct Mpirun {
    program: PathBuf,
    family: Family,
}

impl Mpirun {
    /// The error says what is missing.
    pub(super) fn find() -> Result<Self, String> {
        let Library { name, family } = Library::loaded();
        if let Some(program) = env::var_os(LAUNCHER_VARIABLE) {
            return Ok(Mpirun { program: program.into(), family });
        }
        let beside_mpicc =
            option_env!("PUBSUB_BUILT_WITH_MPICC").map(Path::new).and_then(|mpicc| {
                Some(mpicc.with_file_name(mpicc.file_name()?.to_str()?.replace("mpicc", "mpirun")))
            });
        let usual = ["mpirun", "mpiexec", "mpirun.openmpi", "mpirun.mpich"].map(PathBuf::from);
        let is_ours = |program: &PathBuf| {
            let answer = Command::new(program).arg("--version").stdin(Stdio::null()).output();
            answer.is_ok_and(|answer| {
                Family::named_in(&String::from_utf8_lossy(&answer.stdout)) == family
            })
        };
        let program = beside_mpicc.into_iter().chain(usual).find(is_ours).ok_or_else(|| {
            format!(
                "no mpirun of {name} was found; put it on PATH, or name it in {LAUNCHER_VARIABLE}"
            )
        })?;
        Ok(Mpirun { program, family })
    }

    /// Runs this program again on every rank, and waits for it.
    pub(super) fn launch<V: Voice>(&self, launch: &Launch, files: &Files) -> Result<Status, Error> {
        let callers = self.callers(launch)?;
        let mut signals = signals::listen()?;
        let remarks = is_on_this_host(launch).then(Remarks::new).transpose()?;
        let desk = Desk::open(files.clone(), callers)?;
        let waited = self.command(launch, desk.address()).and_then(|mut command| {
            remarks.as_ref().map_or(Ok(()), |remarks| remarks.collect_from(&mut command))?;
            wait(&mut signals, desk.hang_up(), command.spawn()?)
        });
        let record = desk.close();
        let (exit, signal) = waited.map_err(|error| {
            Error::Mpi(format!("cannot start {}: {error}", self.program.display()))
        })?;
        if let Some(signal) = signal {
            signals::die_of(signal, V::show_error);
        }
        // What mpirun says of a death, we say in one line.
        let is_explained = |record: &Record| record.has_begun && record.has_lost_a_rank;
        if let Some(remarks) = remarks.filter(|_| !record.as_ref().is_ok_and(is_explained)) {
            remarks.show();
        }
        match (record?.visit, exit.code()) {
            // An mpirun that survives deaths says nothing by its exit code.
            (Visit::Ended(status), _) if launch.survive => Ok(status),
            (Visit::Never, _) if is_on_this_host(launch) => Err(self.failure(exit)),
            (Visit::Ended(Status::Done) | Visit::Never, Some(0)) => Ok(Status::Done),
            (Visit::Ended(status @ (Status::Failed | Status::BadInput)), _) => Ok(status),
            (Visit::Never, Some(2)) => Ok(Status::BadInput),
            (Visit::Never, _) => Err(self.failure(exit)),
            (Visit::Died(Some(rank)), _) => Err(Error::RankLost(rank)),
            _ => Err(Error::Mpi("a rank died before the run was over".to_owned())),
        }
    }

    fn failure(&self, exit: ExitStatus) -> Error {
        Error::Mpi(format!("{} failed ({exit})", self.program.display()))
    }

    fn callers(&self, launch: &Launch) -> Result<Callers, Error> {
        let survive = launch.survive;
        if survive && !matches!(self.family, Family::OpenMpi { major: 4.. }) {
            let name = Library::loaded().name;
            return Err(cannot_survive(&format!(
                "{name} ends the job when a rank dies; build with Open MPI 4 or 5"
            )));
        }
        match is_on_this_host(launch) {
            true => Ok(Callers::All {
                ranks: launch.ranks.unwrap_or(Engine::DEFAULT_RANKS).get().into(),
                survive,
            }),
            false if survive => Err(cannot_survive(
                "a death is noticed only on this host, and a hostfile, launcher arguments or a batch job may bring in others",
            )),
            false => Ok(Callers::Root),
        }
    }

    fn command(&self, launch: &Launch, desk: &Path) -> io::Result<Command> {
        let mut command = Command::new(&self.program);
        command.stdin(Stdio::null()).env(line::ADDRESS_VARIABLE, desk);
        if is_on_this_host(launch) {
            command.env(line::ONE_HOST_VARIABLE, "1");
        }
        if let Family::OpenMpi { major } = self.family {
            command.args(["--allow-run-as-root", "-x", line::ADDRESS_VARIABLE]);
            if launch.survive {
                command.args(open_mpi::survival_arguments(major));
            }
            if is_on_this_host(launch) {
                let ranks = launch.ranks.unwrap_or(Engine::DEFAULT_RANKS);
                command.envs(open_mpi::room_for_shared_memory(major, ranks));
            }
            // Variables, unlike flags, give way to the user's own arguments.
            for (name, value) in open_mpi::settings(major, is_on_this_host(launch)) {
                if env::var_os(name).is_none() {
                    command.env(name, value);
                }
            }
        }
        if let Some(ranks) =
            launch.ranks.or((!launch.may_use_other_hosts()).then_some(Engine::DEFAULT_RANKS))
        {
            command.arg("-np").arg(ranks.to_string());
        }
        if let Some(hostfile) = &launch.hostfile {
            command.arg("-hostfile").arg(hostfile);
        }
        command.args(&launch.launcher_args).arg(env::current_exe()?);
        // The ranks have no use for the launcher's arguments, and a `:` among them would confuse it.
        command.args(
            env::args_os()
                .skip(1)
                .take_while(|argument| argument != "--" || launch.launcher_args.is_empty()),
        );
        Ok(command)
    }
}

/// Inside a batch job, or with a hostfile in its environment, mpirun uses other hosts unasked.
fn is_on_this_host(launch: &Launch) -> bool {
    let variables = [
        "SLURM_JOB_ID",
        "PBS_JOBID",
        "LSB_JOBID",
        "PE_HOSTFILE",
        "HYDRA_HOST_FILE",
        "I_MPI_HYDRA_HOST_FILE",
        "OMPI_MCA_orte_default_hostfile",
        "PRTE_MCA_prte_default_hostfile",
    ];
    !launch.may_use_other_hosts() && variables.iter().all(|name| env::var_os(name).is_none())
}

/// Waits for mpirun, and ends the job on a signal, which it then gives too.
fn wait(
    signals: &mut Signals,
    hang_up: &mio::Waker,
    mut child: Child,
) -> io::Result<(ExitStatus, Option<i32>)> {
    let (pid, listening) = (Pid::from_child(&child), signals.handle());
    let (is_running, has_ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let listener = scope.spawn(move || {
            let signal = signals.forever().next().or_else(|| signals.pending().next())?;
            let _ = hang_up.wake();
            // Ctrl-C reaches mpirun too, and on a second signal it leaves its files behind.
            if has_ended.recv_timeout(TIME_TO_END) == Err(RecvTimeoutError::Timeout) {
                let _ = kill_process(pid, Signal::TERM);
            }
            Some(signal)
        });
        let exit = child.wait();
        drop(is_running);
        listening.close();
        Ok((exit?, listener.join().expect("the listener does not panic")))
    })
}
