use hashbrown::HashMap;
use pubsub_proto::bundle::{Bundler, Item};
use pubsub_proto::event::Categories;
use pubsub_proto::message::{BatchNumber, Message, Stamp, Subscription};
use pubsub_proto::output::PublishedIn;
use pubsub_proto::{Address, CategoryId, Outbox, PubSub, PublisherId, SubscriberId};

use super::audience::Audience;
use super::outlet::{Members, Outlet, Parcel};

/// A bundle of this size leaves at once, while it is still in the cache.
const FULL_BUNDLE_BYTES: usize = 16 << 10;
/// A topic must not keep the memory of its largest article.
const MAX_KEPT_BYTES: usize = 2 * FULL_BUNDLE_BYTES;

/// What a traversal does to a publisher.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    Add(Subscription),
    Remove(SubscriberId),
}

/// A publisher's categories: who subscribes to each, and the articles that are about to leave.
#[derive(Debug)]
pub(crate) struct Topics {
    categories: Categories<'static>,
    topics: Vec<Topic>,
    /// Each subscriber's topics, as in [`Subscription::topics`].
    subscribers: HashMap<SubscriberId, u64>,
    published: u64,
}

#[derive(Debug)]
struct Topic {
    publisher: PublisherId,
    category: CategoryId,
    published: u64,
    /// Most topics of a large grid are never used, so this is made on demand.
    readership: Option<Box<Readership>>,
}

#[derive(Debug, Default)]
struct Readership {
    audience: Audience,
    /// The first event of `bundler`, unless that is empty.
    unsent: Option<Stamp>,
    bundler: Bundler,
}

impl Topics {
    pub(crate) fn new(publisher: PublisherId, categories: &Categories<'_>) -> Self {
        let topic = |category| Topic { publisher, category, published: 0, readership: None };
        Topics {
            categories: categories.iter().collect(),
            topics: categories.iter().map(topic).collect(),
            subscribers: HashMap::new(),
            published: 0,
        }
    }

    pub(crate) fn categories(&self) -> &Categories<'_> {
        &self.categories
    }

    /// Our topics among `wanted`, as in [`Subscription::topics`].
    pub(crate) fn matching(&self, wanted: &Categories<'_>) -> u64 {
        let bit = |(place, own)| u64::from(wanted.position(own).is_some()) << place;
        self.categories.iter().enumerate().map(bit).sum()
    }

    pub(crate) fn apply(&mut self, change: Change, out: &mut impl Outlet) {
        match change {
            Change::Add(Subscription { topics: 0, .. }) => {}
            Change::Add(Subscription { subscriber, address, topics }) => {
                let had = self.subscribers.entry(subscriber).or_default();
                for place in set_bits(topics & !*had) {
                    self.topics[place].audience_to_change(out).add(subscriber, address);
                }
                *had |= topics;
            }
            Change::Remove(subscriber) => self.withdraw(subscriber, u64::MAX, out),
        }
    }

    /// Takes a subscriber out of some topics, as in [`Subscription::topics`], and leaves it the rest.
    pub(crate) fn withdraw(
        &mut self,
        subscriber: SubscriberId,
        topics: u64,
        out: &mut impl Outlet,
    ) {
        let Some(had) = self.subscribers.remove(&subscriber) else { return };
        for place in set_bits(had & topics) {
            self.topics[place].audience_to_change(out).remove(subscriber);
        }
        if had & !topics != 0 {
            self.subscribers.insert(subscriber, had & !topics);
        }
    }

    pub(crate) fn members(&mut self, category: CategoryId) -> Members<'_> {
        let place = self.place_of(category);
        self.topics[place].readership().audience.members()
    }

    /// Adds an article to its topic's bundle, which leaves at the latest with [`Self::send_all`].
    #[inline]
    pub(crate) fn publish(
        &mut self,
        stamp: Stamp,
        category: CategoryId,
        body: &[u8],
        out: &mut impl Outlet,
    ) {
        let place = self.place_of(category);
        let topic = &mut self.topics[place];
        if topic.readership().unsent.is_some_and(|first| first.batch != stamp.batch) {
            topic.send(out);
        }
        topic.published += 1;
        self.published += 1;
        let Readership { unsent, bundler, .. } = topic.readership();
        unsent.get_or_insert(stamp);
        bundler.push(Item { index: stamp.index, number: self.published, body });
        // What is said of a leading event is not true of the next.
        if stamp.leading || bundler.bytes() >= FULL_BUNDLE_BYTES {
            topic.send(out);
        }
    }

    /// Sends an article of a `C` at once, and tells how many receipts will come for it.
    pub(crate) fn publish_for_receipts(
        &mut self,
        batch: BatchNumber,
        category: CategoryId,
        out: &mut Outbox<'_, PubSub>,
    ) -> usize {
        let number = self.count_unsent(category);
        let place = self.place_of(category);
        let topic = &mut self.topics[place];
        let publisher = topic.publisher;
        let Members { ids: audience, addresses, group } = topic.readership().audience.members();
        out.send_all(group, &Message::LockedArticle { batch, publisher, category, number });
        out.send(Address::COORDINATOR, &Message::Entered { batch, publisher, audience });
        addresses.len() + 1
    }

    /// Counts an article that its caller sends, and gives its number.
    pub(crate) fn count_unsent(&mut self, category: CategoryId) -> u64 {
        let place = self.place_of(category);
        self.topics[place].published += 1;
        self.published += 1;
        self.published
    }

    #[inline]
    fn place_of(&self, category: CategoryId) -> usize {
        self.categories.position(category).expect("the coordinator checks the category")
    }

    pub(crate) fn send_all(&mut self, out: &mut impl Outlet) {
        self.topics.iter_mut().for_each(|topic| topic.send(out));
    }

    pub(crate) fn subscribers(&self) -> u64 {
        self.subscribers.len() as u64
    }

    pub(crate) fn published(&self) -> u64 {
        self.published
    }

    pub(crate) fn counts(&self) -> Vec<PublishedIn> {
        let count = |topic: &Topic| PublishedIn {
            category: topic.category,
            subscribers: topic
                .readership
                .as_ref()
                .map_or(0, |readership| readership.audience.size()),
            published: topic.published,
        };
        self.topics.iter().map(count).collect()
    }
}

impl Topic {
    #[inline]
    fn readership(&mut self) -> &mut Readership {
        self.readership.get_or_insert_default()
    }

    /// What is bundled belongs to the audience as it has been, so it leaves first.
    fn audience_to_change(&mut self, out: &mut impl Outlet) -> &mut Audience {
        self.send(out);
        &mut self.readership().audience
    }

    fn send(&mut self, out: &mut impl Outlet) {
        let Some(Readership { audience, unsent, bundler }) = self.readership.as_deref_mut() else {
            return;
        };
        let Some(stamp) = unsent.take() else { return };
        out.take(Parcel {
            stamp,
            publisher: self.publisher,
            category: self.category,
            bundle: bundler.bundle(),
            indices: bundler.indices(),
            audience: audience.members(),
        });
        match bundler.bytes() {
            ..=MAX_KEPT_BYTES => bundler.clear(),
            _ => *bundler = Bundler::default(),
        }
    }
}

fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
