//! The roles that run on every rank but the coordinator's: plain state machines, with no I/O.

mod acks;
pub mod bus;
pub mod mutex;
pub mod paths;
pub mod pool;
mod publisher;
mod relay;
mod subscriber;

use pubsub_proto::message::Message;
use pubsub_proto::{Process, PubSub};

pub use publisher::Publisher;
pub use relay::Relay;
pub use subscriber::Subscriber;

/// The node that a join message makes. The node must then be given that message.
pub fn spawn(message: &Message<'_>) -> Option<Box<dyn Process<PubSub>>> {
    match message {
        Message::JoinPublisher(join) => Some(Box::new(Publisher::new(join))),
        Message::JoinSubscriber { id, detail, mode, .. } => {
            Some(Box::new(Subscriber::new(*id, *detail, *mode)))
        }
        _ => None,
    }
}
