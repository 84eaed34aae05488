use std::collections::{BTreeMap, VecDeque};
use std::ops::{Range, RangeBounds};

use hashbrown::HashSet;
use pubsub_proto::bundle::{Bundle, Item};
use pubsub_proto::id::EventIndex;
use pubsub_proto::message::{BatchNumber, Stamp};
use pubsub_proto::output::{Article, Detail, Output, ReceivedIn, SubscriberCounts};
use pubsub_proto::{CategoryId, Outbox, PubSub, PublisherId, SubscriberId};

use super::tray::Tray;
use crate::relay::Piece;

/// What a subscriber has received: settled totals, and a page for each batch that may still grow.
///
/// The `add` methods tell whether they opened a page, for which a watermark must be asked.
#[derive(Debug)]
pub(super) struct Ledger {
    subscriber: SubscriberId,
    detail: Detail,
    received: u64,
    publishers: HashSet<PublisherId>,
    categories: BTreeMap<CategoryId, u64>,
    /// By ascending batch.
    pages: VecDeque<Page>,
    /// A guess at the place of the next article's page.
    last_used: usize,
    /// A pull subscriber's. Its articles are in `received`, and in no other total until fetched.
    pub(super) tray: Option<Box<Tray>>,
}

#[derive(Debug, Default)]
struct Page {
    batch: BatchNumber,
    received: u64,
    publishers: Vec<PublisherId>,
    /// The rest is empty unless [`Detail`] asks for it.
    categories: Vec<(CategoryId, u32)>,
    articles: Vec<HeldArticle>,
    bodies: Vec<u8>,
}

#[derive(Debug)]
struct HeldArticle {
    index: EventIndex,
    head: Article<'static>,
    body: Range<usize>,
}

impl Ledger {
    pub(super) fn new(subscriber: SubscriberId, detail: Detail, pulls: bool) -> Self {
        Ledger {
            subscriber,
            detail: if pulls { Detail { articles: true, categories: false } } else { detail },
            tray: pulls.then(|| Box::new(Tray::new(detail))),
            received: 0,
            publishers: HashSet::new(),
            categories: BTreeMap::new(),
            pages: VecDeque::new(),
            last_used: 0,
        }
    }

    #[inline]
    pub(super) fn add_articles(
        &mut self,
        stamp: Stamp,
        publisher: PublisherId,
        category: CategoryId,
        bundle: Bundle<'_>,
        out: &mut Outbox<'_, PubSub>,
    ) -> bool {
        let detail = self.detail;
        let articles = bundle.items().map(|Item { index, number, body }| {
            (index, Article { publisher, category, number, body })
        });
        if stamp.leading {
            self.add_at_once(
                stamp.batch,
                category,
                bundle.count,
                articles.map(|(_, article)| article),
                out,
            );
            return false;
        }
        let (page, opened) = self.page(stamp.batch);
        page.received += u64::from(bundle.count);
        if detail.categories {
            page.categories.push((category, bundle.count));
        }
        if detail.articles {
            for (index, article) in articles {
                let start = page.bodies.len();
                page.bodies.extend_from_slice(article.body);
                let head = Article { body: &[], ..article };
                page.articles.push(HeldArticle { index, head, body: start..page.bodies.len() });
            }
        }
        opened
    }

    /// Counts more articles of a batch that has a page, when no [`Detail`] is wanted.
    pub(super) fn add_count(&mut self, batch: BatchNumber, count: u32) {
        self.page(batch).0.received += u64::from(count);
    }

    /// Takes an article of a `C`. Only the lock orders those, so none is held back or sorted.
    #[cold]
    pub(super) fn add_on_arrival(
        &mut self,
        batch: BatchNumber,
        article: Article<'_>,
        out: &mut Outbox<'_, PubSub>,
    ) {
        self.add_at_once(batch, article.category, 1, std::iter::once(article), out);
    }

    /// Takes `count` articles straight into the totals, since all before their batch has arrived.
    fn add_at_once<'a>(
        &mut self,
        batch: BatchNumber,
        category: CategoryId,
        count: u32,
        articles: impl Iterator<Item = Article<'a>>,
        out: &mut Outbox<'_, PubSub>,
    ) {
        self.settle(..batch, out);
        self.received += u64::from(count);
        self.tally(self.detail.categories.then_some((category, count)));
        if self.detail.articles {
            articles.for_each(|article| self.hand_over(article, out));
        }
    }

    /// Takes a run of one publisher's bundles that came in parcels. No article that came directly
    /// can be later: a file with relays has none, and without relays a `POLL` runs alone.
    pub(super) fn add_run(&mut self, run: &[Piece], out: &mut Outbox<'_, PubSub>) {
        self.settle(.., out);
        let mut articles = Vec::new();
        for Piece { goods, bundle, .. } in run {
            let (publisher, category) = (goods.publisher, goods.category);
            self.received += u64::from(goods.count);
            self.tally(self.detail.categories.then_some((category, goods.count)));
            if self.detail.articles {
                articles.extend(Item::all_in(bundle).map(|Item { number, body, .. }| Article {
                    publisher,
                    category,
                    number,
                    body,
                }));
            }
        }
        articles.sort_by_key(|article| article.number);
        articles.into_iter().for_each(|article| self.hand_over(article, out));
    }

    #[inline]
    fn hand_over(&mut self, article: Article<'_>, out: &mut Outbox<'_, PubSub>) {
        match &mut self.tray {
            Some(tray) => tray.push(article),
            None => out.emit(&Output::Article(self.subscriber, article)),
        }
    }

    /// Takes the oldest articles from the tray, and tells how many.
    pub(super) fn fetch(&mut self, most: Option<u32>, out: &mut Outbox<'_, PubSub>) -> u64 {
        let mut tray = self.tray.take().expect("the coordinator checks that it pulls");
        let (detail, count) = (tray.detail, tray.len().min(most.map_or(u64::MAX, u64::from)));
        for waiting in (0..count).map_while(|_| tray.pop()) {
            self.tally(detail.categories.then_some((waiting.article().category, 1)));
            if detail.articles {
                self.hand_over(waiting.article(), out);
            }
        }
        // `on_idle` would be too late: the freed room must be known when `Fetched` arrives.
        tray.report(out);
        self.tray = Some(tray);
        count
    }

    pub(super) fn wants_bodies(&self) -> bool {
        self.detail.articles
    }

    pub(super) fn add_publishers(
        &mut self,
        stamp: Stamp,
        publishers: impl IntoIterator<Item = PublisherId>,
        out: &mut Outbox<'_, PubSub>,
    ) -> bool {
        if stamp.leading {
            self.settle(..stamp.batch, out);
            self.publishers.extend(publishers);
            return false;
        }
        let (page, opened) = self.page(stamp.batch);
        page.publishers.extend(publishers);
        opened
    }

    /// Takes the pages of these batches, for which all has arrived, into the totals.
    pub(super) fn settle(
        &mut self,
        batches: impl RangeBounds<BatchNumber>,
        out: &mut Outbox<'_, PubSub>,
    ) {
        let settled = self.pages.partition_point(|page| batches.contains(&page.batch));
        for _ in 0..settled {
            let mut page = self.pages.pop_front().expect("the pages were just counted");
            self.received += page.received;
            self.publishers.extend(page.publishers);
            self.tally(page.categories);
            page.articles.sort_by_key(|held| held.index);
            for held in page.articles {
                self.hand_over(Article { body: &page.bodies[held.body], ..held.head }, out);
            }
        }
    }

    pub(super) fn received(&self) -> u64 {
        self.received - self.tray.as_ref().map_or(0, |tray| tray.len())
    }

    pub(super) fn publishers(&self) -> u64 {
        self.publishers.len() as u64
    }

    pub(super) fn counts(&self) -> SubscriberCounts {
        let categories = self.categories.iter();
        SubscriberCounts {
            subscriber: self.subscriber,
            publishers: self.publishers(),
            received: self.received(),
            categories: categories
                .map(|(&category, &received)| ReceivedIn { category, received })
                .collect(),
        }
    }

    fn tally(&mut self, counts: impl IntoIterator<Item = (CategoryId, u32)>) {
        for (category, count) in counts {
            *self.categories.entry(category).or_default() += u64::from(count);
        }
    }

    #[inline(always)]
    fn page(&mut self, batch: BatchNumber) -> (&mut Page, bool) {
        let is_known = self.pages.get(self.last_used).is_some_and(|page| page.batch == batch);
        let opened = !is_known && self.turn_to(batch);
        (&mut self.pages[self.last_used], opened)
    }

    /// Makes the page of `batch` the last used, and tells whether it had to be opened.
    fn turn_to(&mut self, batch: BatchNumber) -> bool {
        let found = self.pages.binary_search_by_key(&batch, |page| page.batch);
        self.last_used = found.unwrap_or_else(|place| place);
        if found.is_err() {
            self.pages.insert(self.last_used, Page { batch, ..Page::default() });
        }
        found.is_err()
    }
}
