//! The nodes of one process, and the calling of their handlers. Every engine drives one of these.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;
use std::time::{Duration, Instant};

use hashbrown::HashMap;
use pubsub_proto::codec::{self, WireError};
use pubsub_proto::frame::{Post, read_letters};
use pubsub_proto::outbox::{Desk, Request, Witness};
use pubsub_proto::portrait::{Mood, Portrait};
use pubsub_proto::process::Chapter;
use pubsub_proto::{Address, Outbox, Process, Protocol, Rank, Sink, Tagged, Timer};

use super::recorder::Recorder;
use super::{Cast, Report, Spawner, Watch};
use crate::Error;

/// The sender of a message, and the chapter that it belongs to.
pub(super) type Origin = (Address, Chapter);

type Letter = (Origin, Box<[u8]>);

pub(super) struct Host<'a, P: Protocol> {
    nodes: HashMap<Address, Node<'a, P>>,
    unstarted: Vec<(Address, Box<dyn Process<P> + 'a>)>,
    spawner: Spawner<'a, P>,
    /// Messages that came before the message that makes their node.
    early: HashMap<Address, Vec<Letter>>,
    stage: Stage<'a, P>,
    /// By kind. There are few kinds, so a search is quicker than a hash.
    counts: Option<Vec<(&'static str, u64)>>,
    started_at: Instant,
}

struct Node<'a, P: Protocol> {
    process: Box<dyn Process<P> + 'a>,
    /// The chapter of its last call, which its next `on_idle` continues.
    chapter: Chapter,
    is_due_idle: bool,
}

/// All that a handler's call touches besides its node.
struct Stage<'a, P: Protocol> {
    desk: Desk,
    sink: &'a mut dyn Sink<P>,
    recorder: Option<Recorder>,
    due_idle: Vec<Address>,
    awaiting_outside: Vec<Address>,
    timers: BinaryHeap<Reverse<(Duration, Address, Timer, Chapter)>>,
    finisher: Option<Address>,
}

enum Call<'c, 'm, P: Protocol> {
    Start,
    Message(Address, &'c P::Message<'m>),
    Timer(Timer),
    Idle,
    /// The cell is set if the node can go on.
    #[cfg_attr(not(feature = "mpi"), expect(dead_code))]
    LostRank(Rank, &'c Cell<bool>),
}

impl<'a, P: Protocol> Host<'a, P> {
    pub(super) fn new(
        cast: Cast<'a, P>,
        sink: &'a mut dyn Sink<P>,
        watch: &Watch,
        lanes: usize,
    ) -> Self {
        let desk = Desk {
            node: Address::COORDINATOR,
            chapter: Chapter::default(),
            now: Duration::ZERO,
            post: Post::new(lanes),
            requests: Vec::new(),
        };
        Host {
            nodes: HashMap::new(),
            unstarted: cast.nodes,
            spawner: cast.spawner,
            early: HashMap::new(),
            stage: Stage {
                desk,
                sink,
                recorder: watch.trace.clone().map(|limits| Recorder::new(limits, P::CHAPTER)),
                due_idle: Vec::new(),
                awaiting_outside: Vec::new(),
                timers: BinaryHeap::new(),
                finisher: None,
            },
            counts: watch.count.then(Vec::new),
            started_at: Instant::now(),
        }
    }

    pub(super) fn start(&mut self) {
        self.started_at = Instant::now();
        for (address, process) in mem::take(&mut self.unstarted) {
            self.add(address, process, Chapter::default());
        }
    }

    pub(super) fn deliver_frame(&mut self, frame: &[u8]) -> Result<(), WireError> {
        read_letters(frame, |route, payload| {
            self.deliver((route.from, route.chapter), route.receivers(), payload)
        })
    }

    #[inline(always)]
    pub(super) fn deliver(
        &mut self,
        origin: Origin,
        receivers: impl ExactSizeIterator<Item = Address>,
        payload: &[u8],
    ) -> Result<(), WireError> {
        codec::with_decoded(payload, |message: &P::Message<'_>| {
            let mut delivered = receivers.len();
            for to in receivers {
                if !self.call(to, Some(origin.1), Call::Message(origin.0, message)) {
                    delivered -= 1;
                    self.deliver_to_newcomer(origin, to, message, payload)?;
                }
            }
            if let Some(counts) = &mut self.counts {
                let (kind, more) = (message.kind(), message.weight() * delivered as u64);
                match counts.iter_mut().find(|(known, _)| std::ptr::eq(*known, kind)) {
                    Some((_, count)) => *count += more,
                    None => counts.push((kind, more)),
                }
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn deliver_to_newcomer(
        &mut self,
        origin: Origin,
        to: Address,
        message: &P::Message<'_>,
        payload: &[u8],
    ) -> Result<(), WireError> {
        let Some(process) = (self.spawner)(message) else {
            self.early.entry(to).or_default().push((origin, payload.into()));
            return Ok(());
        };
        self.add(to, process, origin.1);
        self.deliver(origin, std::iter::once(to), payload)?;
        let mut early = self.early.remove(&to).into_iter().flatten();
        early.try_for_each(|(origin, payload)| self.deliver(origin, std::iter::once(to), &payload))
    }

    fn add(&mut self, address: Address, process: Box<dyn Process<P> + 'a>, chapter: Chapter) {
        self.open_trace(chapter);
        self.nodes.insert(address, Node { process, chapter, is_due_idle: false });
        self.call(address, None, Call::Start);
    }

    /// Calls a handler, and tells whether the node exists.
    #[inline(always)]
    fn call(&mut self, address: Address, chapter: Option<Chapter>, call: Call<'_, '_, P>) -> bool {
        if let (Some(_), Some(chapter)) = (&self.stage.recorder, chapter) {
            self.open_trace(chapter);
        }
        let Some(node) = self.nodes.get_mut(&address) else { return false };
        node.chapter = chapter.unwrap_or(node.chapter);
        self.stage.call(address, node, call);
        if !self.stage.desk.requests.is_empty()
            && self.stage.grant_requests(address, node) == Fate::Retired
        {
            self.nodes.remove(&address);
        }
        true
    }

    #[cold]
    fn open_trace(&mut self, chapter: Chapter) {
        if let Some(recorder) = &mut self.stage.recorder {
            recorder.open_at(
                chapter,
                self.nodes.iter().map(|(&address, node)| (address, node.process.portrait())),
            );
        }
    }

    /// Moves the clock on, and fires the timers that are then due.
    pub(super) fn set_time(&mut self, now: Duration) {
        self.stage.desk.now = now;
        // A timer that is set now waits for the next turn, however short it is.
        for _ in 0..self.stage.timers.len() {
            if self.next_timer().is_none_or(|due| due > now) {
                break;
            }
            let Reverse((_, address, timer, chapter)) =
                self.stage.timers.pop().expect("one is due");
            self.call(address, Some(chapter), Call::Timer(timer));
        }
    }

    pub(super) fn next_timer(&self) -> Option<Duration> {
        self.stage.timers.peek().map(|Reverse((due, ..))| *due)
    }

    /// Moves the nodes that are due an `on_idle` to `due`, whose owner must then call [`Self::idle`].
    pub(super) fn take_due_idle(&mut self, due: &mut Vec<Address>) {
        due.append(&mut self.stage.due_idle);
    }

    pub(super) fn idle(&mut self, address: Address) {
        self.call(address, None, Call::Idle);
    }

    /// Calls every `on_idle` that is due or that awaits the outside, and flushes the sink.
    pub(super) fn end_turn(&mut self) -> Result<(), Error> {
        // A node that waits for a full sink must see what has been written since.
        if self.stage.sink.is_full() {
            self.stage.sink.flush()?;
        }
        let mut due = mem::take(&mut self.stage.awaiting_outside);
        due.retain(|address| self.nodes.get(address).is_some_and(|node| !node.is_due_idle));
        self.take_due_idle(&mut due);
        due.into_iter().for_each(|address| self.idle(address));
        Ok(self.stage.sink.flush()?)
    }

    /// Tells every node that `rank` is dead, and fails unless one of them can go on.
    #[cfg(feature = "mpi")]
    pub(super) fn lose_rank(&mut self, rank: Rank) -> Result<(), Error> {
        let mut addresses: Vec<Address> = self.nodes.keys().copied().collect();
        addresses.sort_unstable();
        let goes_on = Cell::new(false);
        for address in addresses {
            self.call(address, None, Call::LostRank(rank, &goes_on));
        }
        goes_on.get().then_some(()).ok_or(Error::RankLost(rank))
    }

    /// The outbox of a node that acts outside its handlers. It may only send.
    #[inline]
    pub(super) fn outbox(&mut self, node: Address) -> Outbox<'_, P> {
        self.stage.desk.node = node;
        Outbox::new(&mut self.stage.desk, &mut *self.stage.sink, None)
    }

    pub(super) fn post(&mut self) -> &mut Post {
        &mut self.stage.desk.post
    }

    pub(super) fn has_work(&self) -> bool {
        !self.stage.due_idle.is_empty() || !self.stage.desk.post.is_empty()
    }

    pub(super) fn awaits_outside(&self) -> bool {
        !self.stage.awaiting_outside.is_empty()
    }

    /// The node that has finished the run, if one has.
    pub(super) fn finisher(&self) -> Option<Address> {
        self.stage.finisher
    }

    /// Closes the sink, also after a failure, so that what was done is kept.
    pub(super) fn close(&mut self) -> (Report, Result<(), Error>) {
        self.open_trace(Chapter(u32::MAX));
        let closed = self.stage.sink.close();
        let mut report = Report {
            undelivered: self.early.values().map(|letters| letters.len() as u64).sum(),
            elapsed: self.started_at.elapsed(),
            traces: self.stage.recorder.take().map(|recorder| recorder.log).into_iter().collect(),
            ..Report::default()
        };
        for (kind, count) in self.counts.take().into_iter().flatten() {
            *report.messages.entry(kind.to_owned()).or_default() += count;
        }
        (report, closed.map_err(Error::from))
    }
}

/// Takes the place of a crashed node, so that no other call has to ask whether its node is alive.
struct Crashed(Portrait);

impl<P: Protocol> Process<P> for Crashed {
    fn on_message(&mut self, _from: Address, _message: &P::Message<'_>, _out: &mut Outbox<'_, P>) {}

    fn portrait(&self) -> Portrait {
        self.0.clone()
    }
}

#[derive(PartialEq, Eq)]
enum Fate {
    Stays,
    Retired,
}

impl<'a, P: Protocol> Stage<'a, P> {
    #[inline(always)]
    fn call(&mut self, address: Address, node: &mut Node<'a, P>, call: Call<'_, '_, P>) {
        (self.desk.node, self.desk.chapter) = (address, node.chapter);
        match call {
            Call::Idle => node.is_due_idle = false,
            _ => self.make_due_idle(address, node),
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.node = address;
            if let Call::Message(from, message) = call
                && !message.is_routine()
            {
                recorder.received(node.chapter, from);
            }
        }
        let witness = self.recorder.as_mut().map(|recorder| recorder as &mut dyn Witness);
        let out = &mut Outbox::new(&mut self.desk, &mut *self.sink, witness);
        match call {
            Call::Start => node.process.on_start(out),
            Call::Message(from, message) => node.process.on_message(from, message, out),
            Call::Timer(timer) => node.process.on_timer(timer, out),
            Call::Idle => node.process.on_idle(out),
            Call::LostRank(rank, goes_on) => {
                goes_on.set(node.process.on_lost_rank(rank, out) || goes_on.get());
            }
        }
        if let Some(recorder) = &mut self.recorder {
            node.chapter = self.desk.chapter;
            recorder.portray(node.chapter, || node.process.portrait());
        }
    }

    #[inline]
    fn make_due_idle(&mut self, address: Address, node: &mut Node<'a, P>) {
        if !mem::replace(&mut node.is_due_idle, true) {
            self.due_idle.push(address);
        }
    }

    #[inline(never)]
    fn grant_requests(&mut self, address: Address, node: &mut Node<'a, P>) -> Fate {
        let mut fate = Fate::Stays;
        while let Some(request) = self.desk.requests.pop() {
            match request {
                Request::Timer(delay, timer) => {
                    self.timers.push(Reverse((
                        self.desk.now + delay,
                        address,
                        timer,
                        node.chapter,
                    )));
                }
                Request::KeepWorking => self.make_due_idle(address, node),
                Request::AwaitOutside if self.awaiting_outside.contains(&address) => {}
                Request::AwaitOutside => self.awaiting_outside.push(address),
                Request::Finish => self.finisher = Some(address),
                Request::Crash => {
                    node.process = Box::new(Crashed(node.process.portrait().crashed()));
                    if let Some(recorder) = &mut self.recorder {
                        recorder.portray(node.chapter, || node.process.portrait());
                    }
                }
                Request::Retire => {
                    fate = Fate::Retired;
                    if let Some(recorder) = &mut self.recorder {
                        recorder.portray(node.chapter, || Portrait {
                            mood: Mood::Gone,
                            ..node.process.portrait()
                        });
                    }
                }
            }
        }
        fate
    }
}
