use std::collections::VecDeque;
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

    pub(super) fn add(&mut self, publisher: Rank, category: CategoryId, bundle: Bundle<'_>) {
        let bytes = Arc::from(bundle.bytes());
        let mut article = Article { publisher, category, number: 0, bundle: bytes, body: 0..0 };
        if advance(&mut article) {
            self.unended[publisher.index()].push(Held { article, cost: credit::cost(bundle) });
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
        self.open.extend(self.bundles.drain(..bundles));
        Some((publisher, self.open.iter().map(|held| held.cost).sum()))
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
        assert!(advance(&mut held.article), "a bundle holds whole articles");
        Some(article)
    }
}

/// Moves to the article that follows in the bundle, and tells whether there is one.
#[inline]
fn advance(article: &mut Article) -> bool {
    let Some((item, rest)) = Item::split_off(&article.bundle[article.body.end..]) else {
        return false;
    };
    let end = article.bundle.len() - rest.len();
    (article.number, article.body) = (item.number, end - item.body.len()..end);
    true
}
