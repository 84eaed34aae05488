//! A publisher's exclusives, and its dealings with its [`Courier`].

use pubsub_proto::bundle::{Bundler, Item};
use pubsub_proto::message::Message;
use pubsub_proto::relay::{Delivery, Exclusive, Goods};
use pubsub_proto::{Address, Outbox, PubSub};

use super::outlet::{Outlet, Parcel};
use super::{Order, Publisher};
use crate::relay::Courier;
use crate::subscriber::bytes_in_tray;

struct Despatch<'a, 'b> {
    courier: &'a mut Option<Box<Courier>>,
    out: &'a mut Outbox<'b, PubSub>,
}

/// Gives bundles to the courier if there is one, and else sends them straight.
#[inline]
pub(super) fn outlet<'a>(
    courier: &'a mut Option<Box<Courier>>,
    out: &'a mut Outbox<'_, PubSub>,
) -> impl Outlet {
    Despatch { courier, out }
}

impl Outlet for Despatch<'_, '_> {
    #[inline]
    fn take(&mut self, parcel: Parcel<'_>) {
        match self.courier {
            None => self.out.take(parcel),
            Some(courier) => book(courier, parcel, self.out),
        }
    }
}

#[inline(never)]
fn book(courier: &mut Courier, parcel: Parcel<'_>, out: &mut Outbox<'_, PubSub>) {
    let Parcel { stamp, publisher, category, bundle, indices, audience } = parcel;
    let goods = Goods { publisher, category, count: bundle.count, exclusive_line: None };
    let members = audience.ids.iter().zip(audience.addresses.iter().copied());
    let bytes = courier.keep(goods, bundle, members);
    let bytes_a_copy = bytes_in_tray(bundle.count as usize, bundle.body_bytes());
    let booked = Delivery::Booked {
        batch: stamp.batch,
        events: indices,
        audience: audience.ids,
        bytes,
        bytes_a_copy,
    };
    out.send(Address::COORDINATOR, &booked.into());
}

impl Publisher {
    /// Finishes every bundle.
    pub(super) fn flush(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.topics.send_all(&mut outlet(&mut self.courier, out));
        self.courier.iter_mut().for_each(|courier| courier.close_runs());
    }

    #[inline(never)]
    pub(super) fn on_delivery(&mut self, message: &Delivery<'_>, out: &mut Outbox<'_, PubSub>) {
        if let Delivery::Exclusive(exclusive) = message {
            let order = Order::Exclusive(Box::new(exclusive.to_kept()));
            return self.on_order(exclusive.after, order, out);
        }
        if let Delivery::Poll | Delivery::Forget { .. } = message {
            self.flush(out);
        }
        self.courier.as_mut().expect("it has a relay, or pulls").on_message(message, out);
    }

    #[cold]
    pub(super) fn send_exclusive(&mut self, article: &Exclusive<'_>, out: &mut Outbox<'_, PubSub>) {
        let Exclusive { stamp, line, category, subscriber, address, ref body, .. } = *article;
        let (publisher, number) = (self.id, self.topics.count_unsent(category));
        let mut bundler = Bundler::default();
        bundler.push(Item { index: stamp.index, number, body: body.as_bytes() });
        let bundle = bundler.bundle();
        match &mut self.courier {
            Some(courier) => {
                let goods = Goods { publisher, category, count: 1, exclusive_line: Some(line) };
                courier.keep(goods, bundle, std::iter::once((subscriber, address)));
            }
            None => out.send(address, &Message::Article { stamp, publisher, category, bundle }),
        }
    }
}
