use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use pubsub_proto::bundle::{Bundle, Item};
use pubsub_proto::{CategoryId, Rank};

use super::{Article, credit};

/// The articles that a rank has not taken yet.
///
/// A publisher bundles by category, so the bundles of a shipment are merged back into its order.
#[derive(Debug)]
pub(super) struct Inbox {
    /// By publisher: a shipment whose end has not come.
    unended: Vec<Vec<Held>>,
    /// The publisher of each whole shipment, and how many of `bundles` it has.
    shipments: VecDeque<(Rank, usize)>,
    bundles: VecDeque<Held>,
    /// What is left of the shipment that is being read.
    open: Vec<Held>,
}

#[derive(Debug)]
struct Held {
    /// The next of the bundle.
    article: Article,
    cost: u64,
}

impl Inbox {
    pub(super) fn new(ranks: u16) -> Self {
        Inbox {
            unended: (0..ranks).map(|_| Vec::new()).collect(),
            shipments: VecDeque::new(),
            bundles: VecDeque::new(),
            open: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn add(
        &mut self,
        publisher: Rank,
        category: CategoryId,
        bundle: Bundle<'_>,
        is_whole_shipment: bool,
    ) {
        let (number, body) = article_at(bundle.bytes(), 0);
        let article =
            Article { publisher, category, number, bundle: Arc::from(bundle.bytes()), body };
        let held = Held { article, cost: credit::cost(bundle) };
        if is_whole_shipment {
            self.shipments.push_back((publisher, 1));
            self.bundles.push_back(held);
        } else {
            self.unended[publisher.index()].push(held);
        }
    }

    pub(super) fn end_shipment(&mut self, publisher: Rank) {
        let bundles = &mut self.unended[publisher.index()];
        self.shipments.push_back((publisher, bundles.len()));
        self.bundles.extend(bundles.drain(..));
    }

    /// Opens the next shipment once the last has been read, and gives its publisher and its cost.
    pub(super) fn open_next(&mut self) -> Option<(Rank, u64)> {
        self.open.is_empty().then_some(())?;
        let (publisher, bundles) = self.shipments.pop_front()?;
        let mut cost = 0;
        for _ in 0..bundles {
            let held = self.bundles.pop_front().expect("a shipment's bundles are queued");
            cost += held.cost;
            self.open.push(held);
        }
        Some((publisher, cost))
    }

    /// The next article of the open shipment.
    #[inline]
    pub(super) fn next(&mut self) -> Option<Article> {
        let (place, held) =
            self.open.iter_mut().enumerate().min_by_key(|(_, held)| held.article.number)?;
        if held.article.body.end == held.article.bundle.len() {
            return Some(self.open.swap_remove(place).article);
        }
        let article = held.article.clone();
        (held.article.number, held.article.body) = article_at(&article.bundle, article.body.end);
        Some(article)
    }
}

/// The number and the body of the article that begins at `start`.
#[inline]
fn article_at(bundle: &[u8], start: usize) -> (u64, Range<usize>) {
    let (item, rest) = Item::split_off(&bundle[start..]).expect("a bundle holds whole articles");
    let end = bundle.len() - rest.len();
    (item.number, end - item.body.len()..end)
}
