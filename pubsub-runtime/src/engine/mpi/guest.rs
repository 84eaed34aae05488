//! A rank of an MPI job that somebody else has started, and will end.

use std::time::{Duration, Instant};
use std::{mem, thread};

use mpi::datatype::PartitionMut;
use mpi::environment::is_finalized;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use pubsub_proto::{Rank, RankCount, codec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Losses;
use super::bell::Bell;
use super::board::{self, Board};
use super::transport::Transport;
use super::wire::{Reception, Wire};
use crate::engine::port::{Carrier, Meeting};

/// A rank with a processor to itself polls for this long before it sleeps, since being woken takes
/// a hundred times as long as a message.
const SPIN: Duration = Duration::from_micros(200);
const POLLS_A_LOOK_AT_THE_CLOCK: u32 = 64;
const SENDS_A_LOOK_AT_THE_UNFINISHED: u64 = 64;
const CHANCES_A_LOOK_UNRUNG: u64 = 64;
/// A frame that MPI moves during one of the user's own calls comes without a ring.
const LONGEST_SLEEP: Duration = Duration::from_millis(20);
/// How long a rank that leaves early gives its last frames, whose receivers may never take them.
const LINGER: Duration = Duration::from_secs(1);
const SLEEP_WHILE_LEAVING: Duration = Duration::from_millis(1);

struct Guest {
    /// `None` once it has left.
    transport: Option<Transport>,
    spins: bool,
    sends: u64,
    chances_to_look: u64,
}

/// Collective. The error says why there can be no meeting, and is the same on every rank.
pub(crate) fn meet(theirs: &impl Communicator, greeting: Vec<u8>) -> Result<Meeting, String> {
    if is_finalized() {
        return Err("MPI has been finalised".to_owned());
    }
    if theirs.test_inter() {
        return Err("it is an inter-communicator".to_owned());
    }
    let size = theirs.size();
    let ranks = u16::try_from(size).ok().and_then(RankCount::new);
    let ranks =
        ranks.ok_or_else(|| format!("it has {size} ranks, and {} at most can join", u16::MAX))?;
    let (ours, rank) = (theirs.duplicate(), Rank(theirs.rank() as u16));

    let (created, whereabouts) =
        (rank == Rank::ROOT).then(|| Board::create(ranks)).flatten().unzip();
    let (greetings, whereabouts): (_, Vec<_>) =
        gather_all(&ours, &(greeting, whereabouts))?.into_iter().unzip();
    let board = created.or_else(|| Board::open(whereabouts[0].as_ref()?));
    let (have_bells, processors): (Vec<bool>, Vec<_>) =
        gather_all(&ours, &(board.is_some(), board::processors()))?.into_iter().unzip();
    let mut processors = processors.concat();
    processors.sort_unstable();
    processors.dedup();

    let is_one_host = !have_bells.contains(&false);
    let spins = is_one_host && processors.len() >= ranks.get().into();
    let wire = Wire::new(ours, if spins { Reception::Posted } else { Reception::Probing });
    let mut transport = Transport::new(wire, Bell { board, rank }, Losses::channel().1);
    transport.is_one_host = is_one_host;
    let carrier =
        Box::new(Guest { transport: Some(transport), spins, sends: 0, chances_to_look: 0 });
    Ok(Meeting { carrier, rank, ranks, greetings })
}

/// Every rank's value, on every rank.
fn gather_all<T: Serialize + DeserializeOwned>(
    communicator: &SimpleCommunicator,
    value: &T,
) -> Result<Vec<T>, String> {
    let mut own = Vec::new();
    codec::encode(value, &mut own);
    let mut lengths = vec![0; communicator.size() as usize];
    communicator.all_gather_into(&(own.len() as i32), &mut lengths[..]);
    let starts: Vec<i32> =
        lengths.iter().scan(0, |end, length| Some(mem::replace(end, *end + length))).collect();
    let mut all = vec![0_u8; lengths.iter().sum::<i32>() as usize];
    let mut parts = PartitionMut::new(&mut all[..], &lengths[..], &starts[..]);
    communicator.all_gather_varcount_into(&own[..], &mut parts);
    let decode = |(&start, &length): (&i32, &i32)| {
        codec::decode(&all[start as usize..][..length as usize]).map_err(|error| error.to_string())
    };
    starts.iter().zip(&lengths).map(decode).collect()
}

impl Guest {
    #[inline]
    fn transport(&mut self) -> &mut Transport {
        self.transport.as_mut().expect("leaving is the last call")
    }
}

impl Carrier for Guest {
    fn send(&mut self, to: Rank, frame: Vec<u8>) {
        self.transport().send(to, frame);
        self.sends += 1;
        if self.sends.is_multiple_of(SENDS_A_LOOK_AT_THE_UNFINISHED) {
            self.transport().finish_sends();
        }
    }

    fn has_sent_all(&mut self) -> bool {
        self.transport().finish_sends()
    }

    fn receive(&mut self, longest: Duration) -> Option<Vec<u8>> {
        let spin = if self.spins { SPIN.min(longest) } else { Duration::ZERO };
        let transport = self.transport();
        let mut poll = || transport.receive().map(|(_, frame)| frame);
        if longest.is_zero() {
            return poll();
        }
        let began = Instant::now();
        while began.elapsed() < spin {
            if let Some(frame) = (0..POLLS_A_LOOK_AT_THE_CLOCK).find_map(|_| poll()) {
                return Some(frame);
            }
        }
        transport.wait((longest - spin).min(LONGEST_SLEEP));
        None
    }

    /// Where ranks share processors, a look that finds nothing costs a switch of processes.
    fn is_worth_a_look(&mut self) -> bool {
        self.chances_to_look += 1;
        let is_due = self.spins || self.chances_to_look.is_multiple_of(CHANCES_A_LOOK_UNRUNG);
        let transport = self.transport();
        is_due || !transport.is_one_host || transport.bell.take_ring()
    }

    fn spare(&mut self) -> Vec<u8> {
        self.transport().spares.take()
    }

    fn recycle(&mut self, buffer: Vec<u8>) {
        self.transport().spares.give(buffer);
    }

    fn is_usable(&self) -> bool {
        !is_finalized()
    }

    fn leave(&mut self, is_drained: bool) {
        let mut transport = self.transport.take().expect("a rank leaves once");
        let (is_usable, began) = (self.is_usable(), Instant::now());
        while is_usable && !transport.finish_sends() && (is_drained || began.elapsed() < LINGER) {
            // Ranks that leave together must take each other's frames.
            if transport.receive().is_none() {
                thread::sleep(SLEEP_WHILE_LEAVING);
            }
        }
        let mut wire = transport.into_wire();
        if is_usable {
            wire.stop_receiving();
        }
        if !(is_usable && is_drained) {
            // MPI could give a stray frame of a freed communicator to the next that is made.
            mem::forget(wire);
        }
    }
}
