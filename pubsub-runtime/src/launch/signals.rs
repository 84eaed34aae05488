//! Ctrl-C and SIGTERM.

use std::io;
use std::sync::{Once, mpsc};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, exit, signal_name};

use super::Voice;
use crate::Status;
use crate::io::whole_lines;

pub(super) fn listen() -> io::Result<Signals> {
    Signals::new([SIGINT, SIGTERM])
}

/// From now on a signal ends this process between two lines of its output, if `V` wants that.
pub(super) fn end_between_lines<V: Voice>(rank: u32, speaks: bool) {
    static ONCE: Once = Once::new();
    if !V::TAKES_SIGNALS {
        return;
    }
    let show_error: fn(&str) = if speaks { V::show_error } else { |_| {} };
    ONCE.call_once(|| {
        // Without a listener a signal still ends the process.
        let Ok(mut signals) = listen() else { return };
        thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                finish_writing(rank);
                die_of(signal, show_error);
            }
        });
    });
}

pub(super) fn finish_writing(rank: u32) {
    whole_lines::finish();
    if rank > 0 {
        // MPICH kills every rank as soon as one has ended, and rank 0 has the most to finish.
        thread::sleep(Duration::from_millis(200));
    }
}

pub(super) fn die_of(signal: i32, show_error: fn(&str)) -> ! {
    let name = signal_name(signal).unwrap_or("a signal");
    // Standard error may be as stuck as the output, and must not keep us alive.
    let (said, heard) = mpsc::channel();
    thread::spawn(move || {
        show_error(&format!("stopped by {name} before the run was over"));
        said.send(())
    });
    let _ = heard.recv_timeout(Duration::from_secs(1));
    // A shell can tell an interrupted command only if it dies of the signal.
    let _ = emulate_default_handler(signal);
    exit(Status::Failed as i32)
}
