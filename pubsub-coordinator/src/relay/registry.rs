//! Which copy of each relay works, and where publishers and subscribers are attached.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use pubsub_proto::output::Output;
use pubsub_proto::relay::{
    Delivery, Gateway, Incumbent, Posting, Recovery, RegionPlan, Site, Term, pair,
};
use pubsub_proto::{Address, RegionId, RelayId};

use super::{Atlas, Out};

#[derive(Debug, Default)]
pub(super) struct Registry {
    /// A relay that is not here has not been posted yet.
    incumbents: BTreeMap<RelayId, Incumbent>,
    sites: HashMap<Address, Site>,
    clients: BTreeMap<RelayId, BTreeSet<Address>>,
}

impl Registry {
    /// A relay's address.
    pub(super) fn incumbent(&self, relay: RelayId, atlas: &Atlas) -> Incumbent {
        let primary = || Incumbent { relay, address: atlas.relays[&relay].primary, term: Term(0) };
        self.incumbents.get(&relay).copied().unwrap_or_else(primary)
    }

    /// The working copy for an address that has failed.
    pub(super) fn locate(&self, failed: Address, atlas: &Atlas) -> Option<Incumbent> {
        let mut relays = atlas.relays.iter();
        let (&id, _) =
            relays.find(|(_, relay)| [relay.primary, relay.standby].contains(&failed))?;
        Some(self.incumbent(id, atlas))
    }

    pub(super) fn site_of(&self, client: Address) -> Option<Site> {
        self.sites.get(&client).copied()
    }

    pub(super) fn attach(&mut self, client: Address, relay: RelayId, atlas: &Atlas) -> Gateway {
        self.detach(client);
        let site = atlas.relays[&relay].site;
        self.sites.insert(client, site);
        self.clients.entry(relay).or_default().insert(client);
        Gateway { site, address: self.incumbent(relay, atlas).address }
    }

    pub(super) fn detach(&mut self, client: Address) {
        if let Some(site) = self.sites.remove(&client) {
            self.clients.entry(site.relay).or_default().remove(&client);
        }
    }

    /// Begins a term for every relay, since the network has grown.
    pub(super) fn post_all(&mut self, atlas: &Atlas, out: Out) {
        for &relay in atlas.relays.keys() {
            self.begin_term(self.incumbent(relay, atlas), None);
        }
        atlas.relays.keys().for_each(|&relay| self.post(relay, atlas, out));
    }

    /// Gives a relay's job to the copy that has claimed it.
    pub(super) fn grant(&mut self, relay: RelayId, claimant: Address, atlas: &Atlas, out: Out) {
        let (before, copies) = (self.incumbent(relay, atlas), &atlas.relays[&relay]);
        self.begin_term(before, Some(claimant));
        self.post(relay, atlas, out);
        if claimant == before.address {
            return;
        }
        out.send(before.address, &Delivery::Relieve.into());
        let clients = self.clients.get(&relay).into_iter().flatten().copied().collect();
        let gateway = Gateway { site: copies.site, address: claimant };
        out.send_all(&clients, &Delivery::Attach(gateway).into());
        out.emit(&Output::Recovery(match atlas.master_of(copies.site.region) {
            _ if claimant == copies.primary => Recovery::HandBack,
            Some(master) if master == relay => Recovery::MasterTakeOver,
            _ => Recovery::TakeOver,
        }));
    }

    fn begin_term(&mut self, before: Incumbent, claimant: Option<Address>) {
        let (address, term) = (claimant.unwrap_or(before.address), Term(before.term.0 + 1));
        self.incumbents.insert(before.relay, Incumbent { address, term, ..before });
    }

    fn post(&self, id: RelayId, atlas: &Atlas, out: Out) {
        let (relay, Incumbent { address, term, .. }) =
            (&atlas.relays[&id], self.incumbent(id, atlas));
        let master = atlas.master_of(relay.site.region).expect("the region has this relay");
        let neighbour =
            |&other| (self.incumbent(other, atlas), atlas.links[&pair(id, other)].declared);
        let posting = Posting {
            site: relay.site,
            term,
            master: self.incumbent(master, atlas),
            neighbours: relay.neighbours.iter().map(neighbour).collect(),
            plan: (master == id).then(|| self.plan(relay.site.region, atlas)),
        };
        out.send(address, &Delivery::Posting(posting).into());
    }

    fn plan(&self, id: RegionId, atlas: &Atlas) -> RegionPlan {
        let region = &atlas.regions[&id];
        RegionPlan {
            members: region.relays.iter().map(|&relay| self.incumbent(relay, atlas)).collect(),
            links: atlas.links_in(id).map(|(ends, link)| (ends, link.declared)).collect(),
            below: atlas.ways_down_from(id),
            above: region.parent.and_then(|parent| atlas.master_of(parent)),
        }
    }
}
