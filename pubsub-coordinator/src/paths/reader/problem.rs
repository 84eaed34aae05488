//! What can be wrong with a graph file, and how to put it right.

use pubsub_proto::event::{BadLine, excerpt};

use super::cells::Cell;
use super::numbers::MAX_WEIGHT;
use super::{Line, Read};
use crate::paths::{MAX_EDGES, MAX_VERTICES};
use crate::reader::{MAX_LINE_BYTES, NOT_TEXT};

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("the file has no edges")]
    NoEdges,
    #[error("the line is longer than {} MiB", MAX_LINE_BYTES >> 20)]
    LongLine,
    #[error("the line is not text in UTF-8 or UTF-16")]
    NotText,
    #[error("is not a vertex")]
    NotVertex,
    #[error("a vertex is missing")]
    MissingVertex,
    #[error("a cell is empty, though other edges have weights")]
    EmptyCell,
    #[error("is not a weight")]
    NotWeight,
    #[error("is a negative weight")]
    NegativeWeight,
    #[error("is a weight above {MAX_WEIGHT:e}")]
    HugeWeight,
    #[error("may have a decimal comma or a thousands separator")]
    AmbiguousComma,
    #[error("has another decimal mark than an earlier weight")]
    MixedMarks,
    #[error("the line has more than {0} fields")]
    TooManyFields(usize),
    #[error("the header does not make clear which column is which")]
    UnclearHeader,
    #[error("the first line seems to count the vertices and edges")]
    CountsLine,
    #[error("the graph has more than {MAX_VERTICES} vertices")]
    TooManyVertices,
    #[error("the graph has more than {MAX_EDGES} edges")]
    TooManyEdges,
    #[error("an arc comes before the `p` line")]
    NoProblemLine,
    #[error("this is not the `p` line of a shortest-path file")]
    BadProblemLine,
    #[error("this is not an arc")]
    NotArc,
    #[error("is not among the vertices from 1 to {0} that the `p` line declares")]
    UndeclaredVertex(u32),
    #[error("the file is cut short: it ends after {found} of the {declared} arcs of its `p` line")]
    Truncated { found: u64, declared: u64 },
    #[error("this is one more than the {0} arcs of the `p` line")]
    SurplusArc(u64),
}

impl Problem {
    /// The whole line is at fault.
    #[cold]
    pub(super) fn on<T>(self, line: Line<'_>) -> Read<T> {
        // A binary file may go wrong in any of these ways first.
        let is_vague = matches!(self, Self::NoEdges | Self::MissingVertex | Self::UnclearHeader);
        let problem = if is_vague && line.text.contains(NOT_TEXT) { Self::NotText } else { self };
        Err(problem.report(line, 0..line.text.len(), problem.to_string()))
    }

    /// One cell is at fault. The message then begins with it.
    #[cold]
    pub(super) fn at<T>(self, line: Line<'_>, cell: &Cell<'_>) -> Read<T> {
        if cell.text.contains(NOT_TEXT) {
            return Problem::NotText.on(line);
        }
        Err(self.report(line, cell.span.clone(), format!("`{}` {self}", excerpt(cell.text, 40))))
    }

    fn report(self, line: Line<'_>, span: std::ops::Range<usize>, cause: String) -> Box<BadLine> {
        BadLine::new(line.number, line.text, span, cause, self.fix().to_owned()).into()
    }

    fn fix(self) -> &'static str {
        match self {
            Self::NoEdges | Self::MissingVertex | Self::LongLine => {
                "write one edge a line, as `from to weight`, with whole numbers for the vertices"
            }
            Self::NotText => "unpack the file if it is compressed, or save it as UTF-8 text",
            Self::NotVertex => {
                "a vertex is a whole number from 0 to 2^64 - 1, and a comment starts with `#`"
            }
            Self::EmptyCell => "fill it in, or remove the line",
            Self::NotWeight => "write a number such as 7, 0.5 or 1e3, with no unit or grouping",
            Self::NegativeWeight => "shortest paths are found only for weights from 0 up",
            Self::HugeWeight => "scale the weights down, or leave out an edge that cannot be used",
            Self::AmbiguousComma | Self::MixedMarks => {
                "write weights with a decimal point and no thousands separator"
            }
            Self::TooManyFields(_) => {
                "write `from to weight` with a decimal point, or name every column in a header row"
            }
            Self::UnclearHeader => {
                "name one column each `from`, `to` and `weight`, or start a title with `#`"
            }
            Self::CountsLine => "start it with `#`, or give it a weight if it is an edge",
            Self::TooManyVertices | Self::TooManyEdges => "use a part of the graph",
            Self::NoProblemLine | Self::BadProblemLine => {
                "a DIMACS file begins with `p sp VERTICES ARCS`, and has at least one vertex"
            }
            Self::NotArc => "write `a from to weight`; if the file ends here, it is cut short",
            Self::Truncated { .. } => "fetch the whole file, or correct the `p` line",
            Self::UndeclaredVertex(_) | Self::SurplusArc(_) => "correct the arc or the `p` line",
        }
    }
}
