use std::collections::{BTreeMap, VecDeque};

use pubsub_proto::output::{Article, Detail};
use pubsub_proto::relay::{Delivery, Reason, Stranded};
use pubsub_proto::{Address, Outbox, PubSub, PublisherId, SubscriberId};

/// A change in memory is told to the coordinator when it is this large, or larger.
const NOTABLE_BYTES: u64 = 4096;

/// The articles that have reached a pull subscriber, and that wait for `FETCH`.
#[derive(Debug)]
pub(super) struct Tray {
    /// The output that is wanted once they are fetched.
    pub(super) detail: Detail,
    articles: VecDeque<Waiting>,
    bytes: u64,
    reported_bytes: u64,
}

#[derive(Debug)]
pub(super) struct Waiting {
    head: Article<'static>,
    body: Box<[u8]>,
}

impl Waiting {
    pub(super) fn article(&self) -> Article<'_> {
        Article { body: &self.body, ..self.head }
    }
}

/// The memory of an article that waits for `FETCH`.
pub(crate) fn bytes_in_tray(body: &[u8]) -> u64 {
    (size_of::<Waiting>() + body.len()) as u64
}

impl Tray {
    pub(super) fn new(detail: Detail) -> Self {
        Tray { detail, articles: VecDeque::new(), bytes: 0, reported_bytes: 0 }
    }

    pub(super) fn len(&self) -> u64 {
        self.articles.len() as u64
    }

    pub(super) fn push(&mut self, article: Article<'_>) {
        let waiting = Waiting { head: Article { body: &[], ..article }, body: article.body.into() };
        self.bytes += bytes_in_tray(&waiting.body);
        self.articles.push_back(waiting);
    }

    pub(super) fn pop(&mut self) -> Option<Waiting> {
        self.articles.pop_front().inspect(|waiting| self.bytes -= bytes_in_tray(&waiting.body))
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
        for Waiting { head, .. } in &self.articles {
            numbers.entry(head.publisher).or_default().push(head.number);
        }
        let lists = numbers.into_iter().filter_map(|(publisher, numbers)| {
            Stranded::list(subscriber, publisher, Reason::NeverFetched, &numbers)
        });
        lists.for_each(|list| out.send(Address::COORDINATOR, &Delivery::Stranded(list).into()));
    }
}
