//! Lets a process that is ended from outside finish the lines that it is writing.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

static WRITERS: AtomicUsize = AtomicUsize::new(0);
static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// Writes all of `lines`, or, if the process is ending, nothing, and then never returns.
pub(super) fn write(mut file: impl Write, lines: &[u8]) -> io::Result<()> {
    WRITERS.fetch_add(1, SeqCst);
    let written = (!IS_ENDING.load(SeqCst)).then(|| file.write_all(lines));
    WRITERS.fetch_sub(1, SeqCst);
    written.unwrap_or_else(|| {
        loop {
            thread::park()
        }
    })
}

/// Stops all writing for good. It waits for writes under way, but not for a reader that is stuck.
#[cfg(unix)]
pub(crate) fn finish() {
    use std::time::{Duration, Instant};
    IS_ENDING.store(true, SeqCst);
    let deadline = Instant::now() + Duration::from_secs(1);
    while WRITERS.load(SeqCst) > 0 && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(1));
    }
}
