//! Finds the launcher that belongs to our MPI library, and starts the job with what it needs.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::desk::{Callers, Desk, Visit};
use super::library::{Family, Library};
use super::{Launch, cannot_survive, line};
use crate::engine::Engine;
use crate::io::Files;
use crate::{Error, Status};

/// Names the launcher, for an MPI that keeps it somewhere unusual.
const LAUNCHER_VARIABLE: &str = "PUBSUB_MPIRUN";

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
    pub(super) fn launch(&self, launch: &Launch, files: &Files) -> Result<Status, Error> {
        let callers = self.callers(launch)?;
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        let desk = Desk::open(files.clone(), callers)?;
        let started = self.command(launch, desk.address()).and_then(|mut command| command.spawn());
        let waited = started.and_then(|mut child| wait_passing_on(&mut signals, &mut child));
        let visit = desk.close();
        let (exit, signal) = waited.map_err(|error| {
            Error::Mpi(format!("cannot start {}: {error}", self.program.display()))
        })?;
        if let Some(signal) = signal {
            // A shell can tell an interrupted command only if it dies of the signal.
            signal_hook::low_level::emulate_default_handler(signal)?;
        }
        match (visit?, exit.code()) {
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
                command.args(survival_arguments(major));
            }
            // Variables, unlike flags, give way to the user's own arguments.
            for (name, value) in open_mpi_settings(major, is_on_this_host(launch)) {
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

/// Inside a batch job mpirun uses the job's hosts, with no hostfile.
fn is_on_this_host(launch: &Launch) -> bool {
    let batch_variables = ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PE_HOSTFILE"];
    !launch.may_use_other_hosts() && batch_variables.iter().all(|name| env::var_os(name).is_none())
}

fn open_mpi_settings(major: u32, is_on_this_host: bool) -> Vec<(&'static str, &'static str)> {
    let mut settings = vec![
        match major {
            ..=4 => ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
            _ => ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
        },
        // Rank 0 has threads for reading and printing, which one core would starve.
        match major {
            ..=4 => ("OMPI_MCA_hwloc_base_binding_policy", "none"),
            _ => ("PRTE_MCA_hwloc_default_binding_policy", "none"),
        },
        // The engine does its own waiting.
        ("OMPI_MCA_mpi_yield_when_idle", "0"),
    ];
    if is_on_this_host {
        // Shared memory alone: no rank searches for network hardware, or opens a port.
        settings.push(("OMPI_MCA_pml", "ob1"));
        settings.push(("OMPI_MCA_btl", if major <= 4 { "self,vader" } else { "self,sm" }));
    }
    settings
}

/// mpirun leaves the others alone when a rank dies, and tells them nothing. Without single copies
/// no rank reads the memory of another, which may be gone.
fn survival_arguments(major: u32) -> &'static [&'static str] {
    match major {
        ..=4 => &["--enable-recovery", "--mca", "btl_vader_single_copy_mechanism", "none"],
        _ => &["--runtime-options", "continuous", "--mca", "smsc", "^cma,knem,xpmem"],
    }
}

/// Waits for mpirun. A signal to us becomes a SIGTERM to it, on which it ends every rank.
fn wait_passing_on(
    signals: &mut Signals,
    child: &mut Child,
) -> io::Result<(ExitStatus, Option<i32>)> {
    let (pid, listening) = (Pid::from_child(child), signals.handle());
    thread::scope(|scope| {
        let listener = scope
            .spawn(|| signals.forever().next().inspect(|_| _ = kill_process(pid, Signal::TERM)));
        let exit = child.wait();
        listening.close();
        Ok((exit?, listener.join().expect("the listener does not panic")))
    })
}
