use hashbrown::HashMap;
use pubsub_proto::event::Categories;
use pubsub_proto::message::Subscription;
use pubsub_proto::output::PublishedIn;
use pubsub_proto::{CategoryId, Group, IdList, SubscriberId};

use super::audience::Audience;

/// What a traversal does to a publisher.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Add(Subscription),
    Remove(SubscriberId),
}

/// A publisher's categories, and who subscribes to each.
#[derive(Debug)]
pub(super) struct Topics {
    categories: Categories<'static>,
    topics: Vec<Topic>,
    /// Each subscriber's topics, as in [`Subscription::topics`].
    subscribers: HashMap<SubscriberId, u64>,
}

#[derive(Debug, Default)]
struct Topic {
    audience: Audience,
    published: u64,
}

impl Topics {
    pub(super) fn new(categories: &Categories<'_>) -> Self {
        Topics {
            categories: categories.iter().collect(),
            topics: categories.iter().map(|_| Topic::default()).collect(),
            subscribers: HashMap::new(),
        }
    }

    pub(super) fn categories(&self) -> &Categories<'_> {
        &self.categories
    }

    /// Our topics among `wanted`, as in [`Subscription::topics`].
    pub(super) fn matching(&self, wanted: &Categories<'_>) -> u64 {
        let bit = |(place, own)| u64::from(wanted.position(own).is_some()) << place;
        self.categories.iter().enumerate().map(bit).sum()
    }

    pub(super) fn apply(&mut self, change: Change) {
        match change {
            Change::Add(Subscription { topics: 0, .. }) => {}
            Change::Add(Subscription { subscriber, address, topics }) => {
                let had = self.subscribers.entry(subscriber).or_default();
                for place in set_bits(topics & !*had) {
                    self.topics[place].audience.add(subscriber, address);
                }
                *had |= topics;
            }
            Change::Remove(subscriber) => {
                for place in set_bits(self.subscribers.remove(&subscriber).unwrap_or(0)) {
                    self.topics[place].audience.remove(subscriber);
                }
            }
        }
    }

    /// Counts one article, and gives its audience by ascending id.
    #[inline]
    pub(super) fn publish(&mut self, category: CategoryId) -> (IdList<'_, SubscriberId>, &Group) {
        let place = self.categories.position(category);
        let topic = &mut self.topics[place.expect("the coordinator checks the category")];
        topic.published += 1;
        topic.audience.members()
    }

    pub(super) fn subscribers(&self) -> u64 {
        self.subscribers.len() as u64
    }

    pub(super) fn counts(&self) -> Vec<PublishedIn> {
        let count = |(category, topic): (_, &Topic)| PublishedIn {
            category,
            subscribers: topic.audience.size(),
            published: topic.published,
        };
        self.categories.iter().zip(&self.topics).map(count).collect()
    }
}

fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
