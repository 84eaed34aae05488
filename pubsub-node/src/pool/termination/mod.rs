//! Finding out that no node has work and that none is on its way.
//!
//! A [`Detector`] is told when its node sends or receives work, and never what the work is, so it
//! can serve any protocol that carries its [`Signal`]s. Work begins at the master, and may begin
//! there again after each termination.

mod counter;
mod naive;
mod receipts;
mod tree;

use std::time::Duration;

pub use pubsub_proto::pool::Signal;
use pubsub_proto::{Address, Timer};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

pub use self::naive::Naive;

/// How a detector acts.
pub trait Link {
    /// Sends a signal to the detector of another node.
    fn send(&mut self, to: Address, signal: Signal);
    /// Asks for [`Detector::on_timer`].
    fn set_timer(&mut self, delay: Duration, timer: Timer);
}

/// One node's part in detecting termination.
pub trait Detector {
    /// The node has sent a message of work.
    fn on_sent(&mut self);

    /// The node has received one.
    fn on_work(&mut self, from: Address, link: &mut dyn Link);

    /// The node has received a signal.
    fn on_signal(&mut self, from: Address, signal: Signal, link: &mut dyn Link);

    /// A timer of the master's detector is due.
    fn on_timer(&mut self, _timer: Timer) {}

    /// Must follow any run of the other calls, once the node has sent all that it means to.
    fn settle(&mut self, has_work: bool, link: &mut dyn Link);

    /// Whether the node counts as active. When the master does not, all work is done.
    fn is_active(&self) -> bool;

    /// The node that awaits this one's farewell, if the detector builds a tree.
    fn parent(&self) -> Option<Address> {
        None
    }

    /// A few words on what the master's detector knows, for a trace.
    fn status(&self) -> String {
        String::new()
    }
}

/// A method: it makes detectors that work together.
pub trait Detection {
    /// The detector of the node where work begins.
    fn for_master(&self) -> Box<dyn Detector>;
    /// The detector of any other node.
    fn for_worker(&self, master: Address) -> Box<dyn Detector>;
}

/// The methods that are right whatever the delays.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Termination {
    /// The tree of active workers, after Dijkstra and Scholten.
    #[default]
    Tree,
    /// A count of the active workers at the master, with acknowledgements.
    Counter,
}

impl Detection for Termination {
    fn for_master(&self) -> Box<dyn Detector> {
        match self {
            Termination::Tree => Box::new(tree::Tree::root()),
            Termination::Counter => Box::new(counter::Tally::default()),
        }
    }

    fn for_worker(&self, master: Address) -> Box<dyn Detector> {
        match self {
            Termination::Tree => Box::new(tree::Tree::default()),
            Termination::Counter => Box::new(counter::Reporter::new(master)),
        }
    }
}
