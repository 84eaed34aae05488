//! One rank's host inside a program that is not ours. It moves only while that program calls it.

use std::time::Duration;

use pubsub_proto::{Address, Outbox, Process, Protocol, Rank, RankCount, Sink};

use super::{Cast, Host, Watch};

/// A rank that waits takes in about this much at a time, and uses it while it is in the cache.
const SHORT_TURN_BYTES: usize = 128 << 10;

/// Takes frames between ranks, and keeps those of each pair in order.
pub trait Carrier {
    /// Starts a send, and never waits.
    fn send(&mut self, to: Rank, frame: Vec<u8>);

    /// Whether every frame sent will arrive with no further call here.
    fn has_sent_all(&mut self) -> bool;

    /// The next frame. It waits no longer than `longest`, and may give up sooner.
    fn receive(&mut self, longest: Duration) -> Option<Vec<u8>>;

    /// Whether a rank that awaits nothing should look for frames. If so, it must take them all.
    fn is_worth_a_look(&mut self) -> bool {
        true
    }

    /// A buffer for a frame.
    fn spare(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// Takes back a buffer.
    fn recycle(&mut self, _buffer: Vec<u8>) {}

    /// Whether it can still be used.
    fn is_usable(&self) -> bool {
        true
    }

    /// The last call. `is_drained` says that this rank has received all that was sent to it.
    fn leave(&mut self, _is_drained: bool) {}
}

/// What ranks have once they have met.
pub struct Meeting {
    pub(crate) carrier: Box<dyn Carrier>,
    pub(crate) rank: Rank,
    pub(crate) ranks: RankCount,
    /// What each rank brought.
    pub(crate) greetings: Vec<Vec<u8>>,
}

/// Hosts one node, which sets no timer, has no output, and needs no `on_idle`.
pub(crate) struct Port<P: Protocol> {
    host: Host<'static, P>,
    node: Address,
    pub(crate) carrier: Box<dyn Carrier>,
}

struct NoOutput;

impl<P: Protocol> Sink<P> for NoOutput {
    fn emit(&mut self, _output: &P::Output<'_>) {}
}

impl<P: Protocol> Port<P> {
    pub(crate) fn new(
        carrier: Box<dyn Carrier>,
        ranks: RankCount,
        node: Address,
        process: impl Process<P> + 'static,
    ) -> Self {
        let mut cast = Cast::default();
        cast.add(node, process);
        // The sink has no size, so nothing leaks.
        let sink = Box::leak(Box::new(NoOutput));
        let mut host = Host::new(cast, sink, &Watch::default(), ranks.get().into());
        host.start();
        Port { host, node, carrier }
    }

    /// The node's outbox, for what it does between messages. Follow it with [`Self::send`].
    #[inline]
    pub(crate) fn outbox(&mut self) -> Outbox<'_, P> {
        self.host.outbox(self.node)
    }

    /// Hands what the node has sent to the carrier, and delivers what it has sent to itself. Tells
    /// whether there was any of the latter.
    #[inline]
    pub(crate) fn send(&mut self) -> bool {
        let mut has_delivered = false;
        while let Some((to, frame)) = self.host.post().take(|| self.carrier.spare()) {
            if to == self.node.rank() {
                self.deliver(frame);
                has_delivered = true;
            } else {
                self.carrier.send(to, frame);
            }
        }
        has_delivered
    }

    /// Delivers every frame that has come, and sends the answers.
    pub(crate) fn turn(&mut self) {
        self.turn_up_to(usize::MAX);
    }

    /// Tells whether any frame had come.
    fn turn_up_to(&mut self, most_bytes: usize) -> bool {
        let (has_delivered, mut bytes) = (self.send(), 0);
        while bytes < most_bytes
            && let Some(frame) = self.carrier.receive(Duration::ZERO)
        {
            bytes += frame.len();
            self.deliver(frame);
        }
        self.send() || has_delivered || bytes > 0
    }

    /// Delivers some frames. If none has come it waits for one, no longer than `longest`.
    pub(crate) fn turn_or_wait(&mut self, longest: Duration) {
        if !self.turn_up_to(SHORT_TURN_BYTES)
            && !longest.is_zero()
            && let Some(frame) = self.carrier.receive(longest)
        {
            self.deliver(frame);
            self.send();
        }
    }

    fn deliver(&mut self, frame: Vec<u8>) {
        self.host.deliver_frame(&frame).expect("the ranks have met, and run one version");
        self.carrier.recycle(frame);
    }
}
