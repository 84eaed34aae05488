//! Frames: the messages that wait for one rank, packed into few buffers.
//!
//! ```text
//! frame  = MARK letter*
//! letter = u32 (payload length * 2 + 1 if a route follows) [route] payload
//! route  = u64 sender, u32 chapter, u32 number of receivers, u64 receiver*
//! ```
//!
//! Numbers are little-endian. A letter without a route has that of the letter before it.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use serde::Serialize;

use crate::codec::{self, MAX_MESSAGE_BYTES, WireError};
use crate::process::Chapter;
use crate::{Address, Group, Rank};

/// The first bytes of a frame. The last is the version of the wire format.
pub const MARK: [u8; 4] = *b"PSF\x03";

/// A frame between ranks takes no further letter at this size. Buffers of one size are used again,
/// where those that double up to megabytes leave a trail of freed memory.
const FULL_BYTES: usize = 96 << 10;
/// With room for the letter that fills it.
const BUFFER_BYTES: usize = 128 << 10;

type AddressBytes = [u8; 8];

/// The frames that are being filled, one for each lane.
#[derive(Debug)]
pub struct Post {
    lanes: Vec<Lane>,
    /// Clears the rank from a lane's index when all ranks share one lane.
    lane_mask: usize,
    /// The lanes that hold letters.
    filled: Vec<Rank>,
    full_bytes: usize,
    /// Oldest first. They leave before what their lanes hold now.
    full: VecDeque<(Rank, Vec<u8>)>,
}

#[derive(Debug, Default)]
struct Lane {
    frame: Vec<u8>,
    last_origin: Option<(Address, Chapter)>,
    last_receivers: Vec<Address>,
}

impl Post {
    /// A post with a lane for each rank, or with one lane that takes the letters of all ranks, in
    /// one frame.
    pub fn new(lanes: usize) -> Self {
        Post {
            lanes: (0..lanes).map(|_| Lane::default()).collect(),
            lane_mask: if lanes == 1 { 0 } else { usize::MAX },
            filled: Vec::new(),
            full_bytes: if lanes == 1 { usize::MAX } else { FULL_BYTES },
            full: VecDeque::new(),
        }
    }

    /// Adds a message for one node.
    #[inline]
    pub fn send(&mut self, origin: (Address, Chapter), to: Address, message: &impl Serialize) {
        let index = to.rank().index() & self.lane_mask;
        self.open(index).write(origin, &[to], |frame| codec::encode(message, frame));
    }

    /// Adds a message for many nodes. It is encoded once, and copied once for each lane.
    #[inline]
    pub fn send_all(&mut self, origin: (Address, Chapter), to: &Group, message: &impl Serialize) {
        let lane_mask = self.lane_mask;
        let lane_of = |to: &Address| to.rank().index() & lane_mask;
        let mut encoded: Option<(usize, Range<usize>)> = None;
        let mut rest = &to[..];
        while let Some(index) = rest.first().map(lane_of) {
            let receivers;
            (receivers, rest) =
                rest.split_at(rest.iter().take_while(|&to| lane_of(to) == index).count());
            self.open(index);
            if let Some((first, payload)) = encoded.clone() {
                let [first, lane] = self
                    .lanes
                    .get_disjoint_mut([first, index])
                    .expect("a group has each rank once");
                lane.write(origin, receivers, |frame| {
                    frame.extend_from_slice(&first.frame[payload])
                });
            } else {
                encoded = Some((
                    index,
                    self.lanes[index]
                        .write(origin, receivers, |frame| codec::encode(message, frame)),
                ));
            }
        }
    }

    /// The lane, with a frame that has room.
    #[inline]
    fn open(&mut self, index: usize) -> &mut Lane {
        if !(1..self.full_bytes).contains(&self.lanes[index].frame.len()) {
            self.begin_frame(index);
        }
        &mut self.lanes[index]
    }

    fn begin_frame(&mut self, index: usize) {
        let (rank, lane) = (Rank(index as u16), &mut self.lanes[index]);
        if lane.frame.is_empty() {
            self.filled.push(rank);
        } else {
            self.full.push_back((rank, lane.take(Vec::with_capacity(BUFFER_BYTES))));
        }
        lane.frame.extend_from_slice(&MARK);
    }

    /// Whether no letter waits.
    pub fn is_empty(&self) -> bool {
        self.filled.is_empty()
    }

    /// Takes one finished frame, with the rank of its lane. A lane's frames come in their order.
    /// `spare` gives an emptied lane its next buffer.
    pub fn take(&mut self, spare: impl FnOnce() -> Vec<u8>) -> Option<(Rank, Vec<u8>)> {
        self.full.pop_front().or_else(|| {
            let rank = self.filled.pop()?;
            Some((rank, self.lanes[rank.index()].take(spare())))
        })
    }
}

impl Lane {
    /// Gives up its frame, and goes on in `next`.
    fn take(&mut self, mut next: Vec<u8>) -> Vec<u8> {
        next.clear();
        self.last_origin = None;
        mem::replace(&mut self.frame, next)
    }

    /// Adds a letter, and tells where its payload stands.
    #[inline(always)]
    fn write(
        &mut self,
        origin: (Address, Chapter),
        receivers: &[Address],
        write_payload: impl FnOnce(&mut Vec<u8>),
    ) -> Range<usize> {
        let head_at = self.frame.len();
        self.frame.extend_from_slice(&[0; 4]);
        let same_route =
            self.last_origin == Some(origin) && self.last_receivers.iter().eq(receivers);
        if !same_route {
            self.write_route(origin, receivers);
        }
        let payload_at = self.frame.len();
        write_payload(&mut self.frame);
        let length = self.frame.len() - payload_at;
        assert!(length <= MAX_MESSAGE_BYTES, "a message of {length} bytes is past the limit");
        let head = (length as u32) << 1 | u32::from(!same_route);
        self.frame[head_at..head_at + 4].copy_from_slice(&head.to_le_bytes());
        payload_at..self.frame.len()
    }

    #[inline(always)]
    fn write_route(&mut self, origin: (Address, Chapter), receivers: &[Address]) {
        let (from, chapter) = origin;
        self.frame.extend_from_slice(&from.0.to_le_bytes());
        self.frame.extend_from_slice(&chapter.0.to_le_bytes());
        self.frame.extend_from_slice(&(receivers.len() as u32).to_le_bytes());
        self.last_origin = Some(origin);
        self.last_receivers.clear();
        for &to in receivers {
            self.frame.extend_from_slice(&to.0.to_le_bytes());
            self.last_receivers.push(to);
        }
    }
}

/// Who sent a letter, and to whom.
#[derive(Clone, Copy, Debug)]
pub struct Route<'a> {
    /// The sender.
    pub from: Address,
    /// The part of a trace that the letter belongs to.
    pub chapter: Chapter,
    receivers: &'a [AddressBytes],
}

impl<'a> Route<'a> {
    /// The nodes that the letter is for.
    pub fn receivers(&self) -> impl ExactSizeIterator<Item = Address> + use<'a> {
        self.receivers.iter().map(|&bytes| Address(u64::from_le_bytes(bytes)))
    }
}

/// Gives `take` the route and the encoded message of each letter, in the order of their sending.
#[inline(always)]
pub fn read_letters<'a>(
    frame: &'a [u8],
    mut take: impl FnMut(Route<'a>, &'a [u8]) -> Result<(), WireError>,
) -> Result<(), WireError> {
    let mut rest = frame.strip_prefix(&MARK).ok_or(WireError::Foreign)?;
    let mut route =
        Route { from: Address::COORDINATOR, chapter: Chapter::default(), receivers: &[] };
    while !rest.is_empty() {
        let head = u32::from_le_bytes(split_array(&mut rest)?);
        if head & 1 == 1 {
            route.from = Address(u64::from_le_bytes(split_array(&mut rest)?));
            route.chapter = Chapter(u32::from_le_bytes(split_array(&mut rest)?));
            let count = u32::from_le_bytes(split_array(&mut rest)?) as usize;
            route.receivers =
                split(&mut rest, count.saturating_mul(size_of::<AddressBytes>()))?.as_chunks().0;
        }
        if route.receivers.is_empty() {
            return Err(WireError::Damaged("it is for nobody".to_owned()));
        }
        take(route, split(&mut rest, head as usize >> 1)?)?;
    }
    Ok(())
}

#[inline(always)]
fn split<'a>(rest: &mut &'a [u8], length: usize) -> Result<&'a [u8], WireError> {
    match rest.split_off(..length) {
        Some(bytes) => Ok(bytes),
        None => Err(WireError::Truncated),
    }
}

#[inline(always)]
fn split_array<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], WireError> {
    split(rest, N).map(|bytes| bytes.try_into().expect("it has N bytes"))
}
