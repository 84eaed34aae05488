//! Rank 0's part in reliable delivery.
//!
//! The [`Atlas`] is the network as the file has declared and broken it. The registry knows which
//! copy of each relay works. The [`Office`] runs the events that must wait for articles in flight.

mod atlas;
mod backlog;
mod errands;
mod office;
mod problem;
mod registry;
mod survey;

pub(crate) use self::atlas::Atlas;
pub(crate) use self::errands::{Resumed, Step};
pub(crate) use self::office::Office;
pub(crate) use self::problem::NetworkProblem;

type Out<'a, 'b> = &'a mut pubsub_proto::Outbox<'b, pubsub_proto::PubSub>;
