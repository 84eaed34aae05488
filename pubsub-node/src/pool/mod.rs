//! A work pool. Its user writes a [`Worker`], which takes items and puts items. The pool carries
//! each item to its owner, and finds out by one of the [`termination`] detectors when all are done.
//!
//! A worker whose items have keys, such as distances, may put work off. The [`Master`] then runs
//! rounds: it raises a shared [`Bound`], and waits for termination under it.

mod lanes;
mod master;
mod member;
mod pace;
mod station;
pub mod termination;

use pubsub_proto::pool::Pool;
pub use pubsub_proto::pool::{Bound, Cargo, Crew, Effort, WorkerId};

pub use self::lanes::Lanes;
pub use self::master::Master;
pub use self::member::Member;
pub use self::pace::Pace;
pub use self::station::Census;

/// The protocol of a pool of `W`.
pub type PoolOf<W> = Pool<<W as Worker>::Item, <W as Worker>::Result>;

/// The part of a pool that its user writes.
pub trait Worker {
    /// A piece of work.
    type Item: Cargo;
    /// What the master collects at the end.
    type Result: Cargo;

    /// Does one item, which may put others.
    fn take(&mut self, item: Self::Item, pool: &mut Lanes<Self::Item>);

    /// Called once, when no item is left anywhere.
    fn results(&mut self) -> Vec<Self::Result>;

    /// Does a short stretch of the work that it has put off, as far as `bound` allows. Work at the
    /// floor must be done, and the rest may wait.
    fn resume(&mut self, _bound: Bound, _pool: &mut Lanes<Self::Item>) -> Stretch {
        Stretch::default()
    }

    /// A few words on its state, for a trace.
    fn status(&self) -> String {
        String::new()
    }
}

/// What came of one call of [`Worker::resume`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stretch {
    /// What was done.
    pub effort: Effort,
    /// What is left.
    pub left: Left,
}

/// The work that a worker has put off.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Left {
    /// There is none.
    #[default]
    Nothing,
    /// Some can be done in this round.
    Ready,
    /// All of it waits for a later round, and this is its lowest key.
    Waiting(f64),
}
