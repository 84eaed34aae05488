use std::mem;

use pubsub_proto::bus::{Message, Wish, address};
use pubsub_proto::event::Categories;
use pubsub_proto::id::EventIndex;
use pubsub_proto::message::{BatchNumber, Stamp, Subscription};
use pubsub_proto::{CategoryId, PublisherId, Rank, SubscriberId};

use super::credit::{self, Debts};
use super::line::{Line, Out};
use crate::publisher::outlet::{Outlet, Parcel};
use crate::publisher::topics::{Change, Topics};

/// A bus has no events, so all of its articles may share a bundle.
const STAMP: Stamp = Stamp { batch: BatchNumber(0), index: EventIndex(0), leading: false };

/// A rank's publishing side. When one of its bundles leaves all do, as one shipment, so that a
/// subscriber of several categories can restore their order.
pub(super) struct Press {
    topics: Topics,
    pub(super) debts: Debts,
    shipment: Shipment,
}

#[derive(Default)]
struct Shipment {
    /// That of its first article, if it has one.
    category: Option<CategoryId>,
    is_mixed: bool,
    has_begun_to_leave: bool,
    /// Of a mixed shipment, with repeats.
    receivers: Vec<Rank>,
}

struct Dock<'a, 'o> {
    debts: &'a mut Debts,
    shipment: &'a mut Shipment,
    line: &'a mut Line,
    out: &'a mut Out<'o>,
}

impl Outlet for Dock<'_, '_> {
    fn take(&mut self, Parcel { category, bundle, audience, .. }: Parcel<'_>) {
        let is_whole_shipment = !self.shipment.is_mixed;
        let message = Message::Articles { category, bundle, is_whole_shipment };
        self.line.send_all(audience.group, &message, self.out);
        self.shipment.has_begun_to_leave = true;
        for subscriber in audience.addresses {
            self.debts.charge(subscriber.rank(), credit::cost(bundle));
            self.shipment.receivers.extend((!is_whole_shipment).then(|| subscriber.rank()));
        }
    }
}

impl Press {
    pub(super) fn new(rank: Rank, categories: &Categories<'_>, debts: Debts) -> Self {
        let topics = Topics::new(PublisherId(rank.0.into()), categories);
        Press { topics, debts, shipment: Shipment::default() }
    }

    #[inline]
    pub(super) fn has(&self, category: CategoryId) -> bool {
        self.topics.categories().position(category).is_some()
    }

    pub(super) fn published(&self) -> u64 {
        self.topics.published()
    }

    /// A subscriber of `category` whose credit is used up.
    #[inline]
    pub(super) fn creditor(&mut self, category: CategoryId) -> Option<Rank> {
        self.debts.is_any_full().then_some(())?;
        let subscribers = self.topics.members(category).addresses.iter();
        subscribers.map(|address| address.rank()).find(|&rank| self.debts.is_full(rank))
    }

    #[inline]
    pub(super) fn publish(
        &mut self,
        category: CategoryId,
        body: &[u8],
        line: &mut Line,
        out: &mut Out<'_>,
    ) {
        let Press { topics, debts, shipment } = self;
        shipment.is_mixed |= *shipment.category.get_or_insert(category) != category;
        topics.publish(STAMP, category, body, &mut Dock { debts, shipment, line, out });
        if shipment.has_begun_to_leave {
            self.ship(line, out);
        }
    }

    pub(super) fn ship(&mut self, line: &mut Line, out: &mut Out<'_>) {
        let Press { topics, debts, shipment } = self;
        if shipment.category.take().is_none() {
            return;
        }
        topics.send_all(&mut Dock { debts, shipment, line, out });
        shipment.has_begun_to_leave = false;
        if mem::take(&mut shipment.is_mixed) {
            shipment.receivers.sort_unstable();
            shipment.receivers.dedup();
            let receivers = shipment.receivers.drain(..);
            receivers.for_each(|rank| line.send(rank, &Message::EndOfShipment, out));
        }
    }

    pub(super) fn grant(&mut self, wish: Wish, line: &mut Line, out: &mut Out<'_>) {
        self.ship(line, out);
        let Press { topics, debts, shipment } = self;
        let dock = &mut Dock { debts, shipment, line, out };
        let subscriber = SubscriberId(wish.subscriber.0.into());
        let topic = topics.matching(&std::iter::once(wish.category).collect());
        if wish.is_wanted {
            let address = address(wish.subscriber);
            topics.apply(Change::Add(Subscription { subscriber, address, topics: topic }), dock);
        } else {
            topics.withdraw(subscriber, topic, dock);
        }
    }
}
