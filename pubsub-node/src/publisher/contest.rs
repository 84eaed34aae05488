//! A publisher's part in `C`: it publishes each article under a lock, which it keeps until every
//! subscriber and the coordinator have sent a receipt.

use std::mem;

use pubsub_proto::message::{BatchNumber, Contention, Message};
use pubsub_proto::mutex::{LockMessage, NodeId, Phase, Traffic};
use pubsub_proto::portrait::Portrait;
use pubsub_proto::{Address, Outbox, PubSub};

use super::topics::Topics;
use crate::mutex::{self, Effects, Lock};

/// The coordinator lets one `C` fall silent before it starts another, so a message of any other
/// than the latest is for one that this publisher is about to hear of.
#[derive(Debug, Default)]
pub(super) struct Contests {
    latest: Option<Contest>,
    early: Vec<(NodeId, LockMessage)>,
}

#[derive(Debug)]
struct Contest {
    terms: Contention,
    lock: Box<dyn Lock>,
    effects: Effects,
    /// Counting the one for which the lock is held.
    articles_left: u32,
    receipts_due: usize,
    traffic: Traffic,
    has_reported: bool,
}

type Out<'a, 'b> = &'a mut Outbox<'b, PubSub>;

impl Contests {
    pub(super) fn begin(&mut self, terms: &Contention, topics: &mut Topics, out: Out) {
        let contest = self.latest.insert(Contest {
            terms: terms.clone(),
            lock: mutex::lock(&terms.setup, terms.me),
            effects: Effects::default(),
            articles_left: terms.articles,
            receipts_due: 0,
            traffic: Traffic::default(),
            has_reported: false,
        });
        contest.request();
        contest.lock.start(&mut contest.effects);
        self.early.drain(..).for_each(|(from, message)| contest.hear(from, &message));
        contest.carry_out_effects(topics, out);
    }

    pub(super) fn on_lock(
        &mut self,
        batch: BatchNumber,
        from: NodeId,
        message: &LockMessage,
        topics: &mut Topics,
        out: Out,
    ) {
        match &mut self.latest {
            Some(contest) if contest.terms.stamp.batch == batch => {
                contest.hear(from, message);
                contest.carry_out_effects(topics, out);
            }
            _ => self.early.push((from, message.clone())),
        }
    }

    pub(super) fn on_receipt(&mut self, topics: &mut Topics, out: Out) {
        let contest = self.latest.as_mut().expect("a receipt is for an article of a `C`");
        contest.receipts_due -= 1;
        if contest.receipts_due == 0 {
            contest.lock.release(&mut contest.effects);
            contest.articles_left -= 1;
            if contest.articles_left > 0 {
                contest.request();
            }
            contest.carry_out_effects(topics, out);
        }
    }

    /// Once all is published, keeps the coordinator informed of the lock's remaining messages.
    pub(super) fn report(&mut self, out: Out) {
        if let Some(contest) = &mut self.latest
            && contest.articles_left == 0
            && (!mem::replace(&mut contest.has_reported, true) || !contest.traffic.is_empty())
        {
            let Contention { stamp, me: node, .. } = contest.terms;
            let traffic = mem::take(&mut contest.traffic);
            out.send(Address::COORDINATOR, &Message::Traffic { batch: stamp.batch, node, traffic });
        }
    }

    /// Shows the lock on a publisher that wants or holds it.
    pub(super) fn paint(&self, portrait: &mut Portrait) {
        let Some(Contest { lock, terms, .. }) = &self.latest else { return };
        let view = lock.view();
        if view.phase != Phase::Idle {
            portrait.status = format!("{}; {}", view.phase, portrait.status);
            (portrait.mood, portrait.has_token) = (view.mood(), view.has_token);
            portrait.parent = view.parent.map(|parent| terms.address(parent));
        }
    }
}

impl Contest {
    fn request(&mut self) {
        self.lock.request(&mut self.effects);
        if self.articles_left == 1 {
            self.lock.retire();
        }
    }

    fn hear(&mut self, from: NodeId, message: &LockMessage) {
        self.traffic.received_by(self.terms.me);
        self.lock.on_message(from, message, &mut self.effects);
    }

    fn carry_out_effects(&mut self, topics: &mut Topics, out: Out) {
        let Contention { stamp, category, me: from, .. } = self.terms;
        for (to, message) in self.effects.messages() {
            self.traffic.sent_to(to);
            out.send(self.terms.address(to), &Message::Lock { batch: stamp.batch, from, message });
        }
        if self.effects.take_entry() {
            self.receipts_due = topics.publish_for_receipts(stamp.batch, category, out);
        }
    }
}
