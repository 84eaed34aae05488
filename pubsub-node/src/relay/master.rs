//! What a region's master does besides relaying: it gathers the links' states, and decides routes.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use pubsub_grid::network::{Link, Network};
use pubsub_proto::relay::{Delivery, Edition, Incumbent, LinkState, Pair, RegionPlan, Route, Tree};
use pubsub_proto::{RegionId, RelayId};

use super::Out;

#[derive(Debug)]
pub(super) struct Master {
    me: Incumbent,
    plan: RegionPlan,
    members: BTreeMap<RelayId, Member>,
    has_news: bool,
    edition: Edition,
    /// The links that the edition was made from, with their weights in nanoseconds.
    live: Vec<Link<RelayId>>,
    dead: Vec<Pair>,
    tree: Tree,
}

#[derive(Debug)]
struct Member {
    incumbent: Incumbent,
    /// By ascending peer.
    report: Option<Vec<LinkState>>,
    routes: Vec<Route>,
    is_owed_routes: bool,
}

impl Master {
    /// A master that takes every link to be as declared, until its relays report.
    pub(super) fn new(me: Incumbent, plan: &RegionPlan, out: Out) -> Self {
        let member = |&incumbent: &Incumbent| {
            let member =
                Member { incumbent, report: None, routes: Vec::new(), is_owed_routes: false };
            (incumbent.relay, member)
        };
        let mut master = Master {
            me,
            plan: plan.clone(),
            members: plan.members.iter().map(member).collect(),
            has_news: false,
            edition: Edition(me.term, 0),
            live: Vec::new(),
            dead: Vec::new(),
            tree: Tree::default(),
        };
        master.review();
        master.call_the_silent(out);
        master
    }

    pub(super) fn has(&self, relay: RelayId) -> bool {
        self.members.contains_key(&relay)
    }

    /// The other master through which a foreign region is reached.
    pub(super) fn exit_to(&self, region: RegionId) -> Option<RelayId> {
        let below = self.plan.below.binary_search_by_key(&region, |&(below, _)| below);
        below.map_or(self.plan.above, |place| Some(self.plan.below[place].1))
    }

    pub(super) fn edition(&self) -> Edition {
        self.edition
    }

    pub(super) fn view(&self) -> (Tree, Vec<Pair>) {
        (self.tree.clone(), self.dead.clone())
    }

    /// Announces this master to the relays that have not reported to it.
    pub(super) fn call_the_silent(&self, out: Out) {
        let silent = self.members.values().filter(|member| member.report.is_none());
        let silent = silent.map(|member| member.incumbent.address).collect();
        out.send_all(&silent, &Delivery::Announce(self.me).into());
    }

    pub(super) fn on_report(&mut self, from: Incumbent, links: &[LinkState]) {
        let member = self.members.get_mut(&from.relay);
        if let Some(member) = member.filter(|member| from.term >= member.incumbent.term) {
            (member.incumbent, member.report) = (from, Some(links.to_vec()));
            (member.is_owed_routes, self.has_news) = (true, true);
        }
    }

    /// Answers the reports that have come, and tells everyone if they change the routes.
    pub(super) fn send_routes(&mut self, out: Out) {
        if !mem::take(&mut self.has_news) {
            return;
        }
        let has_changed = self.review();
        for Member { incumbent, report, routes, is_owed_routes } in self.members.values_mut() {
            if mem::take(is_owed_routes) || (has_changed && report.is_some()) {
                let (edition, reported, table) = (self.edition, incumbent.term, routes.clone());
                out.send(incumbent.address, &Delivery::Routes { edition, reported, table }.into());
            }
        }
    }

    /// Makes a new edition if the links have changed, and tells whether they have.
    fn review(&mut self) -> bool {
        let (mut live, mut dead) = (Vec::new(), Vec::new());
        for &((a, b), declared) in &self.plan.links {
            let ends = [self.reported(a, b), self.reported(b, a)].into_iter().flatten();
            let weight = ends.clone().filter_map(|end| end.measured).max().unwrap_or(declared);
            match ends.clone().all(|end| end.is_up) {
                true => live.push(Link::new(a, b, weight.as_nanos() as u64)),
                false => dead.push((a, b)),
            }
        }
        let has_changed = (&live, &dead) != (&self.live, &self.dead);
        if has_changed {
            (self.live, self.dead) = (live, dead);
            self.edition.1 += 1;
            self.plot_routes();
        }
        has_changed
    }

    fn reported(&self, by: RelayId, peer: RelayId) -> Option<LinkState> {
        let report = self.members[&by].report.as_ref()?;
        Some(report[report.binary_search_by_key(&peer, |link| link.peer).ok()?])
    }

    fn plot_routes(&mut self) {
        let network = Network::new(self.members.keys().copied(), self.live.iter().copied());
        let forest = network.spanning_forest();
        self.tree = Tree {
            weight: Duration::from_nanos(forest.links().map(|link| link.weight).sum()),
            links: forest.links().map(|link| link.ends).collect(),
        };
        self.tree.links.sort_unstable();
        self.members.values_mut().for_each(|member| member.routes.clear());
        for &to in network.nodes() {
            // A forest joins the same relays as its network, so both list the same ones.
            let hops = forest.next_hops(to).into_iter().zip(network.next_hops(to).into_values());
            for ((from, along_tree), shortest) in hops {
                let member = self.members.get_mut(&from).expect("the links are of this region");
                member.routes.push(Route { to, along_tree, shortest });
            }
        }
    }
}
