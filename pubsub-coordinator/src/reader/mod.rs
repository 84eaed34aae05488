//! From the bytes of a file to events: [`TextChunks`] decodes, [`Lines`] splits and numbers, and
//! [`parse`] reads one line.

mod delivery;
mod fields;
mod lines;
mod parse;
mod text;

pub(crate) use fields::is_separator;
pub use lines::{Lines, NextLine, TextSource};
pub use parse::parse;
pub(crate) use parse::usual_article;
pub use text::{MAX_LINE_BYTES, NOT_TEXT, TextChunks, with_text};
