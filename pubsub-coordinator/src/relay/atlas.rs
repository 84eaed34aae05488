//! The network as the file has declared it, and the faults that the file has done to it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::time::Duration;

use pubsub_grid::network::{self, Network};
use pubsub_proto::event::BadLine;
use pubsub_proto::relay::{MAX_LINKS, MAX_RELAYS, NetworkEvent, Pair, Site, pair};
use pubsub_proto::{Address, RegionId, RelayId};

use super::NetworkProblem;
use crate::placement::Placement;
use crate::problem::{Problem, WHOLE_LINE};

#[derive(Debug, Default)]
pub(crate) struct Atlas {
    pub(super) regions: BTreeMap<RegionId, Region>,
    pub(super) relays: BTreeMap<RelayId, Relay>,
    pub(super) links: BTreeMap<Pair, Link>,
    /// Whether a relay or a link was declared since [`Self::unlinked`] last looked.
    has_grown: bool,
    reachable_parts: OnceCell<Vec<Vec<RelayId>>>,
}

#[derive(Debug)]
pub(super) struct Region {
    pub(super) parent: Option<RegionId>,
    children: Vec<RegionId>,
    /// The master first.
    pub(super) relays: Vec<RelayId>,
    since_line: u64,
}

#[derive(Debug)]
pub(super) struct Relay {
    pub(super) site: Site,
    pub(super) primary: Address,
    pub(super) standby: Address,
    pub(super) neighbours: Vec<RelayId>,
    since_line: u64,
    is_reported_unlinked: bool,
}

#[derive(Debug)]
pub(super) struct Link {
    pub(super) declared: Duration,
    pub(super) is_cut: bool,
    since_line: u64,
}

impl Atlas {
    pub(crate) fn has_relays(&self) -> bool {
        !self.relays.is_empty()
    }

    /// Both copies of every relay.
    pub(crate) fn nodes(&self) -> usize {
        2 * self.relays.len()
    }

    #[inline]
    pub(crate) fn has_grown(&self) -> bool {
        self.has_grown
    }

    pub(crate) fn site(&self, id: RelayId) -> Result<Site, NetworkProblem> {
        self.relays.get(&id).map(|relay| relay.site).ok_or(NetworkProblem::UnknownRelay(id))
    }

    pub(super) fn master_of(&self, region: RegionId) -> Option<RelayId> {
        self.regions[&region].relays.first().copied()
    }

    /// The links with both ends in a region, ascending.
    pub(super) fn links_in(&self, region: RegionId) -> impl Iterator<Item = (Pair, &Link)> {
        let mut inside = Vec::new();
        for &relay in &self.regions[&region].relays {
            let peers = self.relays[&relay].neighbours.iter();
            let peers =
                peers.filter(|&&peer| relay < peer && self.relays[&peer].site.region == region);
            inside.extend(peers.map(|&peer| (relay, peer)));
        }
        inside.sort_unstable();
        inside.into_iter().map(|ends| (ends, &self.links[&ends]))
    }

    /// Each region below this one, ascending, with the master one level down that leads to it.
    pub(super) fn ways_down_from(&self, region: RegionId) -> Vec<(RegionId, RelayId)> {
        let children = self.regions[&region].children.iter();
        let mut ways =
            Vec::from_iter(children.filter_map(|&child| Some((child, self.master_of(child)?))));
        let mut visited = 0;
        while let Some(&(below, master)) = ways.get(visited) {
            ways.extend(self.regions[&below].children.iter().map(|&child| (child, master)));
            visited += 1;
        }
        ways.sort_unstable();
        ways
    }

    /// Enters an event. One that is refused changes nothing.
    pub(crate) fn admit(
        &mut self,
        line: u64,
        event: NetworkEvent,
        placement: &mut Placement,
    ) -> Result<(), NetworkProblem> {
        self.reachable_parts.take();
        match event {
            NetworkEvent::Region(id, parent) => self.add_region(line, id, parent),
            NetworkEvent::Relay(id, region) => self.add_relay(line, id, region, placement),
            NetworkEvent::Link(a, b, delay) => self.add_link(line, a, b, delay),
            NetworkEvent::Cut(a, b) => self.link(a, b).map(|link| link.is_cut = true),
            NetworkEvent::Mend(a, b) => self.link(a, b).map(|link| link.is_cut = false),
            NetworkEvent::Delay(a, b, _) => self.link(a, b).map(drop),
            NetworkEvent::Move(_, id) | NetworkEvent::Crash(id) | NetworkEvent::Recover(id) => {
                self.site(id).map(drop)
            }
            NetworkEvent::Wait(_) | NetworkEvent::Routes => Ok(()),
        }
    }

    fn add_region(
        &mut self,
        since_line: u64,
        id: RegionId,
        parent: Option<RegionId>,
    ) -> Result<(), NetworkProblem> {
        if let Some(&Region { since_line, .. }) = self.regions.get(&id) {
            return Err(NetworkProblem::InUse { what: "region", id: id.0, since_line });
        }
        has_room(self.regions.len(), MAX_RELAYS)?;
        if let Some(parent) = parent {
            self.regions
                .get_mut(&parent)
                .ok_or(NetworkProblem::UnknownRegion(parent))?
                .children
                .push(id);
        }
        self.regions
            .insert(id, Region { parent, children: Vec::new(), relays: Vec::new(), since_line });
        Ok(())
    }

    fn add_relay(
        &mut self,
        since_line: u64,
        id: RelayId,
        region: RegionId,
        placement: &mut Placement,
    ) -> Result<(), NetworkProblem> {
        if let Some(&Relay { since_line, .. }) = self.relays.get(&id) {
            return Err(NetworkProblem::InUse { what: "relay", id: id.0, since_line });
        }
        has_room(self.relays.len(), MAX_RELAYS)?;
        self.regions.get_mut(&region).ok_or(NetworkProblem::UnknownRegion(region))?.relays.push(id);
        let primary = placement.place();
        let relay = Relay {
            site: Site { region, relay: id },
            primary,
            standby: placement.place_apart_from(primary.rank()),
            neighbours: Vec::new(),
            since_line,
            is_reported_unlinked: false,
        };
        self.relays.insert(id, relay);
        self.has_grown = true;
        Ok(())
    }

    fn add_link(
        &mut self,
        since_line: u64,
        a: RelayId,
        b: RelayId,
        declared: Duration,
    ) -> Result<(), NetworkProblem> {
        let (sites, ends) = ([self.site(a)?, self.site(b)?], pair(a, b));
        if a == b {
            return Err(NetworkProblem::LinkToItself(a));
        }
        if let Some(&Link { since_line, .. }) = self.links.get(&ends) {
            return Err(NetworkProblem::SecondLink { ends, since_line });
        }
        if sites[0].region != sites[1].region {
            self.check_uplink(sites)?;
        }
        has_room(self.links.len(), MAX_LINKS)?;
        self.links.insert(ends, Link { declared, is_cut: false, since_line });
        for (end, other) in [(a, b), (b, a)] {
            self.relays.entry(end).and_modify(|relay| relay.neighbours.push(other));
        }
        self.has_grown = true;
        Ok(())
    }

    fn check_uplink(&self, sites: [Site; 2]) -> Result<(), NetworkProblem> {
        let [a, b] = sites.map(|site| site.region);
        if self.regions[&a].parent != Some(b) && self.regions[&b].parent != Some(a) {
            return Err(NetworkProblem::UnrelatedRegions(a, b));
        }
        sites.into_iter().try_for_each(|Site { region, relay }| match self.master_of(region) {
            Some(master) if master != relay => {
                Err(NetworkProblem::NotAMaster { relay, region, master })
            }
            _ => Ok(()),
        })
    }

    fn link(&mut self, a: RelayId, b: RelayId) -> Result<&mut Link, NetworkProblem> {
        self.site(a).and(self.site(b))?;
        self.links.get_mut(&pair(a, b)).ok_or(NetworkProblem::UnknownLink(pair(a, b)))
    }

    /// The groups of relays that can reach each other now.
    pub(super) fn reachable_parts(&self) -> &[Vec<RelayId>] {
        self.reachable_parts.get_or_init(|| self.components(|link| !link.is_cut))
    }

    fn components(&self, counts: impl Fn(&Link) -> bool) -> Vec<Vec<RelayId>> {
        let links = self.links.iter().filter(|(_, link)| counts(link));
        let links = links.map(|(&(a, b), _)| network::Link::new(a, b, 0));
        Network::new(self.relays.keys().copied(), links).components()
    }

    /// Blames the first `RELAY` line of each part that is not linked to the largest, once.
    #[cold]
    pub(crate) fn unlinked(&mut self) -> Vec<BadLine> {
        self.has_grown = false;
        let first_of = |part: Vec<RelayId>| {
            let first = part.iter().map(|id| (self.relays[id].since_line, *id)).min();
            first.map(|(line, id)| (std::cmp::Reverse(part.len()), line, id))
        };
        let mut parts = Vec::from_iter(self.components(|_| true).into_iter().filter_map(first_of));
        parts.sort_unstable();
        let Some((&(.., from), others)) = parts.split_first() else { return Vec::new() };
        let mut bad_lines = Vec::new();
        for &(_, line, id) in others {
            let relay = self.relays.get_mut(&id).expect("it is of a component");
            if !std::mem::replace(&mut relay.is_reported_unlinked, true) {
                let text = NetworkEvent::Relay(id, relay.site.region).to_string();
                let problem = Problem::from(NetworkProblem::Unlinked { relay: id, from });
                bad_lines.push(*problem.at(WHOLE_LINE).report(line, &text));
            }
        }
        bad_lines.sort_by_key(|bad_line| bad_line.line);
        bad_lines
    }
}

fn has_room(count: usize, limit: usize) -> Result<(), NetworkProblem> {
    if count < limit { Ok(()) } else { Err(NetworkProblem::TooMany) }
}
