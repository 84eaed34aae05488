//! Runs the state machines of `pubsub`: on MPI, in one process, or under a seeded schedule.
//!
//! [`engine`] moves the messages of any [`Protocol`](pubsub_proto::Protocol), [`launch`] decides
//! where a job runs, [`io`] holds files and threads, and [`events`] wires the publish/subscribe
//! roles to all three. [`bus`] is publish/subscribe inside a program of your own.
//!
//! ```
//! use pubsub_runtime::engine::{Engine, Watch};
//! use pubsub_runtime::events::{self, Settings, Transcript};
//!
//! let mut engine = Engine::local(Engine::DEFAULT_RANKS);
//! let file = "J 7 12\nT 3\nS 3 12\nP 7 12 \"hello\"\n".to_owned();
//! let cast = events::cast(Some(std::iter::once(file)), &Settings::new(engine.ranks()));
//! let mut transcript = Transcript::default();
//! engine.run(cast, &mut transcript, &Watch::default())?;
//! assert!(transcript.text().ends_with("publisher 7 published in category 12, notified 1: 3\n"));
//! # Ok::<(), pubsub_runtime::Error>(())
//! ```

pub mod bus;
pub mod engine;
mod error;
pub mod events;
pub mod io;
pub mod launch;
pub mod mutex;
pub mod paths;
pub mod pool;

pub use error::{Error, Status};
