//! Finds the lines that are missing, extra or wrong.
//!
//! Counting alone decides how many there are, so order never matters to the verdict. Order only
//! helps to blame the right event where several print the same line.

use std::collections::BTreeMap;

use pubsub_proto::wording::LineKind;

use super::expected::{Due, Expected, Key};
use super::{Finding, FindingKind, Seen};

/// The lines of one kind about one node, which a program usually prints in order.
#[derive(Default)]
struct Thread<'a> {
    due: Vec<Due>,
    seen: Vec<&'a Seen>,
}

/// For each key, how many lines too many were printed, or below zero too few.
struct Balances(Vec<i64>);

impl Balances {
    fn take_missing(&mut self, due: &Due) -> bool {
        let is_missing = self.0[due.key] < 0;
        self.0[due.key] += i64::from(is_missing);
        is_missing
    }

    fn take_extra(&mut self, seen: &Seen) -> bool {
        let is_extra = self.0[seen.key] > 0;
        self.0[seen.key] -= i64::from(is_extra);
        is_extra
    }
}

pub(super) fn compare(expected: &Expected, strange_keys: &[Key], seen: &[Seen]) -> Vec<Finding> {
    let keys: Vec<_> = expected.keys.iter().chain(strange_keys).collect();
    let mut counts = vec![(0i64, 0i64); keys.len()];
    expected.due.iter().for_each(|due| counts[due.key].0 += 1);
    seen.iter().for_each(|seen| counts[seen.key].1 += 1);
    let balance = |(key, (due, seen)): (&&Key, (i64, i64))| match key.kind {
        LineKind::PublisherCounts | LineKind::SubscriberCounts => seen - seen.clamp(due, 2 * due),
        _ => seen - due,
    };
    let mut balances = Balances(keys.iter().zip(counts).map(balance).collect());
    if balances.0.iter().all(|&balance| balance == 0) {
        return Vec::new();
    }

    let thread_of = |key: usize| match keys[key] {
        Key { kind: LineKind::PublishedToNobody, numbers, .. } => {
            (LineKind::Published as u8, numbers[0])
        }
        Key { kind, numbers, .. } => (*kind as u8, numbers[0]),
    };
    let mut threads = BTreeMap::<_, Thread<'_>>::new();
    expected
        .due
        .iter()
        .for_each(|&due| threads.entry(thread_of(due.key)).or_default().due.push(due));
    seen.iter().for_each(|seen| threads.entry(thread_of(seen.key)).or_default().seen.push(seen));
    let mut last_event = vec![None; keys.len()];
    expected.due.iter().for_each(|due| last_event[due.key] = Some(due.event_line));

    let pairs = threads.values().flat_map(|thread| thread.unmatched(&mut balances));
    let finding = |(due, seen, near): Unmatched<'_>| Finding {
        kind: match (due, seen) {
            (Some(_), Some(_)) => FindingKind::Wrong,
            (Some(_), None) => FindingKind::Missing,
            (None, _) => FindingKind::Extra,
        },
        event_line: due.or(near).map(|due| due.event_line).or_else(|| last_event[seen?.key]),
        expected: due.map(|due| expected.show(due.key)),
        found: seen.map(|seen| seen.source.clone()),
        reason: None,
    };
    pairs.map(finding).collect()
}

/// What was due and what was printed, and for a doubled line the one that it doubles.
type Unmatched<'a> = (Option<Due>, Option<&'a Seen>, Option<Due>);

impl<'a> Thread<'a> {
    fn unmatched(&self, balances: &mut Balances) -> Vec<Unmatched<'a>> {
        let mut unmatched = Vec::new();
        let (mut due, mut seen) =
            (self.due.iter().copied().peekable(), self.seen.iter().copied().peekable());
        let (mut passed_due, mut passed_seen) = (Vec::<Due>::new(), Vec::new());
        while due.peek().is_some() || seen.peek().is_some() {
            let differ = due.peek().map(|due| due.key) != seen.peek().map(|seen| seen.key);
            let missing = due.next_if(|due| differ && balances.take_missing(due));
            let extra = seen.next_if(|seen| differ && balances.take_extra(seen));
            if missing.is_none() && extra.is_none() {
                passed_due.extend(due.next());
                passed_seen.extend(seen.next());
            } else {
                let doubled = passed_due
                    .last()
                    .copied()
                    .filter(|last| Some(last.key) == extra.map(|seen| seen.key));
                unmatched.push((missing, extra, doubled));
            }
        }
        // Lines that are out of order can slip through the walk.
        let mut missing = passed_due
            .into_iter()
            .rev()
            .filter(|due| balances.take_missing(due))
            .collect::<Vec<_>>();
        let mut extra = passed_seen
            .into_iter()
            .rev()
            .filter(|seen| balances.take_extra(seen))
            .collect::<Vec<_>>();
        while !missing.is_empty() || !extra.is_empty() {
            unmatched.push((missing.pop(), extra.pop(), None));
        }
        unmatched
    }
}
