//! Values to bytes and back. No other module names the serialisation library.

use bincode::config::{self, Config};
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
use serde::{Deserialize, Serialize};

/// The size of the largest message. It also bounds what a damaged length can allocate.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Bytes that are not a message of this version of the program.
#[derive(Debug, thiserror::Error)]
pub enum WireError {
    /// The frame does not begin with our mark.
    #[error("a frame comes from another program, or from another version of this one")]
    Foreign,
    /// The frame ends inside a message.
    #[error("a frame is cut short")]
    Truncated,
    /// The message does not decode.
    #[error("a message is damaged: {0}")]
    Damaged(String),
}

fn format() -> impl Config {
    config::standard().with_limit::<MAX_MESSAGE_BYTES>()
}

struct Append<'a>(&'a mut Vec<u8>);

impl Writer for Append<'_> {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}

/// Appends the encoding of `value` to `buffer`.
///
/// # Panics
/// If the type's `Serialize` fails, or writes a sequence of unknown length.
#[inline]
pub fn encode<T: Serialize>(value: &T, buffer: &mut Vec<u8>) {
    bincode::serde::encode_into_writer(value, Append(buffer), format())
        .expect("a message type must be plain data");
}

/// Decodes a value that fills `bytes`, and may borrow from them.
#[inline]
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, WireError> {
    match bincode::serde::borrow_decode_from_slice(bytes, format()) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err(WireError::Damaged("bytes follow its end".to_owned())),
        Err(error) => Err(WireError::Damaged(error.to_string())),
    }
}
