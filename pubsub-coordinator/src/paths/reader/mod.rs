//! Reads DIMACS `.gr` files and edge lists, and tells the two apart by their first lines.

mod cells;
mod columns;
mod dimacs;
mod edge_list;
mod numbers;
mod problem;

use pubsub_proto::event::BadLine;

use self::cells::{Cell, Delimiter};
use self::dimacs::Dimacs;
use self::edge_list::EdgeList;
use self::problem::Problem;
use super::Graph;
use crate::reader::{Lines, NextLine};

/// A line of the file.
#[derive(Clone, Copy, Debug)]
struct Line<'a> {
    number: u64,
    text: &'a str,
}

/// A line that a later one may prove to be at fault, or to be the header.
#[derive(Clone, Debug, Default)]
struct KeptLine {
    number: u64,
    text: String,
}

impl KeptLine {
    fn line(&self) -> Line<'_> {
        Line { number: self.number, text: &self.text }
    }
}

impl Line<'_> {
    fn keep(self) -> KeptLine {
        KeptLine { number: self.number, text: self.text.to_owned() }
    }
}

type Read<T> = Result<T, Box<BadLine>>;

/// Reads a graph from the pieces that [`TextChunks`](crate::reader::TextChunks) makes. It stops at
/// the first bad line.
pub fn read(text: impl Iterator<Item = String>) -> Result<Graph, Box<BadLine>> {
    let mut lines = Lines::new(text);
    // The lines of words above the data. The last may be a header, and the others are titles.
    let (mut first_words, mut last_words) = (None, None);
    while let NextLine::Line(number, text) = lines.next_line() {
        let line = Line { number, text };
        let cells = cells::split(line, Delimiter::of_row(text))?;
        let has_number = cells.iter().any(Cell::looks_numeric);
        match cells.first().map(|cell| cell.text) {
            None => {}
            Some("c" | "C") if Delimiter::of_row(text) == Delimiter::Blanks => {}
            Some("p" | "P") if has_number => {
                let mut dimacs = Dimacs::new(line, &cells)?;
                each_line(&mut lines, |line| dimacs.read(line))?;
                return dimacs.finish();
            }
            Some("a") if cells.len() == 4 && has_number => return Problem::NoProblemLine.on(line),
            Some(_) if has_number => {
                let mut list = EdgeList::new(last_words, line)?;
                each_line(&mut lines, |line| list.read(line))?;
                return list.finish();
            }
            Some(_) => {
                first_words.get_or_insert_with(|| line.keep());
                last_words = Some(line.keep());
            }
        }
    }
    let first = first_words.unwrap_or(KeptLine { number: 1, text: String::new() });
    Problem::NoEdges.on(first.line())
}

#[inline]
fn each_line(
    lines: &mut Lines<impl Iterator<Item = String>>,
    mut read: impl FnMut(Line<'_>) -> Read<()>,
) -> Read<()> {
    while let NextLine::Line(number, text) = lines.next_line() {
        read(Line { number, text })?;
    }
    Ok(())
}
