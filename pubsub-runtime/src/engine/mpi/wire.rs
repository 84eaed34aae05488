//! All of our `unsafe`: sends and receives that own their buffers and never block, and the mapping
//! of the bells' shared memory.
//!
//! rsmpi has no request that owns its buffer, so this calls the C functions. A buffer's heap memory
//! stays where it is, untouched, from the start of its request until MPI reports it complete.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, VecDeque};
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
    request: ffi::MPI_Request,
    buffer: Vec<u8>,
    length: usize,
}

impl Transfer {
    /// Starts to receive a message that a probe has matched.
    fn receive(mut message: ffi::MPI_Message, length: usize, mut buffer: Vec<u8>) -> Self {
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
        Transfer { request, buffer, length }
    }

    /// Lets MPI make progress, and tells whether the buffer is ours again.
    fn is_complete(&mut self) -> bool {
        let mut done = 0;
        // SAFETY: the request is live or, once complete, null, which MPI accepts too.
        unsafe { ffi::MPI_Test(&mut self.request, &mut done, ffi::RSMPI_STATUS_IGNORE) };
        done != 0
    }
}

/// The unfinished transfers of each peer that has any, oldest first. Only the oldest is asked
/// about, which keeps a peer's frames in order and lets no slow peer hold up another.
#[derive(Default)]
struct Queues(BTreeMap<Rank, VecDeque<Transfer>>);

impl Queues {
    /// Gives the transfer back if it is complete and nothing is before it.
    fn start(&mut self, peer: Rank, mut transfer: Transfer) -> Option<Transfer> {
        if !self.0.contains_key(&peer) && transfer.is_complete() {
            return Some(transfer);
        }
        self.0.entry(peer).or_default().push_back(transfer);
        None
    }

    /// The first complete transfer of a peer from `first` on.
    fn take_complete(&mut self, first: Rank) -> Option<(Rank, Transfer)> {
        let (peer, queue) = self
            .0
            .range_mut(first..)
            .find_map(|(&peer, queue)| queue[0].is_complete().then_some((peer, queue)))?;
        let transfer = queue.pop_front()?;
        if queue.is_empty() {
            self.0.remove(&peer);
        }
        Some((peer, transfer))
    }
}

pub(super) struct Wire {
    communicator: SimpleCommunicator,
    sending: Queues,
    receiving: Queues,
    /// Only the thread that initialised MPI may call it.
    not_send: PhantomData<*const ()>,
}

impl Wire {
    /// MPI must stay initialised while the wire is in use.
    pub(super) fn new(communicator: SimpleCommunicator) -> Self {
        Wire {
            communicator,
            sending: Queues::default(),
            receiving: Queues::default(),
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
        let transfer = Transfer { request, length: buffer.len(), buffer };
        self.sending.start(to, transfer).map(|transfer| transfer.buffer)
    }

    /// Hands back the buffers of the sends that have completed since.
    pub(super) fn reap(&mut self, mut completed: impl FnMut(Vec<u8>)) {
        let mut first = Rank(0);
        while let Some((peer, transfer)) = self.sending.take_complete(first) {
            first = peer;
            completed(transfer.buffer);
        }
    }

    /// The next message. `spare` is asked for a buffer when one is needed.
    pub(super) fn receive(
        &mut self,
        mut spare: impl FnMut() -> Vec<u8>,
    ) -> Option<(Rank, Vec<u8>)> {
        let (from, Transfer { mut buffer, length, .. }) = loop {
            if let Some(complete) = self.receiving.take_complete(Rank(0)) {
                break complete;
            }
            // A probe that finds nothing may itself have brought a message in.
            let (from, length, message) = self.probe().or_else(|| self.probe())?;
            let transfer = Transfer::receive(message, length, spare());
            if let Some(transfer) = self.receiving.start(from, transfer) {
                break (from, transfer);
            }
        };
        // SAFETY: the receive is complete, so MPI has written `length` bytes, which were reserved.
        unsafe { buffer.set_len(length) };
        Some((from, buffer))
    }

    /// Stops waiting for the transfers to and from a dead rank, which may never complete.
    pub(super) fn abandon(&mut self, dead: Rank) {
        // MPI may still use their buffers, so those must never be freed.
        mem::forget((self.sending.0.remove(&dead), self.receiving.0.remove(&dead)));
    }

    /// The ranks that our unfinished sends are for.
    pub(super) fn awaited_receivers(&self) -> impl Iterator<Item = Rank> {
        self.sending.0.keys().copied()
    }

    /// The ranks whose messages have begun to arrive.
    pub(super) fn awaited_senders(&self) -> impl Iterator<Item = Rank> {
        self.receiving.0.keys().copied()
    }

    pub(super) fn is_sending(&self) -> bool {
        !self.sending.0.is_empty()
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

/// The whole of a file as words that other processes see too.
#[cfg(target_os = "linux")]
pub(super) struct SharedWords(&'static [std::sync::atomic::AtomicU32]);

#[cfg(target_os = "linux")]
impl SharedWords {
    pub(super) fn map(file: &std::fs::File) -> std::io::Result<Self> {
        use rustix::mm::{MapFlags, ProtFlags, mmap};
        let bytes = file.metadata()?.len() as usize;
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a new mapping overlaps nothing, is aligned to a page, and lasts until `drop`. The
        // file is the job's own and keeps its size, and every rank uses it as atomics only.
        unsafe {
            let start = mmap(std::ptr::null_mut(), bytes, access, MapFlags::SHARED, file, 0)?;
            Ok(SharedWords(std::slice::from_raw_parts(start.cast(), bytes / size_of::<u32>())))
        }
    }

    pub(super) fn words(&self) -> &[std::sync::atomic::AtomicU32] {
        self.0
    }
}

#[cfg(target_os = "linux")]
impl Drop for SharedWords {
    fn drop(&mut self) {
        let words = mem::take(&mut self.0);
        // SAFETY: this is the mapping of `map`, and `words` lent it for no longer than `self` lives.
        let _ = unsafe { rustix::mm::munmap(words.as_ptr().cast_mut().cast(), size_of_val(words)) };
    }
}
