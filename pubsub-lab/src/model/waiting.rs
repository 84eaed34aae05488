//! An article's way in the model: it may wait for `POLL`, then for a path, then for `FETCH`.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use hashbrown::HashMap;
use pubsub_proto::output::{Article, KeptArticle, Output};
use pubsub_proto::relay::{Notice, Reason, Stranded};
use pubsub_proto::{PublisherId, SubscriberId};

use super::{Emit, Model, Pace};

type Streams = BTreeMap<PublisherId, BTreeMap<SubscriberId, Vec<KeptArticle>>>;

#[derive(Debug, Default)]
pub(super) struct Waiting {
    unpolled: Streams,
    on_the_way: Streams,
    unfetched: HashMap<SubscriberId, VecDeque<KeptArticle>>,
}

fn add(streams: &mut Streams, to: SubscriberId, article: Article<'_>) {
    streams.entry(article.publisher).or_default().entry(to).or_default().push(article.into());
}

impl Waiting {
    pub(super) fn list_and_drop(&mut self, id: SubscriberId, emit: Emit<'_>) {
        let take = |streams: &mut Streams| {
            Vec::from_iter(streams.values_mut().filter_map(|to| to.remove(&id)).flatten())
        };
        let mut numbers = BTreeMap::<_, Vec<u64>>::new();
        for (reason, letters) in [
            (Reason::NeverPolled, take(&mut self.unpolled)),
            (Reason::CutOff, take(&mut self.on_the_way)),
            (Reason::NeverFetched, self.unfetched.remove(&id).unwrap_or_default().into()),
        ] {
            for article in letters.iter().map(KeptArticle::article) {
                numbers.entry((article.publisher, reason)).or_default().push(article.number);
            }
        }
        let lists = numbers.into_iter().filter_map(|((publisher, reason), numbers)| {
            Stranded::list(id, publisher, reason, &numbers)
        });
        lists.for_each(|list| emit(&Output::Notice(&Notice::Stranded(list))));
    }
}

impl Model {
    pub(super) fn send(
        &mut self,
        audience: impl IntoIterator<Item = SubscriberId>,
        article: Article<'_>,
        emit: Emit<'_>,
    ) {
        let audience = audience.into_iter();
        match self.publishers[&article.publisher].at.pulls {
            true => audience.for_each(|to| add(&mut self.waiting.unpolled, to, article)),
            false => audience.for_each(|to| self.release(to, article, emit)),
        }
    }

    pub(super) fn poll(&mut self, id: PublisherId, emit: Emit<'_>) {
        for (to, letters) in self.waiting.unpolled.remove(&id).unwrap_or_default() {
            letters.iter().for_each(|letter| self.release(to, letter.article(), emit));
        }
    }

    fn release(&mut self, to: SubscriberId, article: Article<'_>, emit: Emit<'_>) {
        match self.pace {
            Some(Pace::Slowest) => add(&mut self.waiting.on_the_way, to, article),
            _ => self.arrive(to, article, emit),
        }
    }

    /// Lets every article arrive that has a path.
    pub(super) fn drain(&mut self, emit: Emit<'_>) {
        for (from, streams) in mem::take(&mut self.waiting.on_the_way) {
            for (to, letters) in streams {
                let ends = self.publishers[&from].at.relay.zip(self.subscribers[&to].at.relay);
                if ends.is_some_and(|(a, b)| self.network.shortest_path(a, b).is_none()) {
                    self.waiting.on_the_way.entry(from).or_default().insert(to, letters);
                } else {
                    letters.iter().for_each(|letter| self.arrive(to, letter.article(), emit));
                }
            }
        }
    }

    fn arrive(&mut self, to: SubscriberId, article: Article<'_>, emit: Emit<'_>) {
        match self.subscriber(to).at.pulls {
            true => self.waiting.unfetched.entry(to).or_default().push_back(article.into()),
            false => self.receive(to, article, emit),
        }
    }

    pub(super) fn fetch(&mut self, id: SubscriberId, most: Option<u32>, emit: Emit<'_>) -> u64 {
        let tray = self.waiting.unfetched.entry(id).or_default();
        let count = most.map_or(tray.len(), |most| tray.len().min(most as usize));
        for letter in Vec::from_iter(tray.drain(..count)) {
            self.receive(id, letter.article(), emit);
        }
        count as u64
    }

    fn receive(&mut self, to: SubscriberId, article: Article<'_>, emit: Emit<'_>) {
        *self.subscriber(to).received.entry(article.category).or_default() += 1;
        if self.detail.articles {
            emit(&Output::Article(to, article));
        }
    }
}
