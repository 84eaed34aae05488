//! The contract between roles and engines.
//!
//! A role is a [`Process`]: it reacts to messages and timers by writing to an [`Outbox`], and does
//! no I/O of its own. An engine keeps the messages between each pair of nodes in order, and
//! promises nothing more.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

use crate::portrait::Portrait;
use crate::{Address, Outbox, Rank};

/// The types that the nodes of one job share.
pub trait Protocol: Sized + 'static {
    /// What nodes send each other. It may borrow from the frame that carried it.
    type Message<'a>: Serialize + Deserialize<'a> + Tagged;
    /// What nodes tell the world, through a [`Sink`].
    type Output<'a>;

    /// What a trace calls one [`Chapter`].
    const CHAPTER: &'static str = "chapter";
}

/// A message that can be counted and traced. `Display` gives its details, on one line.
pub trait Tagged: Display {
    /// One word for all messages of this kind.
    fn kind(&self) -> &'static str;

    /// How many messages of its kind it stands for, where several travel as one.
    fn weight(&self) -> u64 {
        1
    }

    /// Whether it is sent on a beat, like a keep-alive, whatever happens. A trace leaves it out.
    fn is_routine(&self) -> bool {
        false
    }
}

/// One participant of a protocol.
pub trait Process<P: Protocol> {
    /// The node has been made.
    fn on_start(&mut self, _out: &mut Outbox<'_, P>) {}

    /// A message has arrived.
    fn on_message(&mut self, from: Address, message: &P::Message<'_>, out: &mut Outbox<'_, P>);

    /// A timer from [`Outbox::set_timer`] is due.
    fn on_timer(&mut self, _timer: Timer, _out: &mut Outbox<'_, P>) {}

    /// Called once after any run of other calls, when nothing more is waiting: the moment to
    /// acknowledge in bulk, or to take the next piece of work.
    fn on_idle(&mut self, _out: &mut Outbox<'_, P>) {}

    /// The process of `rank` has died, in a job that was launched to survive that. Only the nodes
    /// of rank 0 are told, once in each run. If one of them returns true the run goes on, and
    /// messages to and from that rank are dropped; otherwise it fails.
    ///
    /// A rank may also die while a finished run is being closed. Then only the answer counts.
    fn on_lost_rank(&mut self, _rank: Rank, _out: &mut Outbox<'_, P>) -> bool {
        false
    }

    /// How a trace shows the node now.
    fn portrait(&self) -> Portrait;
}

/// Tells a node's timers apart. The number is the node's own choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timer(pub u64);

/// A part of a trace, such as one event. A message belongs to the chapter of what caused it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Chapter(pub u32);

/// Takes the output of one rank's nodes.
pub trait Sink<P: Protocol> {
    /// Takes one output. A failure is kept for the next `flush`.
    fn emit(&mut self, output: &P::Output<'_>);

    /// Whether the sink is behind, so that no new work should be started.
    fn is_full(&self) -> bool {
        false
    }

    /// Called before the rank's messages leave. An error ends the run.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Called once, at the end of the run. It waits until all output is written.
    fn close(&mut self) -> io::Result<()> {
        self.flush()
    }

    /// The output as a trace shows it, if it is something that a user sees.
    fn caption(&self, _output: &P::Output<'_>) -> Option<String> {
        None
    }
}
