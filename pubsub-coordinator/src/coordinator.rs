use pubsub_proto::message::Message;
use pubsub_proto::output::{Detail, Output};
use pubsub_proto::portrait::{Place, Portrait};
use pubsub_proto::relay::Delivery;
use pubsub_proto::{Address, Outbox, Process, PubSub, Rank, RankCount, Tagged, Timer};

use crate::Limits;
use crate::dispatch::{Dispatcher, Hitch};
use crate::reader::{Lines, NextLine, TextSource};
use crate::relay::Step;

/// How a file is run.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The ranks that nodes are placed on.
    pub ranks: RankCount,
    /// How much may be in flight.
    pub limits: Limits,
    /// Chooses the publisher at which each `L` starts.
    pub seed: u64,
    /// Whether the lines after a bad one are run.
    pub keep_going: bool,
    /// The optional output that is wanted.
    pub detail: Detail,
}

impl Settings {
    /// The defaults, with all optional output.
    pub fn new(ranks: RankCount) -> Self {
        Settings {
            ranks,
            limits: Limits::default(),
            seed: 0,
            keep_going: false,
            detail: Detail::FULL,
        }
    }
}

/// Runs an event file, with the meaning of one event at a time.
#[derive(Debug)]
pub struct Coordinator<S> {
    /// `None` once the file has ended, or a bad line has stopped it.
    lines: Option<Lines<S>>,
    dispatcher: Dispatcher,
    keep_going: bool,
    /// The number of the last line that was read.
    line: u64,
    /// That line, if it waits for the network's launch.
    held: Option<String>,
    is_wound_up: bool,
}

impl<S: TextSource> Coordinator<S> {
    /// A coordinator for the events in `source`.
    pub fn new(source: S, settings: &Settings) -> Self {
        Coordinator {
            lines: Some(Lines::new(source)),
            dispatcher: Dispatcher::new(settings),
            keep_going: settings.keep_going,
            line: 0,
            held: None,
            is_wound_up: false,
        }
    }

    /// Starts a turn's worth of events, and tells whether more input is then awaited.
    fn fill_window(&mut self, out: &mut Outbox<'_, PubSub>) -> bool {
        while let Some(lines) = &mut self.lines
            && self.dispatcher.window.takes_more()
            && !self.dispatcher.office.is_busy()
        {
            let held = self.held.take();
            let next = held
                .as_ref()
                .map_or_else(|| lines.next_line(), |text| NextLine::Line(self.line, text));
            let is_good = match next {
                NextLine::Line(number, text) => {
                    self.line = number;
                    match self.dispatcher.start(number, text, out) {
                        Ok(()) => true,
                        Err(Hitch::Bad(bad_line)) => {
                            self.dispatcher.refuse(bad_line);
                            false
                        }
                        Err(Hitch::NetworkIsDue) => {
                            self.held = Some(text.to_owned());
                            self.dispatcher.launch(number)
                        }
                    }
                }
                NextLine::Pending => return true,
                NextLine::End => {
                    self.lines = None;
                    !self.dispatcher.roster.is_network_due(None)
                        || self.dispatcher.launch(self.line)
                }
            };
            if !is_good && !self.keep_going {
                self.lines = None;
            }
        }
        false
    }

    /// Moves the event that runs alone on, or begins the waiting that the limit or the end needs.
    fn attend_to_office(&mut self, out: &mut Outbox<'_, PubSub>) {
        let Dispatcher { office, roster, .. } = &mut self.dispatcher;
        if self.lines.is_some() {
            office.keep_the_limit(self.line - u64::from(self.held.is_some()), roster.atlas());
        } else if !office.is_busy()
            && !std::mem::replace(&mut self.is_wound_up, true)
            && roster.lets_articles_wait()
        {
            self.dispatcher.plan(self.line, Step::for_end());
        }
        if self.dispatcher.take_steps(out) {
            self.lines = None;
        }
    }
}

impl<S: TextSource> Process<PubSub> for Coordinator<S> {
    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Outbox<'_, PubSub>) {
        let Dispatcher { window, office, roster, .. } = &mut self.dispatcher;
        match *message {
            Message::Ack { batch, count, wants_watermark } => {
                window.batch(batch).acknowledge(from, count, wants_watermark);
            }
            Message::Notified { batch, ref events, ref audience } => {
                window.batch(batch).await_audience(events, audience)
            }
            Message::Subscribed { stamp, .. }
            | Message::Left { stamp, .. }
            | Message::PublisherCounts { stamp, .. }
            | Message::SubscriberCounts { stamp, .. } => {
                window.batch(stamp.batch).record(stamp.index, from, message);
            }
            Message::Entered { batch, publisher, ref audience } => {
                window.batch(batch).contest().note_entry(publisher, audience);
                out.send(from, &Message::Receipt);
            }
            Message::Traffic { batch, node, ref traffic } => {
                let batch = window.batch(batch);
                batch.due.reports -= usize::from(batch.contest().is_ended_by(node, traffic));
            }
            Message::Delivery(ref delivery) => match **delivery {
                Delivery::Booked { batch, ref events, ref audience, bytes, bytes_a_copy } => {
                    window.batch(batch).record_audience(events, audience);
                    office.book(from, bytes, bytes_a_copy * roster.pullers_among(audience));
                }
                _ => office.on_message(from, delivery, roster.atlas(), out),
            },
            _ => panic!("`{}` is not a message for the coordinator", message.kind()),
        }
    }

    fn on_timer(&mut self, timer: Timer, out: &mut Outbox<'_, PubSub>) {
        self.dispatcher.office.on_timer(timer, self.dispatcher.roster.atlas(), out);
    }

    fn on_lost_rank(&mut self, rank: Rank, _out: &mut Outbox<'_, PubSub>) -> bool {
        let Dispatcher { window, office, roster, .. } = &mut self.dispatcher;
        office.survives(rank, roster.lose(rank), roster.atlas()) && !window.has_leaver_on(rank)
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.dispatcher.window.advance(out);
        if out.sink_is_full() {
            return out.await_outside();
        }
        self.attend_to_office(out);
        let awaits_input = self.fill_window(out);
        let Dispatcher { window, office, .. } = &mut self.dispatcher;
        window.end_turn();
        // Some events await no message, and then no message would bring us back here.
        window.release(out);
        let has_ended = self.lines.is_none();
        let can_go_on = match office.is_busy() {
            true => office.has_next_step() && window.is_empty(),
            false if has_ended => !self.is_wound_up,
            false => window.has_room() && !awaits_input,
        };
        if window.has_finished_batch() || can_go_on {
            out.keep_working();
        } else if office.is_busy() {
            if office.is_waiting_for_time() {
                out.emit(&Output::CaughtUp);
            }
        } else if awaits_input {
            out.await_outside();
            if window.is_empty() {
                out.emit(&Output::CaughtUp);
            }
        } else if has_ended && window.is_empty() {
            out.finish();
        }
    }

    fn portrait(&self) -> Portrait {
        Portrait { name: "coordinator".to_owned(), place: Place::Hub, ..Portrait::default() }
    }
}
