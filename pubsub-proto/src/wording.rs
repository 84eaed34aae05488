//! The words of the printed lines: a template for each kind of line.

use strum::{EnumCount, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::append::{Padded, decimal};
use crate::output::Record;
use crate::{IdList, SubscriberId};

/// A kind of printed line. Its name is its key in a wording file.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum LineKind {
    /// The line of `J`.
    PublisherJoined,
    /// The line of `T`.
    SubscriberJoined,
    /// A line of `S`, or of a late `J`.
    Subscribed,
    /// The line of a `P` that reached someone.
    Published,
    /// The line of a `P` that reached nobody.
    PublishedToNobody,
    /// The line of `L`.
    Left,
    /// A publisher's line of `G`.
    PublisherCounts,
    /// A subscriber's line of `G`.
    SubscriberCounts,
    /// The line of `X`. With relays, ` via` and the article's path follow it.
    Exclusive,
    /// The line of `FETCH`.
    Fetched,
}

/// The most numbers that a line has, apart from a list of subscribers.
pub const MAX_FIELDS: usize = 4;
/// The name of the field that lists the notified subscribers.
pub const LIST_FIELD: &str = "sids";

impl LineKind {
    /// The names of the line's numbers, in the order of [`Line::numbers`].
    pub const fn fields(self) -> &'static [&'static str] {
        match self {
            Self::PublisherJoined => &["pid", "rank", "x", "y"],
            Self::SubscriberJoined => &["sid", "rank"],
            Self::Subscribed => &["sid", "sub_rank", "pid", "pub_rank"],
            Self::Published | Self::PublishedToNobody => &["pid", "cid", "count"],
            Self::Left => &["sid", "rank", "received"],
            Self::PublisherCounts => &["pid", "subscribers", "published"],
            Self::SubscriberCounts => &["sid", "publishers", "received"],
            Self::Exclusive => &["pid", "cid", "sid"],
            Self::Fetched => &["sid", "count"],
        }
    }

    /// Whether its template may use [`LIST_FIELD`].
    pub const fn has_list(self) -> bool {
        matches!(self, Self::Published | Self::PublishedToNobody)
    }

    /// Our own wording.
    pub const fn default_template(self) -> &'static str {
        match self {
            Self::PublisherJoined => "publisher {pid} (rank {rank}) joined at <{x},{y}>",
            Self::SubscriberJoined => "subscriber {sid} (rank {rank}) joined",
            Self::Subscribed => {
                "subscriber {sid} (rank {sub_rank}) subscribed to publisher {pid} (rank {pub_rank})"
            }
            Self::Published => {
                "publisher {pid} published in category {cid}, notified {count}: {sids}"
            }
            Self::PublishedToNobody => {
                "publisher {pid} published in category {cid}, notified {count}"
            }
            Self::Left => "subscriber {sid} (rank {rank}) left: received={received}",
            Self::PublisherCounts => {
                "publisher {pid}: subscribers={subscribers} published={published}"
            }
            Self::SubscriberCounts => {
                "subscriber {sid}: publishers={publishers} received={received}"
            }
            Self::Exclusive => {
                "publisher {pid} sent an exclusive in category {cid} to subscriber {sid}"
            }
            Self::Fetched => "subscriber {sid} fetched {count}",
        }
    }
}

/// A record reduced to what a template can show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// Which template shows it.
    pub kind: LineKind,
    /// The values of [`LineKind::fields`], then zeros.
    pub numbers: [u64; MAX_FIELDS],
    /// The value of [`LIST_FIELD`].
    pub list: IdList<'a, SubscriberId>,
}

impl<'a> Line<'a> {
    /// The line of a record. Those of `ROUTES` have no template.
    #[inline(always)]
    pub fn of(record: &'a Record<'_>) -> Option<Self> {
        let line = |kind, numbers| Line { kind, numbers, list: IdList::default() };
        Some(match *record {
            Record::PublisherJoined { publisher, rank, cell } => line(
                LineKind::PublisherJoined,
                [publisher.0, rank.0.into(), cell.x, cell.y].map(u64::from),
            ),
            Record::SubscriberJoined { subscriber, rank } => {
                line(LineKind::SubscriberJoined, [subscriber.0.into(), rank.0.into(), 0, 0])
            }
            Record::Subscribed { subscriber, subscriber_rank, publisher, publisher_rank } => line(
                LineKind::Subscribed,
                [subscriber.0, subscriber_rank.0.into(), publisher.0, publisher_rank.0.into()]
                    .map(u64::from),
            ),
            Record::Published { publisher, category, ref notified } => Line {
                kind: match notified.len() {
                    0 => LineKind::PublishedToNobody,
                    _ => LineKind::Published,
                },
                numbers: [publisher.0.into(), category.0.into(), notified.len() as u64, 0],
                list: notified.borrowed(),
            },
            Record::Left { subscriber, rank, received } => {
                line(LineKind::Left, [subscriber.0.into(), rank.0.into(), received, 0])
            }
            Record::PublisherCounts(counts) => line(
                LineKind::PublisherCounts,
                [counts.publisher.0.into(), counts.subscribers, counts.published, 0],
            ),
            Record::SubscriberCounts(counts) => line(
                LineKind::SubscriberCounts,
                [counts.subscriber.0.into(), counts.publishers, counts.received, 0],
            ),
            Record::Exclusive { publisher, category, subscriber, .. } => {
                line(LineKind::Exclusive, [publisher.0, category.0, subscriber.0, 0].map(u64::from))
            }
            Record::Fetched { subscriber, count } => {
                line(LineKind::Fetched, [subscriber.0.into(), count, 0, 0])
            }
            Record::Tree { .. } => return None,
        })
    }
}

/// A part of a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Words, printed as they are.
    Text(Padded),
    /// The number at this place in [`Line::numbers`].
    Number(usize),
    /// The list of subscribers, with a blank between them.
    List,
}

/// A template that cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TemplateError {
    /// The name in braces is not a field of this kind of line.
    #[error("`{{{name}}}` is not a field of this line, which has {known}")]
    UnknownField {
        /// What stood in the braces.
        name: String,
        /// What could have.
        known: String,
    },
    /// A brace has no partner.
    #[error("a `{0}` has no partner; write `{0}{0}` to print a brace")]
    LoneBrace(char),
    /// The template would print more than one line.
    #[error("a template is one line, with no line break in it")]
    LineBreak,
}

/// A template for each kind of line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wording {
    templates: [Vec<Piece>; LineKind::COUNT],
}

impl Default for Wording {
    fn default() -> Self {
        let mut wording = Wording { templates: Default::default() };
        for kind in LineKind::iter() {
            wording.set(kind, kind.default_template()).expect("our own templates are valid");
        }
        wording
    }
}

impl Wording {
    /// Words one kind of line anew. Fields stand in braces; an empty template prints no line.
    pub fn set(&mut self, kind: LineKind, template: &str) -> Result<(), TemplateError> {
        if template.contains(['\n', '\r']) {
            return Err(TemplateError::LineBreak);
        }
        let mut pieces = Vec::new();
        let (mut text, mut rest) = (String::new(), template);
        while let Some(next) = rest.chars().next() {
            let doubled = rest.starts_with("{{") || rest.starts_with("}}");
            if next == '{' && !doubled {
                let (name, after) =
                    rest[1..].split_once('}').ok_or(TemplateError::LoneBrace('{'))?;
                pieces.extend(words(&mut text));
                pieces.push(field(kind, name.trim())?);
                rest = after;
            } else if next == '}' && !doubled {
                return Err(TemplateError::LoneBrace('}'));
            } else {
                text.push(next);
                rest = &rest[next.len_utf8() + usize::from(doubled)..];
            }
        }
        pieces.extend(words(&mut text));
        self.templates[kind as usize] = pieces;
        Ok(())
    }

    /// The template of one kind of line.
    pub fn template(&self, kind: LineKind) -> &[Piece] {
        &self.templates[kind as usize]
    }

    /// Appends the record's line and its line break.
    #[inline]
    pub fn write(&self, record: &Record<'_>, buffer: &mut Vec<u8>) {
        if let Some(line) = Line::of(record) {
            if self.template(line.kind).is_empty() {
                return;
            }
            self.fill(&line, buffer);
        }
        match *record {
            Record::Exclusive { via: Some([]), .. } => buffer.extend(b" via none yet"),
            Record::Exclusive { via: Some(path), .. } => {
                buffer.extend(format!(" via {}", IdList::from_iter(path.to_vec())).bytes());
            }
            Record::Tree { region, tree } => {
                buffer.extend(format!("region {region} tree: {tree}").bytes());
            }
            _ => {}
        }
        buffer.push(b'\n');
    }

    #[inline]
    fn fill(&self, line: &Line<'_>, buffer: &mut Vec<u8>) {
        for piece in self.template(line.kind) {
            match piece {
                Piece::Text(text) => text.append_to(buffer),
                Piece::Number(place) => {
                    decimal(buffer, line.numbers[*place]);
                }
                Piece::List => {
                    for (place, id) in line.list.iter().enumerate() {
                        if place > 0 {
                            buffer.push(b' ');
                        }
                        decimal(buffer, id.0.into());
                    }
                }
            }
        }
    }
}

/// Takes the text that has gathered, if there is any.
fn words(text: &mut String) -> Option<Piece> {
    (!text.is_empty()).then(|| Piece::Text(Padded::new(&std::mem::take(text))))
}

fn field(kind: LineKind, name: &str) -> Result<Piece, TemplateError> {
    match kind.fields().iter().position(|&field| field == name) {
        Some(place) => Ok(Piece::Number(place)),
        None if name == LIST_FIELD && kind.has_list() => Ok(Piece::List),
        None => Err(TemplateError::UnknownField { name: name.to_owned(), known: field_list(kind) }),
    }
}

/// The fields of a kind of line as a template writes them, for messages and comments.
pub fn field_list(kind: LineKind) -> String {
    let names = kind.fields().iter().chain(kind.has_list().then_some(&LIST_FIELD));
    names.map(|name| format!("{{{name}}}")).collect::<Vec<_>>().join(" ")
}
