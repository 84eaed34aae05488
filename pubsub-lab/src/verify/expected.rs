//! The lines that an event file must print, with the ranks left open.

use hashbrown::HashMap;
use pubsub_proto::RankCount;
use pubsub_proto::event::BadLine;
use pubsub_proto::output::{Detail, Output};
use pubsub_proto::wording::{Line, LineKind, MAX_FIELDS, Piece, Wording};
use strum::IntoEnumIterator;

use super::pattern::{self, Fields, Fit};
use crate::model::Model;

/// What a line says, apart from ranks and from the order of its list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) kind: LineKind,
    pub(super) numbers: [Option<u64>; MAX_FIELDS],
    list: Option<Vec<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Role {
    Publisher,
    Subscriber,
}

pub(super) type NodeName = (Role, u64);

/// The nodes whose ranks a kind of line gives, each with the place of its id. The rank follows it.
pub(super) fn mentions(kind: LineKind) -> &'static [(Role, usize)] {
    match kind {
        LineKind::PublisherJoined => &[(Role::Publisher, 0)],
        LineKind::SubscriberJoined | LineKind::Left => &[(Role::Subscriber, 0)],
        LineKind::Subscribed => &[(Role::Subscriber, 0), (Role::Publisher, 2)],
        _ => &[],
    }
}

/// One stay of a node, from its join to its `L`.
#[derive(Debug)]
pub(super) struct Life {
    pub(super) name: NodeName,
    pub(super) lines: std::ops::RangeInclusive<u64>,
    /// The places in [`Expected::due`] of the lines that show both its id and its rank.
    pub(super) mentions: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Due {
    pub(super) key: usize,
    pub(super) event_line: u64,
}

/// What every output of one event file is compared with.
#[derive(Debug)]
pub struct Expected {
    wording: Wording,
    pub(super) keys: Vec<Key>,
    numbers: HashMap<Key, usize>,
    pub(super) due: Vec<Due>,
    /// In the order of joining.
    pub(super) lives: Vec<Life>,
    latest_life: HashMap<NodeName, usize>,
}

impl Expected {
    /// Works out the lines of an event file, given in the pieces that its reader makes.
    pub fn new(
        events: impl Iterator<Item = String>,
        wording: Wording,
    ) -> Result<Self, Box<BadLine>> {
        let (keys, numbers, due, lives, latest_life) = Default::default();
        let mut expected = Expected { wording, keys, numbers, due, lives, latest_life };
        Model::new(RankCount::MIN, Detail::default()).run(events, &mut |output| {
            if let Output::Record(event_line, record) = output
                && let Some(line) = Line::of(record)
            {
                expected.add(*event_line, &line);
            }
        })?;
        Ok(expected)
    }

    fn add(&mut self, event_line: u64, line: &Line<'_>) {
        let mut fields = Fields::default();
        for piece in self.wording.template(line.kind) {
            match *piece {
                Piece::Number(place) => fields.numbers[place] = Some(line.numbers[place]),
                Piece::List => fields.list = Some(line.list.iter().map(|id| id.0.into()).collect()),
                Piece::Text(_) => {}
            }
        }
        for &(role, place) in mentions(line.kind) {
            let name = (role, line.numbers[place]);
            if matches!(line.kind, LineKind::PublisherJoined | LineKind::SubscriberJoined) {
                self.latest_life.insert(name, self.lives.len());
                self.lives.push(Life { name, lines: event_line..=u64::MAX, mentions: Vec::new() });
            }
            let life = &mut self.lives[self.latest_life[&name]];
            if line.kind == LineKind::Left {
                life.lines = *life.lines.start()..=event_line;
            }
            life.mentions.extend(
                fields.numbers[place].and(fields.numbers[place + 1]).map(|_| self.due.len()),
            );
        }
        if !self.wording.template(line.kind).is_empty() {
            let (key, _) = split_ranks(line.kind, fields);
            let key = *self.numbers.entry(key).or_insert_with_key(|key| {
                self.keys.push(key.clone());
                self.keys.len() - 1
            });
            self.due.push(Due { key, event_line });
        }
    }

    pub(super) fn number_of(&self, key: &Key) -> Option<usize> {
        self.numbers.get(key).copied()
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = (LineKind, &[Piece])> {
        LineKind::iter()
            .map(|kind| (kind, self.wording.template(kind)))
            .filter(|(_, template)| !template.is_empty())
    }

    /// What the text says under each template that it fits.
    pub(super) fn readings(&self, text: &str) -> impl Iterator<Item = (Key, [Option<u64>; 2])> {
        self.templates().filter_map(move |(kind, template)| match pattern::fit(template, text) {
            Fit::Whole(fields) => Some(split_ranks(kind, fields)),
            _ => None,
        })
    }

    /// The line of a key, with `?` for each rank.
    pub(super) fn show(&self, key: usize) -> String {
        let Key { kind, numbers, list } = &self.keys[key];
        let show = |piece: &Piece| match piece {
            Piece::Text(words) => words.as_str().to_owned(),
            Piece::Number(place) => {
                numbers[*place].map_or("?".to_owned(), |number| number.to_string())
            }
            Piece::List => list.iter().flatten().map(u64::to_string).collect::<Vec<_>>().join(" "),
        };
        self.wording.template(*kind).iter().map(show).collect()
    }
}

fn split_ranks(
    kind: LineKind,
    Fields { mut numbers, mut list }: Fields,
) -> (Key, [Option<u64>; 2]) {
    let mut ranks = [None; 2];
    for (rank, &(_, place)) in ranks.iter_mut().zip(mentions(kind)) {
        *rank = numbers[place + 1].take();
    }
    list.iter_mut().for_each(|list| list.sort_unstable());
    (Key { kind, numbers, list }, ranks)
}
