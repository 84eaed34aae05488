//! The life of a process that a launcher has started.

use pubsub_proto::Rank;

use super::environment::Launched;
use super::library::{Family, Library};
use super::line::Line;
use super::{Job, JobError, Launch, Voice, cannot_survive, conclude, signals};
use crate::engine::mpi::{Failure, Losses, World};
use crate::engine::{Engine, Kind};
use crate::io::{Files, Input, Streams};
use crate::{Error, Status};

/// Past this, Open MPI 5 repeats parts of forwarded input, and MPICH gives up.
const FORWARDED_STDIN_BYTES: usize = 64 << 10;

pub(super) fn run<J: Job>(launch: &Launch, launched: &Launched, job: &J) -> Status {
    let (reporter, losses) = Losses::channel();
    // Before MPI starts, so that a death meanwhile is noticed too.
    let Ok(line) = Line::connect(Rank(launched.rank as u16), reporter) else {
        return Status::Failed;
    };
    signals::end_between_lines::<J::Voice>(
        launched.rank,
        launched.rank == 0 && !Line::is_offered(),
    );
    let mut world = match World::join(losses) {
        Ok(world) => Box::new(world),
        Err(error) => return report(line, launched.refuse::<J::Voice>(&error.to_string())),
    };
    world.is_watched = line.is_some();
    let status;
    if world.ranks().get() == 1 && launched.is_one_of_many() {
        let _ = world.leave(None);
        status = launched.refuse::<J::Voice>(&format!(
            "the launcher belongs to another MPI than {}, so every rank would run the job alone; \
             `pubsub run --np N` finds the right one",
            Library::loaded().name
        ));
    } else {
        (status, world) = take_part(launch, line.as_ref(), world, job);
    }
    // Finalising may wait for a rank that dies, so rank 0 reports before it, and the others after.
    if world.rank() == Rank::ROOT {
        let status = report(line, status);
        world.finalise();
        return status;
    }
    world.finalise();
    report(line, status)
}

/// The exit code of this process, which is 0 if our launcher can be told the true one.
fn report(line: Option<Line>, status: Status) -> Status {
    let Some(line) = line else { return status };
    line.report(status);
    Status::Done
}

fn take_part<J: Job>(
    launch: &Launch,
    line: Option<&Line>,
    world: Box<World>,
    job: &J,
) -> (Status, Box<World>) {
    let is_root = world.rank() == Rank::ROOT;
    let mut engine = Engine(Kind::Mpi(world));
    let (result, failure) = if is_root {
        (lead(launch, line, &mut engine, job), None)
    } else {
        let failure = job.run(&mut engine, None).err().map(|error| {
            let (message, status) = J::Voice::explain(&error);
            Failure { message, status }
        });
        (Ok(Status::Done), failure)
    };
    let Kind::Mpi(mut world) = engine.0 else { unreachable!("a rank's engine is MPI") };
    let left = world.leave(failure).map_err(JobError::<J>::from);
    (conclude::<J::Voice>(result.and_then(|status| left.map(|()| status))), world)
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
    if launch.survive && line.is_none() {
        let reason =
            "only our own launcher notices a death; start the job with `pubsub run --np N`";
        return Err(cannot_survive(reason).into());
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
