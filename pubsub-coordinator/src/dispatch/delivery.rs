//! The dispatcher's dealings with the [`Office`](crate::relay::Office), and exclusives.

use std::fmt::Arguments;

use pubsub_proto::output::Output;
use pubsub_proto::relay::{Attachment, Delivery, Exclusive, Mode, Notice};
use pubsub_proto::{Address, PublisherId};

use super::{Dispatcher, Out};
use crate::batch::Outcome;
use crate::relay::{Resumed, Step};

impl Dispatcher {
    /// Has the office run an event alone.
    #[cold]
    pub(crate) fn plan(&mut self, line: u64, steps: Vec<Step>) {
        self.office.plan(line, steps, self.roster.atlas());
    }

    /// Starts the relays and links that are new, and tells whether all have a way to the rest.
    #[cold]
    pub(crate) fn launch(&mut self, line: u64) -> bool {
        let unlinked = self.roster.unlinked_relays();
        let is_whole = unlinked.is_empty();
        unlinked.into_iter().for_each(|bad_line| self.refuse(Box::new(bad_line)));
        self.plan(line, Vec::new());
        is_whole
    }

    /// Takes the steps that are due, and tells whether one has stopped the run.
    #[inline(never)]
    pub(crate) fn take_steps(&mut self, out: Out) -> bool {
        while self.office.has_next_step() && self.window.is_empty() {
            match self.office.step(&self.roster, out) {
                Some((line, Resumed::Count)) => self.count(line, out),
                Some((line, Resumed::Leave(id, address))) => self.leave(line, id, address, out),
                Some((_, Resumed::Stop)) => return true,
                None => {}
            }
        }
        false
    }

    pub(super) fn enrol(
        &mut self,
        name: Arguments<'_>,
        node: Address,
        at: Attachment,
        out: Out,
    ) -> Mode {
        if at.relay.is_some() {
            out.emit(&Output::Notice(&Notice::Placed(name.to_string(), node.rank())));
        }
        self.subscribers_hold_bodies |= at.pulls;
        self.office.enrol(node, at, self.roster.atlas())
    }

    #[cold]
    pub(super) fn send_exclusive(
        &mut self,
        id: PublisherId,
        address: Address,
        article: Exclusive,
        out: Out,
    ) {
        let (line, is_held) = (article.line, self.roster.pulls(id));
        if is_held || self.roster.atlas().has_relays() {
            return self.plan(line, Step::for_exclusive(id, address, is_held, &article));
        }
        self.window.open.due.acks += 1;
        self.window.open.push(line, Outcome::Exclusive(id, article.category, article.subscriber));
        self.window.charge(1, 2 * article.body.len());
        out.send(address, &Delivery::Exclusive(article).into());
    }
}
