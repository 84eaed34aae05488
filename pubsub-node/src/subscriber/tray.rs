use std::collections::{BTreeMap, VecDeque};

use pubsub_proto::output::{Article, Detail, KeptArticle};
use pubsub_proto::relay::{Delivery, Reason, Stranded};
use pubsub_proto::{Address, Outbox, PubSub, PublisherId, SubscriberId};

/// A change in memory is told to the coordinator when it is this large, or larger.
const NOTABLE_BYTES: u64 = 4096;

/// The articles that have reached a pull subscriber, and that wait for `FETCH`.
#[derive(Debug)]
pub(super) struct Tray {
    /// The output that is wanted once they are fetched.
    pub(super) detail: Detail,
    articles: VecDeque<KeptArticle>,
    bytes: u64,
    reported_bytes: u64,
}

/// The memory of so many articles, with so much in their bodies, while they wait for `FETCH`.
pub(crate) fn bytes_in_tray(articles: usize, body_bytes: usize) -> u64 {
    (articles * size_of::<KeptArticle>() + body_bytes) as u64
}

impl Tray {
    pub(super) fn new(detail: Detail) -> Self {
        Tray { detail, articles: VecDeque::new(), bytes: 0, reported_bytes: 0 }
    }

    pub(super) fn len(&self) -> u64 {
        self.articles.len() as u64
    }

    pub(super) fn push(&mut self, article: Article<'_>) {
        self.bytes += bytes_in_tray(1, article.body.len());
        self.articles.push_back(article.into());
    }

    pub(super) fn pop(&mut self) -> Option<KeptArticle> {
        let oldest = self.articles.pop_front()?;
        self.bytes -= bytes_in_tray(1, oldest.article().body.len());
        Some(oldest)
    }

    /// Lets the coordinator keep the limit on waiting articles.
    pub(super) fn report(&mut self, out: &mut Outbox<'_, PubSub>) {
        if self.bytes.abs_diff(self.reported_bytes) >= NOTABLE_BYTES {
            self.reported_bytes = self.bytes;
            out.send(Address::COORDINATOR, &Delivery::Holding { bytes: self.bytes }.into());
        }
    }

    /// Tells the coordinator what was never fetched.
    pub(super) fn list(&self, subscriber: SubscriberId, out: &mut Outbox<'_, PubSub>) {
        let mut numbers = BTreeMap::<PublisherId, Vec<u64>>::new();
        for article in self.articles.iter().map(KeptArticle::article) {
            numbers.entry(article.publisher).or_default().push(article.number);
        }
        let lists = numbers.into_iter().filter_map(|(publisher, numbers)| {
            Stranded::list(subscriber, publisher, Reason::NeverFetched, &numbers)
        });
        lists.for_each(|list| out.send(Address::COORDINATOR, &Delivery::Stranded(list).into()));
    }
}
