//! The first messages of each event, and what its batch must then await.

mod delivery;

use pubsub_grid::{Coord, Wave};
use pubsub_proto::event::{BadLine, Categories, Event};
use pubsub_proto::message::{Message, PublisherJoin, Traversal};
use pubsub_proto::output::Detail;
use pubsub_proto::relay::{Exclusive, Mode, NetworkEvent};
use pubsub_proto::{Address, CategoryId, Outbox, PubSub, PublisherId, RankCount, SubscriberId};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Settings;
use crate::batch::{Census, NewPublisher, Outcome};
use crate::mutex::contest::Contest;
use crate::reader::{parse, usual_article};
use crate::relay::{Office, Step};
use crate::roster::Roster;
use crate::window::Window;

/// A match of `S` is a hop, a registration, a report and a line, all held until the event ends.
const DELIVERIES_A_MATCH: usize = 4;
/// An article that is only counted takes no memory at its subscriber, and larger batches spare a
/// crowd most of its acknowledgements.
const COUNTED_ARTICLES_A_DELIVERY: usize = 8;

#[derive(Debug)]
pub(crate) struct Dispatcher {
    pub(crate) window: Window,
    pub(crate) office: Office,
    pub(crate) roster: Roster,
    ranks: RankCount,
    detail: Detail,
    /// Whether each subscriber may keep its own copy of an article: for its inbox, or to fetch.
    subscribers_hold_bodies: bool,
    random: Xoshiro256PlusPlus,
}

/// Why a line was not started.
pub(crate) enum Hitch {
    Bad(Box<BadLine>),
    /// It uses a network that must first be [launched](Dispatcher::launch).
    NetworkIsDue,
}

type Out<'a, 'b> = &'a mut Outbox<'b, PubSub>;

impl Dispatcher {
    pub(crate) fn new(settings: &Settings) -> Self {
        Dispatcher {
            window: Window::new(settings.limits),
            office: Office::default(),
            roster: Roster::new(settings.ranks),
            ranks: settings.ranks,
            detail: settings.detail,
            subscribers_hold_bodies: settings.detail.articles,
            random: Xoshiro256PlusPlus::seed_from_u64(settings.seed),
        }
    }

    /// Starts the event on one line of the file, if it has one.
    #[inline]
    pub(crate) fn start(&mut self, line: u64, text: &str, out: Out) -> Result<(), Hitch> {
        out.begin_chapter(line, &text);
        if let Some((id, category, body)) = usual_article(text)
            && !self.roster.atlas().has_grown()
            && let Ok(address) = self.roster.publisher_of(id, category)
        {
            self.publish(line, id, address, category, &body, out);
            return Ok(());
        }
        self.start_any(line, text, out)
    }

    #[inline(never)]
    fn start_any(&mut self, line: u64, text: &str, out: Out) -> Result<(), Hitch> {
        let Some(event) = parse(line, text).map_err(Hitch::Bad)? else { return Ok(()) };
        if self.roster.is_network_due(Some(&event)) {
            return Err(Hitch::NetworkIsDue);
        }
        let admitted = self.roster.admit(line, &event);
        let subject = admitted.map_err(|fault| Hitch::Bad(fault.report(line, text)))?;
        match event {
            Event::Publish(id, category, body) => {
                self.publish(line, id, subject, category, &body, out)
            }
            Event::Grid(_) => {}
            Event::JoinPublisher(id, categories, at) => {
                let mode = self.enrol(format_args!("publisher {id}"), subject, at, out);
                self.join_publisher(line, id, subject, categories, mode, out)
            }
            Event::JoinSubscriber(id, at) => {
                let mode = self.enrol(format_args!("subscriber {id}"), subject, at, out);
                self.join_subscriber(line, id, subject, mode, out)
            }
            Event::Subscribe(id, categories) => self.subscribe(line, id, subject, categories, out),
            Event::Leave(id) if self.roster.lets_articles_wait() => {
                self.plan(line, Step::for_leave(id, subject))
            }
            Event::Leave(id) => self.leave(line, id, subject, out),
            Event::Count if self.roster.atlas().has_relays() => self.plan(line, Step::for_count()),
            Event::Count => self.count(line, out),
            Event::Contend(algorithm, category, ids) => {
                let contenders = self.roster.along_the_snake(&ids);
                self.window.push_contest(line, Contest::new(algorithm, category, contenders));
            }
            Event::Exclusive(id, category, subscriber, body) => {
                let address = self.roster.subscriber(subscriber).expect("it was admitted");
                let (stamp, after) = (self.window.stamp(), self.window.traversals);
                let article = Exclusive { stamp, after, line, category, subscriber, address, body };
                self.send_exclusive(id, subject, article, out);
            }
            Event::Poll(_) => {
                self.plan(line, Step::for_poll(subject, self.roster.atlas().has_relays()))
            }
            Event::Fetch(id, most) => self.plan(line, Step::for_fetch(id, subject, most)),
            Event::Network(NetworkEvent::Relay(id, _)) => {
                Office::announce(id, self.roster.atlas(), out)
            }
            Event::Network(NetworkEvent::Region(..) | NetworkEvent::Link(..)) => {}
            Event::Network(event) => self.plan(line, Step::for_network(event, subject)),
        }
        Ok(())
    }

    /// Reports a bad line in its turn, after the results of the lines before it.
    pub(crate) fn refuse(&mut self, bad_line: Box<BadLine>) {
        self.window.open.push(bad_line.line, Outcome::Refused(bad_line));
        self.window.charge(0, 0);
    }

    #[inline(always)]
    fn publish(
        &mut self,
        line: u64,
        id: PublisherId,
        address: Address,
        category: CategoryId,
        body: &str,
        out: Out,
    ) {
        let (stamp, after) = (self.window.stamp(), self.window.traversals);
        out.send(address, &Message::Publish { stamp, after, category, body: body.as_bytes() });
        self.window.open.due.reports += 1;
        self.window.open.push(line, Outcome::Published(id, category));
        let readers = self.roster.readers_of(category);
        let (deliveries, copies) = match self.subscribers_hold_bodies {
            true => (readers, readers),
            false => (readers / COUNTED_ARTICLES_A_DELIVERY, readers.min(self.ranks.get().into())),
        };
        self.window.charge(deliveries, body.len() * (1 + copies));
    }

    fn join_publisher(
        &mut self,
        line: u64,
        id: PublisherId,
        address: Address,
        categories: Categories<'_>,
        mode: Mode,
        out: Out,
    ) {
        let grid = self.roster.grid();
        let cell = grid.cell(grid.occupied() - 1).expect("the publisher has just been placed");
        let standing = self.roster.standing_in(&categories);
        let adopted = standing.len();
        let join = PublisherJoin {
            stamp: self.window.stamp(),
            after: self.window.traversals,
            id,
            grid,
            cell,
            categories,
            neighbours: self.roster.neighbours(cell),
            standing: standing.clone(),
            detail: self.detail,
            mode,
        };
        out.send(address, &Message::JoinPublisher(Box::new(join)));
        let new = NewPublisher { id, rank: address.rank(), cell, standing };
        self.window.open.due.acks += 1 + adopted as i64;
        self.window.open.push(line, Outcome::PublisherJoined(Box::new(new)));
        self.window.charge(adopted, 0);
    }

    fn join_subscriber(
        &mut self,
        line: u64,
        id: SubscriberId,
        address: Address,
        mode: Mode,
        out: Out,
    ) {
        self.window.reopen_inbox(id);
        let stamp = self.window.stamp();
        out.send(address, &Message::JoinSubscriber { stamp, id, detail: self.detail, mode });
        self.window.open.due.acks += 1;
        self.window.open.push(line, Outcome::SubscriberJoined(id, address.rank()));
        self.window.charge(0, 0);
    }

    fn subscribe(
        &mut self,
        line: u64,
        id: SubscriberId,
        address: Address,
        categories: Categories<'_>,
        out: Out,
    ) {
        if let Some(first) = self.roster.publisher_at(Coord::ORIGIN) {
            let traversal = self.traversal(id, Wave::forward_from(Coord::ORIGIN));
            out.send(first, &Message::Subscribe { traversal, address, categories, matches: 0 });
            self.window.open.due.acks += 1;
            self.window.open.due.reports += 1;
        }
        self.window.open.push(line, Outcome::Subscribed(id, address.rank(), Box::default()));
        self.window.charge(DELIVERIES_A_MATCH * self.roster.publishers().len(), 0);
    }

    fn leave(&mut self, line: u64, id: SubscriberId, address: Address, out: Out) {
        let grid = self.roster.grid();
        if grid.occupied() > 0 {
            let index = self.random.random_range(0..grid.occupied());
            let start = grid.cell(index).expect("the index is of an occupied cell");
            let traversal = self.traversal(id, Wave::both_ways_from(start));
            out.send(self.roster.publishers()[index as usize], &Message::Leave { traversal });
        }
        if self.detail.articles {
            self.window.close_inbox(id);
        }
        self.window.open.due.acks += i64::from(grid.occupied());
        self.window.open.due.answers += 1;
        self.window.open.push(line, Outcome::Left { id, address, received: 0 });
        self.window.charge(grid.occupied() as usize, 0);
    }

    fn count(&mut self, line: u64, out: Out) {
        let (stamp, after) = (self.window.stamp(), self.window.traversals);
        out.send_all(&self.roster.publishers().to_vec().into(), &Message::Count { stamp, after });
        let census = Census { asked: self.roster.subscribers(), ..Census::default() };
        self.window.open.due.answers += self.roster.nodes();
        self.window.open.push(line, Outcome::Counted(Box::new(census)));
        self.window.charge(self.roster.nodes(), 0);
        // Subscribers count by whole batches, so no later article may share this one.
        self.window.close_batch();
    }

    fn traversal(&mut self, subscriber: SubscriberId, wave: Wave) -> Traversal {
        let after = self.window.traversals;
        self.window.traversals.0 += 1;
        Traversal {
            stamp: self.window.stamp(),
            after,
            finished: self.window.finished_traversals,
            publishers: self.roster.grid().occupied(),
            wave,
            subscriber,
        }
    }
}
