//! What relays, their masters and the registry tell each other about the network.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Milliseconds, Site};
use crate::{Address, RegionId, RelayId};

/// The registry numbers each posting of a relay, so that older news can be ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(pub u32);

/// Names a link: its ends, the lower first.
pub type Pair = (RelayId, RelayId);

/// The name of the link between two relays.
pub fn pair(one: RelayId, other: RelayId) -> Pair {
    (one.min(other), one.max(other))
}

/// The copy of a relay that works during a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Incumbent {
    /// The relay.
    pub relay: RelayId,
    /// Its primary or its standby.
    pub address: Address,
    /// Since when.
    pub term: Term,
}

/// All that the registry tells a copy that is to work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Posting {
    /// Which relay it is.
    pub site: Site,
    /// The term that begins.
    pub term: Term,
    /// Its region's master, which may be itself.
    pub master: Incumbent,
    /// The far end and the declared delay of each of its links.
    pub neighbours: Vec<(Incumbent, Duration)>,
    /// For a master.
    pub plan: Option<RegionPlan>,
}

/// A region as it was declared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegionPlan {
    /// Its relays.
    pub members: Vec<Incumbent>,
    /// The links between them.
    pub links: Vec<(Pair, Duration)>,
    /// Each region below, ascending, with the master one level down that leads to it.
    pub below: Vec<(RegionId, RelayId)>,
    /// The master one level up, which leads to every other region.
    pub above: Option<RelayId>,
}

/// A link as one of its ends sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkState {
    /// The far end.
    pub peer: RelayId,
    /// Whether it is thought to work.
    pub is_up: bool,
    /// Its weight, once echoes have moved that from the declared delay.
    pub measured: Option<Duration>,
}

/// Numbers a master's routes: its term, and a count within that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edition(pub Term, pub u32);

/// Where one relay sends what is for another of its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// The other relay.
    pub to: RelayId,
    /// The next hop on the spanning tree.
    pub along_tree: RelayId,
    /// The next hop on the shortest path.
    pub shortest: RelayId,
}

/// A region's minimum spanning tree, or forest if the region is split. `Display` is as `ROUTES`
/// prints it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    /// The sum of its links' weights.
    pub weight: Duration,
    /// Ascending.
    pub links: Vec<Pair>,
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let links = Vec::from_iter(self.links.iter().map(|(a, b)| format!("{a}-{b}")));
        write!(f, "weight={:.2} links={}", Milliseconds(self.weight), links.join(" "))
    }
}

/// What one relay believes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    /// Whose it is.
    pub relay: RelayId,
    /// In which term.
    pub term: Term,
    /// The routes that it follows.
    pub edition: Option<Edition>,
    /// The far ends of its dead links, ascending.
    pub dead: Vec<RelayId>,
    /// From a master: its tree, and the links that it has left out as dead, ascending.
    pub region: Option<(Tree, Vec<Pair>)>,
}
