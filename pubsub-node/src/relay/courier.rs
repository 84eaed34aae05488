//! The part of a publisher that keeps its articles until their subscribers have them.
//!
//! It never guesses a round trip. When a stream stands still it sends a small query after the
//! articles, and sends those again only if the subscriber answers that they have not come.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::rc::Rc;
use std::time::Duration;
use std::{iter, mem};

use pubsub_proto::bundle::Bundle;
use pubsub_proto::relay::{
    Delivery, Gateway, Goods, Label, Mode, Parcel, Reason, Recovery, Sequence, Site, Slip, Stop,
    Stranded, TICK,
};
use pubsub_proto::{Address, Group, PublisherId, RelayId, SubscriberId, Tagged, Timer};

use super::stream::{Kept, Stream};
use super::{Out, recovered};

const QUERY_PERIOD: Duration = TICK.saturating_mul(2);

#[derive(Debug)]
pub(crate) struct Courier {
    publisher: PublisherId,
    mode: Mode,
    streams: BTreeMap<Address, Stream>,
    bundles: u64,
    /// The memory of all that is kept.
    bytes: u64,
    /// The streams whose last run is open.
    open: Vec<Address>,
    /// Those that wait for `POLL`.
    unpolled: BTreeSet<Address>,
    /// Those with released bundles, by relay, so that a drain can pass over all at one at once.
    busy: BTreeSet<(Option<RelayId>, Address)>,
    /// Those that may have something to send.
    stirred: Vec<Address>,
    /// Those that the registry has not been asked about.
    unplaced: Vec<Address>,
    /// While the coordinator awaits `Drained`: the relays that it need not wait for, ascending.
    draining: Option<Vec<RelayId>>,
    has_timer: bool,
}

/// Sends a parcel from a publisher or subscriber: to its relay, or else straight to its stops.
pub(super) fn post(
    gateway: Option<Gateway>,
    goods: Option<(Goods, &[u8])>,
    stops: Vec<Stop>,
    out: Out,
) {
    if stops.is_empty() {
        return;
    }
    let to = match gateway {
        Some(gateway) => Group::from(vec![gateway.address]),
        None => stops.iter().map(|stop| stop.node).collect(),
    };
    let (goods, bundle) = goods.unzip();
    let label = Label { sender: out.address(), site: site_of(gateway), goods, trail: Vec::new() };
    let parcel = Parcel { label, stops: stops.into(), bundle: bundle.unwrap_or_default() };
    out.send_all(&to, &Delivery::Parcel(parcel).into());
}

pub(super) fn site_of(gateway: Option<Gateway>) -> Site {
    gateway.map_or(Site::ONLY, |gateway| gateway.site)
}

impl Courier {
    /// The courier of a publisher that needs one.
    pub(crate) fn for_mode(publisher: PublisherId, mode: Mode) -> Option<Box<Self>> {
        let courier = || Courier {
            publisher,
            mode,
            streams: BTreeMap::new(),
            bundles: 0,
            bytes: 0,
            open: Vec::new(),
            unpolled: BTreeSet::new(),
            busy: BTreeSet::new(),
            stirred: Vec::new(),
            unplaced: Vec::new(),
            draining: None,
            has_timer: false,
        };
        (mode != Mode::default()).then(|| Box::new(courier()))
    }

    /// Keeps a bundle for these subscribers, and tells the memory that this takes.
    pub(crate) fn keep(
        &mut self,
        goods: Goods,
        bundle: Bundle<'_>,
        audience: impl ExactSizeIterator<Item = (SubscriberId, Address)>,
    ) -> u64 {
        if audience.len() == 0 {
            return 0;
        }
        let kept = Rc::new(Kept { serial: self.bundles, goods, bundle: bundle.bytes().into() });
        let bytes = (own_bytes(&kept) + audience.len() * Stream::ENTRY_BYTES) as u64;
        for (subscriber, address) in audience {
            let stream = self.streams.entry(address).or_insert_with(|| {
                self.unplaced.extend(self.mode.gateway.map(|_| address));
                Stream::new(subscriber, self.mode.gateway.is_none().then_some(Site::ONLY))
            });
            self.open.extend(stream.push(kept.clone()).then_some(address));
        }
        (self.bundles, self.bytes) = (self.bundles + 1, self.bytes + bytes);
        bytes
    }

    /// Says that every article so far has been given to [`Self::keep`].
    pub(crate) fn close_runs(&mut self) {
        for address in mem::take(&mut self.open) {
            self.stream(address).close_run();
            if self.mode.pulls {
                self.unpolled.insert(address);
            } else {
                self.release(address);
            }
        }
    }

    fn release(&mut self, address: Address) {
        self.stream(address).release();
        self.busy.insert((self.streams[&address].relay(), address));
        self.stirred.push(address);
    }

    fn stream(&mut self, address: Address) -> &mut Stream {
        self.streams.get_mut(&address).expect("a stream with bundles stays until it is forgotten")
    }

    pub(crate) fn on_message(&mut self, message: &Delivery<'_>, out: Out) {
        match *message {
            Delivery::Parcel(ref parcel) => self.on_receipt(parcel, out),
            Delivery::Attach(gateway) => self.mode.gateway = Some(gateway),
            Delivery::Sites(ref sites) => {
                for &(address, site) in sites {
                    let Some(stream) = self.streams.get_mut(&address) else { continue };
                    if self.busy.remove(&(stream.relay(), address)) {
                        self.busy.insert((Some(site.relay), address));
                    }
                    // What went to the old site is sent again when a query finds it missing.
                    // Doing so now would send a copy for each of many quick moves.
                    if stream.site.replace(site).is_some_and(|old| old != site)
                        && stream.has_released()
                    {
                        recovered(Recovery::FollowedMove, out);
                    }
                    self.stirred.push(address);
                }
            }
            Delivery::Poll => {
                mem::take(&mut self.unpolled).into_iter().for_each(|to| self.release(to))
            }
            Delivery::Drain { ref cut_off } => self.draining = Some(cut_off.clone()),
            Delivery::Forget { only, ref streams } => {
                streams.iter().for_each(|&(to, delivered)| self.acknowledge(to, delivered));
                let all = || self.streams.keys().copied().collect();
                for address in only.map_or_else(all, |only| vec![only]) {
                    self.forget(address, out);
                }
                out.send(Address::COORDINATOR, &Delivery::Drained { bytes: self.bytes }.into());
            }
            _ => panic!("`{}` is not a message for a publisher", message.kind()),
        }
    }

    fn on_receipt(&mut self, parcel: &Parcel<'_>, out: Out) {
        let slip = parcel.slip_for(out.address(), site_of(self.mode.gateway));
        let Some(Slip::Receipt { delivered, missed }) = slip else { return };
        let from = parcel.label.sender;
        self.acknowledge(from, delivered);
        if let Some(stream) = self.streams.get_mut(&from) {
            if missed.is_some_and(|round| stream.rewind(round)) {
                recovered(Recovery::ResentByPublisher, out);
            }
            self.stirred.push(from);
        }
    }

    fn acknowledge(&mut self, address: Address, delivered: Sequence) {
        let Some(stream) = self.streams.get_mut(&address) else { return };
        stream.acknowledge(delivered, |kept| self.bytes -= freed_bytes(&kept));
        if !stream.has_released() {
            self.busy.remove(&(stream.relay(), address));
        }
    }

    fn forget(&mut self, address: Address, out: Out) {
        let Some(stream) = self.streams.remove(&address) else { return };
        self.busy.remove(&(stream.relay(), address));
        self.unpolled.remove(&address);
        let subscriber = stream.subscriber;
        let lacking = stream.abandon(|kept| self.bytes -= freed_bytes(&kept));
        for (reason, numbers) in [Reason::CutOff, Reason::NeverPolled].into_iter().zip(lacking) {
            if let Some(list) = Stranded::list(subscriber, self.publisher, reason, &numbers) {
                out.send(Address::COORDINATOR, &Delivery::Stranded(list).into());
            }
        }
    }

    pub(crate) fn on_idle(&mut self, out: Out) {
        if !self.unplaced.is_empty() {
            let question = Delivery::WhereAre(mem::take(&mut self.unplaced));
            out.send(Address::COORDINATOR, &question.into());
        }
        self.send_what_may_leave(out);
        let is_drained = |cut_off: &mut Vec<RelayId>| {
            let next = |&(relay, _): &(Option<RelayId>, Address)| {
                self.busy.range((Excluded((relay, Address::LAST)), Unbounded)).next().copied()
            };
            let mut relays = iter::successors(self.busy.first().copied(), next);
            relays
                .all(|(relay, _)| relay.is_some_and(|relay| cut_off.binary_search(&relay).is_ok()))
        };
        if self.draining.take_if(is_drained).is_some() {
            out.send(Address::COORDINATOR, &Delivery::Drained { bytes: self.bytes }.into());
        }
        // Without relays nothing is lost.
        if self.mode.gateway.is_some() && !self.busy.is_empty() && !self.has_timer {
            self.has_timer = true;
            out.set_timer(QUERY_PERIOD, Timer(0));
        }
    }

    /// Each bundle leaves as one parcel for all the streams that are ready for it.
    fn send_what_may_leave(&mut self, out: Out) {
        self.stirred.sort_unstable();
        self.stirred.dedup();
        let mut parcels = BTreeMap::<u64, (Rc<Kept>, Vec<Stop>)>::new();
        for node in self.stirred.drain(..) {
            let Some(stream) = self.streams.get_mut(&node) else { continue };
            while let Some(site) = stream.site
                && let Some((kept, slip)) = stream.send_next()
            {
                let (_, stops) = parcels.entry(kept.serial).or_insert((kept, Vec::new()));
                stops.push(Stop { node, site, slip });
            }
        }
        for (kept, stops) in parcels.into_values() {
            post(self.mode.gateway, Some((kept.goods, &kept.bundle)), stops, out);
        }
    }

    pub(crate) fn on_timer(&mut self, out: Out) {
        self.has_timer = false;
        let query = |&(_, node): &(_, Address)| {
            let stream = self.streams.get_mut(&node)?;
            Some(Stop { node, site: stream.site?, slip: stream.query()? })
        };
        let mut stops = Vec::from_iter(self.busy.iter().filter_map(query));
        stops.sort_unstable_by_key(|stop| stop.node);
        post(self.mode.gateway, None, stops, out);
    }

    /// The start of a portrait's status.
    pub(crate) fn describe(&self) -> String {
        let at = self.mode.gateway.map(|gateway| format!("at relay {}; ", gateway.site.relay));
        format!("{}keeps {} bytes; ", at.unwrap_or_default(), self.bytes)
    }
}

fn own_bytes(kept: &Kept) -> usize {
    size_of::<Kept>() + kept.bundle.len()
}

/// The memory that is freed when one stream drops a bundle.
fn freed_bytes(kept: &Rc<Kept>) -> u64 {
    (Stream::ENTRY_BYTES + if Rc::strong_count(kept) == 1 { own_bytes(kept) } else { 0 }) as u64
}
