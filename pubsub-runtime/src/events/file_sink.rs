use std::io;
use std::sync::{Arc, LazyLock};

use pubsub_proto::output::{Output, Record};
use pubsub_proto::relay::Notice;
use pubsub_proto::wording::Wording;
use pubsub_proto::{PubSub, Sink};

use super::Remark;
use super::repeats::Repeats;
use crate::io::{Inboxes, Printer};

/// How records are printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    /// A line of text each.
    Text(Arc<Wording>),
    /// A line of JSON each.
    Json,
}

impl Default for Format {
    fn default() -> Self {
        static OURS: LazyLock<Arc<Wording>> = LazyLock::new(Arc::default);
        Format::Text(OURS.clone())
    }
}

impl Format {
    /// Appends the line of an output, if it is a record.
    pub fn write(&self, output: &Output<'_>, buffer: &mut Vec<u8>) {
        if let Output::Record(line, record) = output {
            self.open_line(*line, buffer);
            self.close_line(record, buffer);
        }
    }

    #[inline]
    fn open_line(&self, event_line: u64, buffer: &mut Vec<u8>) {
        if let Format::Json = self {
            Record::open_json(event_line, buffer);
        }
    }

    /// The part of a line that depends on the record alone.
    fn close_line(&self, record: &Record<'_>, buffer: &mut Vec<u8>) {
        match self {
            Format::Text(wording) => wording.write(record, buffer),
            Format::Json => record.close_json(buffer),
        }
    }

    /// The line of an output without its line break, if it is a record.
    pub fn caption(&self, output: &Output<'_>) -> Option<String> {
        let mut line = Vec::new();
        self.write(output, &mut line);
        line.pop()?;
        String::from_utf8(line).ok()
    }
}

/// One rank's sink: rank 0 prints, and any rank may keep inboxes.
pub(super) struct FileSink<'a> {
    format: &'a Format,
    printer: Option<Printer>,
    inboxes: Option<Inboxes>,
    on_remark: &'a mut dyn FnMut(Remark<'_>),
    repeats: Option<Repeats>,
    failure: Option<io::Error>,
}

impl<'a> FileSink<'a> {
    pub(super) fn new(
        format: &'a Format,
        printer: Option<Printer>,
        inboxes: Option<Inboxes>,
        on_remark: &'a mut dyn FnMut(Remark<'_>),
    ) -> Self {
        FileSink { format, printer, inboxes, on_remark, repeats: None, failure: None }
    }

    #[inline]
    fn write(&mut self, output: &Output<'_>) -> io::Result<()> {
        match (output, &mut self.printer, &mut self.inboxes) {
            (Output::Record(line, record), Some(printer), _) => printer.print(|buffer| {
                self.format.open_line(*line, buffer);
                let repeats = self.repeats.get_or_insert_with(Repeats::new);
                repeats.write(record, buffer, |buffer| self.format.close_line(record, buffer));
            }),
            (Output::CaughtUp, Some(printer), _) => printer.hand_over(),
            (Output::BadLine(bad_line), ..) => self.remark(Remark::BadLine(bad_line))?,
            // Its line on standard output may still be in the window, so order cannot matter.
            (Output::Notice(notice @ Notice::Placed(..)), ..) => {
                (self.on_remark)(Remark::Notice(notice))
            }
            (Output::Notice(notice), ..) => self.remark(Remark::Notice(notice))?,
            (Output::Article(subscriber, article), _, Some(inboxes)) => {
                inboxes.append(*subscriber, article)
            }
            (Output::InboxClosed(subscriber), _, Some(inboxes)) => inboxes.close(*subscriber)?,
            _ => {}
        }
        Ok(())
    }

    fn remark(&mut self, remark: Remark<'_>) -> io::Result<()> {
        // On a terminal the message must follow the lines before it.
        self.printer.as_mut().map_or(Ok(()), Printer::drain)?;
        (self.on_remark)(remark);
        Ok(())
    }
}

impl Sink<PubSub> for FileSink<'_> {
    fn emit(&mut self, output: &Output<'_>) {
        if let Err(error) = self.write(output) {
            self.failure.get_or_insert(error);
        }
    }

    fn is_full(&self) -> bool {
        self.printer.as_ref().is_some_and(Printer::is_full)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.inboxes.as_mut().map_or(Ok(()), Inboxes::store_all)?;
        self.printer.as_mut().map_or(Ok(()), Printer::poll)
    }

    fn close(&mut self) -> io::Result<()> {
        let flushed = self.flush();
        flushed.and(self.printer.as_mut().map_or(Ok(()), Printer::drain))
    }

    fn caption(&self, output: &Output<'_>) -> Option<String> {
        self.format.caption(output)
    }
}
