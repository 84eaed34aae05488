//! The launcher's end of the ranks' [lines](super::line): it sees who comes, who ends and who dies.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token, Waker};
use pubsub_proto::Rank;
use tempfile::TempDir;

use super::handover;
use super::line::KNOCK;
use crate::io::Files;
use crate::{Error, Status};

/// Any other token is a rank.
const DOOR: Token = Token(usize::MAX - 1);
const CLOSING: Token = Token(usize::MAX - 2);

/// After a death, the time that mpirun has to end the job, or the others have to finalise MPI.
const GRACE: Duration = Duration::from_secs(3);
/// A rank that dies before it has a line is noticed only by its absence.
const LONGEST_GAP_BETWEEN_ARRIVALS: Duration = Duration::from_secs(30);

pub(super) struct Desk {
    address: PathBuf,
    closing: Waker,
    clerk: JoinHandle<io::Result<Record>>,
    errors: Receiver<Error>,
}

/// What the launcher saw of the job.
pub(super) struct Record {
    pub(super) visit: Visit,
    /// Whether every rank initialised MPI, and rank 0 asked for the files.
    pub(super) has_begun: bool,
    pub(super) has_lost_a_rank: bool,
}

/// How the job ended.
#[derive(Clone, Copy)]
pub(super) enum Visit {
    /// Rank 0 ran on another host, or not at all.
    Never,
    /// With the first rank that died, if every rank had a line.
    Died(Option<Rank>),
    Ended(Status),
}

/// Which ranks have a line.
#[derive(Clone, Copy)]
pub(super) enum Callers {
    Root,
    All { ranks: usize, survive: bool },
}

impl Desk {
    pub(super) fn open(files: Files, callers: Callers) -> io::Result<Self> {
        // Only this user can enter the directory, so nobody else can ask for the files.
        let private = std::fs::Permissions::from_mode(0o700);
        let directory = tempfile::Builder::new().prefix("pubsub").permissions(private).tempdir()?;
        let address = directory.path().join("desk");
        let listener = UnixListener::bind(&address)?;
        listener.set_nonblocking(true)?;
        let poll = Poll::new()?;
        poll.registry().register(&mut SourceFd(&listener.as_raw_fd()), DOOR, Interest::READABLE)?;
        let closing = Waker::new(poll.registry(), CLOSING)?;
        let (error_sender, errors) = mpsc::channel();
        let (ranks, survive) = match callers {
            Callers::Root => (None, false),
            Callers::All { ranks, survive } => (Some(ranks), survive),
        };
        let clerk = Clerk {
            poll,
            door: Some((listener, directory)),
            lines: BTreeMap::new(),
            absent: ranks.unwrap_or(1),
            sees_all: ranks.is_some(),
            survive,
            files: Some(files),
            errors: error_sender,
            visit: Visit::Never,
            has_lost_a_rank: false,
            deadline: None,
        };
        Ok(Desk { address, closing, clerk: thread::spawn(|| clerk.serve()), errors })
    }

    pub(super) fn address(&self) -> &Path {
        &self.address
    }

    /// Waking this closes every line, on which the ranks finish their writes and exit.
    pub(super) fn hang_up(&self) -> &Waker {
        &self.closing
    }

    /// To be called once mpirun has ended.
    pub(super) fn close(self) -> Result<Record, Error> {
        self.closing.wake()?;
        let record = self.clerk.join().expect("the clerk does not panic")?;
        self.errors.try_recv().map_or(Ok(record), Err)
    }
}

struct Clerk {
    /// It tells of events in their order, so the first death is not one that mpirun caused.
    poll: Poll,
    /// Removed once all have come, so that nothing is left if we are killed.
    door: Option<(UnixListener, TempDir)>,
    lines: BTreeMap<Rank, Caller>,
    absent: usize,
    sees_all: bool,
    survive: bool,
    /// Until rank 0 asks for them, which it does when every rank has initialised MPI.
    files: Option<Files>,
    errors: Sender<Error>,
    visit: Visit,
    has_lost_a_rank: bool,
    /// When to hang up on the ranks that are left, which ends them.
    deadline: Option<Instant>,
}

struct Caller {
    line: UnixStream,
    has_reported: bool,
}

impl Clerk {
    fn serve(mut self) -> io::Result<Record> {
        let mut events = Events::with_capacity(256);
        loop {
            let patience = self.deadline.map(|at| at.saturating_duration_since(Instant::now()));
            match self.poll.poll(&mut events, patience) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                polled => polled?,
            }
            for event in &events {
                match event.token() {
                    DOOR => self.admit()?,
                    CLOSING => self.deadline = Some(Instant::now()),
                    Token(rank) => self.listen_to(Rank(rank as u16))?,
                }
            }
            if self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                let is_cut_short = matches!(self.visit, Visit::Never) && !self.lines.is_empty();
                return Ok(Record {
                    visit: if is_cut_short { Visit::Died(None) } else { self.visit },
                    has_begun: self.files.is_none(),
                    has_lost_a_rank: self.has_lost_a_rank,
                });
            }
        }
    }

    fn admit(&mut self) -> io::Result<()> {
        while let Some((listener, _)) = &self.door {
            let mut line = match listener.accept() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                accepted => accepted?.0,
            };
            let mut number = [0; 2];
            line.set_nonblocking(false)?;
            if line.read_exact(&mut number).is_err() {
                self.give_up(None);
                continue;
            }
            handover::share_standard_streams(&line);
            line.set_nonblocking(true)?;
            let rank = Rank(u16::from_le_bytes(number));
            let descriptor = line.as_raw_fd();
            let source = &mut SourceFd(&descriptor);
            self.poll.registry().register(source, Token(rank.index()), Interest::READABLE)?;
            self.lines.insert(rank, Caller { line, has_reported: false });
            self.absent -= 1;
            if self.survive && matches!(self.visit, Visit::Never) {
                self.deadline =
                    (self.absent > 0).then(|| Instant::now() + LONGEST_GAP_BETWEEN_ARRIVALS);
            }
            self.door.take_if(|_| self.absent == 0);
        }
        Ok(())
    }

    fn listen_to(&mut self, rank: Rank) -> io::Result<()> {
        while let Some(caller) = self.lines.get_mut(&rank) {
            let mut code = [0];
            match caller.line.read_exact(&mut code) {
                Ok(()) if code == [KNOCK] => {
                    if let Some(files) = self.files.take() {
                        handover::start(caller.line.try_clone()?, files, self.errors.clone());
                    }
                }
                Ok(()) => {
                    caller.has_reported = true;
                    if rank == Rank::ROOT {
                        self.end(code[0]);
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => {
                    if self.lines.remove(&rank).is_some_and(|caller| !caller.has_reported) {
                        self.lose(rank);
                    }
                }
            }
        }
        Ok(())
    }

    fn end(&mut self, code: u8) {
        let status = [Status::Done, Status::BadInput].into_iter().find(|&it| it as u8 == code);
        if matches!(self.visit, Visit::Never) {
            self.visit = Visit::Ended(status.unwrap_or(Status::Failed));
        }
        if self.has_lost_a_rank {
            self.hang_up_within(GRACE);
        }
    }

    fn lose(&mut self, rank: Rank) {
        self.has_lost_a_rank = true;
        let is_running = self.files.is_none() && matches!(self.visit, Visit::Never);
        if !(self.survive && is_running && rank != Rank::ROOT) {
            return self.give_up(self.sees_all.then_some(rank));
        }
        // Rank 0 hears last, so that whatever it does about the loss comes as no surprise.
        for caller in self.lines.values_mut().rev() {
            // If this one is dead too, we hear of it next.
            let _ = caller.line.write_all(&rank.0.to_le_bytes());
        }
    }

    fn give_up(&mut self, dead: Option<Rank>) {
        let is_news = matches!(self.visit, Visit::Never);
        if is_news {
            self.visit = Visit::Died(dead);
        }
        // An mpirun that survives deaths ends nobody.
        self.hang_up_within(if is_news && self.survive { Duration::ZERO } else { GRACE });
    }

    fn hang_up_within(&mut self, time: Duration) {
        self.deadline = self.deadline.into_iter().chain([Instant::now() + time]).min();
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        // The thread that hands over the files may still hold a copy of the line.
        let _ = self.line.shutdown(Shutdown::Both);
    }
}
