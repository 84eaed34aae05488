//! Every way in which a line of an event file can be wrong, with its cause and its fix.

use std::ops::Range;

use pubsub_grid::Grid;
use pubsub_proto::event::{
    BadLine, Categories, MAX_CATEGORIES, MAX_CONTENDED_ARTICLES, MAX_GRID_CELLS, excerpt,
};
use pubsub_proto::mutex::{Algorithm, MAX_NODES};
use pubsub_proto::{CategoryId, PublisherId, SubscriberId};
use strum::VariantNames;

use crate::reader::{MAX_LINE_BYTES, NOT_TEXT};
use crate::relay::NetworkProblem;

pub(crate) const WHOLE_LINE: Range<usize> = 0..usize::MAX;

#[derive(Debug)]
pub(crate) enum Problem {
    NotText,
    LongLine,
    UnknownEvent(String),
    LookAlike { alphabet: &'static str, found: char, meant: char },
    NoBlankAfterName(String),
    TooFewFields(&'static str),
    TooManyFields(&'static str),
    NotANumber(String),
    OutOfRange(String),
    TooManyCategories,
    UnknownAlgorithm(String),
    CrowdedContest,
    UnquotedBody,
    UnclosedBody,
    QuoteInBody,
    BadBody(String),
    GridSize { width: u32, height: u32 },
    LateGrid,
    FullGrid(Grid),
    PublisherInUse { id: PublisherId, since_line: u64 },
    SubscriberInUse { id: SubscriberId, since_line: u64 },
    UnknownPublisher(PublisherId),
    UnknownSubscriber { id: SubscriberId, may_have_left: bool },
    SubscriberLeft { id: SubscriberId, on_line: u64 },
    ForeignCategory { publisher: PublisherId, category: CategoryId, own: Categories<'static> },
    Network(NetworkProblem),
}

impl From<NetworkProblem> for Problem {
    fn from(problem: NetworkProblem) -> Self {
        Problem::Network(problem)
    }
}

/// A problem and the bytes of the line that have it. It is boxed to keep results small.
#[derive(Debug)]
pub(crate) struct Fault(Box<(Problem, Range<usize>)>);

impl Fault {
    #[cold]
    pub(crate) fn report(self, number: u64, line: &str) -> Box<BadLine> {
        let (problem, span) = *self.0;
        let (cause, fix) = problem.explain();
        Box::new(BadLine::new(number, line, span, cause, fix))
    }
}

pub(crate) fn shown(word: &str) -> String {
    excerpt(word, 24).escape_debug().to_string().replace("\\\"", "\"").replace("\\'", "'")
}

impl Problem {
    #[cold]
    pub(crate) fn at(self, span: Range<usize>) -> Fault {
        Fault(Box::new((self, span)))
    }

    /// What is wrong with a first field that names no event.
    pub(crate) fn with_name(word: &str) -> Self {
        let look_alike = |alphabet, meant| {
            let found = word.chars().next().expect("a field is not empty");
            Problem::LookAlike { alphabet, found, meant }
        };
        match word {
            _ if word.contains(NOT_TEXT) => Problem::NotText,
            "Ρ" | "ρ" => look_alike("Greek", 'P'),
            "Τ" | "τ" => look_alike("Greek", 'T'),
            "Р" | "р" => look_alike("Cyrillic", 'P'),
            "Т" | "т" => look_alike("Cyrillic", 'T'),
            "Ј" | "ј" => look_alike("Cyrillic", 'J'),
            "Ѕ" | "ѕ" => look_alike("Cyrillic", 'S'),
            "Χ" | "χ" => look_alike("Greek", 'X'),
            "Х" | "х" => look_alike("Cyrillic", 'X'),
            "С" | "с" => look_alike("Cyrillic", 'C'),
            _ => match word.as_bytes() {
                [name, digits @ ..]
                    if b"JTSPLX".contains(&name.to_ascii_uppercase())
                        && digits.iter().all(u8::is_ascii_digit) =>
                {
                    Problem::NoBlankAfterName(shown(word))
                }
                _ => Problem::UnknownEvent(shown(word)),
            },
        }
    }

    /// What is wrong with a field that should be a number.
    pub(crate) fn with_number(word: &str) -> Self {
        let digits = word.strip_prefix('-').unwrap_or(word);
        if word.contains(NOT_TEXT) {
            Problem::NotText
        } else if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            Problem::OutOfRange(shown(word))
        } else {
            Problem::NotANumber(shown(word))
        }
    }

    fn explain(self) -> (String, String) {
        let whole_numbers = || format!("write a whole number from 0 to {}", u32::MAX);
        match self {
            Self::NotText => (
                "this is not UTF-8 text".into(),
                "save the file as plain text in UTF-8, or in UTF-16 with a byte order mark".into(),
            ),
            Self::LongLine => (
                format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20),
                "write one event a line, and split a long body over several articles".into(),
            ),
            Self::UnknownEvent(word) => (
                format!("`{word}` is not an event"),
                "the events are J, T, S, P, L, G, C, X, GRID, POLL, FETCH and, for relays, REGION, \
                 RELAY, LINK, MOVE, CUT, MEND, DELAY, CRASH, RECOVER, WAIT and ROUTES; start a \
                 title or a comment with `#`"
                    .into(),
            ),
            Self::LookAlike { alphabet, found, meant } => (
                format!("`{found}` is a {alphabet} letter that only looks like `{meant}`"),
                format!("type `{meant}` with a Latin keyboard layout"),
            ),
            Self::NoBlankAfterName(word) => (
                format!("`{word}` is not an event"),
                format!("put a blank after the letter: `{} {}`", &word[..1], &word[1..]),
            ),
            Self::TooFewFields(form) => ("too few fields".into(), format!("write `{form}`")),
            Self::TooManyFields(form) => {
                ("too many fields".into(), format!("write `{form}`; a comment starts with `#`"))
            }
            Self::NotANumber(word) => (format!("`{word}` is not a number"), whole_numbers()),
            Self::OutOfRange(word) => (format!("`{word}` is out of range"), whole_numbers()),
            Self::TooManyCategories => (
                format!("more than {MAX_CATEGORIES} categories"),
                "name fewer; a subscriber can add more with another `S`".into(),
            ),
            Self::UnknownAlgorithm(word) => (
                format!("`{}` is not an algorithm", shown(&word)),
                format!("after `C`, name one of {}", Algorithm::VARIANTS.join(", ")),
            ),
            Self::CrowdedContest => (
                format!(
                    "a `C` has at most {MAX_NODES} publishers and {MAX_CONTENDED_ARTICLES} articles"
                ),
                "split it into several".into(),
            ),
            Self::UnquotedBody => (
                "the body is not in quotes".into(),
                "put it between straight double quotes (\"), or start a comment with `#`".into(),
            ),
            Self::UnclosedBody => (
                "the body has no closing quote".into(),
                "end it with `\"` on the same line; write a line break as \\n".into(),
            ),
            Self::QuoteInBody => {
                ("a quote follows the body".into(), "write a quote inside a body as \\\"".into())
            }
            Self::BadBody(reason) => (
                format!("the body is not a JSON string: {reason}"),
                "write a backslash as \\\\, a quote as \\\" and a tab as \\t".into(),
            ),
            Self::GridSize { width, height } => (
                format!(
                    "a grid of {width} by {height} has {} cells",
                    u64::from(width) * u64::from(height)
                ),
                format!("choose a size with 1 to {MAX_GRID_CELLS} cells"),
            ),
            Self::LateGrid => (
                "`GRID` comes after a publisher has joined".into(),
                "move it above the first `J`".into(),
            ),
            Self::FullGrid(grid) => (
                format!("the {} by {} grid is full", grid.width(), grid.height()),
                "ask for a larger one with `GRID width height` above the first `J`".into(),
            ),
            Self::PublisherInUse { id, since_line } => (
                format!("publisher id {id} is in use since line {since_line}"),
                "give this publisher another id".into(),
            ),
            Self::SubscriberInUse { id, since_line } => (
                format!("subscriber id {id} is in use since line {since_line}"),
                format!("give this subscriber another id, or let the first leave with `L {id}`"),
            ),
            Self::UnknownPublisher(id) => (
                format!("unknown publisher {id}"),
                format!("let it join first, with `J {id}` and its categories"),
            ),
            Self::UnknownSubscriber { id, may_have_left } => (
                match may_have_left {
                    true => format!("unknown subscriber {id}: it has left, or it never joined"),
                    false => format!("unknown subscriber {id}"),
                },
                format!("let it join first, with `T {id}`"),
            ),
            Self::SubscriberLeft { id, on_line } => (
                format!("subscriber {id} left on line {on_line}"),
                format!("let it join again first, with `T {id}`"),
            ),
            Self::Network(problem) => problem.explain(),
            Self::ForeignCategory { publisher, category, own } => (
                format!("publisher {publisher} does not publish in category {category}"),
                format!("use one of its categories: {own}"),
            ),
        }
    }
}
