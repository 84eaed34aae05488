//! A rank's end of its private line to our launcher, whose end is the [`Desk`](super::desk::Desk).
//!
//! mpirun forwards output slowly, mangles large input, and adds its own words to any exit code but
//! 0. So the launcher opens the job's files and hands them over, and rank 0 tells it the status.
//! A line also closes with the process at either end, which is how a death is noticed.
//!
//! A rank sends its number, then a [`KNOCK`] if it wants the files, and last its [`Status`]. The
//! launcher sends ranks' numbers: 0 comes with descriptors, first of its standard output and error
//! and then of the files, and any other is that of a lost rank.

use std::env;
use std::io::{self, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use pubsub_proto::Rank;
use rustix::io::{fcntl_dupfd_cloexec, retry_on_intr};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

use super::signals;
use crate::Status;
use crate::engine::mpi::LossReporter;
use crate::io::{Files, Stream, Streams, output_name};

pub(super) const ADDRESS_VARIABLE: &str = "PUBSUB_LAUNCHER_SOCKET";
/// Set when all ranks are on the launcher's host. Otherwise only rank 0 has a line.
pub(super) const ONE_HOST_VARIABLE: &str = "PUBSUB_LAUNCHER_WATCHES_ALL";

pub(super) const MAX_DESCRIPTORS: usize = 2;
pub(super) const KNOCK: u8 = u8::MAX;

/// Just below the usual limit on open files.
const HIGH_DESCRIPTOR: i32 = 1000;

pub(super) struct Line {
    socket: Arc<UnixStream>,
    parcels: Receiver<Vec<OwnedFd>>,
}

impl Line {
    /// Whether our launcher started this job, on whatever host.
    pub(super) fn is_offered() -> bool {
        env::var_os(ADDRESS_VARIABLE).is_some()
    }

    /// Takes over the launcher's standard output and error. `None` unless it is on this host and
    /// expects `rank`, and an error if it has gone.
    pub(super) fn connect(rank: Rank, losses: LossReporter) -> io::Result<Option<Self>> {
        let is_one_host = env::var_os(ONE_HOST_VARIABLE).is_some();
        let address = env::var_os(ADDRESS_VARIABLE).filter(|_| is_one_host || rank == Rank::ROOT);
        let socket = match address.map(UnixStream::connect) {
            Some(Ok(socket)) => socket,
            Some(Err(error)) if is_one_host => return Err(error),
            _ => return Ok(None),
        };
        // Linux closes a dying process's descriptors from the highest down. Ours must close before
        // those that mpirun watches, or a rank that it kills in turn could seem to have died first.
        let raised = fcntl_dupfd_cloexec(&socket, HIGH_DESCRIPTOR).ok();
        let socket = Arc::new(raised.map_or(socket, UnixStream::from));
        (&*socket).write_all(&rank.0.to_le_bytes())?;
        let (incoming, (arrived, parcels)) = (Arc::clone(&socket), mpsc::channel::<Vec<_>>());
        thread::spawn(move || {
            while let Some((rank, descriptors)) = hear(&incoming) {
                match rank {
                    Rank::ROOT => drop(arrived.send(descriptors)),
                    lost => losses.report(lost),
                }
            }
            // The launcher has died or given the job up, and the main thread may be stuck in MPI.
            signals::finish_writing(rank.0.into());
            signal_hook::low_level::exit(Status::Failed as i32);
        });
        if let [stdout, stderr] = &parcels.recv().unwrap_or_default()[..] {
            rustix::stdio::dup2_stdout(stdout)?;
            rustix::stdio::dup2_stderr(stderr)?;
        }
        Ok(Some(Line { socket, parcels }))
    }

    /// The job's files. `None` if the launcher could not open them, which it reports itself.
    pub(super) fn receive(&self, files: &Files) -> io::Result<Option<Streams>> {
        (&*self.socket).write_all(&[KNOCK])?;
        let mut descriptors = self.parcels.recv().unwrap_or_default().into_iter();
        let mut stream =
            |name| Some(Stream { file: descriptors.next()?.into(), name, limit: None });
        let output = stream(output_name(files.output.as_deref()));
        let input = files.input.as_ref().and_then(|input| stream(input.to_string()));
        Ok(output.map(|output| Streams { input, output }))
    }

    pub(super) fn report(self, status: Status) {
        // A launcher that has gone has no use for it.
        let _ = (&*self.socket).write_all(&[status as u8]);
    }
}

/// The launcher's next word, or `None` once the line is closed.
fn hear(socket: &UnixStream) -> Option<(Rank, Vec<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let (mut parcel, mut word) = (RecvAncillaryBuffer::new(&mut space), [0; 2]);
    let heard = retry_on_intr(|| {
        recvmsg(socket, &mut [IoSliceMut::new(&mut word)], &mut parcel, RecvFlags::WAITALL)
    });
    let descriptors = match parcel.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(descriptors)) => descriptors.collect(),
        _ => Vec::new(),
    };
    (heard.ok()?.bytes == word.len()).then_some((Rank(u16::from_le_bytes(word)), descriptors))
}
