//! One rank of an MPI job.
//!
//! Rank 0 opens and closes a run with signals and no collective call, because those spin.

mod bell;
#[cfg_attr(not(target_os = "linux"), path = "no_board.rs")]
mod board;
pub(crate) mod guest;
mod lifecycle;
mod losses;
mod signal;
mod transport;
mod wire;

use std::collections::VecDeque;
use std::task::Waker;
use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::environment::Universe;
use mpi::traits::Communicator;
use pubsub_proto::{Protocol, Rank, RankCount};

use self::bell::Bell;
pub(crate) use self::losses::{LossReporter, Losses};
pub(crate) use self::signal::Failure;
use self::signal::Signal;
use self::transport::Transport;
use self::wire::{Reception, Wire};
use super::{Host, Report};
use crate::{Error, Status};

/// A turn takes in about this much at most before it answers, so that others are not kept waiting.
const TURN_BYTES: usize = 1 << 20;

pub(crate) struct World {
    /// `None` once MPI is finalised.
    universe: Option<Universe>,
    transport: Transport,
    rank: Rank,
    ranks: RankCount,
    /// Frames that came while a signal was awaited, and the reverse.
    early_frames: VecDeque<Vec<u8>>,
    early_signal: Option<(Rank, Signal)>,
    /// The frames of this run, by receiver.
    sent: Vec<u64>,
    /// And by sender.
    received: Vec<u64>,
    /// How many of the lost ranks this run's nodes have been told of.
    losses_told: usize,
    process_ids: Vec<u32>,
    has_more_runs: bool,
    /// Whether our launcher would notice the end of this process, and end the others.
    pub(crate) is_watched: bool,
}

impl World {
    /// Initialises MPI.
    pub(crate) fn join(losses: Losses) -> Result<Self, Error> {
        let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)
            .ok_or_else(|| Error::Mpi("MPI has been initialised already".to_owned()))?;
        let communicator = universe.world();
        let (rank, size) = (Rank(communicator.rank() as u16), communicator.size());
        let ranks = u16::try_from(size).ok().and_then(RankCount::new);
        let ranks = ranks.ok_or_else(|| {
            Error::Usage(format!("a job has at most {} ranks, not {size}", u16::MAX))
        })?;
        let mut world = World {
            universe: Some(universe),
            transport: Transport::new(
                Wire::new(communicator, Reception::Probing),
                Bell { board: None, rank },
                losses,
            ),
            rank,
            ranks,
            early_frames: VecDeque::new(),
            early_signal: None,
            sent: vec![0; ranks.get().into()],
            received: vec![0; ranks.get().into()],
            losses_told: 0,
            process_ids: Vec::new(),
            has_more_runs: true,
            is_watched: false,
        };
        world.meet()?;
        world.transport.losses.wake_with(world.waker());
        Ok(world)
    }

    pub(crate) fn rank(&self) -> Rank {
        self.rank
    }

    pub(crate) fn ranks(&self) -> RankCount {
        self.ranks
    }

    pub(super) fn process_ids(&self) -> &[u32] {
        &self.process_ids
    }

    pub(super) fn waker(&self) -> Waker {
        self.transport.bell.waker()
    }

    pub(super) fn run<P: Protocol>(&mut self, mut host: Host<'_, P>) -> Result<Report, Error> {
        self.open_run()?;
        let driven = self.drive(&mut host);
        let outcome = self.close_run(|| {
            let (report, closed) = host.close();
            driven.and(closed).map(|()| report)
        })?;
        // A rank that died just now may have taken unwritten output with it.
        self.tell_of_losses(&mut host).map(|()| outcome)
    }

    fn tell_of_losses<P: Protocol>(&mut self, host: &mut Host<'_, P>) -> Result<(), Error> {
        let lost = self.transport.losses.ranks();
        let untold = &lost[std::mem::replace(&mut self.losses_told, lost.len())..];
        untold.iter().filter(|_| self.rank == Rank::ROOT).try_for_each(|&rank| host.lose_rank(rank))
    }

    /// Runs the host until it finishes, or until a signal says that the run is over.
    fn drive<P: Protocol>(&mut self, host: &mut Host<'_, P>) -> Result<(), Error> {
        let began = Instant::now();
        host.start();
        self.losses_told = 0;
        while self.early_signal.is_none() {
            host.set_time(began.elapsed());
            self.tell_of_losses(host)?;
            host.end_turn()?;
            let is_last_turn = host.finisher().is_some();
            self.send_frames(host)?;
            if is_last_turn {
                break;
            }
            let has_news = self.receive_frames(host)?
                || self.transport.losses.ranks().len() > self.losses_told;
            if !has_news && !host.has_work() {
                let next_timer = host.next_timer().map(|due| due.saturating_sub(began.elapsed()));
                self.transport.wait(next_timer.unwrap_or(Duration::MAX));
            }
        }
        Ok(())
    }

    fn send_frames<P: Protocol>(&mut self, host: &mut Host<'_, P>) -> Result<(), Error> {
        self.transport.finish_sends();
        let mut own_frames = Vec::new();
        while let Some((to, frame)) = host.post().take(|| self.transport.spares.take()) {
            if to == self.rank {
                own_frames.push(frame);
            } else {
                self.sent[to.index()] += 1;
                self.transport.send(to, frame);
            }
        }
        own_frames.into_iter().try_for_each(|frame| self.deliver(host, frame))
    }

    /// Delivers a turn's worth of frames, and tells whether anything came.
    fn receive_frames<P: Protocol>(&mut self, host: &mut Host<'_, P>) -> Result<bool, Error> {
        let mut bytes = 0;
        while bytes < TURN_BYTES && self.early_signal.is_none() {
            if self.early_frames.is_empty() && !self.take_in()? {
                break;
            }
            if let Some(frame) = self.early_frames.pop_front() {
                bytes += frame.len();
                self.deliver(host, frame)?;
            }
        }
        Ok(bytes > 0 || self.early_signal.is_some())
    }

    fn deliver<P: Protocol>(
        &mut self,
        host: &mut Host<'_, P>,
        frame: Vec<u8>,
    ) -> Result<(), Error> {
        host.deliver_frame(&frame)?;
        self.transport.spares.give(frame);
        Ok(())
    }

    /// Moves one message from MPI to `early_frames` or `early_signal`, and tells whether one came.
    fn take_in(&mut self) -> Result<bool, Error> {
        let Some((from, bytes)) = self.transport.receive() else { return Ok(false) };
        match Signal::decode(&bytes)? {
            Some(signal) => self.early_signal = Some((from, signal)),
            None => {
                self.received[from.index()] += 1;
                self.early_frames.push_back(bytes);
            }
        }
        Ok(true)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // After a panic the others still wait for us, so finalising would hang the job.
        if let Some(universe) = &self.universe {
            if self.is_watched {
                // An abort may end other ranks first, and one of them would get the blame.
                crate::io::whole_lines::finish();
                std::process::exit(Status::Failed as i32);
            }
            universe.world().abort(Status::Failed as i32);
        }
    }
}
