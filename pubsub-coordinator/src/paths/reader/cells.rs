//! Splits a line of a table. Unlike the fields of an event, a cell can be empty or hold a decimal
//! comma, so a line has one delimiter.

use std::ops::Range;

use super::columns::Columns;
use super::{Line, Problem, Read};
use crate::reader::{MAX_LINE_BYTES, is_separator};

/// A cell, without the blanks and quotes around it.
#[derive(Clone, Debug)]
pub(super) struct Cell<'a> {
    pub(super) text: &'a str,
    pub(super) span: Range<usize>,
}

impl Cell<'_> {
    pub(super) fn looks_numeric(&self) -> bool {
        self.text.trim_start_matches(['-', '+', '.']).starts_with(|next: char| next.is_numeric())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Delimiter {
    /// Any run of blanks and tabs.
    Blanks,
    /// Each of these.
    Mark(char),
}

impl Delimiter {
    /// What follows the first cell of a line of numbers.
    pub(super) fn of_row(text: &str) -> Self {
        let after_first =
            text.trim_start_matches(is_blank).trim_start_matches(|next| !is_separator(next));
        match after_first.trim_start_matches(is_blank).chars().next() {
            Some(mark @ (',' | ';')) => Delimiter::Mark(mark),
            _ => Delimiter::Blanks,
        }
    }

    /// The names in a header may hold blanks.
    pub(super) fn of_header(text: &str) -> Self {
        let mark = [';', '\t', ','].into_iter().find(|&mark| text.contains(mark));
        mark.map_or(Delimiter::Blanks, Delimiter::Mark)
    }

    fn matches(self, character: char) -> bool {
        match self {
            Delimiter::Blanks => is_blank(character),
            Delimiter::Mark(mark) => character == mark,
        }
    }
}

fn is_blank(character: char) -> bool {
    is_separator(character) && !matches!(character, ',' | ';')
}

/// The cells of a line, without empty ones at its end. A comment has none.
pub(super) fn split(line: Line<'_>, delimiter: Delimiter) -> Read<Vec<Cell<'_>>> {
    if line.text.len() > MAX_LINE_BYTES {
        return Problem::LongLine.on(line);
    }
    let is_padding = |character| is_blank(character) || character == '"';
    let mut cells = Vec::with_capacity(4);
    let content = line.text.trim_start_matches(is_padding);
    if content.starts_with(['#', '%']) || content.starts_with("//") {
        return Ok(cells);
    }
    let mut add = |span: Range<usize>| {
        let padded = line.text[span.clone()].trim_start_matches(is_padding);
        let (start, text) = (span.end - padded.len(), padded.trim_end_matches(is_padding));
        if delimiter != Delimiter::Blanks || !span.is_empty() {
            cells.push(Cell { text, span: start..start + text.len() });
        }
        cells.len()
    };
    let (mut start, mut end, mut count, mut is_quoted) = (0, line.text.len(), 0, false);
    for (at, character) in line.text.char_indices() {
        is_quoted ^= character == '"';
        // A spreadsheet's `#N/A` or `#REF!` is a cell that went wrong, and no comment.
        let is_error_value = || at == start && line.text[at + 1..].starts_with(char::is_uppercase);
        if !is_quoted && character == '#' && !(count < Columns::PLAIN.count && is_error_value()) {
            end = at;
            break;
        } else if !is_quoted && delimiter.matches(character) {
            count = add(start..at);
            start = at + character.len_utf8();
        }
    }
    add(start..end);
    while cells.pop_if(|cell| cell.text.is_empty()).is_some() {}
    Ok(cells)
}
