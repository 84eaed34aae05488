//! The work of a relay's working copy: passing parcels on, and keeping its master informed.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::time::Duration;

use pubsub_proto::portrait::{Portrait, Tie, TieState};
use pubsub_proto::relay::{
    Crossing, Delivery, Edition, Incumbent, Milliseconds, Parcel, Posting, Recovery, Route, Site,
    Stop, View,
};
use pubsub_proto::{Address, Group, RelayId};

use super::master::Master;
use super::neighbour::{Held, Neighbour};
use super::{Out, recovered};

/// Articles with no way to go wait this long for new routes. After that it is for their publisher
/// to send them again, so a partition fills no relay's memory.
const PARKING_TIME: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Duty {
    me: Incumbent,
    site: Site,
    neighbours: BTreeMap<RelayId, Neighbour>,
    master: Incumbent,
    /// Until the master has answered a report, it may have been cold when that came.
    is_heard: bool,
    owes_report: bool,
    edition: Option<Edition>,
    /// By ascending destination.
    routes: Vec<Route>,
    /// With the time at which each is given up.
    parked: VecDeque<(Duration, Held)>,
    /// If this relay is the master.
    region: Option<Master>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Here,
    Through(RelayId),
    Blocked,
}

impl Duty {
    /// Takes up a posting. One that follows an `earlier` only tells of a larger network.
    pub(super) fn begin(posting: &Posting, earlier: Option<Duty>, out: Out) -> Self {
        let me =
            Incumbent { relay: posting.site.relay, address: out.address(), term: posting.term };
        let (mut known, parked) =
            earlier.map(|earlier| (earlier.neighbours, earlier.parked)).unwrap_or_default();
        let neighbours = posting.neighbours.iter().map(|&(far_end, declared)| {
            out.send(far_end.address, &Delivery::Announce(me).into());
            let known = known.remove(&far_end.relay).map(|neighbour| neighbour.kept_by(me));
            (far_end.relay, known.unwrap_or_else(|| Neighbour::new(me, far_end, declared)))
        });
        Duty {
            me,
            site: posting.site,
            neighbours: neighbours.collect(),
            master: posting.master,
            is_heard: false,
            owes_report: true,
            edition: None,
            routes: Vec::new(),
            parked,
            region: posting.plan.as_ref().map(|plan| Master::new(me, plan, out)),
        }
    }

    pub(super) fn on_message(&mut self, from: Address, message: &Delivery<'_>, out: Out) {
        match *message {
            Delivery::Parcel(ref parcel) => self.accept(parcel, out),
            Delivery::Link { relay, term, ref crossing } => {
                self.meet(Incumbent { relay, address: from, term }, out);
                self.on_crossing(relay, crossing, out);
            }
            Delivery::Announce(incumbent) => {
                self.meet(incumbent, out);
                if incumbent.relay == self.master.relay && incumbent.term >= self.master.term {
                    (self.master, self.is_heard, self.owes_report) = (incumbent, false, true);
                }
            }
            Delivery::Report { relay, term, ref links } => {
                let member = Incumbent { relay, address: from, term };
                self.region.iter_mut().for_each(|master| master.on_report(member, links));
            }
            Delivery::Routes { edition, reported, ref table } if Some(edition) >= self.edition => {
                self.is_heard |= reported == self.me.term && edition.0 == self.master.term;
                (self.edition, self.routes) = (Some(edition), table.clone());
                self.unpark(out);
            }
            Delivery::Survey(number) => out.send(from, &Delivery::View(number, self.view()).into()),
            _ => {}
        }
    }

    fn on_crossing(&mut self, from: RelayId, crossing: &Crossing<'_>, out: Out) {
        let Some(neighbour) = self.neighbours.get_mut(&from) else { return };
        match *crossing {
            Crossing::Parcel { id, ref parcel } => {
                neighbour.owe_ack(id);
                self.accept(parcel, out);
            }
            Crossing::Acks(ref ids) => ids.iter().for_each(|&id| neighbour.on_ack(id, out)),
            Crossing::Echo { id, is_returning: false, on_link } => {
                neighbour.cross(Crossing::Echo { id, is_returning: true, on_link }, out);
            }
            Crossing::Echo { id, on_link, .. } => {
                let before = neighbour.state();
                neighbour.on_echo(id, on_link, out);
                if neighbour.state() != before {
                    self.owes_report = true;
                    self.unpark(out);
                }
            }
        }
    }

    /// Turns to a neighbour's new copy, if this is one.
    fn meet(&mut self, incumbent: Incumbent, out: Out) {
        let Some(neighbour) = self.neighbours.get_mut(&incumbent.relay) else { return };
        if incumbent.term > neighbour.far_end.term {
            neighbour.far_end = incumbent;
            let unacknowledged = neighbour.take_back();
            neighbour.echo(out);
            for held in unacknowledged {
                recovered(Recovery::ResentToNewCopy, out);
                self.forward(held, out.now() + PARKING_TIME, out);
            }
        }
    }

    fn accept(&mut self, parcel: &Parcel<'_>, out: Out) {
        let mut label = parcel.label.clone();
        label.trail.extend(parcel.label.is_exclusive().then_some(self.site.relay));
        let (stops, bundle) = (parcel.stops.to_vec(), parcel.bundle.into());
        self.forward(Held { label, stops, bundle, failed_at: None }, out.now() + PARKING_TIME, out);
    }

    /// Splits a parcel by the ways of its stops, and sends each part on.
    fn forward(&mut self, held: Held, parked_until: Duration, out: Out) {
        let mut parts = BTreeMap::<Way, Vec<Stop>>::new();
        for &stop in &held.stops {
            parts.entry(self.way_to(stop.site, held.label.is_exclusive())).or_default().push(stop);
        }
        for (way, stops) in parts {
            let part =
                Held { label: held.label.clone(), stops, bundle: held.bundle.clone(), ..held };
            match way {
                Way::Here => {
                    let receivers = Group::from_iter(part.stops.iter().map(|stop| stop.node));
                    out.send_all(&receivers, &Delivery::Parcel(part.parcel()).into());
                }
                Way::Through(next) => {
                    if part.failed_at.is_some_and(|failed_at| failed_at != next) {
                        recovered(Recovery::Rerouted, out);
                    }
                    self.neighbours.get_mut(&next).expect("a way is a link").send(part, out);
                }
                // The next query makes up for a lost query or receipt.
                Way::Blocked if part.label.goods.is_none() => {}
                Way::Blocked => self.parked.push_back((parked_until, part)),
            }
        }
    }

    fn way_to(&self, site: Site, is_exclusive: bool) -> Way {
        let within_region = |to: RelayId| {
            let route =
                self.routes[self.routes.binary_search_by_key(&to, |route| route.to).ok()?];
            Some(if is_exclusive { route.shortest } else { route.along_tree })
        };
        let next = match &self.region {
            _ if site == self.site => return Way::Here,
            _ if site.region == self.site.region => within_region(site.relay),
            Some(master) => master.exit_to(site.region),
            None => within_region(self.master.relay),
        };
        next.filter(|next| self.neighbours.get(next).is_some_and(|neighbour| neighbour.is_up))
            .map_or(Way::Blocked, Way::Through)
    }

    fn unpark(&mut self, out: Out) {
        for (until, held) in mem::take(&mut self.parked) {
            self.forward(held, until, out);
        }
    }

    pub(super) fn tick(&mut self, lateness: Duration, out: Out) {
        let mut unacknowledged = Vec::new();
        for neighbour in self.neighbours.values_mut() {
            if neighbour.tick(lateness, out) {
                self.owes_report = true;
                unacknowledged.append(&mut neighbour.take_back());
                out.send(Address::COORDINATOR, &Delivery::Locate(neighbour.far_end.address).into());
            }
        }
        for held in unacknowledged {
            self.forward(held, out.now() + PARKING_TIME, out);
        }
        while self.parked.front().is_some_and(|&(until, _)| until <= out.now()) {
            self.parked.pop_front();
            recovered(Recovery::GivenUp, out);
        }
        self.owes_report |= !self.is_heard;
        self.region.iter().for_each(|master| master.call_the_silent(out));
    }

    pub(super) fn on_idle(&mut self, out: Out) {
        self.neighbours.values_mut().for_each(|neighbour| neighbour.send_acks(out));
        if mem::take(&mut self.owes_report) {
            let Incumbent { relay, term, .. } = self.me;
            let links = self.neighbours.values().map(Neighbour::state).collect();
            out.send(self.master.address, &Delivery::Report { relay, term, links }.into());
        }
        self.region.iter_mut().for_each(|master| master.send_routes(out));
    }

    fn view(&self) -> View {
        let dead = self.neighbours.iter().filter(|(_, neighbour)| !neighbour.is_up);
        let region = self.region.as_ref();
        let is_current = |edition: &_| region.is_none_or(|master| master.edition() == *edition);
        View {
            relay: self.me.relay,
            term: self.me.term,
            edition: self.edition.filter(is_current),
            dead: dead.map(|(&peer, _)| peer).collect(),
            region: region.map(Master::view),
        }
    }

    pub(super) fn paint(&self, portrait: &mut Portrait) {
        let role = if self.region.is_some() { "master" } else { "works" };
        portrait.status = format!("{role}; term {}", self.me.term.0);
        let tie = |(&peer, neighbour): (&RelayId, &Neighbour)| {
            let is_uplink = self.region.as_ref().is_some_and(|master| !master.has(peer));
            let is_in_tree = is_uplink || self.routes.iter().any(|route| route.along_tree == peer);
            let state = match (neighbour.is_up, is_in_tree) {
                (false, _) => TieState::Dead,
                (true, true) => TieState::Used,
                (true, false) => TieState::Spare,
            };
            let label = format!("{} ms", Milliseconds(neighbour.weight()));
            Tie { station: peer.0, state, label }
        };
        portrait.ties = self.neighbours.iter().map(tie).collect();
    }
}
