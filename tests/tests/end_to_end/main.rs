//! The `pubsub` binary as users run it. One test program, so that the binary is built once.

mod mutex;
mod paths;
