use pubsub_proto::mutex::{Fault, Message, Mishap, Moment, NodeId, Plan, Seating, Totals, Trial};
use pubsub_proto::portrait::{Place, Portrait};
use pubsub_proto::{Address, Outbox, Process, Tagged};

/// The resource of a trial, and its observer: a number that each entry reads and then writes back
/// one higher. It knows nothing of the lock, and two entries that overlap lose an update.
///
/// Since it alone sees every entry, it also sets off the faults.
#[derive(Debug)]
pub struct Counter {
    seating: Seating,
    faults: Vec<Fault>,
    value: u64,
    reads: u64,
    writes: u64,
    /// For each node, its latest request that happened before that of an entry so far.
    passed: Vec<u32>,
    out_of_order: u64,
}

impl Counter {
    /// A counter at 0.
    pub fn new(plan: &Plan, seating: Seating) -> Self {
        let (faults, passed) = (plan.faults.clone(), vec![0; plan.nodes as usize + 1]);
        Counter { seating, faults, value: 0, reads: 0, writes: 0, passed, out_of_order: 0 }
    }

    fn on_entry(&mut self, node: NodeId, history: &[u32], out: &mut Outbox<'_, Trial>) {
        self.reads += 1;
        out.begin_chapter(self.reads, &format_args!("entry of {node}"));
        self.out_of_order += u64::from(self.passed[node.index()] >= history[node.index()]);
        merge(&mut self.passed, history);
        for &fault in &self.faults {
            let (victim, mishap) = match fault {
                Fault::Crash(victim, Moment::Entry(entry)) if entry == self.reads => {
                    (victim, Mishap::Crash)
                }
                Fault::LoseToken(entry) if entry == self.reads => (node, Mishap::LoseToken),
                _ => continue,
            };
            out.send(self.seating.address(victim), &Message::Strike(mishap));
        }
    }
}

/// Takes one vector clock into another.
pub(super) fn merge(known: &mut [u32], news: &[u32]) {
    known.iter_mut().zip(news).for_each(|(known, &news)| *known = news.max(*known));
}

impl Process<Trial> for Counter {
    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Outbox<'_, Trial>) {
        let answer = match *message {
            Message::Read { ref history } => {
                self.on_entry(Seating::node(from), history, out);
                Message::Value(self.value)
            }
            Message::Write(value) => {
                self.value = value;
                self.writes += 1;
                Message::Written
            }
            Message::Audit => Message::Totals(Totals {
                entries: self.writes,
                violations: self.writes - self.value,
                out_of_order: self.out_of_order,
            }),
            _ => panic!("`{}` is not a message for the counter", message.kind()),
        };
        out.send(from, &answer);
    }

    fn portrait(&self) -> Portrait {
        Portrait {
            name: "counter".to_owned(),
            place: Place::Hub,
            status: format!("value {}; writes {}", self.value, self.writes),
            ..Portrait::default()
        }
    }
}
