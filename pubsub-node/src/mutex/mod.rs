//! Distributed mutual exclusion: one state machine for each algorithm, all behind [`Lock`].
//!
//! A lock does no I/O. Its owner carries the [`Effects`] out, and keeps the messages between each
//! pair of nodes in order.
//!
//! ```
//! use pubsub_node::mutex::{self, Effects};
//! use pubsub_proto::mutex::{Algorithm, NodeId, Setup};
//!
//! let setup = Setup::new(Algorithm::RicartAgrawala, 2);
//! let (one, two) = (NodeId(1), NodeId(2));
//! let (mut first, mut first_out) = (mutex::lock(&setup, one), Effects::default());
//! let (mut second, mut second_out) = (mutex::lock(&setup, two), Effects::default());
//!
//! first.request(&mut first_out);
//! for (_, request) in first_out.messages() {
//!     second.on_message(one, &request, &mut second_out);
//! }
//! for (_, reply) in second_out.messages() {
//!     first.on_message(two, &reply, &mut first_out);
//! }
//! assert!(first_out.take_entry());
//! first.release(&mut first_out);
//! ```
//!
//! [`Contender`] and [`Counter`] are the nodes with which `pubsub mutex` tries a lock out.

mod central;
mod chandy;
mod clock;
mod contender;
mod counter;
mod lamport;
mod leadership;
mod lelann;
mod lock;
mod manager;
mod raymond;
mod ricart_agrawala;
mod ring;
mod unguarded;

use pubsub_proto::mutex::{Algorithm, NodeId, Setup};

pub use self::central::Central;
pub use self::chandy::Chandy;
pub use self::clock::Clock;
pub use self::contender::Contender;
pub use self::counter::Counter;
pub use self::lamport::Lamport;
pub use self::lelann::LeLann;
pub use self::lock::{Effects, Lock, View};
pub use self::raymond::Raymond;
pub use self::ricart_agrawala::RicartAgrawala;
pub use self::unguarded::Unguarded;

/// The part that node `me` plays in a lock. Each of [`Setup::members`] needs one.
pub fn lock(setup: &Setup, me: NodeId) -> Box<dyn Lock> {
    match setup.algorithm {
        Algorithm::Central => Box::new(Central::new(setup, me)),
        Algorithm::Lamport | Algorithm::LamportLean => Box::new(Lamport::new(setup, me)),
        Algorithm::RicartAgrawala => Box::new(RicartAgrawala::new(setup, me)),
        Algorithm::Lelann => Box::new(LeLann::new(setup, me)),
        Algorithm::Chandy => Box::new(Chandy::new(setup, me)),
        Algorithm::Raymond => Box::new(Raymond::new(setup, me)),
        Algorithm::None => Box::new(Unguarded::default()),
    }
}
