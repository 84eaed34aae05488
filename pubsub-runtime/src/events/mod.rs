//! Runs an event file: the wiring of coordinator, publishers and subscribers to an engine.

mod file_sink;
mod repeats;
mod transcript;
pub mod wording_file;

use std::io::ErrorKind;
use std::path::Path;

use pubsub_coordinator::Coordinator;
use pubsub_coordinator::reader::TextSource;
pub use pubsub_coordinator::{Limits, Settings};
use pubsub_node::Relay;
use pubsub_proto::event::BadLine;
use pubsub_proto::message::Message;
use pubsub_proto::output::Detail;
use pubsub_proto::relay::{Delivery, Notice};
use pubsub_proto::{Address, Process, PubSub};

use self::file_sink::FileSink;
pub use self::file_sink::Format;
pub use self::transcript::Transcript;
use crate::Error;
use crate::engine::{Cast, Engine, Fallible, Report, Watch};
use crate::io::{Inboxes, Printer, Reader, Streams};

/// The nodes of a run. The process that hosts rank 0 gives the `source` of events.
pub fn cast<'a>(source: Option<impl TextSource + 'a>, settings: &Settings) -> Cast<'a, PubSub> {
    let mut cast = Cast { nodes: Vec::new(), spawner: Box::new(|message| spawn(message)) };
    if let Some(source) = source {
        cast.add(Address::COORDINATOR, Coordinator::new(source, settings));
    }
    cast
}

fn spawn(message: &Message<'_>) -> Option<Box<dyn Process<PubSub>>> {
    match message.delivery() {
        Some(&Delivery::StartRelay { site, watches }) => {
            Some(Box::new(Fallible::new(move || Relay::new(site, watches))))
        }
        _ => pubsub_node::spawn(message),
    }
}

/// What a run has to say on rank 0, apart from its results.
#[derive(Clone, Copy, Debug)]
pub enum Remark<'a> {
    /// A line was not run.
    BadLine(&'a BadLine),
    /// Something about reliable delivery.
    Notice(&'a Notice),
}

/// A run from a file to files.
#[derive(Debug)]
pub struct FileRun<'a> {
    /// How much may be in flight.
    pub limits: Limits,
    /// See [`Settings::seed`].
    pub seed: u64,
    /// See [`Settings::keep_going`].
    pub keep_going: bool,
    /// How results are printed.
    pub format: &'a Format,
    /// The directory for the subscribers' inboxes, if they are kept.
    pub inbox: Option<&'a Path>,
    /// What to observe.
    pub watch: &'a Watch,
}

impl FileRun<'_> {
    /// Plays this process's part. `streams` are rank 0's, and only there is `on_remark` called.
    pub fn run(
        &self,
        engine: &mut Engine,
        streams: Option<Streams>,
        on_remark: &mut dyn FnMut(Remark<'_>),
    ) -> Result<Report, Error> {
        let inboxes = self.inbox.map(Inboxes::create).transpose()?;
        let (input, output) = streams.map(|streams| (streams.input, streams.output)).unzip();
        let (reader, reading) =
            input.flatten().map(|input| Reader::spawn(input, engine.waker())).unzip();
        let printer = output.map(|output| Printer::spawn(output, engine.waker()));
        let mut sink = FileSink::new(self.format, printer, inboxes, on_remark);
        let settings = Settings {
            ranks: engine.ranks(),
            limits: self.limits,
            seed: self.seed,
            keep_going: self.keep_going,
            detail: Detail {
                articles: self.inbox.is_some(),
                categories: *self.format == Format::Json,
            },
        };
        let report = match engine.run(cast(reader, &settings), &mut sink, self.watch) {
            // Whoever reads our output, such as `head`, has all that it wants.
            Err(Error::Io(error))
                if error.kind() == ErrorKind::BrokenPipe && self.inbox.is_none() =>
            {
                return Err(Error::OutputClosed);
            }
            result => result?,
        };
        reading.map(|reading| reading.finish()).transpose()?;
        Ok(report)
    }
}
