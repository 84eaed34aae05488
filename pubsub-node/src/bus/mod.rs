//! One rank of a bus: a publisher and a subscriber in one, which its user calls between messages.
//!
//! No method waits. Each either starts something or tells whether it is over, and the caller lets
//! messages move in between.
//!
//! Ranks that await each other's credit would wait for ever, since none takes an article meanwhile.
//! So a rank that begins to wait sends a probe along the chain of waiting ranks, after Chandy, Misra
//! and Haas. If the probe comes back, the rank lends credit to the one before it in the cycle. A
//! chain that ends at a rank that is merely slow gets no loan, which keeps memory bounded.

mod article;
mod credit;
mod directory;
mod inbox;
mod line;
mod press;

use pubsub_grid::{Coord, Wave};
use pubsub_proto::bus::{BusProtocol, Message, Wish, address};
use pubsub_proto::portrait::Portrait;
use pubsub_proto::{Address, CategoryId, Group, Outbox, Process, Rank};

pub use self::article::{Article, WrongType};
use self::credit::{Accounts, Debts};
pub use self::directory::Directory;
use self::inbox::Inbox;
use self::line::{Line, Out};
use self::press::Press;

/// Why nothing more can be published.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every rank was at [rest](Peer::rest), with no message on its way.
    Closed,
    /// This rank has left without closing.
    Abandoned(Rank),
}

/// The node of one rank, for [`address`].
pub struct Peer {
    rank: Rank,
    directory: Directory,
    line: Line,
    press: Press,
    inbox: Inbox,
    accounts: Accounts,
    /// The rank whose credit the user waits for.
    awaited: Option<Rank>,
    traversals_due: usize,
    is_at_barrier: bool,
    /// On rank 0: the ranks at the barrier.
    arrived: u16,
    ending: Option<Ending>,
}

impl Peer {
    /// A rank with no subscriptions. Each publisher may be `window_bytes` ahead of each subscriber,
    /// and all ranks must be given the same.
    pub fn new(rank: Rank, directory: Directory, window_bytes: u64) -> Self {
        let ranks = directory.ranks();
        Peer {
            rank,
            line: Line::new(rank),
            press: Press::new(rank, directory.categories(rank), Debts::new(ranks, window_bytes)),
            inbox: Inbox::new(ranks),
            accounts: Accounts::new(ranks, window_bytes),
            directory,
            awaited: None,
            traversals_due: 0,
            is_at_barrier: false,
            arrived: 0,
            ending: None,
        }
    }

    /// Who publishes what.
    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    /// How the bus has ended, if it has.
    #[inline]
    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    /// Whether this rank named `category` at the join.
    #[inline]
    pub fn publishes(&self, category: CategoryId) -> bool {
        self.press.has(category)
    }

    /// Subscribes to a category of the directory, or unsubscribes, until [`Self::is_traversing`]
    /// is false.
    pub fn wish(&mut self, category: CategoryId, is_wanted: bool, out: &mut Out<'_>) {
        let first = self.directory.lattice(category).rank_at(Coord::ORIGIN);
        let wish = Wish { subscriber: self.rank, category, is_wanted };
        let wave = Wave::forward_from(Coord::ORIGIN);
        self.traversals_due += 1;
        self.line.send(first, &Message::Traversal { wave, wish }, out);
    }

    /// Whether a wish has yet to reach a publisher.
    pub fn is_traversing(&self) -> bool {
        self.traversals_due > 0
    }

    /// Whether every subscriber of one of our categories can take another article.
    #[inline]
    pub fn has_credit(&mut self, category: CategoryId) -> bool {
        self.press.creditor(category).is_none()
    }

    /// As [`Self::has_credit`], for a user who takes no article until it is so.
    pub fn await_credit(&mut self, category: CategoryId, out: &mut Out<'_>) -> bool {
        self.ship(out);
        let creditor = self.press.creditor(category);
        if let Some(creditor) = creditor.filter(|&creditor| self.awaited != Some(creditor)) {
            let probe = Message::Probe { origin: self.rank, hops_left: self.directory.ranks() };
            self.line.send(creditor, &probe, out);
        }
        self.awaited = creditor;
        creditor.is_none()
    }

    /// Adds an article of one of our categories to the shipment, which leaves when a bundle is full.
    #[inline]
    pub fn publish(&mut self, category: CategoryId, body: &[u8], out: &mut Out<'_>) {
        self.awaited = None;
        self.press.publish(category, body, &mut self.line, out);
    }

    /// Sends all that has been published.
    pub fn ship(&mut self, out: &mut Out<'_>) {
        self.press.ship(&mut self.line, out);
    }

    /// The next article, if it can be had with no message.
    #[inline]
    pub fn take_at_hand(&mut self) -> Option<Article> {
        self.inbox.next()
    }

    /// The next article that has arrived.
    pub fn take(&mut self, out: &mut Out<'_>) -> Option<Article> {
        if let Some((publisher, cost)) = self.inbox.open_next()
            && self.ending.is_none()
            && let Some(total) = self.accounts.take(publisher, cost)
        {
            self.line.send(publisher, &Message::Credit { total }, out);
        }
        self.inbox.next()
    }

    /// Comes to the barrier, until [`Self::is_at_barrier`] is false.
    pub fn arrive(&mut self, out: &mut Out<'_>) {
        self.is_at_barrier = true;
        self.line.send(Rank::ROOT, &Message::Arrived, out);
        // This rank waits for every other, so each that waits for it closes a cycle.
        (0..self.directory.ranks()).for_each(|rank| self.lend(Rank(rank), out));
    }

    /// Whether some rank has yet to come to the barrier.
    pub fn is_at_barrier(&self) -> bool {
        self.is_at_barrier
    }

    /// The user does nothing more unless a message gives cause. To be said again after each message
    /// that gives none.
    pub fn rest(&mut self, out: &mut Out<'_>) {
        self.ship(out);
        self.line.settle(false, out);
        if self.rank == Rank::ROOT && !self.line.is_active() {
            self.end(Ending::Closed, &Message::Closed, out);
        }
    }

    /// Leaves without closing.
    pub fn abandon(&mut self, out: &mut Out<'_>) {
        self.ship(out);
        self.end(Ending::Abandoned(self.rank), &Message::Abandoned, out);
    }

    fn end(&mut self, ending: Ending, news: &Message<'_>, out: &mut Out<'_>) {
        if self.ending.is_none() {
            self.ending = Some(ending);
            let others =
                self.everyone().iter().copied().filter(|&to| to != out.address()).collect();
            out.send_all(&others, news);
        }
    }

    fn everyone(&self) -> Group {
        (0..self.directory.ranks()).map(|rank| address(Rank(rank))).collect()
    }

    fn lend(&mut self, publisher: Rank, out: &mut Out<'_>) {
        if let Some(total) = self.accounts.lend(publisher) {
            self.line.send(publisher, &Message::Credit { total }, out);
        }
    }

    fn on_traversal(&mut self, wave: Wave, wish: Wish, out: &mut Out<'_>) {
        let lattice = self.directory.lattice(wish.category);
        let cell = lattice.cell_of(self.rank);
        if wave.visits(cell) {
            self.press.grant(wish, &mut self.line, out);
        }
        match lattice.grid.hops(cell, wave).next() {
            Some(hop) => {
                let next = lattice.grid.neighbour(cell, hop.direction).expect("a hop has a link");
                let traversal = Message::Traversal { wave: hop.wave, wish };
                self.line.send(lattice.rank_at(next), &traversal, out);
            }
            None => self.line.send(wish.subscriber, &Message::Traversed, out),
        }
    }

    fn on_probe(&mut self, from: Rank, origin: Rank, hops_left: u16, out: &mut Out<'_>) {
        match self.awaited {
            None if self.is_at_barrier => self.lend(from, out),
            Some(_) if origin == self.rank => self.lend(from, out),
            // A probe from outside a cycle would go round it for ever.
            Some(next) if hops_left > 1 => {
                self.line.send(next, &Message::Probe { origin, hops_left: hops_left - 1 }, out);
            }
            _ => {}
        }
    }

    fn on_work(&mut self, from: Rank, message: &Message<'_>, out: &mut Out<'_>) {
        match *message {
            Message::Articles { category, bundle, is_whole_shipment } => {
                self.accounts.arrive(from, credit::cost(bundle));
                self.inbox.add(from, category, bundle, is_whole_shipment);
            }
            Message::EndOfShipment => self.inbox.end_shipment(from),
            Message::Credit { total } => {
                self.press.debts.credit(from, total);
                self.awaited = self.awaited.filter(|&rank| self.press.debts.is_full(rank));
            }
            Message::Probe { origin, hops_left } => self.on_probe(from, origin, hops_left, out),
            Message::Traversal { wave, wish } => self.on_traversal(wave, wish, out),
            Message::Traversed => self.traversals_due -= 1,
            Message::Arrived => {
                self.arrived = (self.arrived + 1) % self.directory.ranks();
                if self.arrived == 0 {
                    self.line.send_all(&self.everyone(), &Message::Released, out);
                }
            }
            Message::Released => self.is_at_barrier = false,
            Message::Signal(_) | Message::Closed | Message::Abandoned => unreachable!("not work"),
        }
    }
}

impl Process<BusProtocol> for Peer {
    fn on_start(&mut self, out: &mut Outbox<'_, BusProtocol>) {
        self.line.start(self.directory.ranks(), out);
    }

    fn on_message(
        &mut self,
        from: Address,
        message: &Message<'_>,
        out: &mut Outbox<'_, BusProtocol>,
    ) {
        match *message {
            Message::Signal(signal) => self.line.on_signal(from, signal, out),
            Message::Closed => self.ending = Some(Ending::Closed),
            Message::Abandoned => _ = self.ending.get_or_insert(Ending::Abandoned(from.rank())),
            _ => {
                self.line.on_work(from, out);
                self.on_work(from.rank(), message, out);
            }
        }
    }

    fn portrait(&self) -> Portrait {
        let status = format!("published {}", self.press.published());
        Portrait { name: format!("rank {}", self.rank), status, ..Portrait::default() }
    }
}
