//! A node's only way to act, and the engine's side of it.

use std::fmt::Display;
use std::time::Duration;

use crate::frame::Post;
use crate::process::Chapter;
use crate::{Address, Group, Protocol, Sink, Tagged, Timer};

/// Takes what a handler does. Nothing leaves before the handler has returned.
pub struct Outbox<'a, P: Protocol> {
    desk: &'a mut Desk,
    sink: &'a mut dyn Sink<P>,
    witness: Option<&'a mut dyn Witness>,
}

impl<'a, P: Protocol> Outbox<'a, P> {
    /// For engines: the outbox of one call of a handler.
    #[inline]
    pub fn new(
        desk: &'a mut Desk,
        sink: &'a mut dyn Sink<P>,
        witness: Option<&'a mut dyn Witness>,
    ) -> Self {
        Outbox { desk, sink, witness }
    }

    /// The address of this node.
    pub fn address(&self) -> Address {
        self.desk.node
    }

    /// The time since the run began: real on MPI, and virtual in one process.
    pub fn now(&self) -> Duration {
        self.desk.now
    }

    /// Sends a message. If the node has not been made yet, the message waits for it.
    #[inline]
    pub fn send(&mut self, to: Address, message: &P::Message<'_>) {
        self.tell_witness(&[to], message);
        self.desk.post.send((self.desk.node, self.desk.chapter), to, message);
    }

    /// Sends one message to many nodes. It crosses to each rank once.
    #[inline]
    pub fn send_all(&mut self, to: &Group, message: &P::Message<'_>) {
        self.tell_witness(to, message);
        self.desk.post.send_all((self.desk.node, self.desk.chapter), to, message);
    }

    /// Gives an output to this rank's sink.
    #[inline]
    pub fn emit(&mut self, output: &P::Output<'_>) {
        if let Some(witness) = &mut self.witness
            && let Some(caption) = self.sink.caption(output)
        {
            witness.printed(self.desk.chapter, caption);
        }
        self.sink.emit(output);
    }

    /// Whether the sink is behind. Start no new work then, and [await it](Self::await_outside).
    pub fn sink_is_full(&self) -> bool {
        self.sink.is_full()
    }

    /// Asks for `on_timer` after `delay`. A timer cannot be cancelled, only ignored.
    pub fn set_timer(&mut self, delay: Duration, timer: Timer) {
        self.desk.requests.push(Request::Timer(delay, timer));
    }

    /// Asks for `on_idle` again, as soon as waiting messages have been handled.
    pub fn keep_working(&mut self) {
        self.desk.requests.push(Request::KeepWorking);
    }

    /// Asks for `on_idle` again once the input or the sink may have moved.
    pub fn await_outside(&mut self) {
        self.desk.requests.push(Request::AwaitOutside);
    }

    /// Removes this node. No message may be on its way to it.
    pub fn retire(&mut self) {
        self.desk.requests.push(Request::Retire);
    }

    /// A fault: this node is never called again, and messages for it vanish. What it has sent is
    /// still delivered.
    pub fn crash(&mut self) {
        self.desk.requests.push(Request::Crash);
    }

    /// Ends the run on every rank, once what this node has sent is delivered. Only a node of rank
    /// 0 may do so.
    pub fn finish(&mut self) {
        self.desk.requests.push(Request::Finish);
    }

    /// In a trace, puts what follows in a new chapter. Chapters are numbered upwards, from 1.
    #[inline]
    pub fn begin_chapter(&mut self, number: u64, title: &dyn Display) {
        self.resume_chapter(number);
        if let Some(witness) = &mut self.witness {
            witness.titled(self.desk.chapter, title);
        }
    }

    /// In a trace, puts what follows in a chapter that has already begun.
    #[inline]
    pub fn resume_chapter(&mut self, number: u64) {
        if self.witness.is_some() {
            self.desk.chapter = Chapter(number.try_into().unwrap_or(u32::MAX));
        }
    }

    /// In a trace, puts what follows in the later of this call's chapter and `latest`, which then
    /// is that one. A node that acts on a beat would otherwise stay in its first chapter for ever.
    pub fn keep_up_with(&mut self, latest: &mut Chapter) {
        *latest = self.desk.chapter.max(*latest);
        self.desk.chapter = *latest;
    }

    #[inline]
    fn tell_witness(&mut self, receivers: &[Address], message: &P::Message<'_>) {
        if let Some(witness) = &mut self.witness {
            receivers.iter().for_each(|&to| witness.sent(self.desk.chapter, to, message));
        }
    }
}

/// What an engine lends to a handler, and reads afterwards.
#[derive(Debug)]
pub struct Desk {
    /// The node whose handler runs.
    pub node: Address,
    /// The chapter that its messages belong to.
    pub chapter: Chapter,
    /// The time since the run began.
    pub now: Duration,
    /// The messages that have not left yet.
    pub post: Post,
    /// What the handler has asked for.
    pub requests: Vec<Request>,
}

/// What a node has asked of its engine, besides sending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// See [`Outbox::set_timer`].
    Timer(Duration, Timer),
    /// See [`Outbox::keep_working`].
    KeepWorking,
    /// See [`Outbox::await_outside`].
    AwaitOutside,
    /// See [`Outbox::retire`].
    Retire,
    /// See [`Outbox::crash`].
    Crash,
    /// See [`Outbox::finish`].
    Finish,
}

/// Hears what a node does, for a trace.
pub trait Witness {
    /// The node sent a message.
    fn sent(&mut self, chapter: Chapter, to: Address, message: &dyn Tagged);
    /// The node printed a line.
    fn printed(&mut self, chapter: Chapter, caption: String);
    /// The node began a chapter.
    fn titled(&mut self, chapter: Chapter, title: &dyn Display);
}
