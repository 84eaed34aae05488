//! News of dead ranks. MPI gives none that a program can rely on, so it comes from our launcher.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::task::Waker;

use pubsub_proto::Rank;

/// The end for the thread that hears of deaths.
pub(crate) struct LossReporter {
    news: Sender<Rank>,
    waker: Arc<OnceLock<Waker>>,
}

/// The engine's end.
pub(crate) struct Losses {
    news: Receiver<Rank>,
    waker: Arc<OnceLock<Waker>>,
    /// In the order of their deaths.
    ranks: Vec<Rank>,
}

impl LossReporter {
    pub(crate) fn report(&self, rank: Rank) {
        if self.news.send(rank).is_ok() {
            self.waker.get().into_iter().for_each(Waker::wake_by_ref);
        }
    }
}

impl Losses {
    pub(crate) fn channel() -> (LossReporter, Losses) {
        let ((sender, news), waker) = (mpsc::channel(), Arc::default());
        let reporter = LossReporter { news: sender, waker: Arc::clone(&waker) };
        (reporter, Losses { news, waker, ranks: Vec::new() })
    }

    pub(super) fn wake_with(&self, waker: Waker) {
        self.waker.get_or_init(|| waker);
    }

    pub(super) fn take_news(&mut self) {
        self.ranks.extend(self.news.try_iter());
    }

    pub(super) fn ranks(&self) -> &[Rank] {
        &self.ranks
    }

    pub(super) fn has(&self, rank: Rank) -> bool {
        self.ranks.contains(&rank)
    }
}
