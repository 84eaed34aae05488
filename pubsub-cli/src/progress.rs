//! Shows on a terminal how far a long run to a file has come.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};
use pubsub_runtime::io::{Gauge, Streams};

/// A run that ends sooner shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);
/// Piped input may be typed, and then a line of progress would be in the way.
const MORE_THAN_TYPING_MAKES: u64 = 1 << 20;

/// The line goes away when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// Shows nothing unless the output is a file and standard error is a terminal.
    pub fn of(streams: Option<&Streams>) -> Self {
        let streams = streams.filter(|_| io::stderr().is_terminal());
        let bar = ProgressBar::hidden();
        let painter = streams.and_then(|streams| {
            let output = Gauge::of(&streams.output)?;
            let input = streams.input.as_ref().and_then(Gauge::of);
            let ((stop, stopped), bar) = (mpsc::channel(), bar.clone());
            let painter = thread::spawn(move || {
                let mut pause = DELAY;
                while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    paint(&bar, input.as_ref(), &output);
                    pause = INTERVAL;
                }
            });
            Some((stop, painter))
        });
        Progress { bar, painter }
    }

    /// Takes the line away while `print` writes to standard error.
    pub fn aside(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }
}

fn paint(bar: &ProgressBar, input: Option<&Gauge>, output: &Gauge) {
    let template = match input {
        Some(input) => {
            bar.set_length(input.length());
            bar.set_position(input.position());
            "{wide_bar} {percent}% read, {msg} written, {eta} left"
        }
        None if output.position() < MORE_THAN_TYPING_MAKES => return,
        None => "{msg} written in {elapsed}",
    };
    if bar.is_hidden() {
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.set_message(HumanBytes(output.position()).to_string());
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
            self.bar.finish_and_clear();
        }
    }
}
