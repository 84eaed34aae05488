//! All ranks on one thread, one message at a time, with the delays that a seed picks.
//!
//! Messages between one pair of nodes stay in order. Nothing else does, not even between two nodes
//! of one rank.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::Duration;

use hashbrown::HashMap;
use pubsub_proto::frame::read_letters;
use pubsub_proto::{Address, Protocol, Sink};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::host::Origin;
use super::{Cast, Host, Report, Watch};
use crate::Error;

/// The delays of one run. The same schedule and job always give the same run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// Picks every delay.
    pub seed: u64,
    /// A message takes from 1 microsecond to this long. Each pair of nodes has its own pace.
    pub max_delay_us: u32,
    /// Of a thousand messages, this many find their receiver stalled.
    pub stalls_per_mille: u32,
    /// A stalled node takes nothing in for up to this long.
    pub max_stall_us: u32,
    /// The run fails after this many calls of handlers.
    pub max_steps: u64,
}

impl Schedule {
    /// A schedule whose every parameter comes from `seed`. No message takes longer than
    /// [`Self::LONGEST_DRAWN_DELAY`].
    pub fn drawn(seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
        Schedule {
            seed,
            max_delay_us: 1 << random.random_range(1..=10),
            stalls_per_mille: [0, 0, 5, 50][random.random_range(0..4u32) as usize],
            max_stall_us: 1 << random.random_range(6..=13),
            max_steps: 200_000_000,
        }
    }

    /// An upper bound on a message's delay, stalls included, under [`Self::drawn`].
    pub const LONGEST_DRAWN_DELAY: Duration = Duration::from_millis(10);
}

/// Runs a job under `schedule`. The report comes with a failure too, since its trace shows why.
pub fn run<'a, P: Protocol>(
    cast: Cast<'a, P>,
    sink: &'a mut dyn Sink<P>,
    watch: &Watch,
    schedule: &Schedule,
) -> (Report, Result<(), Error>) {
    let mut host = Host::new(cast, sink, watch, 1);
    let mut network = Network::new(schedule);
    let driven = panic::catch_unwind(AssertUnwindSafe(|| network.drive(&mut host))).unwrap_or_else(
        |payload| {
            let text = payload
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(payload.downcast_ref::<&str>().copied());
            Err(Error::Panicked(text.unwrap_or("no reason was given").to_owned()))
        },
    );
    let (mut report, closed) = host.close();
    report.undelivered += network.left_behind;
    (report, driven.and(closed))
}

type Microseconds = u64;

struct Network<'s> {
    schedule: &'s Schedule,
    random: Xoshiro256PlusPlus,
    now: Microseconds,
    /// The time, a number that keeps ties in order, and the place in `steps`.
    agenda: BinaryHeap<Reverse<(Microseconds, u64, u32)>>,
    steps: Vec<Option<Step>>,
    free_places: Vec<u32>,
    planned: u64,
    channels: HashMap<(Address, Address), Channel>,
    stalled_until: HashMap<Address, Microseconds>,
    left_behind: u64,
    spare_frame: Vec<u8>,
    due_idle: Vec<Address>,
}

struct Channel {
    max_delay_us: u32,
    last_arrival: Microseconds,
}

enum Step {
    Deliver(Origin, Address, Rc<[u8]>),
    Idle(Address),
}

impl<'s> Network<'s> {
    fn new(schedule: &'s Schedule) -> Self {
        Network {
            schedule,
            random: Xoshiro256PlusPlus::seed_from_u64(schedule.seed),
            now: 0,
            agenda: BinaryHeap::new(),
            steps: Vec::new(),
            free_places: Vec::new(),
            planned: 0,
            channels: HashMap::new(),
            stalled_until: HashMap::new(),
            left_behind: 0,
            spare_frame: Vec::new(),
            due_idle: Vec::new(),
        }
    }

    fn drive<P: Protocol>(&mut self, host: &mut Host<'_, P>) -> Result<(), Error> {
        host.start();
        for _ in 0..self.schedule.max_steps {
            self.collect(host)?;
            if let Some(finisher) = host.finisher() {
                return self.wind_up(host, finisher);
            }
            let next_step = self.agenda.peek().map(|Reverse((time, ..))| *time);
            let next_timer =
                host.next_timer().map(|due| due.as_nanos().div_ceil(1000) as Microseconds);
            self.now = next_step.into_iter().chain(next_timer).min().ok_or(Error::Deadlock)?;
            host.set_time(Duration::from_micros(self.now));
            if next_step == Some(self.now) {
                match self.next_step().expect("a step is due") {
                    Step::Deliver(origin, to, payload) => {
                        host.deliver(origin, std::iter::once(to), &payload)?
                    }
                    Step::Idle(address) => host.idle(address),
                }
            }
        }
        Err(Error::Endless(self.schedule.max_steps))
    }

    /// Delivers what the finisher had sent, as the other engines do, and counts the rest.
    fn wind_up<P: Protocol>(
        &mut self,
        host: &mut Host<'_, P>,
        finisher: Address,
    ) -> Result<(), Error> {
        while let Some(step) = self.next_step() {
            match step {
                Step::Deliver(origin, to, payload) if origin.0 == finisher => {
                    host.deliver(origin, std::iter::once(to), &payload)?;
                }
                Step::Deliver(..) => self.left_behind += 1,
                Step::Idle(_) => {}
            }
        }
        Ok(())
    }

    /// Plans what the last handlers have sent and asked for.
    fn collect<P: Protocol>(&mut self, host: &mut Host<'_, P>) -> Result<(), Error> {
        if let Some((_, frame)) = host.post().take(|| mem::take(&mut self.spare_frame)) {
            read_letters(&frame, |route, payload| {
                let payload = Rc::<[u8]>::from(payload);
                for to in route.receivers() {
                    let arrival = self.arrival(route.from, to);
                    self.plan(
                        arrival,
                        Step::Deliver((route.from, route.chapter), to, payload.clone()),
                    );
                }
                Ok(())
            })?;
            self.spare_frame = frame;
        }
        host.take_due_idle(&mut self.due_idle);
        while let Some(address) = self.due_idle.pop() {
            // Late at times, so that other messages come first and are acknowledged together.
            let pause = self.random.random_range(0..=self.schedule.max_delay_us / 4);
            self.plan(self.now + 1 + Microseconds::from(pause), Step::Idle(address));
        }
        Ok(())
    }

    fn arrival(&mut self, from: Address, to: Address) -> Microseconds {
        let Network { schedule, random, now, .. } = self;
        if schedule.stalls_per_mille > 0 && random.random_range(0..1000) < schedule.stalls_per_mille
        {
            let stall = random.random_range(0..=schedule.max_stall_us);
            self.stalled_until.insert(to, *now + Microseconds::from(stall));
        }
        let channel = self.channels.entry((from, to)).or_insert_with(|| Channel {
            max_delay_us: (schedule.max_delay_us >> random.random_range(0..4u32)).max(1),
            last_arrival: 0,
        });
        let travelled = *now + Microseconds::from(random.random_range(1..=channel.max_delay_us));
        let awake = self.stalled_until.get(&to).copied().unwrap_or(0);
        channel.last_arrival = channel.last_arrival.max(travelled).max(awake);
        channel.last_arrival
    }

    fn plan(&mut self, time: Microseconds, step: Step) {
        let place = self.free_places.pop().unwrap_or_else(|| {
            self.steps.push(None);
            self.steps.len() as u32 - 1
        });
        self.steps[place as usize] = Some(step);
        self.planned += 1;
        self.agenda.push(Reverse((time, self.planned, place)));
    }

    fn next_step(&mut self) -> Option<Step> {
        let Reverse((_, _, place)) = self.agenda.pop()?;
        self.free_places.push(place);
        self.steps[place as usize].take()
    }
}
