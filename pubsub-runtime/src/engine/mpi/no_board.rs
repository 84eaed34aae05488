//! Only Linux has the futexes that a board is made of, so here there never is one.

use std::time::Duration;

use pubsub_proto::{Rank, RankCount};

#[derive(Clone)]
pub(super) enum Board {}

pub(super) type Whereabouts = ();

impl Board {
    pub(super) fn create(_: RankCount) -> Option<(Board, Whereabouts)> {
        None
    }

    pub(super) fn open(_: &Whereabouts) -> Option<Board> {
        None
    }

    pub(super) fn ring(&self, _: Rank) {
        match *self {}
    }

    pub(super) fn is_rung(&self, _: Rank) -> bool {
        match *self {}
    }

    pub(super) fn take_ring(&self, _: Rank) -> bool {
        match *self {}
    }

    pub(super) fn sleep(&self, _: Rank, _: Duration) -> bool {
        match *self {}
    }
}

pub(super) fn processors() -> Vec<usize> {
    Vec::new()
}
