//! The life of a process that a launcher has started.

use pubsub_proto::Rank;

use super::environment::Launched;
use super::handover::Line;
use super::library::{Family, Library};
use super::{Job, JobError, Launch, Voice, conclude};
use crate::engine::mpi::{Failure, World};
use crate::engine::{Engine, Kind};
use crate::io::{Files, Input, Streams};
use crate::{Error, Status};

/// Past this, Open MPI 5 repeats parts of forwarded input, and MPICH gives up.
const FORWARDED_STDIN_BYTES: usize = 64 << 10;

pub(super) fn run<J: Job>(launch: &Launch, launched: &Launched, job: &J) -> Status {
    let world = match World::join() {
        Ok(world) => world,
        Err(error) => return launched.refuse::<J::Voice>(&error.to_string()),
    };
    if world.ranks().get() == 1 && launched.is_one_of_many() {
        let _ = world.leave(None);
        return launched.refuse::<J::Voice>(&format!(
            "the launcher belongs to another MPI than {}, so every rank would run the job alone; \
             `pubsub run --np N` finds the right one",
            Library::loaded().name
        ));
    }
    let is_root = world.rank() == Rank::ROOT;
    let mut engine = Engine(Kind::Mpi(Box::new(world)));
    if !is_root {
        let failure = job.run(&mut engine, None).err().map(|error| {
            let (message, status) = J::Voice::explain(&error);
            Failure { message, status }
        });
        return conclude::<J::Voice>(
            leave(engine, failure).map(|()| Status::Done).map_err(Into::into),
        );
    }
    let line = Line::connect();
    let result = lead(launch, line.as_ref(), &mut engine, job);
    let left = leave(engine, None).map_err(JobError::<J>::from);
    let status = conclude::<J::Voice>(result.and_then(|status| left.map(|()| status)));
    match line {
        Some(line) => {
            line.report(status);
            Status::Done
        }
        None => status,
    }
}

fn lead<J: Job>(
    launch: &Launch,
    line: Option<&Line>,
    engine: &mut Engine,
    job: &J,
) -> Result<Status, JobError<J>> {
    if let Some(asked) = launch.ranks.filter(|&asked| asked != engine.ranks()) {
        let started = engine.ranks();
        return Err(Error::Usage(format!(
            "`--np {asked}`, but the launcher has started {started} ranks"
        ))
        .into());
    }
    job.check()?;
    let streams = match line {
        Some(line) => line.receive(&job.files()).map_err(Error::from)?,
        None => Some(open_here(&job.files())?),
    };
    streams.map_or(Ok(Status::BadInput), |streams| job.run(engine, Some(streams)))
}

fn open_here(files: &Files) -> Result<Streams, Error> {
    if files.input != Some(Input::Stdin) {
        return files.open();
    }
    if Line::is_offered() {
        let refusal = "rank 0 runs on another host, which standard input does not reach; name a file on that host";
        return Err(Error::Usage(refusal.to_owned()));
    }
    let mut streams = files.open()?;
    if let Some(input) = &mut streams.input
        && !matches!(Library::loaded().family, Family::OpenMpi { major: ..=4 })
    {
        let refusal = "this MPI's launcher can damage more than 64 KiB of standard input; \
                       name a file, or start the job with `pubsub run --np N -`";
        input.limit = Some((FORWARDED_STDIN_BYTES, refusal));
    }
    Ok(streams)
}

fn leave(engine: Engine, failure: Option<Failure>) -> Result<(), Error> {
    match engine.0 {
        Kind::Mpi(world) => world.leave(failure),
        Kind::Local(_) => unreachable!("a rank's engine is MPI"),
    }
}
