//! The lines of an event file.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use pubsub_grid::Grid;

use crate::mutex::Algorithm;
use crate::relay::{Attachment, NetworkEvent};
use crate::{CategoryId, IdList, PublisherId, SubscriberId};

/// The most categories that one `J` or `S` may name.
pub const MAX_CATEGORIES: usize = 64;
/// The most articles of one `C`.
pub const MAX_CONTENDED_ARTICLES: usize = 4096;
/// The most cells that `GRID` may ask for.
pub const MAX_GRID_CELLS: u32 = 1 << 20;
/// The grid of a file with no `GRID` line.
pub const DEFAULT_GRID: Grid = match Grid::new(4, 4) {
    Ok(grid) => grid,
    Err(_) => unreachable!(),
};

/// From 1 to [`MAX_CATEGORIES`] categories, ascending and without repeats.
pub type Categories<'a> = IdList<'a, CategoryId>;

/// One line of an event file. `Display` writes the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// `GRID width height`
    Grid(Grid),
    /// `J pid categories… [AT relay] [PULL]`
    JoinPublisher(PublisherId, Categories<'static>, Attachment),
    /// `T sid [AT relay] [PULL]`
    JoinSubscriber(SubscriberId, Attachment),
    /// `S sid categories…`
    Subscribe(SubscriberId, Categories<'static>),
    /// `P pid cid "body"`
    Publish(PublisherId, CategoryId, Cow<'a, str>),
    /// `L sid`
    Leave(SubscriberId),
    /// `G`
    Count,
    /// `C algorithm cid pids…`, with a publisher once for each of its articles.
    Contend(Algorithm, CategoryId, Box<[PublisherId]>),
    /// `X pid cid sid "body"`
    Exclusive(PublisherId, CategoryId, SubscriberId, Cow<'a, str>),
    /// `POLL pid`
    Poll(PublisherId),
    /// `FETCH sid [n]`
    Fetch(SubscriberId, Option<u32>),
    /// The lines about relays, and `WAIT`.
    Network(NetworkEvent),
}

fn write_body(f: &mut fmt::Formatter<'_>, body: &str) -> fmt::Result {
    match body {
        "" => Ok(()),
        _ => write!(f, " {}", serde_json::to_string(body).map_err(|_| fmt::Error)?),
    }
}

impl fmt::Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Event::Grid(grid) => write!(f, "GRID {} {}", grid.width(), grid.height()),
            Event::JoinPublisher(id, categories, at) => write!(f, "J {id} {categories}{at}"),
            Event::JoinSubscriber(id, at) => write!(f, "T {id}{at}"),
            Event::Subscribe(id, categories) => write!(f, "S {id} {categories}"),
            Event::Publish(id, category, body) => {
                write!(f, "P {id} {category}").and_then(|()| write_body(f, body))
            }
            Event::Exclusive(id, category, to, body) => {
                write!(f, "X {id} {category} {to}").and_then(|()| write_body(f, body))
            }
            Event::Poll(id) => write!(f, "POLL {id}"),
            Event::Fetch(id, None) => write!(f, "FETCH {id}"),
            Event::Fetch(id, Some(most)) => write!(f, "FETCH {id} {most}"),
            Event::Network(event) => event.fmt(f),
            Event::Leave(id) => write!(f, "L {id}"),
            Event::Count => f.write_str("G"),
            Event::Contend(algorithm, category, ids) => {
                write!(f, "C {algorithm} {category}")?;
                ids.iter().try_for_each(|id| write!(f, " {id}"))
            }
        }
    }
}

/// A line of an input file that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct BadLine {
    /// Its number, from 1.
    pub line: u64,
    /// Its text, cut if it is long.
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub span: Range<usize>,
    /// What is wrong.
    pub cause: String,
    /// How to put it right.
    pub fix: String,
}

impl BadLine {
    const SHOWN_BYTES: usize = 200;

    /// Reports the bytes `span` of a line. It keeps only as much text as a message can show.
    pub fn new(line: u64, text: &str, span: Range<usize>, cause: String, fix: String) -> Self {
        let mut text = excerpt(text, Self::SHOWN_BYTES).into_owned();
        text.truncate(text.trim_end().len());
        let inside = |at: usize| (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at));
        let span = inside(span.start).unwrap_or(0)..inside(span.end).unwrap_or(0);
        BadLine { line, text, span, cause, fix }
    }
}

/// The start of a text that may be too long to show, with `…` where it was cut.
pub fn excerpt(text: &str, max_bytes: usize) -> Cow<'_, str> {
    match text.char_indices().find(|&(at, _)| at >= max_bytes) {
        Some((cut, _)) => format!("{}…", &text[..cut]).into(),
        None => text.into(),
    }
}
