//! What the nodes tell the office: the answers to its steps, and questions for the registry.

use pubsub_proto::output::{Output, Record};
use pubsub_proto::relay::Delivery;
use pubsub_proto::{Address, Tagged};

use super::Office;
use crate::relay::{Atlas, Out, Step};

impl Office {
    pub(crate) fn on_message(
        &mut self,
        from: Address,
        message: &Delivery<'_>,
        atlas: &Atlas,
        out: Out,
    ) {
        if self.is_answer(from, message, atlas, out) {
            self.awaited.remove(&from);
        }
    }

    /// Acts on a message, and tells whether it is the last that the step awaits from its sender.
    fn is_answer(
        &mut self,
        from: Address,
        message: &Delivery<'_>,
        atlas: &Atlas,
        out: Out,
    ) -> bool {
        match *message {
            Delivery::Applied => return true,
            Delivery::Drained { bytes } => {
                self.backlog.set_kept(from, bytes);
                return true;
            }
            Delivery::Fetched { count } => {
                let subscriber = self.fetcher.take().expect("it was asked");
                out.emit(&Output::Record(self.line, Record::Fetched { subscriber, count }));
                return true;
            }
            Delivery::Recalled { ref streams, articles } => {
                self.delivered += articles;
                for &(publisher, delivered) in streams {
                    self.streams.entry(publisher).or_default().push((from, delivered));
                }
                return true;
            }
            // An exclusive that was not waited for is reported too, whenever it arrives.
            Delivery::Arrived { line, ref trail } => {
                let is_printed_next = matches!(self.steps.front(), Some(Step::PrintExclusive(..)));
                if line == self.line && is_printed_next && self.awaited.contains(&from) {
                    self.trail.clone_from(trail);
                    return true;
                }
            }
            Delivery::Stranded(ref list) => self.stranded.push(list.clone()),
            Delivery::Holding { bytes } => self.backlog.set_tray(from, bytes),
            Delivery::View(number, ref view) => {
                if self.survey.as_mut().is_some_and(|survey| survey.hear(number, view)) {
                    self.end_survey_if_done(atlas);
                }
            }
            Delivery::Claim(relay) => {
                self.is_surveyed = false;
                self.registry.grant(relay, from, atlas, out);
            }
            Delivery::Locate(failed) => {
                self.is_surveyed = false;
                let incumbent = self.registry.locate(failed, atlas).expect("it is a neighbour");
                out.send(from, &Delivery::Announce(incumbent).into());
            }
            Delivery::WhereAre(ref nodes) => {
                let sites = nodes.iter().filter_map(|&to| Some((to, self.registry.site_of(to)?)));
                out.send(from, &Delivery::Sites(sites.collect()).into());
            }
            _ => panic!("`{}` is not a message for the coordinator", message.kind()),
        }
        false
    }
}
