//! The coordinator's account of one `C`.

use pubsub_proto::message::{Contention, Message, Stamp, Traversals};
use pubsub_proto::mutex::{Algorithm, NodeId, Setup, Traffic, Tree};
use pubsub_proto::output::Record;
use pubsub_proto::{Address, CategoryId, IdList, Outbox, PubSub, PublisherId, SubscriberId};

use super::settling::Settling;

#[derive(Debug)]
pub(crate) struct Contest {
    category: CategoryId,
    setup: Setup,
    /// Each publisher and how often it publishes, in snake order. It is emptied by [`Self::open`].
    uninvited: Vec<(Address, u32)>,
    /// In the order of entry. A publisher keeps the lock until its entry is noted here.
    entries: Vec<(PublisherId, IdList<'static, SubscriberId>)>,
    settling: Settling,
}

impl Contest {
    pub(crate) fn new(
        algorithm: Algorithm,
        category: CategoryId,
        contenders: Vec<(Address, u32)>,
    ) -> Self {
        // The publishers are the only nodes, and they need not be neighbours on the grid.
        let setup = Setup {
            manager: NodeId::FIRST,
            tree: Tree::Binary,
            ..Setup::new(algorithm, contenders.len() as u32)
        };
        let settling = Settling::new(&setup);
        Contest { category, setup, uninvited: contenders, entries: Vec::new(), settling }
    }

    /// Sets the publishers off, unless that has been done.
    pub(crate) fn open(&mut self, stamp: Stamp, after: Traversals, out: &mut Outbox<'_, PubSub>) {
        let Contest { category, setup, .. } = *self;
        let peers: Vec<_> = self.uninvited.iter().map(|&(address, _)| address).collect();
        for (me, (address, articles)) in setup.contenders().zip(self.uninvited.drain(..)) {
            let peers = peers.clone();
            let contention = Contention { stamp, after, category, setup, me, peers, articles };
            out.send(address, &Message::Contend(Box::new(contention)));
        }
    }

    pub(crate) fn note_entry(
        &mut self,
        publisher: PublisherId,
        audience: &IdList<'_, SubscriberId>,
    ) {
        self.entries.push((publisher, audience.iter().collect()));
    }

    /// Takes the report of a publisher that has published all, and tells whether the event is over.
    pub(crate) fn is_ended_by(&mut self, node: NodeId, report: &Traffic) -> bool {
        self.settling.is_settled_by(node, report)
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.entries.iter().map(|(publisher, audience)| Record::Published {
            publisher: *publisher,
            category: self.category,
            notified: audience.borrowed(),
        })
    }
}
