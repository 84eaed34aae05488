use pubsub_proto::message::Message;
use pubsub_proto::output::{Detail, Output};
use pubsub_proto::portrait::{Place, Portrait};
use pubsub_proto::{Address, Outbox, Process, PubSub, RankCount, Tagged};

use crate::Limits;
use crate::dispatch::Dispatcher;
use crate::reader::{Lines, NextLine, TextSource};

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
}

impl<S: TextSource> Coordinator<S> {
    /// A coordinator for the events in `source`.
    pub fn new(source: S, settings: &Settings) -> Self {
        Coordinator {
            lines: Some(Lines::new(source)),
            dispatcher: Dispatcher::new(settings),
            keep_going: settings.keep_going,
        }
    }

    /// Starts a turn's worth of events, and tells whether more input is then awaited.
    fn fill_window(&mut self, out: &mut Outbox<'_, PubSub>) -> bool {
        while let Some(lines) = &mut self.lines
            && self.dispatcher.window.takes_more()
        {
            match lines.next_line() {
                NextLine::Line(number, text) => {
                    if let Err(bad_line) = self.dispatcher.start(number, text, out) {
                        self.dispatcher.refuse(bad_line);
                        self.lines.take_if(|_| !self.keep_going);
                    }
                }
                NextLine::Pending => return true,
                NextLine::End => self.lines = None,
            }
        }
        false
    }
}

impl<S: TextSource> Process<PubSub> for Coordinator<S> {
    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Outbox<'_, PubSub>) {
        let window = &mut self.dispatcher.window;
        match *message {
            Message::Ack { batch, count, wants_watermark } => {
                window.batch(batch).acknowledge(from, count, wants_watermark);
            }
            Message::Notified { batch, ref events, ref audience } => {
                window.batch(batch).record_audience(events, audience)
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
            _ => panic!("`{}` is not a message for the coordinator", message.kind()),
        }
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.dispatcher.window.advance(out);
        if out.sink_is_full() {
            return out.await_outside();
        }
        let awaits_input = self.fill_window(out);
        let window = &mut self.dispatcher.window;
        window.end_turn();
        // Some events await no message, and then no message would bring us back here.
        window.release(out);
        let has_ended = self.lines.is_none();
        if window.has_finished_batch() || (window.has_room() && !awaits_input && !has_ended) {
            out.keep_working();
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
