//! Marks the output of someone else's program against the model.
//!
//! It accepts whatever a correct MPI program may vary: the order of lines and of a `notified` list,
//! any consistent choice of ranks, each `G` line once or twice, and lines that are not ours.

mod compare;
mod expected;
mod files;
mod pattern;
mod ranks;
mod search;

use std::sync::Arc;

use serde::Serialize;

pub use self::expected::Expected;
use self::expected::Key;
pub use self::files::mark;
use self::pattern::Fit;

/// The mark of one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It is an output that a correct program can give.
    Pass,
    /// It is not.
    Fail,
    /// The launcher has spliced the lines of different ranks, so it cannot be judged.
    Garbled,
}

/// One thing that is wrong with an output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// How it is wrong.
    pub kind: FindingKind,
    /// The line of the event file that it belongs to, if any.
    pub event_line: Option<u64>,
    /// The line that was due, with `?` for each rank.
    pub expected: Option<String>,
    /// The line that was printed.
    pub found: Option<OutputLine>,
    /// Why, where the two lines do not show it.
    pub reason: Option<String>,
}

/// The ways in which a line can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FindingKind {
    /// It was due, and was not printed.
    Missing,
    /// It was printed, and was not due.
    Extra,
    /// It was printed with other numbers.
    Wrong,
}

/// A line of an output, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct OutputLine {
    /// The name of its file.
    pub file: Arc<str>,
    /// Its number there.
    pub line: u64,
    /// Its text.
    pub text: Box<str>,
}

/// The result for one output.
#[derive(Debug, Serialize)]
pub struct Marks {
    /// The mark.
    pub verdict: Verdict,
    /// The lines that fit a template.
    pub lines: usize,
    /// By event line. A garbled output has none.
    pub findings: Vec<Finding>,
    /// The lines that fit no template. Blank ones are left out.
    pub ignored: Vec<OutputLine>,
    /// What could not be decided, and so was not held against the output.
    pub remarks: Vec<String>,
}

/// A line of an output that fits a template.
#[derive(Debug)]
struct Seen {
    key: usize,
    /// The ranks that it gives the nodes of [`expected::mentions`].
    ranks: [Option<u64>; 2],
    source: OutputLine,
}

/// Gathers the lines of one output, and marks them.
#[derive(Debug)]
pub struct Marker<'a> {
    expected: &'a Expected,
    /// The lines that no event prints. They are numbered after the expected keys.
    strange_keys: Vec<Key>,
    seen: Vec<Seen>,
    ignored: Vec<OutputLine>,
}

impl<'a> Marker<'a> {
    /// Starts on an output.
    pub fn new(expected: &'a Expected) -> Self {
        Marker { expected, strange_keys: Vec::new(), seen: Vec::new(), ignored: Vec::new() }
    }

    /// Takes the next line. Colours do not count.
    pub fn read(&mut self, mut source: OutputLine) {
        if source.text.contains('\u{1b}') {
            source.text = console::strip_ansi_codes(&source.text).into();
        }
        let mut readings = self.expected.readings(&source.text).peekable();
        let first = readings.peek().cloned();
        // Templates that leave out fields can look alike, and then the line gets the benefit.
        let known = readings.find_map(|(key, ranks)| Some((self.expected.number_of(&key)?, ranks)));
        drop(readings);
        let (key, ranks) = match (known, first) {
            (Some(known), _) => known,
            (None, Some((key, ranks))) => {
                self.strange_keys.push(key);
                (self.expected.keys.len() + self.strange_keys.len() - 1, ranks)
            }
            (None, None) => {
                return self.ignored.extend((!source.text.trim().is_empty()).then_some(source));
            }
        };
        self.seen.push(Seen { key, ranks, source });
    }

    /// Judges the output. `is_merged` says that one stream holds the lines of all ranks, and
    /// `one_node_a_rank` adds the assignment's rule.
    pub fn finish(self, is_merged: bool, one_node_a_rank: bool) -> Marks {
        let mut findings = compare::compare(self.expected, &self.strange_keys, &self.seen);
        let is_garbled = is_merged
            && !findings.is_empty()
            && self.ignored.iter().any(|line| self.is_spliced(&line.text));
        let remarks = ranks::check(self.expected, &self.seen, one_node_a_rank, &mut findings);
        findings.sort_by_key(|finding| finding.event_line.unwrap_or(u64::MAX));
        let verdict = match findings.is_empty() {
            _ if is_garbled => Verdict::Garbled,
            true => Verdict::Pass,
            false => Verdict::Fail,
        };
        findings.retain(|_| !is_garbled);
        Marks { verdict, lines: self.seen.len(), findings, ignored: self.ignored, remarks }
    }

    /// Whether the text is the start of one of our lines and then the whole of another. The first
    /// cut in a stream always looks so, since every other rank is then at the start of a line.
    fn is_spliced(&self, text: &str) -> bool {
        let cuts = text.char_indices().map(|(cut, _)| text.split_at(cut));
        let mut cuts = cuts.filter(|(start, _)| !start.trim().is_empty());
        cuts.any(|(start, rest)| {
            self.expected.readings(rest).any(|(key, _)| self.expected.number_of(&key).is_some())
                && self
                    .expected
                    .templates()
                    .any(|(_, template)| pattern::fit(template, start) != Fit::No)
        })
    }
}
