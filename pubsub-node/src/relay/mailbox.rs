//! The part of a subscriber that takes parcels: it drops duplicates, restores each publisher's
//! order, and sends the only acknowledgement that frees an article.

use std::collections::BTreeMap;
use std::mem;

use pubsub_proto::relay::{
    Delivery, Gateway, Goods, Parcel, Recovery, Round, Sequence, Site, Slip, Stop,
};
use pubsub_proto::{Address, RelayId};

use super::courier::{post, site_of};
use super::{Out, recovered};

/// A bundle that has come.
#[derive(Debug)]
pub(crate) struct Piece {
    pub(crate) goods: Goods,
    /// Empty where articles are only counted.
    pub(crate) bundle: Box<[u8]>,
    closes: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Mailbox {
    gateway: Option<Gateway>,
    /// By publisher.
    streams: BTreeMap<Address, Inbound>,
    /// With the round in which bundles were missed.
    receipts_owed: BTreeMap<Address, (Site, Option<Round>)>,
    articles: u64,
    is_recalled: bool,
}

#[derive(Debug, Default)]
struct Inbound {
    delivered: Sequence,
    /// The bundles from `delivered` on, whose run is not closed yet.
    run: Vec<Piece>,
    /// Those that came before an earlier one.
    early: BTreeMap<Sequence, Piece>,
}

impl Inbound {
    fn expected(&self) -> Sequence {
        Sequence(self.delivered.0 + self.run.len() as u64)
    }
}

impl Mailbox {
    pub(crate) fn attach(&mut self, gateway: Gateway) {
        self.gateway = Some(gateway);
    }

    pub(crate) fn relay(&self) -> Option<RelayId> {
        self.gateway.map(|gateway| gateway.site.relay)
    }

    /// Takes a parcel, and gives `deliver` each run of bundles that it completes.
    pub(crate) fn on_parcel(
        &mut self,
        parcel: &Parcel<'_>,
        wants_bodies: bool,
        out: Out,
        mut deliver: impl FnMut(&[Piece], Out),
    ) {
        // A subscriber that has moved is not reached where it was.
        let slip = parcel.slip_for(out.address(), site_of(self.gateway));
        let Some(slip) = slip.filter(|_| !self.is_recalled) else { return };
        let label = &parcel.label;
        let stream = self.streams.entry(label.sender).or_default();
        let (_, missed) = self.receipts_owed.entry(label.sender).or_insert((label.site, None));
        let (goods, place, closes) = match (slip, label.goods) {
            (Slip::Bundle { place, closes }, Some(goods)) => (goods, place, closes),
            (Slip::Query { sent, round }, _) if stream.expected() < sent => {
                *missed = Some(round).max(*missed);
                return;
            }
            _ => return,
        };
        if place < stream.expected() || stream.early.contains_key(&place) {
            return recovered(Recovery::DuplicateDropped, out);
        }
        if let (Some(line), Some(_)) = (goods.exclusive_line, self.gateway) {
            let arrived = Delivery::Arrived { line, trail: label.trail.clone() };
            out.send(Address::COORDINATOR, &arrived.into());
        }
        let bundle = if wants_bodies { parcel.bundle } else { &[] };
        let piece = Piece { goods, bundle: bundle.into(), closes };
        if place > stream.expected() {
            stream.early.insert(place, piece);
            return recovered(Recovery::HeldForItsTurn, out);
        }
        let mut next = Some(piece);
        while let Some(piece) = next {
            let closes = piece.closes;
            stream.run.push(piece);
            if closes {
                deliver(&stream.run, out);
                stream.delivered = stream.expected();
                let counts = stream.run.drain(..).map(|piece| u64::from(piece.goods.count));
                self.articles += counts.sum::<u64>();
            }
            next = stream.early.remove(&stream.expected());
        }
    }

    /// One parcel carries the receipts for all publishers.
    pub(crate) fn send_receipts(&mut self, out: Out) {
        let stop = |(node, (site, missed))| {
            let delivered = self.streams[&node].delivered;
            Stop { node, site, slip: Slip::Receipt { delivered, missed } }
        };
        let stops = mem::take(&mut self.receipts_owed).into_iter().map(stop).collect();
        post(self.gateway, None, stops, out);
    }

    /// Takes no more parcels, and gives the answer to `Recall`.
    pub(crate) fn recall(&mut self) -> Delivery<'static> {
        let closed = Mailbox { gateway: self.gateway, is_recalled: true, ..Mailbox::default() };
        let Mailbox { streams, articles, .. } = mem::replace(self, closed);
        let streams = streams.into_iter().map(|(publisher, stream)| (publisher, stream.delivered));
        Delivery::Recalled { streams: streams.collect(), articles }
    }
}
