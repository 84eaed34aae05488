//! Frames between ranks: the wire, its buffers, and how to wait for it.

use std::time::{Duration, Instant};

use pubsub_proto::Rank;

use super::bell::Bell;
use super::losses::Losses;
use super::wire::Wire;

/// Messages from other hosts come without a ring, so a rank naps, the longer the quieter it is.
const SHORTEST_NAP: Duration = Duration::from_micros(100);
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// On one host a ring is rarely missed, and then only while a frame is under way.
const SLEEP_WHILE_TRANSFERRING: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_millis(200);
const MAX_SPARE_BYTES: usize = 4 << 20;

pub(super) struct Transport {
    wire: Wire,
    pub(super) bell: Bell,
    /// Whether every rank can ring this one.
    pub(super) is_one_host: bool,
    pub(super) spares: Spares,
    pub(super) losses: Losses,
    quiet_since: Option<Instant>,
}

/// Buffers to use again, since fresh memory costs page faults.
#[derive(Default)]
pub(super) struct Spares {
    buffers: Vec<Vec<u8>>,
    bytes: usize,
}

impl Spares {
    pub(super) fn take(&mut self) -> Vec<u8> {
        let buffer = self.buffers.pop().unwrap_or_default();
        self.bytes -= buffer.capacity();
        buffer
    }

    pub(super) fn give(&mut self, buffer: Vec<u8>) {
        if self.bytes + buffer.capacity() <= MAX_SPARE_BYTES {
            self.bytes += buffer.capacity();
            self.buffers.push(buffer);
        }
    }
}

impl Transport {
    pub(super) fn new(wire: Wire, bell: Bell, losses: Losses) -> Self {
        Transport {
            wire,
            bell,
            is_one_host: false,
            spares: Spares::default(),
            losses,
            quiet_since: None,
        }
    }

    pub(super) fn into_wire(self) -> Wire {
        self.wire
    }

    pub(super) fn send(&mut self, to: Rank, frame: Vec<u8>) {
        if self.losses.has(to) {
            return self.spares.give(frame);
        }
        if let Some(buffer) = self.wire.send(to, frame) {
            self.spares.give(buffer);
        }
        self.bell.ring(to);
        self.quiet_since = None;
    }

    /// The next frame. Give its buffer to `spares` afterwards.
    pub(super) fn receive(&mut self) -> Option<(Rank, Vec<u8>)> {
        loop {
            self.forget_the_dead();
            let (from, frame) = self.wire.receive(|| self.spares.take())?;
            self.quiet_since = None;
            if !self.losses.has(from) {
                return Some((from, frame));
            }
        }
    }

    pub(super) fn forget_the_dead(&mut self) {
        self.losses.take_news();
        // Again and again, since a dead rank's last messages may begin to arrive at any time.
        self.losses.ranks().iter().for_each(|&dead| self.wire.abandon(dead));
    }

    /// Takes back the buffers of finished sends, and tells whether all have finished.
    pub(super) fn finish_sends(&mut self) -> bool {
        self.wire.reap(|buffer| self.spares.give(buffer));
        !self.wire.is_sending()
    }

    /// Gives up the processor until there may be news, and for no longer than `longest`.
    pub(super) fn wait(&mut self, longest: Duration) {
        self.finish_sends();
        // Unless MPI can read the sender's memory, a large frame moves only while the sender runs.
        self.wire.awaited_senders().for_each(|sender| self.bell.ring(sender));
        let quiet_for = self.quiet_since.get_or_insert_with(Instant::now).elapsed();
        let is_transferring =
            self.wire.is_sending() || self.wire.awaited_senders().next().is_some();
        let sleep = match self.is_one_host {
            true if is_transferring => SLEEP_WHILE_TRANSFERRING,
            true => LONGEST_SLEEP,
            // Across a network only polling moves a message, and its answer may be microseconds away.
            false if quiet_for < SHORTEST_NAP => return std::thread::yield_now(),
            false => (quiet_for / 8).clamp(SHORTEST_NAP, LONGEST_NAP),
        };
        if !self.bell.sleep(sleep.min(longest)) {
            // The ring may have come before MPI had room for the frame.
            self.wire.awaited_receivers().for_each(|receiver| self.bell.ring(receiver));
        }
    }
}
