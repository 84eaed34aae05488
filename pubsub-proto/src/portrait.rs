//! How a node appears in a trace.

use pubsub_grid::Coord;
use serde::{Deserialize, Serialize};

use crate::Address;

/// A node at one moment. Engines ask for it only while they trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Portrait {
    /// Such as `publisher 7`. It must not change.
    pub name: String,
    /// Where the node is drawn. It must not change.
    pub place: Place,
    /// A few words on the node's state.
    pub status: String,
    /// The node's colour.
    pub mood: Mood,
    /// Whether a token is drawn on the node.
    pub has_token: bool,
    /// An arrow is drawn to this node, to show a tree.
    pub parent: Option<Address>,
    /// Its links as it sees them, if it works at a [`Place::Station`].
    pub ties: Vec<Tie>,
}

impl Portrait {
    /// The same node once it has crashed.
    pub fn crashed(self) -> Self {
        let Portrait { name, place, .. } = self;
        Portrait { name, place, status: "crashed".to_owned(), mood: Mood::Gone, ..Self::default() }
    }
}

/// One end of a link between two stations.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tie {
    /// The far end.
    pub station: u32,
    /// How the link is drawn.
    pub state: TieState,
    /// Such as its weight.
    pub label: String,
}

/// What a node thinks of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TieState {
    /// It is part of the tree.
    Used,
    /// It works, and the tree does without it.
    Spare,
    /// It does not work.
    Dead,
}

/// Where a node is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// Apart, with the other nodes that direct or observe the run.
    Hub,
    /// On the grid, linked to its neighbours.
    Cell(Coord),
    /// In a network of its own, where each station has a primary and a standby.
    Station {
        /// The stations of a region are drawn together.
        region: u32,
        /// What [`Tie`]s call it.
        station: u32,
        /// Which of the two this is.
        is_standby: bool,
    },
    /// In a list beside the grid.
    #[default]
    Side,
}

/// What a node is doing, as far as a colour can say it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mood {
    /// Nothing in particular.
    #[default]
    Calm,
    /// It waits for others.
    Waiting,
    /// It works, or holds what others wait for.
    Active,
    /// It has left or crashed.
    Gone,
}
