//! A bus on threads, for testing a program without MPI.

use std::panic;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use pubsub_proto::{Rank, RankCount};

use super::{Error, Peers, sealed};
use crate::engine::port::{Carrier, Meeting};

/// Takes the place of a communicator on one thread of [`on_threads`].
#[derive(Debug)]
pub struct Seat {
    rank: Rank,
    ranks: RankCount,
    /// A channel for each pair, so that a thread that has ended is noticed.
    to_others: Vec<Sender<Greeting>>,
    from_others: Vec<Receiver<Greeting>>,
}

/// What a rank brings to a join, and where it takes its frames.
type Greeting = (Vec<u8>, Sender<Vec<u8>>);

/// Runs `program` on a thread for each of `ranks`, and gives its results in the order of the ranks.
///
/// ```
/// use pubsub_runtime::bus::{self, Bus, CategoryId, Error};
///
/// const NEWS: CategoryId = CategoryId(1);
///
/// let received = bus::on_threads(3, |seat| {
///     let mut bus = Bus::join(seat, &[NEWS])?;
///     bus.subscribe(&[NEWS])?;
///     bus.barrier()?;
///     bus.publish(NEWS, b"hello")?;
///     let mut received = 0;
///     bus.close(|_, _| Ok(received += 1))?;
///     Ok::<_, Error>(received)
/// });
/// assert_eq!(received, [Ok(3), Ok(3), Ok(3)]);
/// ```
///
/// # Panics
/// If `ranks` is 0, or with the panic of the lowest rank that panicked.
pub fn on_threads<T: Send>(ranks: u16, program: impl Fn(&Seat) -> T + Sync) -> Vec<T> {
    let count = RankCount::new(ranks).expect("a bus has at least one rank");
    let seat = |rank| Seat { rank, ranks: count, to_others: Vec::new(), from_others: Vec::new() };
    let mut seats: Vec<_> = (0..ranks).map(Rank).map(seat).collect();
    for from in 0..seats.len() {
        for to in 0..seats.len() {
            let (sender, receiver) = mpsc::channel();
            seats[from].to_others.push(sender);
            seats[to].from_others.push(receiver);
        }
    }
    let program = &program;
    thread::scope(|scope| {
        let start = |seat: Seat| {
            let thread = thread::Builder::new().name(format!("rank {}", seat.rank));
            thread.spawn_scoped(scope, move || program(&seat)).expect("a thread can be started")
        };
        let threads: Vec<_> = seats.into_iter().map(start).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    })
}

impl Seat {
    /// The rank that this thread plays.
    pub fn rank(&self) -> Rank {
        self.rank
    }

    /// The number of threads.
    pub fn ranks(&self) -> RankCount {
        self.ranks
    }
}

impl Peers for Seat {}

impl sealed::Meet for Seat {
    fn meet(&self, greeting: Vec<u8>) -> Result<Meeting, Error> {
        let (entrance, frames) = mpsc::channel();
        // A thread that has ended is found out below.
        self.to_others
            .iter()
            .for_each(|other| _ = other.send((greeting.clone(), entrance.clone())));
        let hear = |(other, rank): (&Receiver<_>, _)| {
            other.recv().map_err(|_| Error::Abandoned(Rank(rank)))
        };
        let (greetings, entrances) =
            self.from_others.iter().zip(0..).map(hear).collect::<Result<(_, _), _>>()?;
        let carrier = Box::new(Channels { entrances, frames });
        Ok(Meeting { carrier, rank: self.rank, ranks: self.ranks, greetings })
    }
}

/// The channels have no bound of their own: credit bounds them, as it does MPI's queues.
struct Channels {
    entrances: Vec<Sender<Vec<u8>>>,
    frames: Receiver<Vec<u8>>,
}

impl Carrier for Channels {
    fn send(&mut self, to: Rank, frame: Vec<u8>) {
        // A rank that has gone has said so.
        let _ = self.entrances[to.index()].send(frame);
    }

    fn has_sent_all(&mut self) -> bool {
        true
    }

    fn receive(&mut self, longest: Duration) -> Option<Vec<u8>> {
        match longest {
            Duration::ZERO => self.frames.try_recv().ok(),
            _ => self.frames.recv_timeout(longest).ok(),
        }
    }
}
