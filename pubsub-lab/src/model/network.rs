//! The model's network: every link is known at once, and relays never fail.

use std::collections::BTreeMap;
use std::time::Duration;

use pubsub_grid::network::{self, Link};
use pubsub_proto::output::Record;
use pubsub_proto::relay::{NetworkEvent, Pair, Tree, pair};
use pubsub_proto::{RegionId, RelayId};

/// When the model lets an article cross the relays. A right run lies between the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Only when an event waits for it, and a path exists.
    Slowest,
    /// At once, whatever is cut.
    Unhindered,
}

#[derive(Debug, Default)]
pub(super) struct Network {
    regions: BTreeMap<RegionId, Vec<RelayId>>,
    /// Each with its delay, and whether it works.
    links: BTreeMap<Pair, (Duration, bool)>,
}

impl Network {
    pub(super) fn apply(&mut self, event: NetworkEvent, print: &mut dyn FnMut(Record<'_>)) {
        match event {
            NetworkEvent::Region(id, _) => _ = self.regions.insert(id, Vec::new()),
            NetworkEvent::Relay(id, region) => self.regions.entry(region).or_default().push(id),
            NetworkEvent::Link(a, b, delay) => *self.link(a, b) = (delay, true),
            NetworkEvent::Delay(a, b, delay) => self.link(a, b).0 = delay,
            NetworkEvent::Cut(a, b) => self.link(a, b).1 = false,
            NetworkEvent::Mend(a, b) => self.link(a, b).1 = true,
            NetworkEvent::Routes => {
                for (&region, relays) in &self.regions {
                    let forest = self.working(|relay| relays.contains(&relay)).spanning_forest();
                    let weight = Duration::from_nanos(forest.links().map(|link| link.weight).sum());
                    let mut links = Vec::from_iter(forest.links().map(|link| link.ends));
                    links.sort_unstable();
                    print(Record::Tree { region, tree: &Tree { weight, links } });
                }
            }
            _ => {}
        }
    }

    fn link(&mut self, a: RelayId, b: RelayId) -> &mut (Duration, bool) {
        self.links.entry(pair(a, b)).or_default()
    }

    fn working(&self, is_among: impl Fn(RelayId) -> bool) -> network::Network<RelayId> {
        let links =
            self.links.iter().filter(|&(&(a, b), &(_, works))| works && is_among(a) && is_among(b));
        let links = links.map(|(&(a, b), (delay, _))| Link::new(a, b, delay.as_nanos() as u64));
        network::Network::new([], links)
    }

    /// It knows nothing of regions, unlike the relays.
    pub(super) fn shortest_path(&self, from: RelayId, to: RelayId) -> Option<Vec<RelayId>> {
        let hops = self.working(|_| true).next_hops(to);
        let path = Vec::from_iter(std::iter::successors(Some(from), |at| hops.get(at).copied()));
        (path.last() == Some(&to)).then_some(path)
    }
}
