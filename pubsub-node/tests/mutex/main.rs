//! The locks on their own, with no engine.

mod examples;
mod exhaustive;
mod network;
