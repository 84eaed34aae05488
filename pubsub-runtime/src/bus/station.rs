//! A rank's node with the port that moves its messages: all the waiting of a bus.

use std::cell::{Ref, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use pubsub_node::bus::{Article, Ending, Peer};
use pubsub_proto::bus::{BusProtocol, Message, address};
use pubsub_proto::portrait::Portrait;
use pubsub_proto::{Address, Outbox, Process, Rank, RankCount};

use super::Error;
use crate::engine::port::{Carrier, Port};

/// Resting costs messages, so a rank that expects to go on does it only after this much quiet.
const QUIET_BEFORE_REST: Duration = Duration::from_millis(5);
/// Nobody rings when a send is complete.
const PAUSE_WHILE_FLUSHING: Duration = Duration::from_micros(50);

type Out<'a> = Outbox<'a, BusProtocol>;

pub(super) struct Station {
    peer: Rc<RefCell<Peer>>,
    port: Port<BusProtocol>,
}

/// How a rank waits.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    /// For something that is sure to come.
    Busy,
    /// At most so long.
    For(Duration),
    /// For as long as any other rank has work.
    Resting,
}

/// The host and the user take turns at one node.
struct Shared(Rc<RefCell<Peer>>);

impl Process<BusProtocol> for Shared {
    fn on_start(&mut self, out: &mut Out<'_>) {
        self.0.borrow_mut().on_start(out);
    }

    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Out<'_>) {
        self.0.borrow_mut().on_message(from, message, out);
    }

    fn portrait(&self) -> Portrait {
        self.0.borrow().portrait()
    }
}

impl Station {
    pub(super) fn new(peer: Peer, carrier: Box<dyn Carrier>, rank: Rank, ranks: RankCount) -> Self {
        let peer = Rc::new(RefCell::new(peer));
        Station { port: Port::new(carrier, ranks, address(rank), Shared(peer.clone())), peer }
    }

    #[inline]
    pub(super) fn peer(&self) -> Ref<'_, Peer> {
        self.peer.borrow()
    }

    /// Calls the node. What it sends leaves with the next turn.
    #[inline]
    pub(super) fn act<T>(&mut self, act: impl FnOnce(&mut Peer, &mut Out<'_>) -> T) -> T {
        act(&mut self.peer.borrow_mut(), &mut self.port.outbox())
    }

    #[inline]
    pub(super) fn check_open(&self) -> Result<(), Error> {
        self.peer().ending().map_or(Ok(()), |ending| Err(ending.into()))
    }

    /// Sends what has been published, and deals with what has come.
    pub(super) fn turn(&mut self) {
        self.act(Peer::ship);
        self.port.turn();
    }

    /// As [`Self::turn`], for a rank that awaits nothing.
    pub(super) fn ship(&mut self) {
        self.act(Peer::ship);
        self.port.send();
        if self.port.carrier.is_worth_a_look() {
            self.port.turn();
        }
    }

    /// Moves messages until `found` gives something. `None` is a time-out.
    pub(super) fn wait<T>(
        &mut self,
        wait: Wait,
        mut found: impl FnMut(&mut Peer, &mut Out<'_>) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let mut began = None;
        loop {
            let found = self.act(&mut found);
            let has_news = self.port.send();
            if found.is_some() {
                return Ok(found);
            }
            if has_news {
                continue;
            }
            self.check_open()?;
            let (now, has_looked) = (Instant::now(), began.is_some());
            let waited = now - *began.get_or_insert(now);
            let longest = match wait {
                Wait::Busy => Duration::MAX,
                Wait::For(limit) if has_looked && waited >= limit => return Ok(None),
                Wait::For(limit) => limit - waited,
                Wait::Resting if waited < QUIET_BEFORE_REST => QUIET_BEFORE_REST - waited,
                Wait::Resting => {
                    self.act(Peer::rest);
                    if self.port.send() { Duration::ZERO } else { Duration::MAX }
                }
            };
            if self.peer().ending().is_none() {
                self.port.turn_or_wait(longest);
            }
        }
    }

    /// The next article. Those that have arrived come before the news that the bus has ended.
    #[inline]
    pub(super) fn receive(&mut self, wait: Wait) -> Result<Option<Article>, Error> {
        let at_hand = self.peer.borrow_mut().take_at_hand();
        at_hand.map_or_else(|| self.receive_shipment(wait), |article| Ok(Some(article)))
    }

    fn receive_shipment(&mut self, wait: Wait) -> Result<Option<Article>, Error> {
        match self.wait(wait, Peer::take) {
            Err(Error::Closed) => Ok(None),
            outcome => outcome,
        }
    }

    pub(super) fn flush(&mut self) -> Result<(), Error> {
        self.turn();
        while !self.port.carrier.has_sent_all() {
            self.check_open()?;
            self.port.turn_or_wait(PAUSE_WHILE_FLUSHING);
        }
        self.check_open()
    }
}

impl Drop for Station {
    fn drop(&mut self) {
        if self.port.carrier.is_usable() {
            self.act(Peer::abandon);
            self.port.send();
        }
        let is_drained = self.peer().ending() == Some(Ending::Closed);
        self.port.carrier.leave(is_drained);
    }
}
