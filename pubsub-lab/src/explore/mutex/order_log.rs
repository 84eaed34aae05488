//! Finds the order that a run of an event file gave to the articles of each `C`.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use pubsub_proto::output::{Output, Record};
use pubsub_proto::{IdList, PubSub, PublisherId, Sink, SubscriberId};
use pubsub_runtime::events::Transcript;

use crate::model::EntryOrder;

/// A transcript that also notes who published and who received, in order.
#[derive(Debug)]
pub(crate) struct OrderLog {
    pub(crate) transcript: Transcript,
    /// With the line of its event.
    published: Vec<(u64, PublisherId)>,
    /// With the article's number at its publisher.
    received: Vec<(SubscriberId, PublisherId, u64)>,
}

impl OrderLog {
    pub(crate) fn new(transcript: Transcript) -> Self {
        OrderLog { transcript, published: Vec::new(), received: Vec::new() }
    }

    /// The orders of the lines with several articles, and the first two subscribers that disagree.
    pub(crate) fn entry_orders(&self) -> (BTreeMap<u64, EntryOrder>, Option<String>) {
        let mut orders = BTreeMap::<u64, EntryOrder>::new();
        let mut lines_of = HashMap::<PublisherId, Vec<u64>>::new();
        for event in self.published.chunk_by(|a, b| a.0 == b.0) {
            for &(line, publisher) in event {
                lines_of.entry(publisher).or_default().push(line);
                if event.len() > 1 {
                    orders.entry(line).or_default().printed.push(publisher);
                }
            }
        }
        let mut inboxes = BTreeMap::<u64, BTreeMap<SubscriberId, Vec<PublisherId>>>::new();
        for &(subscriber, publisher, number) in &self.received {
            let place = number.checked_sub(1).map(|place| place as usize);
            let line = lines_of.get(&publisher).and_then(|lines| lines.get(place?));
            if let Some(&line) = line.filter(|line| orders.contains_key(line)) {
                inboxes.entry(line).or_default().entry(subscriber).or_default().push(publisher);
            }
        }
        let mut disagreement = None;
        for (line, mut inboxes) in inboxes {
            let Some((first, received)) = inboxes.pop_first() else { continue };
            if let Some((second, other)) = inboxes.iter().find(|(_, other)| **other != received) {
                let [one, other] = [&received, other].map(|ids| IdList::from_iter(ids.clone()));
                disagreement.get_or_insert(format!(
                    "subscribers {first} and {second} disagree on the order of line {line}\n  \
                     subscriber {first} heard from: {one}\n  subscriber {second} heard from: {other}"
                ));
            }
            orders.entry(line).or_default().received = received;
        }
        (orders, disagreement)
    }
}

impl Sink<PubSub> for OrderLog {
    fn emit(&mut self, output: &Output<'_>) {
        match *output {
            Output::Record(line, Record::Published { publisher, .. }) => {
                self.published.push((line, publisher))
            }
            Output::Article(subscriber, article) => {
                self.received.push((subscriber, article.publisher, article.number))
            }
            _ => {}
        }
        self.transcript.emit(output);
    }

    fn caption(&self, output: &Output<'_>) -> Option<String> {
        self.transcript.caption(output)
    }
}
