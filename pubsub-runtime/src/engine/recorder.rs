//! The raw material of a trace: what one process saw, in the order in which it saw it.

use std::fmt::Display;
use std::ops::RangeInclusive;

use hashbrown::HashMap;
use pubsub_proto::event::excerpt;
use pubsub_proto::outbox::Witness;
use pubsub_proto::portrait::Portrait;
use pubsub_proto::process::Chapter;
use pubsub_proto::{Address, Tagged};
use serde::{Deserialize, Serialize};

const MAX_TEXT_BYTES: usize = 400;
/// Of a larger crowd, only those that act are shown.
const MAX_OPENING_NODES: usize = 4096;

/// Which part of a run is traced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceLimits {
    /// The chapters to keep.
    pub chapters: RangeInclusive<Chapter>,
    /// A log is cut once it proves that more messages than this were sent.
    pub max_messages: usize,
}

/// One thing that a node did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Note {
    /// It sent a message.
    Sent {
        /// The receiver.
        to: Address,
        /// See [`Tagged::kind`].
        kind: String,
        /// The message's details.
        detail: String,
    },
    /// It received the oldest message from this node that it had not received yet.
    Received(Address),
    /// It printed a line.
    Printed(String),
    /// It began the chapter, with this title.
    Titled(String),
    /// It looks like this from now on.
    Portrait(Portrait),
}

/// The notes of one process.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TraceLog {
    /// See [`Protocol::CHAPTER`](pubsub_proto::Protocol::CHAPTER).
    pub chapter_noun: String,
    /// How the nodes that were already there looked when the traced part began.
    pub opening: Vec<(Address, Portrait)>,
    /// Who did what, in which chapter.
    pub notes: Vec<(Address, Chapter, Note)>,
    /// Whether notes were dropped at the limit.
    pub is_cut: bool,
}

#[derive(Debug)]
pub(super) struct Recorder {
    limits: TraceLimits,
    pub(super) log: TraceLog,
    /// The node whose handler runs.
    pub(super) node: Address,
    opened: bool,
    portraits: HashMap<Address, Portrait>,
}

impl Recorder {
    pub(super) fn new(limits: TraceLimits, chapter_noun: &str) -> Self {
        Recorder {
            limits,
            log: TraceLog { chapter_noun: chapter_noun.to_owned(), ..TraceLog::default() },
            node: Address::COORDINATOR,
            opened: false,
            portraits: HashMap::new(),
        }
    }

    /// Takes the opening picture, the first time that the traced part is reached.
    pub(super) fn open_at(
        &mut self,
        chapter: Chapter,
        nodes: impl ExactSizeIterator<Item = (Address, Portrait)>,
    ) {
        if !self.opened && chapter >= *self.limits.chapters.start() {
            self.opened = true;
            if nodes.len() <= MAX_OPENING_NODES {
                self.portraits.extend(nodes);
            }
            self.log.opening = self.portraits.clone().into_iter().collect();
            self.log.opening.sort_by_key(|&(address, _)| address);
        }
    }

    pub(super) fn received(&mut self, chapter: Chapter, from: Address) {
        self.note(chapter, || Note::Received(from));
    }

    pub(super) fn portray(&mut self, chapter: Chapter, portrait: impl FnOnce() -> Portrait) {
        if self.wants(chapter) {
            let portrait = portrait();
            if self.portraits.insert(self.node, portrait.clone()).as_ref() != Some(&portrait) {
                self.note(chapter, || Note::Portrait(portrait));
            }
        }
    }

    fn wants(&self, chapter: Chapter) -> bool {
        !self.log.is_cut && self.limits.chapters.contains(&chapter)
    }

    fn note(&mut self, chapter: Chapter, note: impl FnOnce() -> Note) {
        // Sent, received, a portrait of each end, a title and a printed line.
        const NOTES_A_MESSAGE: usize = 6;
        if self.wants(chapter) {
            self.log.notes.push((self.node, chapter, note()));
            self.log.is_cut = self.log.notes.len() / NOTES_A_MESSAGE > self.limits.max_messages;
        }
    }
}

fn shortened(text: impl Display) -> String {
    excerpt(&text.to_string(), MAX_TEXT_BYTES).into_owned()
}

impl Witness for Recorder {
    fn sent(&mut self, chapter: Chapter, to: Address, message: &dyn Tagged) {
        if message.is_routine() {
            return;
        }
        self.note(chapter, || Note::Sent {
            to,
            kind: message.kind().to_owned(),
            detail: shortened(message),
        });
    }

    fn printed(&mut self, chapter: Chapter, caption: String) {
        self.note(chapter, || Note::Printed(shortened(caption)));
    }

    fn titled(&mut self, chapter: Chapter, title: &dyn Display) {
        self.note(chapter, || Note::Titled(shortened(title)));
    }
}
