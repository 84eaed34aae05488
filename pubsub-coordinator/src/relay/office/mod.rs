//! Carries out the [`Step`]s of the events that run alone.

mod answers;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::time::Duration;

use pubsub_proto::fault::{Fault, Peer};
use pubsub_proto::output::{Output, Record};
use pubsub_proto::relay::{
    Attachment, Delivery, Exclusive, Mode, Notice, Pair, Sequence, Stranded, Tree, pair,
};
use pubsub_proto::{Address, Rank, RegionId, RelayId, SubscriberId, Timer};

use super::backlog::Backlog;
use super::registry::Registry;
use super::survey::{Goal, Survey};
use super::{Atlas, Out, Resumed, Step};
use crate::roster::Roster;

const SURVEY_PERIOD: Duration = Duration::from_millis(10);
/// Any other timer is that of the survey with its number.
const END_OF_WAIT: Timer = Timer(0);

#[derive(Debug, Default)]
pub(crate) struct Office {
    registry: Registry,
    backlog: Backlog,
    /// The event whose steps these are.
    line: u64,
    steps: VecDeque<Step>,
    /// The nodes whose answers end the step. The coordinator's own address stands for a timer.
    awaited: BTreeSet<Address>,
    launched_relays: BTreeSet<RelayId>,
    launched_links: BTreeSet<Pair>,
    lost_ranks: Vec<Rank>,
    survey: Option<Survey>,
    surveys: u64,
    /// The last survey's result.
    trees: Vec<(RegionId, Tree)>,
    /// Whether the relays were found informed, and nothing has happened to the network since.
    is_surveyed: bool,
    /// The path of this line's exclusive.
    trail: Vec<RelayId>,
    fetcher: Option<SubscriberId>,
    /// By publisher: how far its streams to the recalled subscribers have come.
    streams: BTreeMap<Address, Vec<(Address, Sequence)>>,
    stranded: Vec<Stranded>,
    delivered: u64,
}

impl Office {
    /// Whether an event runs alone, so that no other may start.
    #[inline]
    pub(crate) fn is_busy(&self) -> bool {
        !self.steps.is_empty() || !self.awaited.is_empty()
    }

    /// Whether the next step awaits only an empty window.
    pub(crate) fn has_next_step(&self) -> bool {
        !self.steps.is_empty() && self.awaited.is_empty()
    }

    /// Whether the step awaits a timer, which may take long enough for a user to notice.
    pub(crate) fn is_waiting_for_time(&self) -> bool {
        self.awaited.contains(&Address::COORDINATOR)
    }

    /// Queues the steps of the event on `line`, after a launch if the network has grown.
    pub(crate) fn plan(&mut self, line: u64, steps: Vec<Step>, atlas: &Atlas) {
        if (atlas.relays.len(), atlas.links.len())
            != (self.launched_relays.len(), self.launched_links.len())
        {
            self.steps.extend(Step::for_launch());
        }
        self.line = line;
        self.steps.extend(steps);
    }

    /// Slows the run down if much has been published, up to `line`, that may still be kept.
    pub(crate) fn keep_the_limit(&mut self, line: u64, atlas: &Atlas) {
        if self.backlog.needs_drain() && !self.is_busy() {
            self.plan(line, vec![Step::Drain, Step::CheckLimit], atlas);
        }
    }

    /// See [`Backlog::book`].
    pub(crate) fn book(&mut self, publisher: Address, bytes: u64, bytes_of_copies: u64) {
        self.backlog.book(publisher, bytes, bytes_of_copies);
    }

    /// Enters a publisher or subscriber that joins.
    pub(crate) fn enrol(&mut self, node: Address, at: Attachment, atlas: &Atlas) -> Mode {
        let gateway = at.relay.map(|relay| self.registry.attach(node, relay, atlas));
        Mode { gateway, pulls: at.pulls }
    }

    /// Tells the user where a relay's copies are.
    pub(crate) fn announce(relay: RelayId, atlas: &Atlas, out: Out) {
        let copies = &atlas.relays[&relay];
        for (role, copy) in [("relay", copies.primary), ("standby", copies.standby)] {
            out.emit(&Output::Notice(&Notice::Placed(format!("{role} {relay}"), copy.rank())));
        }
    }

    /// Goes on without a rank if its `nodes` are all primaries, and tells whether they are.
    pub(crate) fn survives(&mut self, rank: Rank, nodes: u32, atlas: &Atlas) -> bool {
        let primaries = atlas.relays.values().filter(|relay| relay.primary.rank() == rank).count();
        let leaves_there = |step: &Step| matches!(step, Step::Resume(Resumed::Leave(_, address)) if address.rank() == rank);
        self.lost_ranks.push(rank);
        self.awaited.retain(|node| node.rank() != rank);
        self.is_surveyed = false;
        primaries > 0 && primaries == nodes as usize && !self.steps.iter().any(leaves_there)
    }

    /// Takes the next step. The window must be empty.
    pub(crate) fn step(&mut self, roster: &Roster, out: Out) -> Option<(u64, Resumed)> {
        let (atlas, line) = (roster.atlas(), self.line);
        out.resume_chapter(line);
        match self.steps.pop_front()? {
            Step::Launch => self.launch(atlas, out),
            Step::Post => self.registry.post_all(atlas, out),
            Step::Survey(goal) => self.begin_survey(goal, atlas, out),
            Step::SurveyIfStale if self.is_surveyed => {}
            Step::SurveyIfStale => self.begin_survey(Goal::Informed, atlas, out),
            Step::PrintTrees => {
                for &(region, ref tree) in &self.trees {
                    out.emit(&Output::Record(line, Record::Tree { region, tree }));
                }
            }
            Step::Drain => self.drain(atlas, out),
            Step::CheckLimit if self.backlog.is_past_limit() => {
                out.emit(&Output::Notice(&Notice::Overflow(line)));
                return Some((line, Resumed::Stop));
            }
            Step::CheckLimit | Step::Pause => {}
            Step::LinkFault(ends) => {
                for (end, fault) in ends {
                    self.inflict(atlas.relays[&end].primary, vec![fault], out);
                    self.inflict(atlas.relays[&end].standby, vec![fault], out);
                }
            }
            Step::RelayFault(id, fault) => {
                self.inflict(atlas.relays[&id].primary, vec![fault], out)
            }
            Step::Wait(time) => {
                self.is_surveyed = false;
                self.awaited.insert(Address::COORDINATOR);
                out.set_timer(time, END_OF_WAIT);
            }
            Step::Move(subscriber, relay) => {
                let gateway = self.registry.attach(subscriber, relay, atlas);
                out.send(subscriber, &Delivery::Attach(gateway).into());
                let news = Delivery::Sites(vec![(subscriber, gateway.site)]);
                out.send_all(&roster.publishers().to_vec().into(), &news.into());
            }
            Step::Poll(publisher) => out.send(publisher, &Delivery::Poll.into()),
            Step::Fetch(id, subscriber, most) => {
                self.fetcher = Some(id);
                self.ask(subscriber, Delivery::Fetch { most }, out);
            }
            Step::SendExclusive { publisher, is_held, exclusive } => {
                self.send_exclusive(publisher, is_held, *exclusive, atlas, out);
            }
            Step::PrintExclusive(publisher, category, subscriber) => {
                let trail = mem::take(&mut self.trail);
                let via = atlas.has_relays().then_some(&trail[..]);
                let record = Record::Exclusive { publisher, category, subscriber, via };
                out.emit(&Output::Record(line, record));
            }
            Step::Recall(only) => {
                let subscribers = only.map_or_else(|| roster.subscribers(), |one| vec![one].into());
                subscribers.iter().for_each(|&node| self.ask(node, Delivery::Recall, out));
            }
            Step::Forget(only) => self.forget(only, out),
            Step::PrintStranded => {
                self.stranded.sort_by_key(|list| (list.subscriber, list.publisher, list.reason));
                for list in self.stranded.drain(..) {
                    out.emit(&Output::Notice(&Notice::Stranded(list)));
                }
            }
            Step::PrintDelivered => out.emit(&Output::Notice(&Notice::Delivered(self.delivered))),
            Step::Resume(resumed) => {
                if let Resumed::Leave(_, subscriber) = resumed {
                    self.registry.detach(subscriber);
                    self.backlog.set_tray(subscriber, 0);
                }
                return Some((line, resumed));
            }
        }
        None
    }

    fn ask(&mut self, node: Address, question: Delivery<'_>, out: Out) {
        if !self.lost_ranks.contains(&node.rank()) {
            self.awaited.insert(node);
            out.send(node, &question.into());
        }
    }

    fn inflict(&mut self, copy: Address, faults: Vec<Fault>, out: Out) {
        self.is_surveyed = false;
        self.ask(copy, Delivery::Faults(faults), out);
    }

    /// Links are laid before any relay is posted, so that no first message finds one missing.
    fn launch(&mut self, atlas: &Atlas, out: Out) {
        for (&id, relay) in &atlas.relays {
            let is_new = self.launched_relays.insert(id);
            let links = relay.neighbours.iter().map(|&peer| (Peer(peer.0), pair(id, peer)));
            let new_links = links.filter(|(_, ends)| !self.launched_links.contains(ends));
            let delays: Vec<_> = new_links
                .map(|(peer, ends)| Fault::Delay(peer, atlas.links[&ends].declared))
                .collect();
            for (copy, watches) in [(relay.primary, None), (relay.standby, Some(relay.primary))] {
                if is_new {
                    out.send(copy, &Delivery::StartRelay { site: relay.site, watches }.into());
                }
                self.inflict(copy, delays.clone(), out);
            }
        }
        self.launched_links.extend(atlas.links.keys());
    }

    fn begin_survey(&mut self, goal: Goal, atlas: &Atlas, out: Out) {
        self.surveys += 1;
        self.survey = Some(Survey::new(self.surveys, goal));
        self.awaited.insert(Address::COORDINATOR);
        self.on_timer(Timer(self.surveys), atlas, out);
    }

    fn end_survey_if_done(&mut self, atlas: &Atlas) {
        let Some(survey) = &self.survey else { return };
        if let Some(trees) = survey.trees(&self.registry, atlas) {
            (self.trees, self.is_surveyed) = (trees, survey.goal == Goal::Informed);
            self.survey = None;
            self.awaited.clear();
        }
    }

    pub(crate) fn on_timer(&mut self, timer: Timer, atlas: &Atlas, out: Out) {
        if timer == END_OF_WAIT {
            self.awaited.clear();
        } else if timer == Timer(self.surveys) {
            self.end_survey_if_done(atlas);
            if let Some(survey) = &mut self.survey {
                survey.ask(&self.registry, atlas, out);
                out.set_timer(SURVEY_PERIOD, timer);
            }
        }
    }

    /// The relays that `node` has no path to, ascending.
    fn cut_off_from(&self, node: Address, atlas: &Atlas) -> Vec<RelayId> {
        let Some(own) = self.registry.site_of(node) else { return Vec::new() };
        let parts = atlas.reachable_parts().iter();
        let others = parts.filter(|part| part.binary_search(&own.relay).is_err());
        let mut relays = Vec::from_iter(others.flatten().copied());
        relays.sort_unstable();
        relays
    }

    fn drain(&mut self, atlas: &Atlas, out: Out) {
        self.backlog.begin_drain();
        for publisher in self.backlog.keepers() {
            let cut_off = self.cut_off_from(publisher, atlas);
            self.ask(publisher, Delivery::Drain { cut_off }, out);
        }
    }

    fn send_exclusive(
        &mut self,
        publisher: Address,
        is_held: bool,
        exclusive: Exclusive<'_>,
        atlas: &Atlas,
        out: Out,
    ) {
        let cut_off = self.cut_off_from(publisher, atlas);
        let site = self.registry.site_of(exclusive.address);
        if !is_held && site.is_some_and(|site| !cut_off.contains(&site.relay)) {
            self.awaited.insert(exclusive.address);
        }
        self.backlog.book(
            publisher,
            size_of_val(&exclusive) as u64 + exclusive.body.len() as u64,
            0,
        );
        out.send(publisher, &Delivery::Exclusive(exclusive).into());
    }

    fn forget(&mut self, only: Option<Address>, out: Out) {
        let mut streams = mem::take(&mut self.streams);
        self.backlog
            .keepers()
            .into_iter()
            .for_each(|keeper| _ = streams.entry(keeper).or_default());
        for (publisher, streams) in streams {
            self.ask(publisher, Delivery::Forget { only, streams }, out);
        }
    }
}
