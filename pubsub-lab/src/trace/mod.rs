//! Views of a traced run, for any protocol: a page, lines of text, and a log for ShiViz.

mod assemble;
mod page;
mod shiviz;
mod text;

use std::io::{self, Write};
use std::path::Path;

use pubsub_proto::Rank;
use pubsub_proto::portrait::{Mood, Place, Tie};
use pubsub_proto::process::Chapter as ChapterNumber;
use pubsub_runtime::engine::TraceLimits;
use serde::Serialize;

/// A kind of trace file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// `.html`: one page that works offline.
    Page,
    /// `.txt`: one line a message.
    Text,
    /// `.log`: vector clocks, for ShiViz.
    ShiViz,
}

impl View {
    /// The view that a file's extension asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "html" | "htm" => Some(View::Page),
            "txt" => Some(View::Text),
            "log" => Some(View::ShiViz),
            _ => None,
        }
    }

    /// The number of messages at which a trace is cut.
    pub fn max_messages(self) -> usize {
        match self {
            View::Page | View::ShiViz => 20_000,
            View::Text => 200_000,
        }
    }

    /// The limits that trace a run from its start, as far as this view can show it.
    pub fn limits(self) -> TraceLimits {
        let chapters = ChapterNumber(0)..=ChapterNumber(u32::MAX);
        TraceLimits { chapters, max_messages: self.max_messages() }
    }

    /// Writes the file.
    pub fn write(self, trace: &Trace, output: &mut impl Write) -> io::Result<()> {
        match self {
            View::Page => page::write(trace, output),
            View::Text => text::write(trace, output),
            View::ShiViz => shiviz::write(trace, output),
        }
    }
}

/// The number of messages that have been delivered. It is the trace's clock.
pub type Moment = usize;

/// The logs of all ranks, in one order in which every message is sent before it is received.
#[derive(Debug, Default, Serialize)]
pub struct Trace {
    /// What was run.
    pub title: String,
    /// What the protocol calls a chapter, such as `event` or `round`.
    pub chapter_noun: String,
    /// What went wrong, in the trace of a failure.
    pub problem: Option<String>,
    /// Whether the run went on past the limit.
    pub is_cut: bool,
    /// In the order of their first appearance.
    pub nodes: Vec<Node>,
    /// By ascending number.
    pub chapters: Vec<Chapter>,
    /// In the order of their sending.
    pub messages: Vec<Message>,
    /// In the order of their printing.
    pub printed: Vec<Printed>,
    #[serde(skip)]
    steps: Vec<Step>,
}

/// A participant.
#[derive(Debug, Serialize)]
pub struct Node {
    /// Unique in the trace: a second `subscriber 3` is `subscriber 3#2`.
    pub name: String,
    /// Where it ran.
    pub rank: Rank,
    /// Where it is drawn.
    pub place: Place,
    /// Its states, by ascending moment.
    pub looks: Vec<Look>,
}

/// A node's state from one moment on. See [`Portrait`](pubsub_proto::portrait::Portrait).
#[derive(Debug, Serialize)]
pub struct Look {
    from: Moment,
    status: String,
    mood: Mood,
    has_token: bool,
    parent: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ties: Vec<Tie>,
}

/// A part of the run, such as one line of an event file.
#[derive(Debug, Serialize)]
pub struct Chapter {
    /// Its number.
    pub number: u32,
    /// Its text.
    pub title: String,
}

/// A message from one node to one node.
#[derive(Debug, Serialize)]
pub struct Message {
    /// The sender's place in [`Trace::nodes`].
    pub from: usize,
    /// The receiver's.
    pub to: usize,
    /// The number of its chapter.
    pub chapter: u32,
    /// Its kind.
    pub kind: String,
    /// The rest of it.
    pub detail: String,
    /// When it was sent.
    pub sent: Moment,
    /// The moment that its delivery begins, if it was delivered.
    pub received: Option<Moment>,
}

impl Message {
    fn content(&self) -> String {
        format!("{} {}", self.kind, self.detail).trim_end().to_owned()
    }
}

/// A line of output.
#[derive(Debug, Serialize)]
pub struct Printed {
    node: usize,
    chapter: u32,
    at: Moment,
    text: String,
}

/// With a place in [`Trace::messages`] or [`Trace::printed`].
#[derive(Clone, Copy, Debug)]
enum Step {
    Send(usize),
    Receive(usize),
    Print(usize),
}
