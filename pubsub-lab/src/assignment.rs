//! The assignment's own rules for an event file, which are stricter than ours. A file that keeps
//! them can be given to any student's program.

use std::ops::Range;

use pubsub_coordinator::Checker;
use pubsub_proto::RankCount;
use pubsub_proto::event::{BadLine, Event};

/// Holds lines that a [`Checker`] has passed to the assignment's rules.
#[derive(Debug)]
pub struct Rules {
    ranks: RankCount,
    /// The line of the first event that is not a `J`.
    joins_ended: Option<u64>,
}

impl Rules {
    /// The rules for a run on `ranks` ranks.
    pub fn new(ranks: RankCount) -> Self {
        Rules { ranks, joins_ended: None }
    }

    /// Our reader drops a byte order mark, so it is looked for in the bytes.
    pub fn check_start(bytes: &[u8]) -> Result<(), Box<BadLine>> {
        match encoding_rs::Encoding::for_bom(bytes) {
            Some((encoding, _)) => {
                let cause =
                    format!("the file starts with the byte order mark of {}", encoding.name());
                Err(Box::new(BadLine::new(1, "", 0..0, cause, "save it as plain ASCII".to_owned())))
            }
            None => Ok(()),
        }
    }

    /// Checks the line that `checker` has just passed, and whose event it gave.
    pub fn check(
        &mut self,
        number: u64,
        text: &str,
        event: Option<&Event<'_>>,
        checker: &Checker,
    ) -> Result<(), Box<BadLine>> {
        let refuse = |span: Range<usize>, cause: &str, fix: &str| {
            Err(Box::new(BadLine::new(number, text, span, cause.to_owned(), fix.to_owned())))
        };
        let whole = 0..text.len();
        let is_join = matches!(event, Some(Event::JoinPublisher(..) | Event::JoinSubscriber(..)));
        if !matches!(event, None | Some(Event::JoinPublisher(..) | Event::Grid(_))) {
            self.joins_ended.get_or_insert(number);
        }
        let is_plain = |next: char| "JTSPLG \t".contains(next) || next.is_ascii_digit();
        match (event, text.char_indices().find(|&(_, next)| !is_plain(next))) {
            (Some(Event::Grid(_)), _) => {
                refuse(whole, "the assignment has no `GRID`", "remove it; the grid is 4 by 4")
            }
            (Some(Event::Contend(..)), _) => {
                refuse(whole, "the assignment has no `C`", "write a `P` for each of its articles")
            }
            (
                Some(Event::Exclusive(..) | Event::Poll(_) | Event::Fetch(..) | Event::Network(_)),
                _,
            ) => refuse(whole, "the assignment has only J, T, S, P, L and G", "remove the line"),
            (_, Some((at, '"'))) => {
                refuse(at..text.len(), "the assignment's `P` has no body", "remove it")
            }
            (_, Some((at, '#'))) => {
                refuse(at..text.len(), "the assignment has no comments", "remove it")
            }
            (_, Some((at, odd))) => refuse(
                at..at + odd.len_utf8(),
                &format!("`{}` is not in the assignment's plain ASCII", odd.escape_default()),
                "write only the capitals J, T, S, P, L and G, digits and blanks",
            ),
            (Some(Event::JoinPublisher(..) | Event::Subscribe(..)), _)
                if text.split_whitespace().count() != 5 =>
            {
                refuse(
                    whole,
                    "the assignment's `J` and `S` have exactly three categories",
                    "name three; one may be repeated",
                )
            }
            (Some(Event::JoinPublisher(..)), _) if self.joins_ended.is_some() => {
                let fix = format!("move it above line {}", self.joins_ended.unwrap_or_default());
                refuse(whole, "the assignment has every `J` first", &fix)
            }
            _ if is_join && checker.nodes() >= self.ranks.get().into() => refuse(
                whole,
                &format!(
                    "the assignment has one node a rank, and all {} ranks are taken",
                    self.ranks
                ),
                "let a subscriber leave first, or raise `--np`",
            ),
            _ => Ok(()),
        }
    }
}
