//! A private line between our launcher and a rank 0 on the same host.
//!
//! mpirun forwards output slowly, mangles large input, and adds its own words to any exit code but
//! 0. So the launcher opens the job's files and hands them over, and rank 0 tells it the status.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, IsTerminal, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::{env, process};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use crate::io::{Files, Stream, Streams, output_name};
use crate::{Error, Status};

pub(super) const ADDRESS_VARIABLE: &str = "PUBSUB_LAUNCHER_SOCKET";

/// Standard error, the output and the input.
const MAX_DESCRIPTORS: usize = 3;
/// Asks for the files. Any other byte from rank 0 is a [`Status`].
const KNOCK: [u8; 1] = [u8::MAX];

/// The launcher's end.
pub(super) struct Desk {
    address: PathBuf,
    clerk: JoinHandle<Result<Visit, Error>>,
}

/// What the launcher saw of rank 0.
pub(super) enum Visit {
    /// It ran on another host, or not at all.
    Never,
    Died,
    Ended(Status),
}

impl Desk {
    pub(super) fn open(files: Files) -> io::Result<Self> {
        // Only this user can enter the directory, so nobody else can ask for the files.
        let directory =
            tempfile::Builder::new().prefix("pubsub").permissions(private()).tempdir()?;
        let address = directory.path().join("desk");
        let listener = UnixListener::bind(&address)?;
        let clerk = thread::spawn(move || {
            let (line, _) = listener.accept()?;
            drop(directory);
            serve(line, &files)
        });
        Ok(Desk { address, clerk })
    }

    pub(super) fn address(&self) -> &Path {
        &self.address
    }

    /// To be called once mpirun has ended.
    pub(super) fn close(self) -> Result<Visit, Error> {
        // If rank 0 never came, this ends the clerk's wait.
        drop(UnixStream::connect(&self.address));
        self.clerk.join().expect("the clerk does not panic")
    }
}

fn private() -> std::fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o700)
}

fn serve(mut line: UnixStream, files: &Files) -> Result<Visit, Error> {
    let mut code = KNOCK;
    if line.read(&mut code)? == 0 {
        return Ok(Visit::Never);
    }
    if code == KNOCK {
        hand_over(&line, files)?;
        // If rank 0 dies first, `code` stays what no status is.
        let _ = line.read_exact(&mut code);
    }
    // Rank 0 takes the closing of the line for our death, so it stays open until rank 0 is gone.
    let _ = io::copy(&mut line, &mut io::sink());
    let statuses = [Status::Done, Status::Failed, Status::BadInput];
    Ok(statuses
        .into_iter()
        .find(|&status| status as u8 == code[0])
        .map_or(Visit::Died, Visit::Ended))
}

fn hand_over(line: &UnixStream, files: &Files) -> Result<(), Error> {
    let Streams { input, output } = files.open()?;
    let input = input.map(|input| readable_by_a_rank(input.file)).transpose()?;
    let stderr = io::stderr();
    let descriptors: Vec<BorrowedFd<'_>> = [stderr.as_fd(), output.file.as_fd()]
        .into_iter()
        .chain(input.as_ref().map(AsFd::as_fd))
        .collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let mut parcel = SendAncillaryBuffer::new(&mut space);
    parcel.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(line, &[IoSlice::new(&KNOCK)], &mut parcel, SendFlags::empty())
        .map_err(io::Error::from)?;
    Ok(())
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

/// Rank 0's end.
pub(super) struct Line(UnixStream);

impl Line {
    /// Whether our launcher started this job, on whatever host.
    pub(super) fn is_offered() -> bool {
        env::var_os(ADDRESS_VARIABLE).is_some()
    }

    /// `None` unless our launcher is on this host.
    pub(super) fn connect() -> Option<Self> {
        UnixStream::connect(env::var_os(ADDRESS_VARIABLE)?).ok().map(Line)
    }

    /// Takes over the launcher's standard error and the job's files. `None` if the launcher could
    /// not open them, which it reports itself.
    pub(super) fn receive(&self, files: &Files) -> io::Result<Option<Streams>> {
        (&self.0).write_all(&KNOCK)?;
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
        let mut parcel = RecvAncillaryBuffer::new(&mut space);
        recvmsg(&self.0, &mut [IoSliceMut::new(&mut [0])], &mut parcel, RecvFlags::empty())?;
        let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = parcel.drain().next() else {
            return Ok(None);
        };
        descriptors.next().map(rustix::stdio::dup2_stderr).transpose()?;
        let mut stream =
            |name| Some(Stream { file: descriptors.next()?.into(), name, limit: None });
        let output = stream(output_name(files.output.as_deref()));
        let input = files.input.as_ref().and_then(|input| stream(input.to_string()));
        self.die_with_launcher()?;
        Ok(output.map(|output| Streams { input, output }))
    }

    pub(super) fn report(mut self, status: Status) {
        // A launcher that has gone has no use for it.
        let _ = self.0.write_all(&[status as u8]);
    }

    /// A launcher that is killed outright cannot end the job, so rank 0 does.
    fn die_with_launcher(&self) -> io::Result<()> {
        let mut line = self.0.try_clone()?;
        thread::spawn(move || {
            let _ = line.read_exact(&mut [0]);
            process::exit(Status::Failed as i32);
        });
        Ok(())
    }
}
