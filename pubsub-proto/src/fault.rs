//! Faults that are done to a node and to its links. The engine applies them, and the node is not
//! told.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Protocol;

/// Names one of a node's links, by the protocol's own number for the far end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Peer(pub u32);

/// A change to a node, or to what it receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// What comes from this peer takes this long. A link that has no delay yet carries nothing.
    Delay(Peer, Duration),
    /// What comes from this peer is dropped, and so is what is on its way.
    Cut(Peer),
    /// The link works again.
    Mend(Peer),
    /// The node stops, and loses its memory.
    Crash,
    /// A crashed node starts afresh.
    Restart,
}

/// What a message is to the engine.
#[derive(Clone, Copy, Debug)]
pub enum Passage<'m> {
    /// It goes straight to the node.
    Direct,
    /// It crosses the link from this peer.
    Link(Peer),
    /// It is for the engine, which applies these faults and answers with [`Faulty::applied`].
    Faults(&'m [Fault]),
}

/// A protocol whose nodes and links can be made to fail.
pub trait Faulty: Protocol {
    /// How a message reaches its node.
    fn passage<'m>(message: &'m Self::Message<'_>) -> Passage<'m>;

    /// The answer to [`Passage::Faults`].
    fn applied() -> Self::Message<'static>;

    /// Adds the time on a link to a message that collects it. A network card's timestamps do the
    /// same: they leave out the time for which the receiver was busy or asleep.
    fn stamp(message: &mut Self::Message<'_>, on_link: Duration);
}
