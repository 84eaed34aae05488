//! What the table knows for reliable delivery: the network, and who is attached or pulls.

use pubsub_proto::event::{BadLine, Event};
use pubsub_proto::relay::{Attachment, NetworkEvent};
use pubsub_proto::{Address, IdList, PublisherId, Rank, SubscriberId};

use super::{Member, Roster, Subject};
use crate::problem::Problem;
use crate::relay::{Atlas, NetworkProblem};

impl Roster {
    /// Whether the network has grown and must now be whole: `event` uses it, or the file has ended.
    #[inline]
    pub(crate) fn is_network_due(&self, event: Option<&Event<'_>>) -> bool {
        use NetworkEvent::{Link, Region, Relay};
        self.atlas.has_grown()
            && !matches!(
                event,
                Some(
                    Event::Grid(_)
                        | Event::JoinPublisher(..)
                        | Event::JoinSubscriber(..)
                        | Event::Subscribe(..)
                        | Event::Network(Region(..) | Relay(..) | Link(..))
                )
            )
    }

    /// The lines of the relays that have no link to the rest.
    pub(crate) fn unlinked_relays(&mut self) -> Vec<BadLine> {
        self.atlas.unlinked()
    }

    pub(crate) fn atlas(&self) -> &Atlas {
        &self.atlas
    }

    /// Whether an article may outlast its event: the file has had relays, or `PULL`.
    pub(crate) fn lets_articles_wait(&self) -> bool {
        self.has_pulled || self.atlas.has_relays()
    }

    pub(crate) fn pulls(&self, id: PublisherId) -> bool {
        self.publishers[&id].pulls
    }

    pub(crate) fn pullers_among(&self, subscribers: &IdList<'_, SubscriberId>) -> u64 {
        let pulls = |id: &SubscriberId| self.subscribers.get(id).is_some_and(|member| member.pulls);
        if self.has_pulled { subscribers.iter().filter(pulls).count() as u64 } else { 0 }
    }

    /// Places nothing more on a rank, and tells how many nodes it has.
    pub(crate) fn lose(&mut self, rank: Rank) -> u32 {
        self.placement.lose(rank)
    }

    pub(super) fn pull_publisher(&self, id: PublisherId) -> Result<Address, Problem> {
        match self.publishers.get(&id).ok_or(Problem::UnknownPublisher(id))? {
            Member { pulls: true, address, .. } => Ok(*address),
            _ => Err(NetworkProblem::PublisherPushes(id).into()),
        }
    }

    pub(super) fn pull_subscriber(&self, id: SubscriberId) -> Result<Address, Problem> {
        match self.subscribers.get(&id).ok_or_else(|| self.absent(id))? {
            Member { pulls: true, address, .. } => Ok(*address),
            _ => Err(NetworkProblem::SubscriberPushes(id).into()),
        }
    }

    #[cold]
    pub(super) fn admit_network(
        &mut self,
        line: u64,
        event: NetworkEvent,
    ) -> Result<Subject, Problem> {
        let subject = match (event, self.unattached_since) {
            (NetworkEvent::Move(id, _), _) => self.subscriber(id)?,
            (NetworkEvent::Relay(..), Some(line)) => {
                return Err(NetworkProblem::RelayAfterUnattached { line }.into());
            }
            _ => Address::COORDINATOR,
        };
        self.atlas.admit(line, event, &mut self.placement)?;
        Ok(subject)
    }

    pub(super) fn join(
        &mut self,
        line: u64,
        at: Attachment,
        add: impl FnOnce(&mut Self) -> Result<Address, Problem>,
    ) -> Result<Address, Problem> {
        if at.relay.map(|relay| self.atlas.site(relay)).transpose()?.is_none()
            && self.atlas.has_relays()
        {
            return Err(NetworkProblem::Unattached.into());
        }
        let address = add(self)?;
        self.has_pulled |= at.pulls;
        self.unattached_since = self.unattached_since.or(at.relay.is_none().then_some(line));
        Ok(address)
    }
}
