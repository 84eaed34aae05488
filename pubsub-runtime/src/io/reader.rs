use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::task::{Poll, Waker};
use std::{iter, thread};

use pubsub_coordinator::reader::{TextSource, with_text};

const QUEUE_PLACES: usize = 32;
/// A chunk takes one more place for each of these, so that long lines do not fill the memory.
const BYTES_A_PLACE: usize = 256 << 10;

/// Text that a thread reads ahead, by a bounded amount. A read error ends the text.
#[derive(Debug)]
pub struct Reader(Receiver<String>);

/// Tells after the run whether a [`Reader`] saw the true end of its input.
#[derive(Debug)]
pub struct ReaderHandle(Receiver<io::Error>);

impl Reader {
    /// Starts the thread. It is never joined, since a read of a terminal cannot be called off.
    pub fn spawn(input: impl Read + Send + 'static, waker: Waker) -> (Self, ReaderHandle) {
        let (chunks, received) = mpsc::sync_channel(QUEUE_PLACES);
        let (errors, error) = mpsc::channel();
        thread::spawn(move || {
            let read = with_text(input, |text| {
                let padded = text.flat_map(|chunk| {
                    let padding = iter::repeat_n(String::new(), chunk.len() / BYTES_A_PLACE);
                    iter::once(chunk).chain(padding)
                });
                padded
                    .map_while(|chunk| chunks.send(chunk).ok())
                    .for_each(|()| waker.wake_by_ref());
            });
            // Before the end of the text can be seen. If the run is over, nobody asks.
            let _ = read.map_err(|error| errors.send(error));
            drop(chunks);
            waker.wake();
        });
        (Reader(received), ReaderHandle(error))
    }
}

impl TextSource for Reader {
    fn poll_chunk(&mut self) -> Poll<Option<String>> {
        match self.0.try_recv() {
            Ok(chunk) => Poll::Ready(Some(chunk)),
            Err(TryRecvError::Disconnected) => Poll::Ready(None),
            Err(TryRecvError::Empty) => Poll::Pending,
        }
    }
}

impl ReaderHandle {
    /// The error that ended the text, if one did.
    pub fn finish(self) -> io::Result<()> {
        self.0.try_recv().map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE_BYTES: usize = 4 << 20;

    /// Endless long lines. It says when it begins one.
    struct LongLines {
        left: usize,
        begun: mpsc::Sender<()>,
    }

    impl Read for LongLines {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            if self.left == 0 {
                self.left = LINE_BYTES;
                self.begun.send(()).map_err(io::Error::other)?;
                return b"\n".as_slice().read(buffer);
            }
            let length = io::repeat(b'x').take(self.left as u64).read(buffer)?;
            self.left -= length;
            Ok(length)
        }
    }

    #[test]
    fn long_lines_are_read_ahead_by_bytes_and_not_by_their_number() {
        let (begun, lines) = mpsc::channel();
        let _reader = Reader::spawn(LongLines { left: 0, begun }, Waker::noop().clone());
        lines.recv().unwrap();
        let pause = std::time::Duration::from_millis(300);
        let ahead = iter::from_fn(|| lines.recv_timeout(pause).ok()).count();
        assert!(ahead * LINE_BYTES <= 2 * QUEUE_PLACES * BYTES_A_PLACE, "{ahead} lines");
    }
}
