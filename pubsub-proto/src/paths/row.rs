//! The lines that `paths` prints.

use std::io::Write;

use super::VertexId;
use crate::append::decimal;

/// A vertex and its distance from the source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    /// The vertex.
    pub vertex: VertexId,
    /// Infinite if no path leads there.
    pub distance: f64,
}

impl Row {
    /// Appends the line `vertex distance`.
    #[inline]
    pub fn write_text(self, buffer: &mut Vec<u8>) {
        decimal(buffer, self.vertex.0);
        buffer.push(b' ');
        self.write_distance(b"Infinity", buffer);
        buffer.push(b'\n');
    }

    /// Appends a line of JSON, which has no word for infinity but `null`.
    #[inline]
    pub fn write_json(self, buffer: &mut Vec<u8>) {
        buffer.extend_from_slice(b"{\"vertex\":");
        decimal(buffer, self.vertex.0);
        buffer.extend_from_slice(b",\"distance\":");
        self.write_distance(b"null", buffer);
        buffer.extend_from_slice(b"}\n");
    }

    #[inline]
    fn write_distance(self, infinity: &[u8], buffer: &mut Vec<u8>) {
        let whole = self.distance as u64;
        if self.distance.is_infinite() {
            buffer.extend_from_slice(infinity);
        } else if whole as f64 == self.distance && whole < 1 << f64::MANTISSA_DIGITS {
            decimal(buffer, whole);
        } else {
            write!(buffer, "{}", self.distance).expect("a vector takes any bytes");
        }
    }
}
