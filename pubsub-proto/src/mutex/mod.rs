//! Distributed mutual exclusion: what the locks say to each other, and the trial that measures them.

mod lock;
mod plan;
mod setup;
mod traffic;
mod trial;

pub use lock::{Awaited, LockMessage, Phase, Ticket, Timestamp};
pub use plan::{Fault, Load, MAX_ENTRIES, Mishap, Moment, Plan, PlanError};
pub use setup::{Algorithm, MAX_NODES, NodeId, Setup, Timing, Tree};
pub use traffic::Traffic;
pub use trial::{Condition, Message, Outcome, Output, Seating, Totals, Trial, Wait};
