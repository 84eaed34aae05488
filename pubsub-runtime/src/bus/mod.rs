//! Publish/subscribe inside your own MPI program. `docs/library.md` is the manual.
//!
//! A [`Bus`] is joined on any communicator of the [`mpi`](https://docs.rs/mpi) crate, which needs
//! the `mpi` feature, or on the [`Seat`] of a thread. The code is the same for both:
//!
//! ```
//! use pubsub_runtime::bus::{self, Bus, CategoryId, Error, Rank};
//!
//! const HEAT: CategoryId = CategoryId(1);
//!
//! /// Rank 0 adds up what the others publish.
//! fn simulate(mut bus: Bus) -> Result<f64, Error> {
//!     if bus.rank() == Rank(0) {
//!         bus.subscribe(&[HEAT])?;
//!     }
//!     bus.barrier()?;
//!     if bus.rank() != Rank(0) {
//!         bus.publish_value(HEAT, &1.5_f64)?;
//!     }
//!     let mut total = 0.0;
//!     bus.close(|_, article| Ok(total += article.value::<f64>()?))?;
//!     Ok(total)
//! }
//!
//! // On MPI: simulate(Bus::join(&universe.world(), &[HEAT])?)
//! let totals = bus::on_threads(3, |seat| simulate(Bus::join(seat, &[HEAT])?));
//! assert_eq!(totals, [Ok(3.0), Ok(0.0), Ok(0.0)]);
//! ```
//!
//! A bus has no thread of its own, so a rank answers the others only while it is in a call of its
//! bus. Where you would call `MPI_Barrier` after subscribing, call [`Bus::barrier`].

mod batch;
mod error;
mod station;
mod threads;

use std::fmt;
use std::time::Duration;

pub use pubsub_node::bus::{Article, WrongType};
use pubsub_node::bus::{Directory, Peer};
pub use pubsub_proto::event::MAX_CATEGORIES;
pub use pubsub_proto::{CategoryId, Rank, RankCount};
use pubsub_proto::{codec, frame};
use serde::Serialize;

pub use self::batch::Batch;
pub use self::error::Error;
use self::station::{Station, Wait};
pub use self::threads::{Seat, on_threads};
use crate::engine::port::Meeting;

/// The size of the largest body.
pub const MAX_BODY_BYTES: usize = 128 << 20;

/// The publishers share this much of a subscriber's memory, within the bounds below for each.
const ALL_WINDOWS_BYTES: u64 = 8 << 20;
const SMALLEST_WINDOW_BYTES: u64 = 64 << 10;
const LARGEST_WINDOW_BYTES: u64 = 1 << 20;

/// The ranks that join a bus: an MPI communicator, or a [`Seat`].
pub trait Peers: sealed::Meet {}

mod sealed {
    pub trait Meet {
        /// Collective.
        fn meet(&self, greeting: Vec<u8>) -> Result<super::Meeting, super::Error>;
    }
}

#[cfg(feature = "mpi")]
impl<C: mpi::traits::Communicator> Peers for C {}

#[cfg(feature = "mpi")]
impl<C: mpi::traits::Communicator> sealed::Meet for C {
    fn meet(&self, greeting: Vec<u8>) -> Result<Meeting, Error> {
        crate::engine::mpi::guest::meet(self, greeting).map_err(Error::Communicator)
    }
}

/// One rank's end of a bus.
///
/// Each article reaches each rank that subscribes to its category once, the publisher's own rank
/// included, and the articles of one publisher come in their order.
///
/// Dropping a bus that is not [closed](Self::close) takes a second at most, and ends the bus for
/// all: the other ranks get [`Error::Abandoned`].
pub struct Bus {
    station: Station,
    rank: Rank,
    ranks: RankCount,
    /// The buffer for values.
    encoding: Vec<u8>,
}

impl Bus {
    /// Collective: every rank of `peers` calls it, with the categories that it will publish in.
    ///
    /// The bus duplicates a communicator, so its messages never meet yours. It never initialises,
    /// finalises or aborts MPI, and calls it only on this thread.
    pub fn join(peers: &impl Peers, publishes: &[CategoryId]) -> Result<Self, Error> {
        let mut own = publishes.to_vec();
        own.sort_unstable();
        own.dedup();
        // One too many is enough to tell the others.
        own.truncate(MAX_CATEGORIES + 1);
        let mut greeting = frame::MARK.to_vec();
        codec::encode(&own, &mut greeting);
        let Meeting { carrier, rank, ranks, greetings } = peers.meet(greeting)?;

        let read = |(greeting, rank): (&Vec<u8>, _)| match greeting
            .strip_prefix(&frame::MARK)
            .map(codec::decode::<Vec<_>>)
        {
            Some(Ok(named)) if named.len() <= MAX_CATEGORIES => Ok(named.into_iter().collect()),
            Some(Ok(_)) => Err(Error::TooManyCategories(Rank(rank))),
            _ => Err(Error::OtherVersion(Rank(rank))),
        };
        let directory =
            Directory::new(greetings.iter().zip(0..).map(read).collect::<Result<_, _>>()?);
        let window = ALL_WINDOWS_BYTES / directory.publishers().max(1) as u64;
        let window = window.clamp(SMALLEST_WINDOW_BYTES, LARGEST_WINDOW_BYTES);
        let station = Station::new(Peer::new(rank, directory, window), carrier, rank, ranks);
        Ok(Bus { station, rank, ranks, encoding: Vec::new() })
    }

    /// This rank, as on the communicator.
    pub fn rank(&self) -> Rank {
        self.rank
    }

    /// The number of ranks.
    pub fn ranks(&self) -> RankCount {
        self.ranks
    }

    /// Adds to this rank's subscriptions. Nothing that is published after it has returned is missed.
    ///
    /// It waits until each publisher of these categories has been in a call of its bus.
    pub fn subscribe(&mut self, categories: &[CategoryId]) -> Result<(), Error> {
        self.wish(categories, true)
    }

    /// Nothing that is published in these categories after it has returned comes here. Earlier
    /// articles still do. It waits as [`Self::subscribe`] does.
    pub fn unsubscribe(&mut self, categories: &[CategoryId]) -> Result<(), Error> {
        self.wish(categories, false)
    }

    fn wish(&mut self, categories: &[CategoryId], is_wanted: bool) -> Result<(), Error> {
        let is_unknown = |&&category: &&_| !self.station.peer().directory().has(category);
        if let Some(&unknown) = categories.iter().find(is_unknown) {
            return Err(Error::NoPublisher(unknown));
        }
        self.station.check_open()?;
        for &category in categories {
            self.station.act(|peer, out| peer.wish(category, is_wanted, out));
        }
        self.station.wait(Wait::Busy, |peer, _| (!peer.is_traversing()).then_some(())).map(drop)
    }

    /// Collective: returns when every rank has called it. Unlike `MPI_Barrier`, it answers the
    /// ranks that are still subscribing or publishing.
    pub fn barrier(&mut self) -> Result<(), Error> {
        self.station.check_open()?;
        self.station.act(Peer::arrive);
        self.station.wait(Wait::Resting, |peer, _| (!peer.is_at_barrier()).then_some(())).map(drop)
    }

    /// Publishes bytes. The article is handed to MPI, once for each subscriber, before this returns.
    ///
    /// It waits while a subscriber of the category is too far behind, unless that subscriber is
    /// itself waiting for this rank, directly or through others.
    pub fn publish(&mut self, category: CategoryId, body: &[u8]) -> Result<(), Error> {
        self.batch().publish(category, body)
    }

    /// As [`Self::publish`], but gives [`Error::Full`] in place of waiting.
    pub fn try_publish(&mut self, category: CategoryId, body: &[u8]) -> Result<(), Error> {
        self.batch().try_publish(category, body)
    }

    /// As [`Self::publish`], for a value that [`Article::value`] gives back.
    pub fn publish_value(
        &mut self,
        category: CategoryId,
        value: &(impl Serialize + ?Sized),
    ) -> Result<(), Error> {
        self.batch().publish_value(category, value)
    }

    /// As [`Self::publish_value`], but gives [`Error::Full`] in place of waiting.
    pub fn try_publish_value(
        &mut self,
        category: CategoryId,
        value: &(impl Serialize + ?Sized),
    ) -> Result<(), Error> {
        self.batch().try_publish_value(category, value)
    }

    /// Begins a run of articles that share MPI messages, which is much faster for small ones.
    ///
    /// ```
    /// # use pubsub_runtime::bus::{self, Bus, CategoryId, Error};
    /// # const STEP: CategoryId = CategoryId(1);
    /// # bus::on_threads(1, |seat| {
    /// # let mut bus = Bus::join(seat, &[STEP])?;
    /// # bus.subscribe(&[STEP])?;
    /// let mut batch = bus.batch();
    /// for step in 0..1000_u32 {
    ///     batch.publish_value(STEP, &step)?;
    /// }
    /// drop(batch); // The last articles leave here.
    /// # let mut next = 0;
    /// # bus.close(|_, article| Ok(next += u32::from(article.value() == Ok(next))))?;
    /// # assert_eq!(next, 1000);
    /// # Ok::<_, Error>(())
    /// # }).remove(0).unwrap();
    /// ```
    pub fn batch(&mut self) -> Batch<'_> {
        Batch::new(self)
    }

    /// Waits until MPI is done with all that this rank has published.
    ///
    /// MPI may move a large message only while both ranks call it. Flush before a long stretch
    /// with no call of the bus, if subscribers must not wait for its end.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.station.flush()
    }

    /// The next article, if one has arrived.
    #[inline]
    pub fn try_receive(&mut self) -> Result<Option<Article>, Error> {
        self.receive_timeout(Duration::ZERO)
    }

    /// The next article, or `None` if none comes within `timeout`.
    #[inline]
    pub fn receive_timeout(&mut self, timeout: Duration) -> Result<Option<Article>, Error> {
        self.station.receive(Wait::For(timeout))
    }

    /// Waits for the next article.
    ///
    /// It gives `None` when none can come any more: every rank is in `close`, `receive` or
    /// `barrier`, and nothing is on its way. The bus is then closed.
    #[inline]
    pub fn receive(&mut self) -> Result<Option<Article>, Error> {
        self.station.receive(Wait::Resting)
    }

    /// Collective: gives `handle` every article that is still to come here, and returns when all
    /// ranks have been given all of theirs. `handle` may publish in reply.
    ///
    /// If `handle` fails, the bus is dropped unclosed, and its error is returned.
    ///
    /// The bus is gone afterwards, so this does not compile:
    ///
    /// ```compile_fail,E0382
    /// # use pubsub_runtime::bus::{Bus, CategoryId, Error};
    /// fn late(mut bus: Bus) -> Result<(), Error> {
    ///     bus.close(|_, _| Ok(()))?;
    ///     bus.publish(CategoryId(1), b"too late")
    /// }
    /// ```
    pub fn close(
        mut self,
        mut handle: impl FnMut(&mut Bus, Article) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while let Some(article) = self.receive()? {
            handle(&mut self, article)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Bus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Bus { rank, ranks, .. } = self;
        f.debug_struct("Bus").field("rank", rank).field("ranks", ranks).finish_non_exhaustive()
    }
}
