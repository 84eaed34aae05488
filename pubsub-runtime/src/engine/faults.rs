//! Cuts, delays and crashes, done to a node from outside. It works on every engine, and costs
//! nothing to the nodes that it is not put around.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use pubsub_proto::fault::{Fault, Faulty, Passage, Peer};
use pubsub_proto::portrait::Portrait;
use pubsub_proto::process::Chapter;
use pubsub_proto::{Address, Outbox, Process, Timer, codec};

/// The one timer that a node inside must not use.
const ARRIVAL: Timer = Timer(u64::MAX);

/// A node that can crash, together with the receiving ends of its links.
///
/// A timer that the node set before a crash still fires after its restart.
pub struct Fallible<N, Make> {
    make: Make,
    node: Option<N>,
    links: BTreeMap<Peer, Link>,
    chapter: Chapter,
}

#[derive(Default)]
struct Link {
    delay: Duration,
    is_cut: bool,
    /// Oldest first. None overtakes another, even when the delay has shrunk.
    on_the_way: VecDeque<Travelling>,
}

struct Travelling {
    due: Duration,
    delay: Duration,
    from: Address,
    encoded: Vec<u8>,
}

impl<N, Make: Fn() -> N> Fallible<N, Make> {
    /// The node that `make` gives, now and at each restart.
    pub fn new(make: Make) -> Self {
        Fallible { node: Some(make()), make, links: BTreeMap::new(), chapter: Chapter::default() }
    }

    fn apply<P: Faulty>(&mut self, fault: Fault, out: &mut Outbox<'_, P>)
    where
        N: Process<P>,
    {
        match fault {
            Fault::Delay(peer, delay) => self.links.entry(peer).or_default().delay = delay,
            Fault::Cut(peer) => {
                let link = self.links.entry(peer).or_default();
                (link.is_cut, link.on_the_way) = (true, VecDeque::new());
            }
            Fault::Mend(peer) => self.links.entry(peer).or_default().is_cut = false,
            Fault::Crash => self.node = None,
            Fault::Restart if self.node.is_some() => {}
            Fault::Restart => self.node.insert((self.make)()).on_start(out),
        }
    }
}

impl<P: Faulty, N: Process<P>, Make: Fn() -> N> Process<P> for Fallible<N, Make> {
    fn on_start(&mut self, out: &mut Outbox<'_, P>) {
        self.node.iter_mut().for_each(|node| node.on_start(out));
    }

    fn on_message(&mut self, from: Address, message: &P::Message<'_>, out: &mut Outbox<'_, P>) {
        out.keep_up_with(&mut self.chapter);
        match P::passage(message) {
            Passage::Direct => {}
            Passage::Faults(faults) => {
                faults.iter().for_each(|&fault| self.apply(fault, out));
                return out.send(from, &P::applied());
            }
            Passage::Link(peer) => {
                let Some(link) = self.links.get_mut(&peer).filter(|link| !link.is_cut) else {
                    return;
                };
                if !link.delay.is_zero() || !link.on_the_way.is_empty() {
                    let (delay, mut encoded) = (link.delay, Vec::new());
                    codec::encode(message, &mut encoded);
                    let due = out.now() + delay;
                    link.on_the_way.push_back(Travelling { due, delay, from, encoded });
                    return out.set_timer(delay, ARRIVAL);
                }
            }
        }
        self.node.iter_mut().for_each(|node| node.on_message(from, message, out));
    }

    fn on_timer(&mut self, timer: Timer, out: &mut Outbox<'_, P>) {
        out.keep_up_with(&mut self.chapter);
        if timer != ARRIVAL {
            return self.node.iter_mut().for_each(|node| node.on_timer(timer, out));
        }
        for Link { on_the_way, .. } in self.links.values_mut() {
            let arrived = on_the_way.iter().take_while(|next| next.due <= out.now()).count();
            for Travelling { delay, from, encoded, .. } in on_the_way.drain(..arrived) {
                let mut message = codec::decode(&encoded).expect("it was encoded here");
                P::stamp(&mut message, delay);
                self.node.iter_mut().for_each(|node| node.on_message(from, &message, out));
            }
        }
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, P>) {
        self.node.iter_mut().for_each(|node| node.on_idle(out));
    }

    fn portrait(&self) -> Portrait {
        self.node.as_ref().map_or_else(|| (self.make)().portrait().crashed(), N::portrait)
    }
}
