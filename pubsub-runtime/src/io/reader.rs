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
