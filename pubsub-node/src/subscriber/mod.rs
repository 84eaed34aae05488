//! A subscriber.
//!
//! It cannot know that an earlier article is still on its way from another publisher. So it
//! acknowledges what arrives, and lets its [`Ledger`] count and store it only when the coordinator
//! says that everything before has arrived too. What comes over relays, or from a pull publisher,
//! passes its [`Mailbox`] instead.

mod ledger;
mod tray;

use std::collections::BTreeMap;

use pubsub_proto::message::{BatchNumber, Message, Stamp};
use pubsub_proto::output::{Article, Detail, Output};
use pubsub_proto::portrait::{Mood, Portrait};
use pubsub_proto::relay::{Delivery, Mode};
use pubsub_proto::{Address, Outbox, Process, PubSub, PublisherId, Rank, SubscriberId, Tagged};

use self::ledger::Ledger;
pub(crate) use self::tray::bytes_in_tray;
use crate::acks::Acks;
use crate::relay::Mailbox;

/// Receives the articles of its categories, in event order.
#[derive(Debug)]
pub struct Subscriber {
    id: SubscriberId,
    ledger: Ledger,
    subscribing: BTreeMap<Stamp, Subscribing>,
    acks: Acks,
    only_counts: bool,
    streak: Option<Streak>,
    /// Made when first needed.
    mailbox: Option<Box<Mailbox>>,
    has_left: bool,
}

/// Articles of one batch that have come in a row, and that the ledger and the acknowledgements do
/// not have yet. In a crowd, touching those for every article would miss the cache several times.
#[derive(Debug)]
struct Streak {
    batch: BatchNumber,
    articles: u32,
}

/// An `S` whose publishers have not all been heard from.
#[derive(Debug, Default)]
struct Subscribing {
    heard: Vec<(SnakePosition, PublisherId, Rank)>,
    matches: Option<u32>,
}

type SnakePosition = u32;

impl Subscriber {
    /// A subscriber with no subscriptions.
    pub fn new(id: SubscriberId, detail: Detail, mode: Mode) -> Self {
        let mut subscriber = Subscriber {
            id,
            ledger: Ledger::new(id, detail, mode.pulls),
            subscribing: BTreeMap::new(),
            acks: Acks::default(),
            only_counts: detail == Detail::default() && !mode.pulls,
            streak: None,
            mailbox: None,
            has_left: false,
        };
        if let Some(gateway) = mode.gateway {
            subscriber.mailbox.get_or_insert_default().attach(gateway);
        }
        subscriber
    }

    #[inline(never)]
    fn on_delivery(&mut self, message: &Delivery<'_>, out: &mut Outbox<'_, PubSub>) {
        let (mailbox, ledger) = (self.mailbox.get_or_insert_default(), &mut self.ledger);
        match *message {
            Delivery::Parcel(ref parcel) => {
                let wants_bodies = ledger.wants_bodies();
                mailbox.on_parcel(parcel, wants_bodies, out, |run, out| ledger.add_run(run, out));
            }
            Delivery::Attach(gateway) => mailbox.attach(gateway),
            Delivery::Fetch { most } => {
                let count = ledger.fetch(most, out);
                out.send(Address::COORDINATOR, &Delivery::Fetched { count }.into());
            }
            Delivery::Recall => {
                if let Some(tray) = &mut ledger.tray {
                    tray.report(out);
                    tray.list(self.id, out);
                }
                out.send(Address::COORDINATOR, &mailbox.recall().into());
            }
            _ => panic!("`{}` is not a message for a subscriber", message.kind()),
        }
    }

    fn leave(&mut self, out: &mut Outbox<'_, PubSub>) {
        // Relays may still bring duplicates, so the address must stay to drop them.
        if self.mailbox.as_ref().is_none_or(|mailbox| mailbox.relay().is_none()) {
            return out.retire();
        }
        (self.ledger, self.has_left) = (Ledger::new(self.id, Detail::default(), false), true);
    }

    fn end_streak(&mut self) {
        if let Some(Streak { batch, articles: articles @ 1.. }) = self.streak.take() {
            self.ledger.add_count(batch, articles);
            self.acks.owe(batch, articles, false);
        }
    }

    fn hear(
        &mut self,
        stamp: Stamp,
        out: &mut Outbox<'_, PubSub>,
        news: impl FnOnce(&mut Subscribing),
    ) {
        let subscribing = self.subscribing.entry(stamp).or_default();
        news(subscribing);
        if subscribing.matches != Some(subscribing.heard.len() as u32) {
            return;
        }
        subscribing.heard.sort_unstable();
        let publishers: Vec<_> =
            subscribing.heard.iter().map(|&(_, id, rank)| (id, rank)).collect();
        self.subscribing.remove(&stamp);
        let wants_watermark =
            self.ledger.add_publishers(stamp, publishers.iter().map(|&(id, _)| id), out);
        out.send(Address::COORDINATOR, &Message::Subscribed { stamp, publishers, wants_watermark });
    }
}

impl Process<PubSub> for Subscriber {
    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Outbox<'_, PubSub>) {
        if let (Some(streak), Message::Article { stamp, bundle, .. }) = (&mut self.streak, message)
            && streak.batch == stamp.batch
        {
            streak.articles += bundle.count;
            return;
        }
        self.end_streak();
        match *message {
            Message::Article { stamp, publisher, category, bundle } => {
                let wants_watermark =
                    self.ledger.add_articles(stamp, publisher, category, bundle, out);
                self.acks.owe(stamp.batch, bundle.count, wants_watermark);
                self.streak = (self.only_counts && !stamp.leading)
                    .then_some(Streak { batch: stamp.batch, articles: 0 });
            }
            Message::LockedArticle { batch, publisher, category, number } => {
                let article = Article { publisher, category, number, body: &[] };
                self.ledger.add_on_arrival(batch, article, out);
                out.send(from, &Message::Receipt);
            }
            Message::JoinSubscriber { stamp, .. } => self.acks.owe(stamp.batch, 1, false),
            Message::Adopted { stamp, publisher } => {
                let wants_watermark = self.ledger.add_publishers(stamp, [publisher], out);
                self.acks.owe(stamp.batch, 1, wants_watermark);
            }
            Message::Registered { stamp, publisher, position } => {
                self.hear(stamp, out, |event| event.heard.push((position, publisher, from.rank())));
            }
            Message::Matches { stamp, matches } => {
                self.hear(stamp, out, |event| event.matches = Some(matches));
            }
            Message::Watermark { batch } => self.ledger.settle(..=batch, out),
            Message::Count { stamp, .. } => {
                // `G` is the last event of its batch.
                self.ledger.settle(..=stamp.batch, out);
                let counts = self.ledger.counts();
                out.send(Address::COORDINATOR, &Message::SubscriberCounts { stamp, counts });
            }
            Message::Dismiss { stamp } => {
                self.ledger.settle(.., out);
                out.emit(&Output::InboxClosed(self.id));
                let received = self.ledger.received();
                out.send(Address::COORDINATOR, &Message::Left { stamp, received });
                self.leave(out);
            }
            Message::Delivery(ref delivery) => self.on_delivery(delivery, out),
            _ => panic!("`{}` is not a message for a subscriber", message.kind()),
        }
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.end_streak();
        self.acks.send(out);
        self.ledger.tray.iter_mut().for_each(|tray| tray.report(out));
        self.mailbox.iter_mut().for_each(|mailbox| mailbox.send_receipts(out));
    }

    fn portrait(&self) -> Portrait {
        let (publishers, received) = (self.ledger.publishers(), self.ledger.received());
        let mut status = format!("publishers {publishers}; received {received}");
        let relay = self.mailbox.as_ref().and_then(|mailbox| mailbox.relay());
        status.extend(relay.map(|relay| format!("; at relay {relay}")));
        status.extend(self.ledger.tray.as_ref().map(|tray| format!("; {} to fetch", tray.len())));
        let (status, mood) =
            if self.has_left { ("left".to_owned(), Mood::Gone) } else { (status, Mood::Calm) };
        Portrait { name: format!("subscriber {}", self.id), status, mood, ..Portrait::default() }
    }
}
