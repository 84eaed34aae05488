//! What all the nodes of one lock must agree on.

use std::fmt;
use std::time::Duration;

use pubsub_grid::{Coord, Grid};
use serde::{Deserialize, Serialize};

/// The most nodes that share a lock. Some algorithms keep its square in messages in flight.
pub const MAX_NODES: u32 = 256;

/// Names a node of a lock. They are numbered from 1, along the snake of their grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    /// The extra node that manages a `central` lock, and never asks for it.
    pub const MANAGER: NodeId = NodeId(0);
    /// The node that starts with the token.
    pub const FIRST: NodeId = NodeId(1);

    /// The id as an index into a table of nodes.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            NodeId::MANAGER => f.write_str("manager"),
            NodeId(number) => write!(f, "node {number}"),
        }
    }
}

/// A way to keep all nodes but one out of the critical section.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
    strum::IntoStaticStr,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Algorithm {
    /// A manager grants requests in the order of their arrival.
    Central,
    /// Every node keeps the queue of all requests, by timestamp.
    Lamport,
    /// The same, but a later request stands in for a reply.
    LamportLean,
    /// A node holds its reply back until it has had its own, earlier turn.
    RicartAgrawala,
    /// A token goes round a ring.
    Lelann,
    /// Requests go to all, and the token straight to the next in line.
    Chandy,
    /// Requests and the token follow the edges of a tree.
    Raymond,
    /// No lock at all, to show what the others prevent.
    None,
}

impl Algorithm {
    /// All that do exclude.
    pub const SAFE: [Algorithm; 7] = [
        Self::Central,
        Self::Lamport,
        Self::LamportLean,
        Self::RicartAgrawala,
        Self::Lelann,
        Self::Chandy,
        Self::Raymond,
    ];

    /// Whether the right to enter is a token.
    pub fn has_token(self) -> bool {
        matches!(self, Self::Lelann | Self::Chandy | Self::Raymond)
    }
}

/// The shape of Raymond's tree. Its root is at first [`NodeId::FIRST`].
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tree {
    /// A spanning tree of the nodes' grid.
    #[default]
    Grid,
    /// Each node hangs on the one before it.
    Line,
    /// Each node hangs on the first.
    Star,
    /// Node `k` hangs on node `k / 2`.
    Binary,
}

/// The assumption that all recovery rests on: a live node handles a message within `max_delay` of
/// its sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Timing {
    /// The bound.
    pub max_delay: Duration,
}

impl Timing {
    /// A node that has not answered for this long has crashed. It is a round trip and a margin.
    pub fn timeout(self) -> Duration {
        self.max_delay * 5 / 2
    }
}

/// One lock, as each of its nodes is told of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Setup {
    /// How it works.
    pub algorithm: Algorithm,
    /// How many nodes may ask for it: from 1 to [`MAX_NODES`].
    pub nodes: u32,
    /// Who manages `central` at first.
    pub manager: NodeId,
    /// The tree of `raymond`.
    pub tree: Tree,
    /// Turns on the time-outs of `central` and `lelann`.
    pub recovery: Option<Timing>,
}

impl Setup {
    /// A lock with an extra node as its manager, the grid's tree, and no time-outs.
    pub fn new(algorithm: Algorithm, nodes: u32) -> Self {
        Setup { algorithm, nodes, manager: NodeId::MANAGER, tree: Tree::Grid, recovery: None }
    }

    /// The nodes that may ask for the lock.
    pub fn contenders(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (1..=self.nodes).map(NodeId)
    }

    /// The contenders, and before them the manager if it is an extra node.
    pub fn members(&self) -> impl Iterator<Item = NodeId> + use<> {
        let has_extra = self.algorithm == Algorithm::Central && self.manager == NodeId::MANAGER;
        has_extra.then_some(NodeId::MANAGER).into_iter().chain(self.contenders())
    }

    /// The contenders other than `node`.
    pub fn peers_of(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        self.contenders().filter(move |&peer| peer != node)
    }

    /// The next contender on the ring, which is the snake with its ends joined.
    pub fn successor(&self, node: NodeId) -> NodeId {
        NodeId(node.0 % self.nodes + 1)
    }

    /// Where a contender stands, on the smallest square that holds them all.
    pub fn cell(&self, node: NodeId) -> Option<Coord> {
        self.grid().snake_cell(node.0.checked_sub(1)?)
    }

    /// A contender's parent in the tree as it starts. It has a lower id.
    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        let parent = match self.tree {
            _ if node == NodeId::FIRST => return None,
            Tree::Grid => {
                let grid = self.grid();
                grid.snake_position(grid.tree_parent(self.cell(node)?)?)? + 1
            }
            Tree::Line => node.0 - 1,
            Tree::Star => 1,
            Tree::Binary => node.0 / 2,
        };
        Some(NodeId(parent))
    }

    /// The edges on the longest path of the tree.
    pub fn diameter(&self) -> u32 {
        let (mut heights, mut diameter) = (vec![0; self.nodes as usize + 1], 0);
        for node in self.contenders().rev() {
            if let Some(parent) = self.parent(node) {
                let (branch, tallest) = (heights[node.index()] + 1, heights[parent.index()]);
                diameter = diameter.max(branch + tallest);
                heights[parent.index()] = branch.max(tallest);
            }
        }
        diameter
    }

    fn grid(&self) -> Grid {
        Grid::square_for(self.nodes).expect("a lock has a node")
    }
}
