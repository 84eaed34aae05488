//! All of our `unsafe`: sends and receives that own their buffers and never block, and the mapping
//! of the bells' shared memory.
//!
//! rsmpi has no request that owns its buffer, so this calls the C functions. A buffer's heap memory
//! stays where it is, untouched, from the start of its request until MPI reports it complete.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};

use mpi::ffi;
use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;
use pubsub_proto::Rank;

/// One tag for everything, so that MPI keeps each pair of ranks in order.
const TAG: c_int = 0;
/// Under [`Reception::Posted`], for a long frame whose notice keeps its place in that order.
const ANNOUNCED_TAG: c_int = 1;
/// A longer send usually waits for its receiver, so asking about it at once is in vain.
const EAGER_BYTES: usize = 4000;

/// How frames are received. All ranks must agree on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reception {
    /// Each is matched first, and then received at its length.
    Probing,
    /// A receive for a short frame is posted ahead, which saves a third of its latency. A long frame
    /// costs a second message: a notice of its length, which is shorter than any frame.
    Posted,
}

/// A buffer that MPI may be using.
struct Transfer {
    request: ffi::MPI_Request,
    buffer: Vec<u8>,
    length: usize,
    /// MPI has freed the request.
    is_done: bool,
}

impl Transfer {
    /// Makes room for `length` bytes, and lets `start` begin the request that fills it.
    ///
    /// # Safety
    /// `start` must set the request, to one that writes no more bytes than it is told to.
    #[inline]
    unsafe fn incoming(
        length: usize,
        mut buffer: Vec<u8>,
        start: impl FnOnce(*mut c_void, c_int, *mut ffi::MPI_Request) -> c_int,
    ) -> Self {
        buffer.clear();
        buffer.reserve(length);
        let mut request = MaybeUninit::uninit();
        // Every length has come from MPI or from a notice, as a `c_int`.
        start(buffer.as_mut_ptr().cast(), length as c_int, request.as_mut_ptr());
        // SAFETY: `start` has set it.
        Transfer { request: unsafe { request.assume_init() }, buffer, length, is_done: false }
    }

    /// Starts to receive a message that a probe has matched.
    fn receive(mut message: ffi::MPI_Message, length: usize, buffer: Vec<u8>) -> Self {
        // SAFETY: the message is live and has this length. MPI sets the request, or aborts the job.
        unsafe {
            Self::incoming(length, buffer, |bytes, length, request| {
                ffi::MPI_Imrecv(bytes, length, ffi::RSMPI_UINT8_T, &mut message, request)
            })
        }
    }

    /// Starts to receive a message of `length` bytes at most, which may not have been sent yet.
    fn expect(
        communicator: &SimpleCommunicator,
        (from, tag): (c_int, c_int),
        length: usize,
        buffer: Vec<u8>,
    ) -> Self {
        let world = communicator.as_raw();
        // SAFETY: MPI writes `length` bytes at most. It sets the request, or aborts the job.
        unsafe {
            Self::incoming(length, buffer, |bytes, length, request| {
                ffi::MPI_Irecv(bytes, length, ffi::RSMPI_UINT8_T, from, tag, world, request)
            })
        }
    }

    /// Lets MPI make progress, and tells whether the buffer is ours again.
    fn is_complete(&mut self) -> bool {
        if !self.is_done {
            let mut done = 0;
            // SAFETY: the request is live.
            unsafe { ffi::MPI_Test(&mut self.request, &mut done, ffi::RSMPI_STATUS_IGNORE) };
            self.is_done = done != 0;
        }
        self.is_done
    }

    /// For a live receive from any rank: its sender once it is complete. It then has its length.
    fn sender_if_complete(&mut self) -> Option<Rank> {
        let (mut done, mut status) = (0, MaybeUninit::<ffi::MPI_Status>::zeroed());
        // SAFETY: the request is live, and a status is plain integers.
        let status = unsafe {
            ffi::MPI_Test(&mut self.request, &mut done, status.as_mut_ptr());
            status.assume_init_ref()
        };
        let (from, length) = (done != 0).then(|| sender_and_length(status))?;
        (self.length, self.is_done) = (length, true);
        Some(from)
    }

    /// The message of a complete receive.
    fn into_message(mut self) -> Vec<u8> {
        assert!(self.is_done);
        // SAFETY: the receive is complete, so MPI has written `length` bytes, which were reserved.
        unsafe { self.buffer.set_len(self.length) };
        self.buffer
    }
}

fn sender_and_length(status: &ffi::MPI_Status) -> (Rank, usize) {
    let mut length = 0;
    // SAFETY: MPI has filled the status in, for a message of bytes.
    unsafe { ffi::MPI_Get_count(status, ffi::RSMPI_UINT8_T, &mut length) };
    (Rank(status.MPI_SOURCE as u16), length as usize)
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
        self.push(peer, transfer);
        None
    }

    fn push(&mut self, peer: Rank, transfer: Transfer) {
        self.0.entry(peer).or_default().push_back(transfer);
    }

    /// The oldest transfer of some peer, if it is complete. All are asked about in one call, since
    /// a call that finds nothing may give up the processor.
    #[inline]
    fn take_complete(&mut self) -> Option<(Rank, Transfer)> {
        if self.0.is_empty() {
            return None;
        }
        let is_done = |queue: &VecDeque<Transfer>| queue[0].is_done;
        if !self.0.values().any(is_done) {
            self.test_oldest();
        }
        let (&peer, queue) = self.0.iter_mut().find(|(_, queue)| is_done(queue))?;
        let transfer = queue.pop_front()?;
        if queue.is_empty() {
            self.0.remove(&peer);
        }
        Some((peer, transfer))
    }

    #[inline(never)]
    fn test_oldest(&mut self) {
        let mut oldest: Vec<_> = self.0.values_mut().map(|queue| &mut queue[0]).collect();
        let mut requests: Vec<_> = oldest.iter().map(|transfer| transfer.request).collect();
        let (mut done, mut places) = (0, vec![0; requests.len()]);
        // SAFETY: the requests are live, and `places` has room for them all. Those that MPI frees
        // are marked done below, and never given to it again.
        unsafe {
            ffi::MPI_Testsome(
                requests.len() as c_int,
                requests.as_mut_ptr(),
                &mut done,
                places.as_mut_ptr(),
                ffi::RSMPI_STATUSES_IGNORE,
            );
        }
        for &place in &places[..done.max(0) as usize] {
            oldest[place as usize].is_done = true;
        }
    }
}

pub(super) struct Wire {
    communicator: SimpleCommunicator,
    sending: Queues,
    receiving: Queues,
    reception: Reception,
    posted: Option<Transfer>,
    /// Only the thread that initialised MPI may call it.
    not_send: PhantomData<*const ()>,
}

impl Wire {
    /// MPI must stay initialised while the wire is in use.
    pub(super) fn new(communicator: SimpleCommunicator, reception: Reception) -> Self {
        Wire {
            communicator,
            sending: Queues::default(),
            receiving: Queues::default(),
            reception,
            posted: None,
            not_send: PhantomData,
        }
    }

    /// Starts a send, and gives the buffer back if it is already complete.
    pub(super) fn send(&mut self, to: Rank, buffer: Vec<u8>) -> Option<Vec<u8>> {
        if self.reception == Reception::Posted && buffer.len() > EAGER_BYTES {
            self.send_tagged(to, TAG, (buffer.len() as c_int).to_le_bytes().into());
            return self.send_tagged(to, ANNOUNCED_TAG, buffer);
        }
        self.send_tagged(to, TAG, buffer)
    }

    fn send_tagged(&mut self, to: Rank, tag: c_int, buffer: Vec<u8>) -> Option<Vec<u8>> {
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
                tag,
                world,
                request.as_mut_ptr(),
            );
            request.assume_init()
        };
        let transfer = Transfer { request, length: buffer.len(), buffer, is_done: false };
        if transfer.length > EAGER_BYTES {
            self.sending.push(to, transfer);
            return None;
        }
        self.sending.start(to, transfer).map(|transfer| transfer.buffer)
    }

    /// Hands back the buffers of the sends that have completed since.
    pub(super) fn reap(&mut self, mut completed: impl FnMut(Vec<u8>)) {
        while let Some((_, transfer)) = self.sending.take_complete() {
            completed(transfer.buffer);
        }
    }

    /// The next message. `spare` is asked for a buffer when one is needed.
    pub(super) fn receive(
        &mut self,
        mut spare: impl FnMut() -> Vec<u8>,
    ) -> Option<(Rank, Vec<u8>)> {
        loop {
            if let Some((from, transfer)) = self.receiving.take_complete() {
                return Some((from, transfer.into_message()));
            }
            let (from, transfer) = match self.reception {
                Reception::Probing => {
                    // A probe that finds nothing may itself have brought a message in.
                    let ((from, length), message) = self.probe().or_else(|| self.probe())?;
                    (from, Transfer::receive(message, length, spare()))
                }
                Reception::Posted => self.take_posted(&mut spare)?,
            };
            if let Some(transfer) = self.receiving.start(from, transfer) {
                return Some((from, transfer.into_message()));
            }
        }
    }

    fn take_posted(&mut self, spare: impl FnOnce() -> Vec<u8>) -> Option<(Rank, Transfer)> {
        // SAFETY: a constant of the MPI library.
        let anyone = (unsafe { ffi::RSMPI_ANY_SOURCE }, TAG);
        let post = || Transfer::expect(&self.communicator, anyone, EAGER_BYTES, spare());
        let from = self.posted.get_or_insert_with(post).sender_if_complete()?;
        let transfer = self.posted.take()?;
        if transfer.length != size_of::<c_int>() {
            return Some((from, transfer));
        }
        let notice = transfer.into_message();
        let length = c_int::from_le_bytes(*notice.first_chunk()?) as usize;
        let source = (from.0.into(), ANNOUNCED_TAG);
        Some((from, Transfer::expect(&self.communicator, source, length, notice)))
    }

    /// Withdraws the posted receive. A message that it has caught is lost.
    pub(super) fn stop_receiving(&mut self) {
        if let Some(mut posted) = self.posted.take() {
            // SAFETY: the request is live. Once it is cancelled, waiting for it needs no other rank.
            unsafe {
                ffi::MPI_Cancel(&mut posted.request);
                ffi::MPI_Wait(&mut posted.request, ffi::RSMPI_STATUS_IGNORE);
            }
        }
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

    fn probe(&self) -> Option<((Rank, usize), ffi::MPI_Message)> {
        let mut found = 0;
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
            (found != 0)
                .then(|| (sender_and_length(status.assume_init_ref()), message.assume_init()))
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        // MPI may still use these buffers, so they must never be freed.
        mem::forget(mem::take(&mut self.sending));
        mem::forget(mem::take(&mut self.receiving));
        mem::forget(self.posted.take());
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
