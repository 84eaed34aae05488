//! Lines of `from to weight`, under an optional header.

use pubsub_proto::paths::Edge;

use super::cells::{self, Delimiter};
use super::columns::Columns;
use super::numbers::{Entry, Numbers, vertex};
use super::{KeptLine, Line, Problem, Read};
use crate::paths::graph::Pages;
use crate::paths::names::Register;
use crate::paths::{Graph, MAX_EDGES, MAX_VERTICES};

#[derive(Debug)]
pub(super) struct EdgeList {
    header: Option<KeptLine>,
    columns: Columns,
    numbers: Numbers,
    register: Register,
    edges: Pages,
    weighted_edges: u64,
    /// The first line and its second number, if it has no third.
    possible_counts: Option<(KeptLine, u64)>,
    /// The first line that has no weight, but a cell for one. Its value is lost rather than 1.
    first_gap: Option<KeptLine>,
}

impl EdgeList {
    /// Starts a list, and reads its first edge.
    pub(super) fn new(header: Option<KeptLine>, first: Line<'_>) -> Read<Self> {
        let columns = match header.as_ref().map(KeptLine::line) {
            Some(line) => {
                Columns::named(line, &cells::split(line, Delimiter::of_header(line.text))?)?
            }
            None => Columns::PLAIN,
        };
        let mut list = EdgeList {
            header,
            columns,
            numbers: Numbers::default(),
            register: Register::default(),
            edges: Pages::default(),
            weighted_edges: 0,
            possible_counts: None,
            first_gap: None,
        };
        let Some(entry) = list.entry(first)? else { return Problem::NoEdges.on(first) };
        list.possible_counts = entry.weight.is_none().then(|| (first.keep(), entry.to.0));
        list.add(first, entry).map(|()| list)
    }

    #[inline]
    pub(super) fn read(&mut self, line: Line<'_>) -> Read<()> {
        if self.columns == Columns::PLAIN
            && let Some(entry) = self.numbers.plain_entry(line.text)
        {
            return self.add(line, entry);
        }
        self.entry(line)?.map_or(Ok(()), |entry| self.add(line, entry))
    }

    pub(super) fn finish(mut self) -> Read<Graph> {
        self.numbers.finish()?;
        if let Some(gap) = self.first_gap.filter(|_| self.weighted_edges > 0) {
            return Problem::EmptyCell.on(gap.line());
        }
        if let Some((first, count)) = self.possible_counts
            && count > 0
            && [self.weighted_edges, self.edges.count() - 1] == [count; 2]
        {
            return Problem::CountsLine.on(first.line());
        }
        Ok(Graph { names: self.register.finish(self.edges.ends()), edges: self.edges })
    }

    #[inline(never)]
    fn entry(&mut self, line: Line<'_>) -> Read<Option<Entry>> {
        let header = self.header.as_ref().map(|header| header.text.as_str());
        let cells = cells::split(line, self.delimiter(line.text))?;
        // Joining two files repeats the header.
        if cells.is_empty() || header == Some(line.text.trim_start_matches('\u{feff}')) {
            return Ok(None);
        }
        let Columns { from, to, weight, count } = self.columns;
        let (from, to) = (vertex(line, cells.get(from))?, vertex(line, cells.get(to))?);
        if cells.len() > count {
            return Problem::TooManyFields(count).on(line);
        }
        let weight = weight.and_then(|place| cells.get(place)).filter(|cell| !cell.text.is_empty());
        if weight.is_none() && self.first_gap.is_none() && self.has_empty_cell(line.text) {
            self.first_gap = Some(line.keep());
        }
        let weight = weight.map(|cell| self.numbers.weight(line, cell)).transpose()?;
        Ok(Some(Entry { from, to, weight }))
    }

    /// For a line that has two vertices and no weight.
    fn has_empty_cell(&self, text: &str) -> bool {
        let before_comment = text.split_once('#').map_or(text, |(cells, _)| cells.trim_end());
        self.columns != Columns::PLAIN || before_comment.matches([',', ';', '\t']).count() > 1
    }

    fn delimiter(&self, text: &str) -> Delimiter {
        match &self.header {
            // Other columns may hold words, or nothing.
            Some(header) if self.columns.count > Columns::PLAIN.count => {
                Delimiter::of_header(&header.text)
            }
            _ => Delimiter::of_row(text),
        }
    }

    #[inline(always)]
    fn add(&mut self, line: Line<'_>, entry: Entry) -> Read<()> {
        let (from, to) = (self.register.note(entry.from), self.register.note(entry.to));
        self.edges.push(Edge { from, to, weight: entry.weight.unwrap_or(1.0) });
        self.weighted_edges += u64::from(entry.weight.is_some());
        if self.register.count() > MAX_VERTICES {
            Problem::TooManyVertices.on(line)
        } else if self.edges.count() > MAX_EDGES {
            Problem::TooManyEdges.on(line)
        } else {
            Ok(())
        }
    }
}
