//! Rank 0's part in mutual exclusion: the [`Driver`] of a trial, and the account of a `C` event.

pub(crate) mod contest;
mod driver;
mod settling;
mod watchdog;

pub use driver::Driver;
