use std::io::{self, Write};
use std::mem;
use std::sync::mpsc::{self, Receiver, Sender};
use std::task::Waker;
use std::thread;
use std::time::{Duration, Instant};

const BUFFER_BYTES: usize = 128 << 10;
/// With this many buffers unwritten, the printer is full.
const MAX_UNWRITTEN: usize = 16;
/// A slow run still shows its lines this often.
const LONGEST_DELAY: Duration = Duration::from_millis(20);

/// Writes whole lines on a thread of its own, so that a slow reader stalls no message or timer.
#[derive(Debug)]
pub struct Printer {
    buffer: Vec<u8>,
    to_thread: Sender<Vec<u8>>,
    /// Each buffer comes back once it is written. An error is the thread's last word.
    from_thread: Receiver<io::Result<Vec<u8>>>,
    unwritten: usize,
    spares: Vec<Vec<u8>>,
    handed_over_at: Instant,
}

impl Printer {
    /// Starts the thread, which wakes `waker` after each write.
    pub fn spawn(mut output: impl Write + Send + 'static, waker: Waker) -> Self {
        let (to_thread, buffers) = mpsc::channel::<Vec<u8>>();
        let (results, from_thread) = mpsc::channel();
        thread::spawn(move || {
            for buffer in buffers {
                let result = output.write_all(&buffer).map(|()| buffer);
                let has_failed = result.is_err() | results.send(result).is_err();
                waker.wake_by_ref();
                if has_failed {
                    break;
                }
            }
        });
        Printer {
            buffer: Vec::new(),
            to_thread,
            from_thread,
            unwritten: 0,
            spares: Vec::new(),
            handed_over_at: Instant::now(),
        }
    }

    /// Prints the whole lines that `write` appends.
    #[inline]
    pub fn print(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.buffer);
        if self.buffer.len() >= BUFFER_BYTES {
            self.hand_over();
        }
    }

    /// Has all lines so far written without delay.
    pub fn hand_over(&mut self) {
        if !self.buffer.is_empty() {
            let buffer = mem::replace(&mut self.buffer, self.spares.pop().unwrap_or_default());
            // If the thread has ended, its error waits in `from_thread`.
            let _ = self.to_thread.send(buffer);
            self.unwritten += 1;
            self.handed_over_at = Instant::now();
        }
    }

    /// Whether the caller should stop making lines for now.
    pub fn is_full(&self) -> bool {
        self.unwritten >= MAX_UNWRITTEN
    }

    /// Takes in the thread's news without waiting, and hands over lines that have waited long.
    pub fn poll(&mut self) -> io::Result<()> {
        if !self.buffer.is_empty() && self.handed_over_at.elapsed() > LONGEST_DELAY {
            self.hand_over();
        }
        while let Ok(result) = self.from_thread.try_recv() {
            self.take_back(result?);
        }
        Ok(())
    }

    /// Waits until all lines are written.
    pub fn drain(&mut self) -> io::Result<()> {
        self.hand_over();
        while self.unwritten > 0
            && let Ok(result) = self.from_thread.recv()
        {
            self.take_back(result?);
        }
        Ok(())
    }

    fn take_back(&mut self, mut buffer: Vec<u8>) {
        self.unwritten -= 1;
        buffer.clear();
        self.spares.push(buffer);
    }
}
