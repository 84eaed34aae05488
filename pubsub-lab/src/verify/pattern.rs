//! Reads a printed line back through its template. Any run of blanks stands for any other.

use pubsub_proto::wording::{MAX_FIELDS, Piece};

/// The fields that a line shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Fields {
    pub(super) numbers: [Option<u64>; MAX_FIELDS],
    pub(super) list: Option<Vec<u64>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fit {
    Whole(Fields),
    /// The text ends where the template goes on.
    Start,
    No,
}

pub(super) fn fit(template: &[Piece], text: &str) -> Fit {
    fit_from(template, text.trim(), true, Fields::default())
}

/// `after_gap` says that a blank of the template is met already, or that the line has just begun.
fn fit_from(template: &[Piece], mut text: &str, mut after_gap: bool, mut fields: Fields) -> Fit {
    let failure = |text: &str| if text.is_empty() { Fit::Start } else { Fit::No };
    for (place, piece) in template.iter().enumerate() {
        match piece {
            Piece::Text(words) => {
                for wanted in words.as_str().chars() {
                    let is_gap = wanted.is_whitespace();
                    match text.chars().next() {
                        Some(next) if is_gap && next.is_whitespace() => text = text.trim_start(),
                        Some(next) if next == wanted => text = &text[next.len_utf8()..],
                        _ if is_gap && (after_gap || text.is_empty()) => {}
                        _ => return failure(text),
                    }
                    after_gap = is_gap;
                }
            }
            Piece::Number(field) => match number(text) {
                Some((value, rest))
                    if fields.numbers[*field].is_none_or(|before| before == value) =>
                {
                    (fields.numbers[*field], text, after_gap) = (Some(value), rest, false);
                }
                _ => return failure(text),
            },
            Piece::List => return fit_list(&template[place + 1..], text, after_gap, fields),
        }
    }
    if text.is_empty() { Fit::Whole(fields) } else { Fit::No }
}

/// Takes as many numbers as leave the rest of the template a match: it may go on with a number.
fn fit_list(after: &[Piece], text: &str, after_gap: bool, fields: Fields) -> Fit {
    let (mut list, mut rests) = (Vec::new(), vec![text]);
    while let Some((value, rest)) = number(skip_separators(rests[list.len()])) {
        list.push(value);
        rests.push(rest);
    }
    // A loop that prints a separator after every id leaves one at the end.
    let ends = [(list.len(), skip_separators(rests[list.len()]))]
        .into_iter()
        .chain(rests.into_iter().enumerate().rev());
    let mut best = Fit::No;
    for (length, rest) in ends.take(2 + MAX_FIELDS) {
        match fit_from(after, rest, after_gap && length == 0, fields.clone()) {
            Fit::Whole(fields) => {
                list.truncate(length);
                return Fit::Whole(Fields { list: Some(list), ..fields });
            }
            Fit::Start => best = Fit::Start,
            Fit::No => {}
        }
    }
    best
}

fn skip_separators(text: &str) -> &str {
    text.trim_start_matches(|next: char| next.is_whitespace() || next == ',')
}

/// A negative or huge number is read too, as one that no event prints, so that its line is wrong
/// and not ignored.
fn number(text: &str) -> Option<(u64, &str)> {
    let sign = usize::from(text.starts_with('-'));
    let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
    let (number, rest) = text.split_at(sign + digits);
    (digits > 0).then(|| (number.parse().unwrap_or(u64::MAX), rest))
}
