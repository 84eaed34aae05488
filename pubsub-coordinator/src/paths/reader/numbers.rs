//! Vertices and weights.

use pubsub_proto::event::BadLine;
use pubsub_proto::paths::VertexId;

use super::{Cell, Line, Problem, Read};

/// Low enough that no sum overflows.
pub(super) const MAX_WEIGHT: f64 = 1e100;

/// An edge as its line gives it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) from: VertexId,
    pub(super) to: VertexId,
    pub(super) weight: Option<f64>,
}

pub(super) fn vertex(line: Line<'_>, cell: Option<&Cell<'_>>) -> Read<VertexId> {
    let Some(cell) = cell.filter(|cell| !cell.text.is_empty()) else {
        return Problem::MissingVertex.on(line);
    };
    // A data frame writes whole numbers so, once a column has held a fraction.
    let digits = cell.text.strip_suffix(".0").unwrap_or(cell.text);
    digits.parse().map(VertexId).or_else(|_| Problem::NotVertex.at(line, cell))
}

/// Reads numbers, and remembers which decimal mark the file has.
#[derive(Debug, Default)]
pub(super) struct Numbers {
    has_point: bool,
    has_comma: bool,
    has_sure_comma: bool,
    /// The report on the first weight such as `1,234`.
    doubt: Option<Box<BadLine>>,
}

impl Numbers {
    /// The quick way through nearly every line of a large file: two or three plain numbers with
    /// one character between them. Any other line is left to be split into cells.
    #[inline(always)]
    pub(super) fn plain_entry(&mut self, text: &str) -> Option<Entry> {
        let (from, rest) = whole_number(text.as_bytes())?;
        let (&mark @ (b' ' | b'\t' | b',' | b';'), rest) = rest.split_first()? else { return None };
        let (to, rest) = whole_number(rest)?;
        let entry = |weight| Some(Entry { from: VertexId(from), to: VertexId(to), weight });
        let Some(weight) = rest.strip_prefix(&[mark]) else {
            return entry(None).filter(|_| rest.is_empty());
        };
        match whole_number(weight)? {
            (whole, []) => entry(Some(whole as f64)),
            (_, [b'.', ..]) if !self.has_comma => {
                let weight = text[text.len() - weight.len()..].parse().ok();
                self.has_point = true;
                entry(Some(weight.filter(|&weight| weight <= MAX_WEIGHT)?))
            }
            _ => None,
        }
    }

    pub(super) fn weight(&mut self, line: Line<'_>, cell: &Cell<'_>) -> Read<f64> {
        let weight = match cell.text.replace(',', ".").replace('−', "-").parse::<f64>() {
            Ok(weight) if weight < 0.0 => return Problem::NegativeWeight.at(line, cell),
            Ok(weight) if weight > MAX_WEIGHT => return Problem::HugeWeight.at(line, cell),
            Ok(weight) if !weight.is_nan() => weight.abs(),
            _ => return Problem::NotWeight.at(line, cell),
        };
        self.has_point |= cell.text.contains('.');
        if let Some((whole, fraction)) = cell.text.split_once(',') {
            self.has_comma = true;
            let may_be_grouped =
                fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
            self.has_sure_comma |= !may_be_grouped;
            if may_be_grouped && self.doubt.is_none() {
                self.doubt = Problem::AmbiguousComma.at::<()>(line, cell).err();
            }
        }
        if self.has_point && self.has_comma {
            return Problem::MixedMarks.at(line, cell);
        }
        Ok(weight)
    }

    /// Fails if no weight has shown what the commas of the others mean.
    pub(super) fn finish(self) -> Read<()> {
        self.doubt.filter(|_| !self.has_sure_comma).map_or(Ok(()), Err)
    }
}

/// The leading digits, if there are some and they are too few to overflow, and what follows.
#[inline(always)]
fn whole_number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (mut number, mut rest) = (0u64, bytes);
    while let [digit @ b'0'..=b'9', tail @ ..] = rest {
        number = number.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        rest = tail;
    }
    (1..=19).contains(&(bytes.len() - rest.len())).then_some((number, rest))
}
