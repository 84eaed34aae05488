//! Values to bytes and back. No other module names the serialisation library.

use bincode::config::{self, Config};
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
use bincode::serde::BorrowedSerdeDecoder;
use serde::{Deserialize, Deserializer, Serialize};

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
    // Numbers of fixed width take more bytes, but no branches, which on balance is faster.
    config::standard().with_fixed_int_encoding().with_limit::<MAX_MESSAGE_BYTES>()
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
    write(value, buffer).expect("a message type must be plain data");
}

/// As [`encode`], for a type of the user's. The error says why it has no encoding.
pub fn try_encode<T: Serialize + ?Sized>(value: &T, buffer: &mut Vec<u8>) -> Result<(), String> {
    write(&value, buffer).map_err(|error| error.to_string())
}

#[inline(always)]
fn write<T: Serialize>(value: &T, buffer: &mut Vec<u8>) -> Result<(), EncodeError> {
    bincode::serde::encode_into_writer(value, Append(buffer), format())
}

/// Decodes a value that fills `bytes`, and may borrow from them.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, WireError> {
    let mut decoder = BorrowedSerdeDecoder::from_slice(bytes, format(), ());
    let value = T::deserialize(decoder.as_deserializer()).map_err(|error| damaged(&error))?;
    expect_end(decoder.as_deserializer()).map(|()| value)
}

/// As [`decode`], but lends the value where it was built. Moving a message that has just been
/// written field by field takes longer than decoding it.
#[inline(always)]
pub fn with_decoded<'a, T: Deserialize<'a>>(
    bytes: &'a [u8],
    borrow: impl FnOnce(&T) -> Result<(), WireError>,
) -> Result<(), WireError> {
    let mut decoder = BorrowedSerdeDecoder::from_slice(bytes, format(), ());
    match &T::deserialize(decoder.as_deserializer()) {
        Ok(value) => expect_end(decoder.as_deserializer()).and_then(|()| borrow(value)),
        Err(error) => Err(damaged(error)),
    }
}

#[inline(always)]
fn expect_end<'a>(rest: impl Deserializer<'a>) -> Result<(), WireError> {
    u8::deserialize(rest).map_or(Ok(()), |_| Err(damaged(&"bytes follow its end")))
}

#[cold]
fn damaged(why: &dyn std::fmt::Display) -> WireError {
    WireError::Damaged(why.to_string())
}
