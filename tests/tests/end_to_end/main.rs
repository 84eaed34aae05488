//! The `pubsub` binary as users run it. One test program, so that the binary is built once.

mod bad_input;
#[cfg(feature = "browser")]
mod browser;
#[cfg(feature = "mpi")]
mod bus;
#[cfg(feature = "mpi")]
mod cartesian;
#[cfg(all(feature = "mpi", target_os = "linux"))]
mod deaths;
mod grid_alone;
#[cfg(feature = "mpi")]
mod launchers;
mod manual;
mod mutex;
mod new_protocol;
mod output;
mod paths;
mod relays;
mod serial;
mod shell;
#[cfg(target_os = "linux")]
mod streams;
mod tools;
mod trace;

/// The README's example.
const NEWSROOM: &str = include_str!("../../../events.txt");
const SIX_PUBLISHERS: &str = include_str!("../../cases/six-publishers.txt");
