//! The role of rank 0: it reads events, checks them against its table of members, sends them on
//! their way a window at a time, and emits their results in event order.

mod batch;
mod check;
mod coordinator;
mod dispatch;
pub mod mutex;
pub mod paths;
mod placement;
mod problem;
pub mod reader;
mod relay;
mod roster;
mod window;

pub use check::{Checker, Summary};
pub use coordinator::{Coordinator, Settings};
pub use window::Limits;
