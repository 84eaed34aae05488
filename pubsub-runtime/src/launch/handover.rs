//! The launcher opens the job's files, and passes them to rank 0 over its [line](super::line).

use std::fs::File;
use std::io::{self, IoSlice, IsTerminal};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::Sender;
use std::thread;

use pubsub_proto::Rank;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

use super::line::MAX_DESCRIPTORS;
use crate::Error;
use crate::io::{Files, Streams};

/// Works on a thread that is never joined, since opening a named pipe can wait for ever.
pub(super) fn start(line: UnixStream, files: Files, errors: Sender<Error>) {
    thread::spawn(move || {
        let descriptors = open(&files).unwrap_or_else(|error| {
            drop(errors.send(error));
            Vec::new()
        });
        send(&line, &descriptors.iter().map(AsFd::as_fd).collect::<Vec<_>>());
    });
}

/// Lets a rank print without mpirun, whose own words can then be told from the job's.
pub(super) fn share_standard_streams(line: &UnixStream) {
    send(line, &[io::stdout().as_fd(), io::stderr().as_fd()]);
}

fn send(line: &UnixStream, descriptors: &[BorrowedFd<'_>]) {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let mut parcel = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() {
        parcel.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    let word = Rank::ROOT.0.to_le_bytes();
    if sendmsg(line, &[IoSlice::new(&word)], &mut parcel, SendFlags::empty()).is_err() {
        // The rank is dead, or must not be left waiting.
        let _ = line.shutdown(std::net::Shutdown::Both);
    }
}

fn open(files: &Files) -> Result<Vec<OwnedFd>, Error> {
    let Streams { input, output } = files.open()?;
    let input = input.map(|input| readable_by_a_rank(input.file)).transpose()?;
    Ok([output.file.into()].into_iter().chain(input).collect())
}

/// A rank is not in the terminal's foreground, and reading it would stop the rank.
fn readable_by_a_rank(mut input: File) -> io::Result<OwnedFd> {
    if !input.is_terminal() {
        return Ok(input.into());
    }
    let (reader, mut writer) = io::pipe()?;
    thread::spawn(move || io::copy(&mut input, &mut writer));
    Ok(reader.into())
}
