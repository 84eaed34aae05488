//! The shared memory behind the bells: one futex for each rank.
//!
//! Rank 0 makes a file in memory, and the others open it through `/proc`, so nothing is left
//! behind however the job ends.

use std::fs::{self, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use pubsub_proto::{Rank, RankCount};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::thread::{CpuSet, futex, sched_getaffinity};
use serde::{Deserialize, Serialize};

use super::wire::SharedWords;

/// Each rank's word has a cache line to itself.
const WORDS_A_RANK: usize = 16;

const AWAKE: u32 = 0;
const RUNG: u32 = 1;
const ASLEEP: u32 = 2;

/// The file stays open, since the other ranks find it by its descriptor.
#[derive(Clone)]
pub(super) struct Board(Arc<(SharedWords, File)>);

/// Where a board is, if the reader is on the same host.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Whereabouts {
    path: PathBuf,
    /// Random, so that no file on another host is taken for it.
    name: String,
}

impl Board {
    pub(super) fn create(ranks: RankCount) -> Option<(Board, Whereabouts)> {
        let process = std::process::id();
        let name = format!("pubsub-bells-{:016x}", RandomState::new().hash_one(process));
        let file = File::from(memfd_create(&name, MemfdFlags::CLOEXEC).ok()?);
        file.set_len((words(ranks) * size_of::<AtomicU32>()) as u64).ok()?;
        let path = format!("/proc/{process}/fd/{}", file.as_raw_fd()).into();
        Some((Board::map(file)?, Whereabouts { path, name }))
    }

    pub(super) fn open(Whereabouts { path, name }: &Whereabouts) -> Option<Board> {
        fs::read_link(path).ok()?.to_str()?.contains(name).then_some(())?;
        Board::map(OpenOptions::new().read(true).write(true).open(path).ok()?)
    }

    fn map(file: File) -> Option<Board> {
        Some(Board(Arc::new((SharedWords::map(&file).ok()?, file))))
    }

    pub(super) fn ring(&self, rank: Rank) {
        if self.word(rank).swap(RUNG, SeqCst) == ASLEEP {
            // If this fails, the sleep ends by itself.
            let _ = futex::wake(self.word(rank), futex::Flags::empty(), 1);
        }
    }

    pub(super) fn is_rung(&self, rank: Rank) -> bool {
        self.word(rank).load(SeqCst) == RUNG
    }

    /// Tells whether `rank` has been rung, and lets its next sleep ignore that ring.
    pub(super) fn take_ring(&self, rank: Rank) -> bool {
        self.is_rung(rank) && self.word(rank).swap(AWAKE, SeqCst) == RUNG
    }

    /// Returns at once if `rank` has been rung since its last sleep. Tells whether it was rung.
    pub(super) fn sleep(&self, rank: Rank, longest: Duration) -> bool {
        let word = self.word(rank);
        if word.compare_exchange(AWAKE, ASLEEP, SeqCst, SeqCst).is_ok() {
            // A time-out, a signal and a ring that came first are all errors, and all mean "look again".
            let _ =
                futex::wait(word, futex::Flags::empty(), ASLEEP, longest.try_into().ok().as_ref());
        }
        word.swap(AWAKE, SeqCst) == RUNG
    }

    fn word(&self, rank: Rank) -> &AtomicU32 {
        &self.0.0.words()[rank.index() * WORDS_A_RANK]
    }
}

/// The processors that this thread may run on.
pub(super) fn processors() -> Vec<usize> {
    let allowed = sched_getaffinity(None).unwrap_or_default();
    (0..CpuSet::MAX_CPU).filter(|&processor| allowed.is_set(processor)).collect()
}

fn words(ranks: RankCount) -> usize {
    usize::from(ranks.get()) * WORDS_A_RANK
}
