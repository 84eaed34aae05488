use std::task::Poll;

/// Hands over the pieces that [`TextChunks`](super::TextChunks) makes, without ever waiting.
pub trait TextSource {
    /// The next piece, `None` at the end, or `Pending` if it has not been read yet.
    fn poll_chunk(&mut self) -> Poll<Option<String>>;
}

/// Text that is already in memory, or a reader that may be waited for.
impl<I: Iterator<Item = String>> TextSource for I {
    fn poll_chunk(&mut self) -> Poll<Option<String>> {
        Poll::Ready(self.next())
    }
}

/// What [`Lines::next_line`] found.
#[derive(Debug, PartialEq, Eq)]
pub enum NextLine<'a> {
    /// A line's number, from 1, and its text without the line break.
    Line(u64, &'a str),
    /// The source has nothing yet.
    Pending,
    /// There are no more lines.
    End,
}

/// Splits text into numbered lines at LF, CRLF or CR.
#[derive(Debug)]
pub struct Lines<S> {
    source: S,
    chunk: String,
    at: usize,
    number: u64,
    last_break: Break,
}

/// How much of the last line's break has been seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Break {
    Nothing,
    CarriageReturn,
    Whole,
}

impl<S: TextSource> Lines<S> {
    /// Starts at line 1.
    pub fn new(source: S) -> Self {
        Lines { source, chunk: String::new(), at: 0, number: 0, last_break: Break::Whole }
    }

    /// The next line, if it has been read.
    #[inline]
    pub fn next_line(&mut self) -> NextLine<'_> {
        loop {
            let Some(&byte) = self.chunk.as_bytes().get(self.at) else {
                match self.source.poll_chunk() {
                    Poll::Ready(Some(chunk)) => (self.chunk, self.at) = (chunk, 0),
                    Poll::Ready(None) => return NextLine::End,
                    Poll::Pending => return NextLine::Pending,
                }
                continue;
            };
            self.last_break = match (self.last_break, byte) {
                (Break::Nothing, b'\r') => Break::CarriageReturn,
                (Break::Nothing | Break::CarriageReturn, b'\n') => Break::Whole,
                _ => break,
            };
            self.at += 1;
        }
        let rest = &self.chunk[self.at..];
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        self.at += length;
        self.number += 1;
        self.last_break = Break::Nothing;
        NextLine::Line(self.number, &rest[..length])
    }
}
