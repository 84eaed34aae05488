use std::borrow::Cow;
use std::collections::BTreeMap;

use pubsub_proto::event::BadLine;
use pubsub_proto::output::Output;
use pubsub_proto::relay::{Notice, Stranded};
use pubsub_proto::{PubSub, Sink, SubscriberId};

use super::Format;

/// A sink that keeps a run's output in memory, with the bytes that files would have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    format: Format,
    /// The printed lines.
    pub printed: Vec<u8>,
    /// The inbox of each subscriber that received something.
    pub inboxes: BTreeMap<SubscriberId, Vec<u8>>,
    /// The lines that were not run.
    pub bad_lines: Vec<BadLine>,
    /// The articles that were outstanding at an `L`, or at the end.
    pub stranded: Vec<Stranded>,
    /// The last line that was run, if too many waiting articles stopped the run.
    pub stopped_after: Option<u64>,
}

impl Default for Transcript {
    fn default() -> Self {
        Transcript::new(Format::default())
    }
}

impl Transcript {
    /// An empty transcript.
    pub fn new(format: Format) -> Self {
        let (printed, inboxes, bad_lines, stranded, stopped_after) = Default::default();
        Transcript { format, printed, inboxes, bad_lines, stranded, stopped_after }
    }

    /// The printed lines, as text.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.printed)
    }
}

impl Sink<PubSub> for Transcript {
    fn emit(&mut self, output: &Output<'_>) {
        match output {
            Output::Article(subscriber, article) => {
                article.write_json(self.inboxes.entry(*subscriber).or_default())
            }
            Output::BadLine(bad_line) => self.bad_lines.push(BadLine::clone(bad_line)),
            Output::Notice(Notice::Stranded(list)) => self.stranded.push(list.clone()),
            Output::Notice(Notice::Overflow(line)) => self.stopped_after = Some(*line),
            _ => self.format.write(output, &mut self.printed),
        }
    }

    fn caption(&self, output: &Output<'_>) -> Option<String> {
        self.format.caption(output)
    }
}
