//! A publisher: one cell of the grid.
//!
//! `S` and `L` reach it through its neighbours, while `P` and `G` come straight from the
//! coordinator, so either may overtake the other. It passes a traversal on and answers for it at
//! once, since matching needs only its fixed categories, and lets a [`Sequencer`] restore event
//! order for everything that depends on who is subscribed.

mod audience;
mod contest;
mod delivery;
mod links;
pub(crate) mod outlet;
mod sequencer;
pub(crate) mod topics;

use pubsub_grid::{Coord, Grid};
use pubsub_proto::event::Categories;
use pubsub_proto::message::{Message, PublisherJoin, Stamp, Subscription, Traversal, Traversals};
use pubsub_proto::output::{Detail, PublisherCounts};
use pubsub_proto::portrait::{Place, Portrait};
use pubsub_proto::relay::Exclusive;
use pubsub_proto::{Address, CategoryId, Outbox, Process, PubSub, PublisherId, Tagged, Timer};

use self::contest::Contests;
use self::delivery::outlet;
use self::links::{Cargo, Links};
use self::sequencer::Sequencer;
use self::topics::{Change, Topics};
use crate::acks::Acks;
use crate::relay::Courier;

/// Publishes articles to the subscribers of its categories, and routes `S` and `L` over the grid.
#[derive(Debug)]
pub struct Publisher {
    id: PublisherId,
    grid: Grid,
    cell: Coord,
    detail: Detail,
    links: Links,
    join: Stamp,
    welcomes_due: usize,
    topics: Topics,
    sequencer: Sequencer<Change, Order<Box<[u8]>>>,
    acks: Acks,
    /// Made at its first `C`.
    contests: Option<Box<Contests>>,
    /// If it has a relay, or pulls.
    courier: Option<Box<Courier>>,
}

/// An event that comes straight from the coordinator. A body is copied only if it must wait.
#[derive(Debug)]
enum Order<Body> {
    Publish(Stamp, CategoryId, Body),
    Count(Stamp),
    Exclusive(Box<Exclusive<'static>>),
}

impl Publisher {
    /// The publisher that `join` describes.
    pub fn new(join: &PublisherJoin<'_>) -> Self {
        Publisher {
            id: join.id,
            grid: join.grid,
            cell: join.cell,
            detail: join.detail,
            links: Links::default(),
            join: join.stamp,
            welcomes_due: join.neighbours.len(),
            topics: Topics::new(join.id, &join.categories),
            sequencer: Sequencer::starting_at(join.after),
            acks: Acks::default(),
            contests: None,
            courier: Courier::for_mode(join.id, join.mode),
        }
    }

    fn on_join(&mut self, join: &PublisherJoin<'_>, out: &mut Outbox<'_, PubSub>) {
        for &(direction, neighbour) in &join.neighbours {
            self.links.connect(direction, neighbour, out);
            out.send(neighbour, &Message::Greet { side: direction.opposite() });
        }
        for &subscription in &join.standing {
            self.topics.apply(Change::Add(subscription), &mut outlet(&mut self.courier, out));
        }
        let adopted = join.standing.iter().map(|standing| standing.address).collect();
        out.send_all(&adopted, &Message::Adopted { stamp: join.stamp, publisher: self.id });
        self.acknowledge_join_if_welcomed();
    }

    fn acknowledge_join_if_welcomed(&mut self) {
        if self.welcomes_due == 0 {
            self.acks.owe(self.join.batch, 1, false);
        }
    }

    fn on_subscribe(
        &mut self,
        traversal: &Traversal,
        address: Address,
        categories: &Categories<'_>,
        mut matches: u32,
        out: &mut Outbox<'_, PubSub>,
    ) {
        let Traversal { stamp, subscriber, .. } = *traversal;
        let grid = self.grid.with_occupied(traversal.publishers);
        if traversal.wave.visits(self.cell) {
            let position = grid.snake_position(self.cell).expect("a visited cell is occupied");
            let topics = self.topics.matching(categories);
            if topics != 0 {
                matches += 1;
                out.send(address, &Message::Registered { stamp, publisher: self.id, position });
            }
            if position + 1 == traversal.publishers {
                out.send(address, &Message::Matches { stamp, matches });
                self.acks.owe(stamp.batch, 1, false);
            }
            self.visit(traversal, Change::Add(Subscription { subscriber, address, topics }), out);
        }
        let cargo = Cargo::Subscribe { address, categories: categories.borrowed(), matches };
        self.links.pass_on(grid.hops(self.cell, traversal.wave), traversal, &cargo, out);
    }

    fn on_leave(&mut self, traversal: &Traversal, out: &mut Outbox<'_, PubSub>) {
        let hops = self.grid.with_occupied(traversal.publishers).hops(self.cell, traversal.wave);
        self.links.pass_on(hops, traversal, &Cargo::Leave, out);
        if traversal.wave.visits(self.cell) {
            self.acks.owe(traversal.stamp.batch, 1, false);
            self.visit(traversal, Change::Remove(traversal.subscriber), out);
        }
    }

    fn visit(&mut self, traversal: &Traversal, change: Change, out: &mut Outbox<'_, PubSub>) {
        self.sequencer.add_change(traversal.after, change);
        while let Some(order) = self
            .sequencer
            .next_order(|change| self.topics.apply(change, &mut outlet(&mut self.courier, out)))
        {
            self.carry_out(order, out);
        }
        // With no order to come, changes would pile up for ever.
        let finished = Traversals(traversal.finished.0 + u64::from(traversal.stamp.leading));
        self.sequencer.advance_to(finished, |change| {
            self.topics.apply(change, &mut outlet(&mut self.courier, out))
        });
    }

    #[inline]
    fn on_order(&mut self, after: Traversals, order: Order<&[u8]>, out: &mut Outbox<'_, PubSub>) {
        if self
            .sequencer
            .admits(after, |change| self.topics.apply(change, &mut outlet(&mut self.courier, out)))
        {
            return self.carry_out(order, out);
        }
        let kept = match order {
            Order::Publish(stamp, category, body) => Order::Publish(stamp, category, body.into()),
            Order::Count(stamp) => Order::Count(stamp),
            Order::Exclusive(exclusive) => Order::Exclusive(exclusive),
        };
        self.sequencer.hold_order(after, kept);
    }

    #[inline]
    fn carry_out(&mut self, order: Order<impl AsRef<[u8]>>, out: &mut Outbox<'_, PubSub>) {
        match order {
            Order::Publish(stamp, category, body) => self.topics.publish(
                stamp,
                category,
                body.as_ref(),
                &mut outlet(&mut self.courier, out),
            ),
            Order::Count(stamp) => self.count(stamp, out),
            Order::Exclusive(exclusive) => self.send_exclusive(&exclusive, out),
        }
    }

    #[cold]
    fn on_contest(&mut self, message: &Message<'_>, out: &mut Outbox<'_, PubSub>) {
        let (contests, topics) = (self.contests.get_or_insert_default(), &mut self.topics);
        match *message {
            Message::Contend(ref terms) => {
                let is_due = self.sequencer.admits(terms.after, |change| topics.apply(change, out));
                assert!(is_due, "a `C` starts when all before it is done");
                contests.begin(terms, topics, out);
            }
            Message::Lock { batch, from, ref message } => {
                contests.on_lock(batch, from, message, topics, out)
            }
            Message::Receipt => contests.on_receipt(topics, out),
            _ => panic!("`{}` is not a message for a publisher", message.kind()),
        }
    }

    fn count(&self, stamp: Stamp, out: &mut Outbox<'_, PubSub>) {
        let counts = PublisherCounts {
            publisher: self.id,
            subscribers: self.topics.subscribers(),
            published: self.topics.published(),
            categories: if self.detail.categories { self.topics.counts() } else { Vec::new() },
        };
        out.send(Address::COORDINATOR, &Message::PublisherCounts { stamp, counts });
    }
}

impl Process<PubSub> for Publisher {
    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Outbox<'_, PubSub>) {
        match *message {
            Message::JoinPublisher(ref join) => self.on_join(join, out),
            Message::Greet { side } => {
                out.send(from, &Message::Welcome);
                self.links.connect(side, from, out);
            }
            Message::Welcome => {
                self.welcomes_due -= 1;
                self.acknowledge_join_if_welcomed();
            }
            Message::Subscribe { ref traversal, address, ref categories, matches } => {
                self.on_subscribe(traversal, address, categories, matches, out);
            }
            Message::Leave { ref traversal } => self.on_leave(traversal, out),
            Message::Publish { stamp, after, category, body } => {
                self.on_order(after, Order::Publish(stamp, category, body), out);
            }
            Message::Count { stamp, after } => self.on_order(after, Order::Count(stamp), out),
            Message::Delivery(ref delivery) => self.on_delivery(delivery, out),
            _ => self.on_contest(message, out),
        }
    }

    fn on_timer(&mut self, _timer: Timer, out: &mut Outbox<'_, PubSub>) {
        self.courier.iter_mut().for_each(|courier| courier.on_timer(out));
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.flush(out);
        self.courier.iter_mut().for_each(|courier| courier.on_idle(out));
        self.acks.send(out);
        if let Some(contests) = &mut self.contests {
            contests.report(out);
        }
    }

    fn portrait(&self) -> Portrait {
        let mut portrait = Portrait {
            name: format!("publisher {}", self.id),
            place: Place::Cell(self.cell),
            status: format!(
                "categories {}; subscribers {}; published {}",
                self.topics.categories(),
                self.topics.subscribers(),
                self.topics.published()
            ),
            ..Portrait::default()
        };
        self.courier.iter().for_each(|courier| portrait.status.insert_str(0, &courier.describe()));
        self.contests.iter().for_each(|contests| contests.paint(&mut portrait));
        portrait
    }
}
