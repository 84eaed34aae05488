//! Which column of an edge list is which.

use super::{Cell, Line, Problem, Read};

/// How the names of the columns for `from`, `to` and `weight` begin.
const NAMES: [&[&str]; 3] = [
    &["from", "source", "src", "start", "origin", "tail"],
    &["to ", "tonode", "toid", "tovertex", "target", "dest", "dst", "end", "head"],
    &["weight", "cost", "length", "dist"],
];
const ROW_NUMBERS: [&str; 3] = ["", "id", "index"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Columns {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) weight: Option<usize>,
    pub(super) count: usize,
}

impl Columns {
    pub(super) const PLAIN: Columns = Columns { from: 0, to: 1, weight: Some(2), count: 3 };

    /// The columns that a header names. Words that we do not know leave them in the plain order.
    pub(super) fn named(line: Line<'_>, header: &[Cell<'_>]) -> Read<Self> {
        let names: Vec<_> = header.iter().map(|cell| cell.text.to_lowercase()).collect();
        let places_of = |beginnings: &[&str]| -> Vec<usize> {
            let is_match = |&place: &usize| {
                let name = names[place].replace(['_', '-'], " ") + " ";
                beginnings.iter().any(|beginning| name.starts_with(beginning))
            };
            (0..names.len()).filter(is_match).collect()
        };
        let places = NAMES.map(places_of);
        let [&[from], &[to], weights] = places.each_ref().map(Vec::as_slice) else {
            let is_plain =
                places.iter().zip(0..).all(|(found, plain)| found.iter().all(|&at| at == plain));
            return if is_plain { Ok(Columns::PLAIN) } else { Problem::UnclearHeader.on(line) };
        };
        let others: Vec<_> = (0..names.len())
            .filter(|&place| place != from && place != to)
            .filter(|&place| !ROW_NUMBERS.contains(&names[place].as_str()))
            .collect();
        let weight = match (weights, &others[..]) {
            (&[weight], _) | ([], &[weight]) => Some(weight),
            ([], []) => None,
            _ => return Problem::UnclearHeader.on(line),
        };
        Ok(Columns { from, to, weight, count: names.len() })
    }
}
