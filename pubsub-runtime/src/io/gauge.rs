use std::fs::File;
use std::io::Seek;

use super::Stream;

/// Tells from any thread how far a file has been read or written, at no cost to whoever does it.
#[derive(Debug)]
pub struct Gauge(File);

impl Gauge {
    /// `None` for a pipe, a terminal or a device.
    pub fn of(stream: &Stream) -> Option<Self> {
        stream.file.metadata().ok()?.is_file().then_some(())?;
        stream.file.try_clone().ok().map(Gauge)
    }

    /// The bytes up to where the stream is now.
    pub fn position(&self) -> u64 {
        (&self.0).stream_position().unwrap_or_default()
    }

    /// The bytes in the file.
    pub fn length(&self) -> u64 {
        self.0.metadata().map_or(0, |metadata| metadata.len())
    }
}
