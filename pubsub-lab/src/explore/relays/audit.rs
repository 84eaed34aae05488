//! Judges a run with relays by the two bounds that the model gives.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::once;

use pubsub_proto::output::{Output, Record};
use pubsub_proto::relay::{Notice, Reason, Recovery};
use pubsub_proto::{PubSub, PublisherId, RelayId, Sink, SubscriberId};
use pubsub_runtime::events::{Format, Settings};

use crate::model::{Model, Pace};

/// What a run, or the model, has printed, delivered and listed.
#[derive(Debug, Default)]
pub(super) struct Audit {
    lines: Vec<Line>,
    streams: BTreeMap<(SubscriberId, PublisherId), Stream>,
    /// What each subscriber has fetched since it joined.
    fetched: BTreeMap<SubscriberId, u64>,
    recoveries: BTreeSet<Recovery>,
    stopped_after: Option<u64>,
}

#[derive(Debug)]
struct Line {
    event_line: u64,
    text: String,
    claim: Claim,
}

/// The part of a printed line that timing may change.
#[derive(Debug, PartialEq, Eq)]
enum Claim {
    Nothing,
    /// With the subscriber's count of publishers, where the line has one.
    Received(SubscriberId, Option<u64>, u64),
    PathBetween(Option<RelayId>, Option<RelayId>),
    TreeOf(usize),
}

#[derive(Debug, Default)]
struct Stream {
    /// Each with its line of the inbox, in the order of delivery.
    delivered: Vec<(u64, Vec<u8>)>,
    listed: Vec<(u64, Reason)>,
    /// Listed, but only in a count.
    unnumbered: u64,
}

impl Stream {
    fn listed_as(&self, reason: Reason) -> BTreeSet<u64> {
        self.listed.iter().filter(|listed| listed.1 == reason).map(|listed| listed.0).collect()
    }

    fn accounted_for(&self) -> Vec<u64> {
        let delivered = self.delivered.iter().map(|(number, _)| *number);
        let mut numbers =
            Vec::from_iter(delivered.chain(self.listed.iter().map(|listed| listed.0)));
        numbers.sort_unstable();
        numbers
    }
}

impl Sink<PubSub> for Audit {
    fn emit(&mut self, output: &Output<'_>) {
        match *output {
            Output::Record(event_line, ref record) => {
                let (text, claim) = (self.caption(output).unwrap_or_default(), self.claim(record));
                self.lines.push(Line { event_line, text, claim });
            }
            Output::Article(subscriber, article) => {
                let mut line = Vec::new();
                article.write_json(&mut line);
                let stream = self.streams.entry((subscriber, article.publisher)).or_default();
                stream.delivered.push((article.number, line));
            }
            Output::Notice(Notice::Stranded(list)) => {
                let stream = self.streams.entry((list.subscriber, list.publisher)).or_default();
                let numbers = Vec::from_iter(list.numbers.iter().cloned().flatten());
                stream.unnumbered += list.count - numbers.len() as u64;
                stream.listed.extend(numbers.into_iter().map(|number| (number, list.reason)));
            }
            Output::Notice(Notice::Overflow(line)) => self.stopped_after = Some(*line),
            Output::Recovery(step) => _ = self.recoveries.insert(step),
            _ => {}
        }
    }

    fn caption(&self, output: &Output<'_>) -> Option<String> {
        Format::default().caption(output)
    }
}

impl Audit {
    fn claim(&mut self, record: &Record<'_>) -> Claim {
        match *record {
            Record::Left { subscriber, received, .. } => {
                self.fetched.remove(&subscriber);
                Claim::Received(subscriber, None, received)
            }
            Record::SubscriberCounts(counts) => {
                Claim::Received(counts.subscriber, Some(counts.publishers), counts.received)
            }
            // An early `FETCH` that finds more leaves less for the next, so only the sum has bounds.
            Record::Fetched { subscriber, count } => {
                let sum = self.fetched.entry(subscriber).or_default();
                *sum += count;
                Claim::Received(subscriber, None, *sum)
            }
            Record::Exclusive { via: Some(path), .. } => {
                Claim::PathBetween(path.first().copied(), path.last().copied())
            }
            Record::Tree { tree, .. } => Claim::TreeOf(tree.links.len()),
            _ => Claim::Nothing,
        }
    }

    /// The rare things that happened.
    pub(super) fn seen(&self) -> Vec<&'static str> {
        let is_cut_off = |stream: &Stream| !stream.listed_as(Reason::CutOff).is_empty();
        let cut_off = self.streams.values().any(is_cut_off).then_some("articles listed as cut off");
        self.recoveries.iter().map(<&str>::from).chain(cut_off).collect()
    }

    pub(super) fn judge(&self, file: &str, settings: &Settings) -> Result<(), String> {
        let [least, most] = [Pace::Slowest, Pace::Unhindered].map(|pace| {
            let mut audit = Audit::default();
            let mut model = Model::new(settings.ranks, settings.detail)
                .at_pace(pace)
                .stopping_after(self.stopped_after);
            let ran = model.run(once(file.to_owned()), &mut |output| audit.emit(output));
            ran.expect("the file has been checked");
            audit
        });
        let none = Stream::default();
        let keys = BTreeSet::from_iter(self.streams.keys().chain(most.streams.keys()));
        for key @ (subscriber, publisher) in keys {
            let streams =
                [self, &least, &most].map(|audit| audit.streams.get(key).unwrap_or(&none));
            judge_stream(streams, settings.detail.articles).map_err(|problem| {
                format!("from publisher {publisher} to subscriber {subscriber}, {problem}")
            })?;
        }
        // Routes are the model's unless the relays have had reason to see the network otherwise.
        let is_misleading = |step: &Recovery| {
            use Recovery::{HandBack, LinkSuspectedFalsely, MasterTakeOver, TakeOver};
            matches!(step, LinkSuspectedFalsely | TakeOver | MasterTakeOver | HandBack)
        };
        let file = file.to_ascii_uppercase();
        let has_exact_routes = !["DELAY", "CRASH"].iter().any(|fault| file.contains(fault))
            && !self.recoveries.iter().any(is_misleading);
        self.judge_lines(&least, &most, has_exact_routes)
    }

    fn judge_lines(
        &self,
        least: &Audit,
        most: &Audit,
        has_exact_routes: bool,
    ) -> Result<(), String> {
        for ((line, least), most) in self.lines.iter().zip(&least.lines).zip(&most.lines) {
            let is_right = match (&line.claim, &least.claim, &most.claim) {
                (
                    Claim::Received(id, publishers, count),
                    Claim::Received(expected_id, expected_publishers, fewest),
                    Claim::Received(.., most),
                ) => {
                    (id, publishers) == (expected_id, expected_publishers)
                        && (fewest..=most).contains(&count)
                }
                (Claim::PathBetween(..) | Claim::TreeOf(_), ..) if !has_exact_routes => {
                    line.claim == least.claim
                }
                _ => line.text == least.text,
            };
            if !is_right || line.event_line != least.event_line {
                let other =
                    (least.text != most.text).then(|| format!("\n  or up to: {}", most.text));
                return Err(format!(
                    "the result of line {} differs from the model\n  expected: {}{}\n  actual:   {}",
                    least.event_line,
                    least.text,
                    other.unwrap_or_default(),
                    line.text
                ));
            }
        }
        match (self.lines.len(), least.lines.len()) {
            (printed, due) if printed == due => Ok(()),
            (printed, due) => Err(format!("{printed} lines were printed, and {due} were due")),
        }
    }
}

fn judge_stream([actual, least, most]: [&Stream; 3], has_inboxes: bool) -> Result<(), String> {
    if let Some(pair) = actual.delivered.windows(2).find(|pair| pair[0].0 >= pair[1].0) {
        return Err(format!("article {} was delivered after article {}", pair[1].0, pair[0].0));
    }
    let published = BTreeMap::from_iter(most.delivered.iter().map(|(number, line)| (number, line)));
    let is_altered =
        |(number, line): &&(u64, Vec<u8>)| published.get(number).is_some_and(|own| *own != line);
    if let Some((number, _)) = actual.delivered.iter().find(is_altered) {
        return Err(format!("article {number} was altered"));
    }
    // Lists that are too long to number are held to the printed counts alone.
    if [actual, least, most].iter().any(|stream| stream.unnumbered > 0) {
        return Ok(());
    }
    if let Some(number) =
        actual.listed_as(Reason::CutOff).difference(&least.listed_as(Reason::CutOff)).next()
    {
        return Err(format!("article {number} is listed as cut off, though it had a path"));
    }
    if actual.listed_as(Reason::NeverPolled) != most.listed_as(Reason::NeverPolled) {
        return Err("the wrong articles are listed as never polled".to_owned());
    }
    let (due, accounted_for) = (most.accounted_for(), actual.accounted_for());
    match due.iter().find(|number| accounted_for.binary_search(number).is_err()) {
        _ if !has_inboxes || due == accounted_for => Ok(()),
        Some(number) => Err(format!("article {number} was lost: neither delivered nor listed")),
        None => Err("an article came that was not for it, or was also listed".to_owned()),
    }
}
