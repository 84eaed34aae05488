//! Wakes a sleeping rank on the host of rank 0.
//!
//! MPI can only wait by spinning, which starves the ranks that have work when there are more ranks
//! than cores. So a rank with nothing to do sleeps on a word of shared memory, and whoever sends it
//! a frame rings that word. A ring carries no data, and a lost one costs only time, since every
//! sleep is bounded. A rank on another host or system has no such word, and naps instead.

use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread;
use std::time::Duration;

use pubsub_proto::Rank;

use super::board::Board;
use crate::engine::local;

/// An answer often comes at once, and yielding is cheaper than being woken.
const YIELDS_BEFORE_SLEEP: u32 = 2;

#[derive(Clone)]
pub(super) struct Bell {
    pub(super) board: Option<Board>,
    pub(super) rank: Rank,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.ring(self.rank);
    }
}

impl Bell {
    pub(super) fn ring(&self, rank: Rank) {
        if let Some(board) = &self.board {
            board.ring(rank);
        }
    }

    /// Whether a ring has come. If so, look for frames before the next sleep.
    pub(super) fn take_ring(&self) -> bool {
        self.board.as_ref().is_some_and(|board| board.take_ring(self.rank))
    }

    /// For our own threads.
    pub(super) fn waker(&self) -> Waker {
        match self.board {
            Some(_) => Arc::new(self.clone()).into(),
            None => local::waker(),
        }
    }

    /// Sleeps until a ring, or for `longest`, and tells whether it was rung by another rank.
    pub(super) fn sleep(&self, longest: Duration) -> bool {
        match &self.board {
            Some(board) => {
                (0..YIELDS_BEFORE_SLEEP)
                    .take_while(|_| !board.is_rung(self.rank))
                    .for_each(|_| thread::yield_now());
                board.sleep(self.rank, longest)
            }
            None => {
                thread::park_timeout(longest);
                false
            }
        }
    }
}
