//! A relay, and the two ends of the streams that cross relays.
//!
//! A hop's acknowledgement only judges the link: a relay may crash with parcels that it has
//! acknowledged. What keeps the promise is the [`Courier`], which holds every article at its
//! publisher until the subscriber's own [`Mailbox`] has answered for it.

mod courier;
mod duty;
mod mailbox;
mod master;
mod neighbour;
mod standby;
mod stream;

use std::time::Duration;

use pubsub_proto::message::Message;
use pubsub_proto::output::Output;
use pubsub_proto::portrait::{Mood, Place, Portrait};
use pubsub_proto::relay::{Delivery, Recovery, Site, TICK};
use pubsub_proto::{Address, Outbox, Process, PubSub, Timer};

pub(crate) use self::courier::Courier;
use self::duty::Duty;
pub(crate) use self::mailbox::{Mailbox, Piece};
use self::standby::Standby;

type Out<'a, 'b> = &'a mut Outbox<'b, PubSub>;

fn recovered(step: Recovery, out: Out) {
    out.emit(&Output::Recovery(step));
}

/// One of a relay's two copies. It is cold until the registry posts it.
#[derive(Debug)]
pub struct Relay {
    site: Site,
    /// `None` in the primary.
    standby: Option<Standby>,
    has_claimed: bool,
    duty: Option<Duty>,
    next_tick: Duration,
}

impl Relay {
    /// A primary, or a standby that `watches` one.
    pub fn new(site: Site, watches: Option<Address>) -> Self {
        Relay {
            site,
            standby: watches.map(Standby::new),
            has_claimed: false,
            duty: None,
            next_tick: Duration::ZERO,
        }
    }

    /// Asks for the job, and tells whether that was needed.
    fn claim(&mut self, out: Out) -> bool {
        let is_needed = self.duty.is_none() && !self.has_claimed;
        if is_needed {
            self.has_claimed = true;
            out.send(Address::COORDINATOR, &Delivery::Claim(self.site.relay).into());
        }
        is_needed
    }

    fn await_tick(&mut self, out: Out) {
        self.next_tick = out.now() + TICK;
        out.set_timer(TICK, Timer(0));
    }
}

impl Process<PubSub> for Relay {
    fn on_start(&mut self, out: Out) {
        self.await_tick(out);
    }

    fn on_message(&mut self, from: Address, message: &Message<'_>, out: Out) {
        match *message.delivery().expect("a relay takes no part in subscriptions") {
            Delivery::StartRelay { .. } => {}
            Delivery::KeepAlive { beat } => {
                out.send(from, &Delivery::Alive { beat }.into());
                // A primary without its job has restarted, or was suspected falsely.
                self.claim(out);
            }
            Delivery::Alive { beat } => {
                self.standby.iter_mut().for_each(|standby| standby.hear(beat, out));
            }
            Delivery::Posting(ref posting) => {
                self.has_claimed = false;
                self.duty = Some(Duty::begin(posting, self.duty.take(), out));
            }
            Delivery::Relieve => {
                self.duty = None;
                self.standby.iter_mut().for_each(Standby::resume);
            }
            ref other => self.duty.iter_mut().for_each(|duty| duty.on_message(from, other, out)),
        }
    }

    fn on_timer(&mut self, _timer: Timer, out: Out) {
        // An early timer was set before a crash.
        let Some(lateness) = out.now().checked_sub(self.next_tick) else { return };
        self.await_tick(out);
        if self.standby.as_mut().is_some_and(|standby| standby.beat(out)) && self.claim(out) {
            self.standby.iter_mut().for_each(Standby::suspect);
        }
        self.duty.iter_mut().for_each(|duty| duty.tick(lateness, out));
    }

    fn on_idle(&mut self, out: Out) {
        self.duty.iter_mut().for_each(|duty| duty.on_idle(out));
    }

    fn portrait(&self) -> Portrait {
        let is_standby = self.standby.is_some();
        let Site { region, relay } = self.site;
        let mut portrait = Portrait {
            name: format!("{} {relay}", if is_standby { "standby" } else { "relay" }),
            place: Place::Station { region: region.0, station: relay.0, is_standby },
            status: "cold".to_owned(),
            ..Portrait::default()
        };
        if let Some(duty) = &self.duty {
            portrait.mood = Mood::Active;
            duty.paint(&mut portrait);
        }
        portrait
    }
}
