//! The master counter without acknowledgements, which is wrong.

use std::mem;
use std::time::Duration;

use pubsub_proto::{Address, Timer};

use super::{Detection, Detector, Link, Signal};

/// Declares termination when every worker has counted as idle for a while. Work and the "-1" that
/// it causes can take longer than any wait, so this is for watching a failure, and never for use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Naive {
    /// How long the master waits for a late "-1".
    pub wait: Duration,
}

impl Detection for Naive {
    fn for_master(&self) -> Box<dyn Detector> {
        Box::new(Tally { wait: self.wait, busy_workers: 0, wakings: 0, is_active: false })
    }

    fn for_worker(&self, master: Address) -> Box<dyn Detector> {
        Box::new(Reporter { master, is_active: false })
    }
}

struct Tally {
    wait: Duration,
    busy_workers: u32,
    /// Numbers the timers, so that a "-1" calls off the one that runs.
    wakings: u64,
    is_active: bool,
}

impl Detector for Tally {
    fn on_sent(&mut self) {
        self.is_active = true;
    }

    fn on_work(&mut self, _from: Address, _link: &mut dyn Link) {}

    fn on_signal(&mut self, _from: Address, signal: Signal, link: &mut dyn Link) {
        match signal {
            Signal::Busy => {
                self.busy_workers += 1;
                self.wakings += 1;
            }
            Signal::Idle => self.busy_workers -= 1,
            _ => panic!("{signal:?} is not a signal for the naive counter"),
        }
        if self.busy_workers == 0 {
            link.set_timer(self.wait, Timer(self.wakings));
        }
    }

    fn on_timer(&mut self, timer: Timer) {
        self.is_active &= timer != Timer(self.wakings);
    }

    fn settle(&mut self, _has_work: bool, _link: &mut dyn Link) {}

    fn is_active(&self) -> bool {
        self.is_active
    }

    fn status(&self) -> String {
        format!("busy workers: {}", self.busy_workers)
    }
}

struct Reporter {
    master: Address,
    is_active: bool,
}

impl Detector for Reporter {
    fn on_sent(&mut self) {}

    fn on_work(&mut self, _from: Address, link: &mut dyn Link) {
        if !mem::replace(&mut self.is_active, true) {
            link.send(self.master, Signal::Busy);
        }
    }

    fn on_signal(&mut self, _from: Address, signal: Signal, _link: &mut dyn Link) {
        panic!("the naive counter sends its workers nothing, but {signal:?} came");
    }

    fn settle(&mut self, has_work: bool, link: &mut dyn Link) {
        if !has_work && mem::take(&mut self.is_active) {
            link.send(self.master, Signal::Idle);
        }
    }

    fn is_active(&self) -> bool {
        self.is_active
    }
}
