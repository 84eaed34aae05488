use std::borrow::Cow;
use std::ops::Range;

use super::NOT_TEXT;
use crate::problem::{Fault, Problem};

/// Walks over the fields of one line.
#[derive(Clone)]
pub(super) struct Fields<'a> {
    line: &'a str,
    at: usize,
}

#[inline]
pub(crate) fn is_separator(character: char) -> bool {
    // A byte order mark in mid-file is what joining two saved files leaves.
    character.is_whitespace() || matches!(character, ',' | ';' | '\u{feff}' | '\u{200b}')
}

impl<'a> Fields<'a> {
    pub(super) fn new(line: &'a str) -> Self {
        Fields { line, at: 0 }
    }

    /// Moves to the next field, and gives its first byte. A comment is no field.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.line.as_bytes().get(self.at)? {
                b' ' => self.at += 1,
                byte if byte.is_ascii_alphanumeric() => return Some(byte),
                b'#' if !self.is_at_error_cell() => return None,
                b'"' if self.is_at_empty_cell() => self.at += 2,
                byte => match self.rest().chars().next() {
                    Some(next) if is_separator(next) => self.at += next.len_utf8(),
                    _ => return Some(byte),
                },
            }
        }
    }

    /// The field that [`Self::peek`] found, and where it stands.
    #[inline(always)]
    pub(super) fn word(&mut self) -> (&'a str, Range<usize>) {
        let rest = self.rest();
        let plain = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let length = match rest.as_bytes().get(plain) {
            None | Some(b' ') => plain,
            _ => return self.odd_word(),
        };
        self.at += length;
        (&rest[..length], self.at - length..self.at)
    }

    /// Some programs put every cell in quotes.
    fn odd_word(&mut self) -> (&'a str, Range<usize>) {
        let rest = self.rest();
        let end = rest.char_indices().skip(1).find(|&(_, next)| is_separator(next) || next == '#');
        let word = &rest[..end.map_or(rest.len(), |(at, _)| at)];
        let unquoted = word.strip_prefix('"').and_then(|word| word.strip_suffix('"'));
        self.at += word.len();
        (unquoted.unwrap_or(word), self.at - word.len()..self.at)
    }

    pub(super) fn is_quoted_comment(&self, word: &Range<usize>) -> bool {
        self.line[word.start..].starts_with("\"#")
    }

    fn is_at_empty_cell(&self) -> bool {
        self.rest()
            .strip_prefix("\"\"")
            .is_some_and(|rest| rest.chars().next().is_none_or(is_separator))
    }

    /// What a spreadsheet writes for a formula that went wrong is no comment.
    #[cold]
    fn is_at_error_cell(&self) -> bool {
        let errors = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];
        self.line[..self.at].ends_with([',', ';', '\t'])
            && errors.iter().any(|error| self.rest().starts_with(error))
    }

    /// The next field as a number, or `None` at the end of the line.
    #[inline(always)]
    pub(super) fn number(&mut self) -> Result<Option<u32>, Fault> {
        if self.peek().is_none() {
            return Ok(None);
        }
        // Up to nine digits cannot overflow, and that is nearly every field.
        let rest = &self.line.as_bytes()[self.at..];
        let digits = rest.iter().take(9).take_while(|byte| byte.is_ascii_digit());
        let (length, number) = digits.fold((0, 0), |(length, number), digit| {
            (length + 1, number * 10 + u32::from(digit - b'0'))
        });
        if matches!(rest.get(length), None | Some(b' ')) {
            self.at += length;
            return Ok(Some(number));
        }
        let (word, span) = self.word();
        // A data frame writes whole numbers so, in a column that has gaps.
        let digits = word.strip_suffix(".0").unwrap_or(word);
        digits.parse().map(Some).map_err(|_| Problem::with_number(word).at(span))
    }

    /// Whether the next field is this word, in either case.
    pub(super) fn is_at(&mut self, keyword: &str) -> bool {
        self.peek().is_some_and(|first| first.is_ascii_alphabetic())
            && self.clone().word().0.eq_ignore_ascii_case(keyword)
    }

    /// Moves past the next field if it is this word, and tells whether it was.
    pub(super) fn skips(&mut self, keyword: &str) -> bool {
        self.is_at(keyword) && !self.word().0.is_empty()
    }

    /// The JSON string that [`Self::peek`] found the start of.
    pub(super) fn quoted(&mut self) -> Result<Cow<'a, str>, Fault> {
        let rest = self.rest();
        // Most bodies have no escape, and those can be borrowed and checked many bytes at a time.
        if let Some(length) = memchr::memchr2(b'"', b'\\', &rest.as_bytes()[1..])
            && rest.as_bytes()[1 + length] == b'"'
            && let body = &rest[1..=length]
            && body.bytes().min().is_none_or(|lowest| lowest >= b' ')
        {
            self.at += length + 2;
            return Ok(body.into());
        }
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let body = strings.next().expect("the text starts with a quote");
        let span = self.at..self.line.len();
        self.at += strings.byte_offset();
        body.map(Cow::Owned).map_err(|error| {
            let reason = error.to_string();
            match reason.split(" at line").next() {
                _ if rest.contains(NOT_TEXT) => Problem::NotText,
                _ if error.is_eof() => Problem::UnclosedBody,
                reason => Problem::BadBody(reason.unwrap_or_default().to_owned()),
            }
            .at(span)
        })
    }

    /// From the next field to the end of the line.
    pub(super) fn remainder(&self) -> Range<usize> {
        self.at..self.line.len()
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.line[self.at..]
    }
}
