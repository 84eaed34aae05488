use std::io::{self, ErrorKind, Read};
use std::mem;

use encoding_rs::{Decoder, DecoderResult, UTF_8};

/// The length of the longest line, without its line break.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// Stands where bytes were not text. No field may hold it, so only a comment lets it pass.
pub const NOT_TEXT: char = '\0';

const READ_BYTES: usize = 128 << 10;

/// Decodes UTF-8, or UTF-16 with its mark, into pieces that end where a line ends.
///
/// A piece is given as soon as a line is complete, so typed lines are never held back. A line past
/// [`MAX_LINE_BYTES`] is given at once, cut just past the limit, and the next piece starts with
/// its line break.
pub struct TextChunks<R> {
    input: R,
    decoder: Decoder,
    bytes: Box<[u8]>,
    unfinished_line: String,
    skipping_long_line: bool,
    ended: bool,
}

impl<R: Read> TextChunks<R> {
    /// Starts on `input`.
    pub fn new(input: R) -> Self {
        TextChunks {
            input,
            decoder: UTF_8.new_decoder(),
            bytes: vec![0; READ_BYTES].into(),
            unfinished_line: String::new(),
            skipping_long_line: false,
            ended: false,
        }
    }

    /// Reads once, and appends the text to `unfinished_line`.
    fn read(&mut self) -> io::Result<()> {
        let length = loop {
            match self.input.read(&mut self.bytes) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
        self.ended = length == 0;
        let (mut bytes, text) = (&self.bytes[..length], &mut self.unfinished_line);
        loop {
            text.reserve(bytes.len() + 2 * char::MAX.len_utf8());
            let (result, used) =
                self.decoder.decode_to_string_without_replacement(bytes, text, self.ended);
            bytes = &bytes[used..];
            match result {
                DecoderResult::InputEmpty => return Ok(()),
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => text.push(NOT_TEXT),
            }
        }
    }

    fn next_chunk(&mut self) -> io::Result<Option<String>> {
        while !self.ended {
            let searched = self.unfinished_line.len();
            self.read()?;
            let text = &mut self.unfinished_line;
            if self.skipping_long_line {
                let end = memchr::memchr2(b'\n', b'\r', text.as_bytes());
                self.skipping_long_line = end.is_none();
                text.drain(..end.unwrap_or(text.len()));
            }
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[searched..]) {
                let rest = text.split_off(searched + end + 1);
                return Ok(Some(mem::replace(text, rest)));
            }
            if text.len() > MAX_LINE_BYTES {
                self.skipping_long_line = true;
                return Ok(Some(mem::take(text)));
            }
        }
        Ok(Some(mem::take(&mut self.unfinished_line)).filter(|last| !last.is_empty()))
    }
}

impl<R: Read> Iterator for TextChunks<R> {
    type Item = io::Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_chunk().transpose()
    }
}

/// Lets `read` go through the pieces of `input`. An error ends the pieces, and is given afterwards.
pub fn with_text<T>(
    input: impl Read,
    read: impl FnOnce(&mut dyn Iterator<Item = String>) -> T,
) -> io::Result<T> {
    let mut failure = None;
    let chunks =
        TextChunks::new(input).map_while(|chunk| chunk.map_err(|error| failure = Some(error)).ok());
    let result = read(&mut chunks.fuse());
    failure.map_or(Ok(result), Err)
}
