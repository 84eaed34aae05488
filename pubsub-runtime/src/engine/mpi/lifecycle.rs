//! How the ranks of a job agree to begin, to stop and to leave, also when one of them fails.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{mem, process};

use pubsub_proto::Rank;

use super::World;
use super::board::Board;
use super::signal::{Failure, Signal};
use crate::Error;
use crate::engine::Report;

impl World {
    /// Rank 0 learns the others' process ids, and they learn where the bells are.
    pub(super) fn meet(&mut self) -> Result<(), Error> {
        if self.rank == Rank::ROOT {
            self.process_ids = vec![process::id(); self.ranks.get().into()];
            for answer in self.gather()? {
                match answer {
                    (rank, Signal::Here { process_id }) => {
                        self.process_ids[rank.index()] = process_id
                    }
                    other => out_of_turn(other),
                }
            }
            let (board, whereabouts) = Board::create(self.ranks).unzip();
            self.transport.bell.board = board;
            self.broadcast(&Signal::Hello(whereabouts));
        } else {
            self.tell_root(&Signal::Here { process_id: process::id() });
            match self.next_signal()? {
                (_, Signal::Hello(whereabouts)) => {
                    self.transport.bell.board = whereabouts.as_ref().and_then(Board::open)
                }
                other => out_of_turn(other),
            }
        }
        Ok(())
    }

    /// Returns when every rank is ready, or fails if one is leaving.
    pub(super) fn open_run(&mut self) -> Result<(), Error> {
        let ended = || Error::Mpi("another rank has left the job".to_owned());
        if !self.has_more_runs {
            return Err(ended());
        }
        if self.rank == Rank::ROOT {
            let mut leavers = self.gather_leavers()?;
            if leavers.is_empty() {
                self.broadcast(&Signal::Go { is_one_host: self.transport.is_one_host });
                return Ok(());
            }
            self.dismiss();
            return Err(leavers.iter_mut().find_map(Option::take).unwrap_or_else(ended));
        }
        self.tell_root(&Signal::Ready { has_bell: self.transport.bell.board.is_some() });
        match self.next_signal()? {
            (_, Signal::Go { is_one_host }) => self.transport.is_one_host = is_one_host,
            (_, Signal::NoMoreRuns) => self.has_more_runs = false,
            other => out_of_turn(other),
        }
        self.has_more_runs.then_some(()).ok_or_else(ended)
    }

    /// Stops every rank, and brings their reports or their first error to rank 0.
    pub(super) fn close_run(
        &mut self,
        close_host: impl FnOnce() -> Result<Report, Error>,
    ) -> Result<Report, Error> {
        if self.rank == Rank::ROOT {
            self.broadcast(&Signal::Stop);
        }
        let sent = mem::replace(&mut self.sent, vec![0; self.ranks.get().into()]);
        let mut outcome =
            close_host().map(|report| Report { mpi_sends: sent.iter().sum(), ..report });
        let sent: Vec<_> = (0..).map(Rank).zip(sent).filter(|&(_, frames)| frames > 0).collect();
        if self.rank != Rank::ROOT {
            self.tell_root(&Signal::Done { outcome: outcome.map_err(Failure::from), sent });
            loop {
                match self.next_signal()? {
                    (_, Signal::Stop) => {}
                    (_, Signal::Drain { frames }) => {
                        return self.drain(&frames).map(|()| Report::default());
                    }
                    other => out_of_turn(other),
                }
            }
        }
        let mut owed = vec![Vec::new(); self.ranks.get().into()];
        sent.into_iter().for_each(|(to, frames)| owed[to.index()].push((Rank::ROOT, frames)));
        for answer in self.gather()? {
            let (rank, theirs, their_frames) = match answer {
                (rank, Signal::Done { outcome, sent }) => (rank, outcome, sent),
                other => out_of_turn(other),
            };
            their_frames.into_iter().for_each(|(to, frames)| owed[to.index()].push((rank, frames)));
            outcome = outcome.and_then(|mut report| {
                report.merge(theirs.map_err(|failure| failure.on(rank))?);
                Ok(report)
            });
        }
        // Each rank's frames came before its `Done`, so ours are all here.
        self.drain(&[])?;
        for rank in self.others() {
            self.transport
                .send(rank, Signal::Drain { frames: mem::take(&mut owed[rank.index()]) }.encode());
        }
        outcome
    }

    /// Ends the job. A rank that failed outside a run says so here, and rank 0 gets that error.
    pub(crate) fn leave(&mut self, failure: Option<Failure>) -> Result<(), Error> {
        let mut remote_error = None;
        if self.has_more_runs && self.rank == Rank::ROOT {
            remote_error = self.gather_leavers()?.into_iter().flatten().next();
            self.dismiss();
        } else if self.has_more_runs {
            self.tell_root(&Signal::Leaving(failure));
            self.next_signal()?;
            self.has_more_runs = false;
        }
        while !self.transport.finish_sends() {
            self.transport.wait(Duration::MAX);
            self.transport.forget_the_dead();
        }
        remote_error.map_or(Ok(()), Err)
    }

    /// Finalises MPI, unless that might wait for a dead rank, or leaving has failed.
    pub(crate) fn finalise(mut self) {
        self.transport.forget_the_dead();
        if !self.transport.losses.ranks().is_empty() {
            mem::forget(self.universe.take());
        } else if !self.has_more_runs {
            self.universe = None;
        }
    }

    /// Hears from every rank, and gives an entry for each that is leaving, with its error.
    fn gather_leavers(&mut self) -> Result<Vec<Option<Error>>, Error> {
        let mut leavers = Vec::new();
        let mut all_have_bells = self.transport.bell.board.is_some();
        for answer in self.gather()? {
            match answer {
                (_, Signal::Ready { has_bell }) => all_have_bells &= has_bell,
                (rank, Signal::Leaving(failure)) => {
                    leavers.push(failure.map(|failure| failure.on(rank)))
                }
                other => out_of_turn(other),
            }
        }
        self.transport.is_one_host = all_have_bells;
        Ok(leavers)
    }

    fn dismiss(&mut self) {
        self.has_more_runs = false;
        self.broadcast(&Signal::NoMoreRuns);
    }

    /// One signal from each other rank, except those that die first.
    fn gather(&mut self) -> Result<Vec<(Rank, Signal)>, Error> {
        let mut awaited: BTreeSet<Rank> = self.others().collect();
        let mut answers = Vec::new();
        loop {
            if let Some((rank, signal)) = self.early_signal.take() {
                awaited.remove(&rank);
                answers.push((rank, signal));
            }
            if awaited.iter().all(|&rank| self.transport.losses.has(rank)) {
                return Ok(answers);
            }
            self.take_in_or_wait()?;
        }
    }

    fn drain(&mut self, owed: &[(Rank, u64)]) -> Result<(), Error> {
        for &(sender, frames) in owed {
            while self.received[sender.index()] < frames && !self.transport.losses.has(sender) {
                self.take_in_or_wait()?;
            }
        }
        self.early_frames.clear();
        self.received.fill(0);
        Ok(())
    }

    fn next_signal(&mut self) -> Result<(Rank, Signal), Error> {
        loop {
            match self.early_signal.take() {
                Some(signal) => return Ok(signal),
                None => self.take_in_or_wait()?,
            }
        }
    }

    fn take_in_or_wait(&mut self) -> Result<(), Error> {
        let known_losses = self.transport.losses.ranks().len();
        if !self.take_in()? && self.transport.losses.ranks().len() == known_losses {
            self.transport.wait(Duration::MAX);
        }
        Ok(())
    }

    fn others(&self) -> impl Iterator<Item = Rank> + use<> {
        (1..self.ranks.get()).map(Rank)
    }

    fn broadcast(&mut self, signal: &Signal) {
        self.others().for_each(|rank| self.transport.send(rank, signal.encode()));
    }

    fn tell_root(&mut self, signal: &Signal) {
        self.transport.send(Rank::ROOT, signal.encode());
    }
}

fn out_of_turn((from, signal): (Rank, Signal)) -> ! {
    panic!("rank {from} sent {signal:?} out of turn")
}
