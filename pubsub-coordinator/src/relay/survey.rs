//! Asks the relays what they believe until that is true. They are told nothing by it.

use std::collections::BTreeMap;

use pubsub_proto::relay::{Delivery, Term, Tree, View, pair};
use pubsub_proto::{RegionId, RelayId};

use super::registry::Registry;
use super::{Atlas, Out};

/// What a survey waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Every relay has its master's newest routes.
    Routed,
    /// Also, the relays and their masters know of every cut and mend.
    Informed,
}

#[derive(Debug)]
pub(super) struct Survey {
    number: u64,
    pub(super) goal: Goal,
    /// The open questions, with the term of the copy that was asked.
    asked: BTreeMap<RelayId, Term>,
    views: BTreeMap<RelayId, View>,
}

impl Survey {
    pub(super) fn new(number: u64, goal: Goal) -> Self {
        Survey { number, goal, asked: BTreeMap::new(), views: BTreeMap::new() }
    }

    /// Asks every working copy that has no question open. A crashed copy never answers, but then a
    /// new term follows.
    pub(super) fn ask(&mut self, registry: &Registry, atlas: &Atlas, out: Out) {
        for &relay in atlas.relays.keys() {
            let incumbent = registry.incumbent(relay, atlas);
            if self.asked.insert(relay, incumbent.term) != Some(incumbent.term) {
                out.send(incumbent.address, &Delivery::Survey(self.number).into());
            }
        }
    }

    /// Takes an answer, and tells whether it was the last that was open.
    pub(super) fn hear(&mut self, number: u64, view: &View) -> bool {
        let is_awaited = number == self.number && self.asked.get(&view.relay) == Some(&view.term);
        if is_awaited {
            self.asked.remove(&view.relay);
            self.views.insert(view.relay, view.clone());
        }
        is_awaited && self.asked.is_empty()
    }

    /// Each region's tree, once the goal is reached.
    pub(super) fn trees(
        &self,
        registry: &Registry,
        atlas: &Atlas,
    ) -> Option<Vec<(RegionId, Tree)>> {
        let view_of = |relay: &RelayId| {
            self.views.get(relay).filter(|view| view.term == registry.incumbent(*relay, atlas).term)
        };
        let is_true = |view: &View| {
            atlas.relays[&view.relay].neighbours.iter().all(|peer| {
                atlas.links[&pair(view.relay, *peer)].is_cut
                    == view.dead.binary_search(peer).is_ok()
            })
        };
        let tree_of = |id: RegionId, relays: &[RelayId]| {
            let views: Vec<_> = relays.iter().map(view_of).collect::<Option<_>>()?;
            let Some(master) = views.first() else { return Some(Tree::default()) };
            let (edition, (tree, dead)) = master.edition.zip(master.region.as_ref())?;
            let cut = atlas.links_in(id).filter(|(_, link)| link.is_cut).map(|(ends, _)| ends);
            let is_informed = || views.iter().all(|view| is_true(view)) && cut.eq(dead.clone());
            let is_routed = views.iter().all(|view| view.edition == Some(edition));
            (is_routed && (self.goal == Goal::Routed || is_informed())).then(|| tree.clone())
        };
        atlas.regions.iter().map(|(&id, region)| Some((id, tree_of(id, &region.relays)?))).collect()
    }
}
