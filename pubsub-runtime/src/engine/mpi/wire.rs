//! All of our `unsafe`: sends and receives that own their buffers and never block, and the mapping
//! of the bells' shared memory.
//!
//! rsmpi has no request that owns its buffer, so this calls the C functions. A buffer's heap memory
//! stays where it is, untouched, from the start of its request until MPI reports it complete.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};

use mpi::ffi;
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;
use pubsub_proto::Rank;

/// One tag for everything, so that MPI keeps each pair of ranks in order.
const TAG: c_int = 0;

/// A buffer that MPI may be using.
struct Transfer {
    peer: Rank,
    request: ffi::MPI_Request,
    buffer: Vec<u8>,
}

impl Transfer {
    /// Lets MPI make progress, and tells whether the buffer is ours again.
    fn is_complete(&mut self) -> bool {
        let mut done = 0;
        // SAFETY: the request is live or, once complete, null, which MPI accepts too.
        unsafe { ffi::MPI_Test(&mut self.request, &mut done, ffi::RSMPI_STATUS_IGNORE) };
        done != 0
    }
}

pub(super) struct Wire {
    communicator: SimpleCommunicator,
    sending: Vec<Transfer>,
    /// With the length of each message, in the order of matching.
    receiving: VecDeque<(Transfer, usize)>,
    /// Only the thread that initialised MPI may call it.
    not_send: PhantomData<*const ()>,
}

impl Wire {
    /// MPI must stay initialised while the wire is in use.
    pub(super) fn new(communicator: SimpleCommunicator) -> Self {
        Wire {
            communicator,
            sending: Vec::new(),
            receiving: VecDeque::new(),
            not_send: PhantomData,
        }
    }

    /// Starts a send, and gives the buffer back if it is already complete.
    pub(super) fn send(&mut self, to: Rank, buffer: Vec<u8>) -> Option<Vec<u8>> {
        let length = c_int::try_from(buffer.len()).expect("the window keeps a frame below 2 GiB");
        let mut request = MaybeUninit::uninit();
        // SAFETY: the buffer holds `length` bytes and is kept in the `Transfer`. MPI sets the
        // request, or aborts the job.
        let request = unsafe {
            let (bytes, world) = (buffer.as_ptr().cast(), self.communicator.as_raw());
            ffi::MPI_Isend(
                bytes,
                length,
                ffi::RSMPI_UINT8_T,
                to.0.into(),
                TAG,
                world,
                request.as_mut_ptr(),
            );
            request.assume_init()
        };
        let mut transfer = Transfer { peer: to, request, buffer };
        if transfer.is_complete() {
            return Some(transfer.buffer);
        }
        self.sending.push(transfer);
        None
    }

    /// Hands back the buffers of the sends that have completed since.
    pub(super) fn reap(&mut self, mut completed: impl FnMut(Rank, Vec<u8>)) {
        for transfer in self.sending.extract_if(.., Transfer::is_complete) {
            completed(transfer.peer, transfer.buffer);
        }
    }

    /// The next message. `spare` is asked for a buffer when one is needed.
    pub(super) fn receive(&mut self, spare: impl FnOnce() -> Vec<u8>) -> Option<(Rank, Vec<u8>)> {
        if let Some(message) = self.take_received() {
            return Some(message);
        }
        // A probe that finds nothing may itself have brought a message in.
        let (from, length, mut message) = self.probe().or_else(|| self.probe())?;
        let mut buffer = spare();
        buffer.clear();
        buffer.reserve(length);
        let mut request = MaybeUninit::uninit();
        // SAFETY: the buffer has room for the matched message, whose length fits a `c_int`, and is
        // kept in the `Transfer`. MPI sets the request, or aborts the job.
        let request = unsafe {
            let bytes = buffer.as_mut_ptr().cast();
            ffi::MPI_Imrecv(
                bytes,
                length as c_int,
                ffi::RSMPI_UINT8_T,
                &mut message,
                request.as_mut_ptr(),
            );
            request.assume_init()
        };
        self.receiving.push_back((Transfer { peer: from, request, buffer }, length));
        self.take_received()
    }

    /// Stops waiting for the transfers to and from a dead rank, which may never complete.
    pub(super) fn abandon(&mut self, dead: Rank) {
        // MPI may still use their buffers, so those must never be freed.
        self.sending.extract_if(.., |transfer| transfer.peer == dead).for_each(mem::forget);
        let (abandoned, kept): (VecDeque<_>, _) =
            self.receiving.drain(..).partition(|(transfer, _)| transfer.peer == dead);
        self.receiving = kept;
        mem::forget(abandoned);
    }

    /// The ranks that our unfinished sends are for.
    pub(super) fn awaited_receivers(&self) -> impl Iterator<Item = Rank> {
        self.sending.iter().map(|transfer| transfer.peer)
    }

    /// The sender of the next message, if that has begun to arrive.
    pub(super) fn awaited_sender(&self) -> Option<Rank> {
        self.receiving.front().map(|(transfer, _)| transfer.peer)
    }

    pub(super) fn is_sending(&self) -> bool {
        !self.sending.is_empty()
    }

    fn take_received(&mut self) -> Option<(Rank, Vec<u8>)> {
        if !self.receiving.front_mut()?.0.is_complete() {
            return None;
        }
        let (Transfer { peer, mut buffer, .. }, length) = self.receiving.pop_front()?;
        // SAFETY: the receive is complete, so MPI has written `length` bytes, which were reserved.
        unsafe { buffer.set_len(length) };
        Some((peer, buffer))
    }

    fn probe(&self) -> Option<(Rank, usize, ffi::MPI_Message)> {
        let (mut found, mut length) = (0, 0);
        let (mut message, mut status) =
            (MaybeUninit::uninit(), MaybeUninit::<ffi::MPI_Status>::zeroed());
        // SAFETY: all pointers are to live locals. MPI sets the message when it sets the flag, and
        // a status is plain integers.
        unsafe {
            let (any, world) = (ffi::RSMPI_ANY_SOURCE, self.communicator.as_raw());
            ffi::MPI_Improbe(
                any,
                TAG,
                world,
                &mut found,
                message.as_mut_ptr(),
                status.as_mut_ptr(),
            );
            if found == 0 {
                return None;
            }
            ffi::MPI_Get_count(status.as_ptr(), ffi::RSMPI_UINT8_T, &mut length);
            Some((
                Rank(status.assume_init().MPI_SOURCE as u16),
                length as usize,
                message.assume_init(),
            ))
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        // MPI may still use these buffers, so they must never be freed.
        mem::forget(mem::take(&mut self.sending));
        mem::forget(mem::take(&mut self.receiving));
    }
}

/// The whole of `file` as words that other processes see too. The mapping lasts for good.
#[cfg(target_os = "linux")]
pub(super) fn map_shared_words(
    file: &std::fs::File,
) -> std::io::Result<&'static [std::sync::atomic::AtomicU32]> {
    use rustix::mm::{MapFlags, ProtFlags, mmap};
    let bytes = file.metadata()?.len() as usize;
    // SAFETY: a new mapping overlaps nothing, is aligned to a page, and is never removed. The file
    // is the job's own and keeps its size, and every rank uses it as atomics only.
    unsafe {
        let start = mmap(
            std::ptr::null_mut(),
            bytes,
            ProtFlags::READ | ProtFlags::WRITE,
            MapFlags::SHARED,
            file,
            0,
        )?;
        Ok(std::slice::from_raw_parts(start.cast(), bytes / size_of::<u32>()))
    }
}
