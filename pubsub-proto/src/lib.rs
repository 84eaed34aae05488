//! What every part of `pubsub` agrees on.
//!
//! [`process`], [`outbox`], [`frame`] and [`codec`] serve any protocol. The other modules describe
//! publish/subscribe itself: the [`event`]s that a user writes, the [`message`]s that carry them
//! out, and the [`output`] that results, in its [`wording`].

pub mod address;
mod append;
pub mod bundle;
pub mod bus;
pub mod codec;
pub mod event;
pub mod fault;
pub mod frame;
pub mod id;
pub mod message;
pub mod mutex;
pub mod outbox;
pub mod output;
pub mod paths;
pub mod pool;
pub mod portrait;
pub mod process;
pub mod relay;
pub mod wording;

pub use address::{Address, Group, Rank, RankCount};
pub use id::{CategoryId, IdList, PublisherId, RegionId, RelayId, SubscriberId};
pub use outbox::Outbox;
pub use process::{Process, Protocol, Sink, Tagged, Timer};

/// The publish/subscribe protocol.
#[derive(Debug)]
pub struct PubSub;

impl Protocol for PubSub {
    type Message<'a> = message::Message<'a>;
    type Output<'a> = output::Output<'a>;

    const CHAPTER: &'static str = "event";
}
