//! All ranks on one thread, with no delays and in virtual time.

use std::mem;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use pubsub_proto::Protocol;

use super::{Host, Report};
use crate::Error;

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

pub(super) fn waker() -> Waker {
    Arc::new(Unpark(thread::current())).into()
}

pub(super) fn run<P: Protocol>(mut host: Host<'_, P>) -> Result<Report, Error> {
    let driven = drive(&mut host);
    let (report, closed) = host.close();
    driven.and(closed).map(|()| report)
}

fn drive<P: Protocol>(host: &mut Host<'_, P>) -> Result<(), Error> {
    let mut spare = Vec::new();
    let mut now = Duration::ZERO;
    host.start();
    loop {
        host.end_turn()?;
        let is_last_turn = host.finisher().is_some();
        if let Some((_, frame)) = host.post().take(|| mem::take(&mut spare)) {
            host.deliver_frame(&frame)?;
            spare = frame;
        } else if !is_last_turn && !host.has_work() {
            now +=
                wait(host.next_timer().map(|due| due.saturating_sub(now)), host.awaits_outside())?;
            host.set_time(now);
        }
        if is_last_turn {
            return Ok(());
        }
    }
}

/// Lets time pass when no message is on its way: really only if the outside is awaited.
fn wait(next_timer: Option<Duration>, awaits_outside: bool) -> Result<Duration, Error> {
    if !awaits_outside {
        return next_timer.ok_or(Error::Deadlock);
    }
    let asleep_at = Instant::now();
    match next_timer {
        Some(delay) => thread::park_timeout(delay),
        None => thread::park(),
    }
    Ok(next_timer.map_or(Duration::ZERO, |delay| delay.min(asleep_at.elapsed())))
}
