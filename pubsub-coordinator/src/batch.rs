//! A run of events that is acknowledged, and then printed, as one.
//!
//! A batch is *settled* when every article and traversal of it has arrived. Once all batches
//! before it are settled too it is *released*: subscribers are told so, and only then asked to
//! count or to leave. It is *finished* when their answers are in.

use std::mem;
use std::ops::Range;

use pubsub_grid::Coord;
use pubsub_proto::event::BadLine;
use pubsub_proto::id::EventIndex;
use pubsub_proto::message::{BatchNumber, Message, Stamp, Subscription, Traversals};
use pubsub_proto::output::{Output, PublisherCounts, Record, SubscriberCounts};
use pubsub_proto::{
    Address, CategoryId, Group, IdList, Outbox, PubSub, PublisherId, Rank, SubscriberId, Tagged,
};

use crate::mutex::contest::Contest;
use crate::window::Load;

#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub(crate) number: BatchNumber,
    pub(crate) load: Load,
    /// The traversals up to its end.
    pub(crate) traversals: Traversals,
    /// A batch that must be finished before this one is released.
    pub(crate) released_after: Option<BatchNumber>,
    pub(crate) due: Due,
    entries: Vec<Entry>,
    /// The places in `entries` of `L` and `G`, which have a part that waits for the release.
    deferred: Vec<EventIndex>,
    /// The audiences of `P`, end to end.
    audiences: IdList<'static, SubscriberId>,
    /// Where each event's stands. It is apart from `entries`, since reports come in any order and
    /// a small table stays in the cache.
    audience_of: Vec<Range<u32>>,
    want_watermark: Vec<Address>,
}

/// The messages that a batch still awaits.
#[derive(Debug, Default)]
pub(crate) struct Due {
    /// Below zero while subscribers have acknowledged articles that are not reported yet.
    pub(crate) acks: i64,
    /// `Notified` and `Subscribed`, and the end of a `C`.
    pub(crate) reports: usize,
    /// The answers to `L` and `G`, which do not hold up the release.
    pub(crate) answers: usize,
}

#[derive(Debug)]
struct Entry {
    line: u64,
    outcome: Outcome,
}

/// What is known of one event's result. The nodes' messages fill in the rest.
#[derive(Debug)]
pub(crate) enum Outcome {
    PublisherJoined(Box<NewPublisher>),
    SubscriberJoined(SubscriberId, Rank),
    Subscribed(SubscriberId, Rank, Box<[(PublisherId, Rank)]>),
    Published(PublisherId, CategoryId),
    Exclusive(PublisherId, CategoryId, SubscriberId),
    Left { id: SubscriberId, address: Address, received: u64 },
    Counted(Box<Census>),
    Contended(Box<Contest>),
    Refused(Box<BadLine>),
}

#[derive(Debug)]
pub(crate) struct NewPublisher {
    pub(crate) id: PublisherId,
    pub(crate) rank: Rank,
    pub(crate) cell: Coord,
    pub(crate) standing: Vec<Subscription>,
}

#[derive(Debug, Default)]
pub(crate) struct Census {
    /// The subscribers at the event, to be asked at the release.
    pub(crate) asked: Group,
    pub(crate) publishers: Vec<PublisherCounts>,
    pub(crate) subscribers: Vec<SubscriberCounts>,
}

impl Batch {
    /// An empty batch with room for as much as this one holds, since the next is usually alike.
    pub(crate) fn successor(&self) -> Self {
        Batch {
            number: BatchNumber(self.number.0 + 1),
            entries: Vec::with_capacity(self.len()),
            audience_of: Vec::with_capacity(self.len()),
            ..Batch::default()
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, line: u64, outcome: Outcome) {
        if matches!(outcome, Outcome::Left { .. } | Outcome::Counted(_)) {
            self.deferred.push(self.next_index());
        }
        self.entries.push(Entry { line, outcome });
        self.audience_of.push(0..0);
    }

    pub(crate) fn next_index(&self) -> EventIndex {
        EventIndex(self.len() as u32)
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.due.reports == 0 && self.due.acks == 0
    }

    /// The subscribers that leave in it.
    pub(crate) fn leavers(&self) -> impl Iterator<Item = (SubscriberId, Address)> {
        self.deferred.iter().filter_map(|&index| match self.entries[index.0 as usize].outcome {
            Outcome::Left { id, address, .. } => Some((id, address)),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn acknowledge(&mut self, from: Address, count: u32, wants_watermark: bool) {
        self.due.acks -= i64::from(count);
        self.want_watermark.extend(wants_watermark.then_some(from));
    }

    /// Enters the audience of articles that went straight to it, and will be acknowledged here.
    #[inline]
    pub(crate) fn await_audience(
        &mut self,
        events: &IdList<'_, EventIndex>,
        audience: &IdList<'_, SubscriberId>,
    ) {
        self.record_audience(events, audience);
        self.due.acks += (events.len() * audience.len()) as i64;
    }

    #[inline]
    pub(crate) fn record_audience(
        &mut self,
        events: &IdList<'_, EventIndex>,
        audience: &IdList<'_, SubscriberId>,
    ) {
        let start = self.audiences.len() as u32;
        self.audiences.append(audience);
        for index in events.iter() {
            self.audience_of[index.0 as usize] = start..self.audiences.len() as u32;
        }
        self.due.reports -= events.len();
    }

    /// Enters any other report of a node on the event at `index`.
    pub(crate) fn record(&mut self, index: EventIndex, from: Address, message: &Message<'_>) {
        match (&mut self.entries[index.0 as usize].outcome, message) {
            (
                Outcome::Subscribed(_, _, matches),
                Message::Subscribed { publishers, wants_watermark, .. },
            ) => {
                *matches = publishers[..].into();
                self.want_watermark.extend(wants_watermark.then_some(from));
                self.due.reports -= 1;
            }
            (Outcome::Left { received, .. }, Message::Left { received: reported, .. }) => {
                *received = *reported;
                self.due.answers -= 1;
            }
            (Outcome::Counted(census), Message::PublisherCounts { counts, .. }) => {
                census.publishers.push(counts.clone());
                self.due.answers -= 1;
            }
            (Outcome::Counted(census), Message::SubscriberCounts { counts, .. }) => {
                census.subscribers.push(counts.clone());
                self.due.answers -= 1;
            }
            (outcome, _) => panic!("`{}` does not answer {outcome:?}", message.kind()),
        }
    }

    /// The `C` that is this batch's only event.
    pub(crate) fn contest(&mut self) -> &mut Contest {
        match &mut self.entries[0].outcome {
            Outcome::Contended(contest) => contest,
            outcome => panic!("{outcome:?} is not a `C`"),
        }
    }

    /// Starts that `C`, unless it has started. All earlier batches must be finished.
    pub(crate) fn open_contest(&mut self, out: &mut Outbox<'_, PubSub>) {
        let stamp = Stamp { batch: self.number, index: EventIndex(0), leading: true };
        let after = self.traversals;
        out.resume_chapter(self.entries[0].line);
        self.contest().open(stamp, after, out);
    }

    pub(crate) fn release(&mut self, out: &mut Outbox<'_, PubSub>) {
        // First, since a dismissed subscriber takes no more messages.
        if let Some(last) = self.entries.last() {
            out.resume_chapter(last.line);
            out.send_all(
                &mem::take(&mut self.want_watermark).into(),
                &Message::Watermark { batch: self.number },
            );
        }
        for &index in &self.deferred {
            let Entry { line, outcome } = &self.entries[index.0 as usize];
            let stamp = Stamp { batch: self.number, index, leading: false };
            out.resume_chapter(*line);
            match outcome {
                Outcome::Left { address, .. } => out.send(*address, &Message::Dismiss { stamp }),
                Outcome::Counted(census) => {
                    out.send_all(&census.asked, &Message::Count { stamp, after: self.traversals });
                }
                _ => unreachable!("only L and G are deferred"),
            }
        }
    }

    pub(crate) fn print(self, out: &mut Outbox<'_, PubSub>) {
        for (Entry { line, outcome }, audience) in self.entries.into_iter().zip(self.audience_of) {
            out.resume_chapter(line);
            let mut print = |record: Record<'_>| out.emit(&Output::Record(line, record));
            match outcome {
                Outcome::Published(publisher, category) => {
                    let place = audience.start as usize..audience.end as usize;
                    print(Record::Published {
                        publisher,
                        category,
                        notified: self.audiences.slice(place),
                    });
                }
                Outcome::Exclusive(publisher, category, subscriber) => {
                    print(Record::Exclusive { publisher, category, subscriber, via: None });
                }
                Outcome::PublisherJoined(new) => {
                    let NewPublisher { id: publisher, rank, cell, standing } = *new;
                    print(Record::PublisherJoined { publisher, rank, cell });
                    for Subscription { subscriber, address, .. } in standing {
                        let (subscriber_rank, publisher_rank) = (address.rank(), rank);
                        print(Record::Subscribed {
                            subscriber,
                            subscriber_rank,
                            publisher,
                            publisher_rank,
                        });
                    }
                }
                Outcome::SubscriberJoined(subscriber, rank) => {
                    print(Record::SubscriberJoined { subscriber, rank })
                }
                Outcome::Subscribed(subscriber, subscriber_rank, matches) => {
                    for (publisher, publisher_rank) in matches {
                        print(Record::Subscribed {
                            subscriber,
                            subscriber_rank,
                            publisher,
                            publisher_rank,
                        });
                    }
                }
                Outcome::Left { id, address, received } => {
                    print(Record::Left { subscriber: id, rank: address.rank(), received });
                }
                Outcome::Counted(mut census) => {
                    census.publishers.sort_unstable_by_key(|counts| counts.publisher);
                    census.subscribers.sort_unstable_by_key(|counts| counts.subscriber);
                    census.publishers.iter().map(Record::PublisherCounts).for_each(&mut print);
                    census.subscribers.iter().map(Record::SubscriberCounts).for_each(&mut print);
                }
                Outcome::Contended(contest) => contest.records().for_each(print),
                Outcome::Refused(bad_line) => out.emit(&Output::BadLine(&bad_line)),
            }
        }
    }
}
