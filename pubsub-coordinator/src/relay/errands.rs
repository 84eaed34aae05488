//! The steps of each event that runs alone: when all before it are finished, and before any other.

use std::time::Duration;

use pubsub_proto::fault::{Fault, Peer};
use pubsub_proto::relay::{Exclusive, NetworkEvent};
use pubsub_proto::{Address, CategoryId, PublisherId, RelayId, SubscriberId};

use super::survey::Goal;

/// A step begins when the answers to the one before are in, and the window is empty.
#[derive(Debug)]
pub(crate) enum Step {
    /// Makes the new relays and links.
    Launch,
    /// Tells every relay its neighbours.
    Post,
    Survey(Goal),
    /// Unless the relays were found informed, and nothing has happened to the network since.
    SurveyIfStale,
    PrintTrees,
    /// Waits until every released article for a reachable subscriber is acknowledged.
    Drain,
    /// Stops the run if too much waits.
    CheckLimit,
    /// To both copies at each end.
    LinkFault([(RelayId, Fault); 2]),
    /// To a primary.
    RelayFault(RelayId, Fault),
    Wait(Duration),
    Move(Address, RelayId),
    Poll(Address),
    Fetch(SubscriberId, Address, Option<u32>),
    SendExclusive {
        publisher: Address,
        is_held: bool,
        exclusive: Box<Exclusive<'static>>,
    },
    PrintExclusive(PublisherId, CategoryId, SubscriberId),
    /// Learns how far the streams to this subscriber, or to all, have come.
    Recall(Option<Address>),
    /// Has the publishers list and drop the rest.
    Forget(Option<Address>),
    PrintStranded,
    PrintDelivered,
    /// Goes on as in a file without relays.
    Resume(Resumed),
    /// Only keeps later events back.
    Pause,
}

/// The part of an event that the dispatcher runs through the window.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Resumed {
    Count,
    Leave(SubscriberId, Address),
    /// No more lines are to be read.
    Stop,
}

impl Step {
    pub(super) const fn for_launch() -> [Step; 3] {
        [Step::Launch, Step::Post, Step::Survey(Goal::Routed)]
    }

    /// A later article could reach a subscriber before the question does, hence the pause.
    pub(crate) fn for_count() -> Vec<Step> {
        vec![Step::Drain, Step::Resume(Resumed::Count), Step::Pause]
    }

    pub(crate) fn for_leave(id: SubscriberId, address: Address) -> Vec<Step> {
        let (only, leave) = (Some(address), Step::Resume(Resumed::Leave(id, address)));
        vec![Step::Drain, Step::Recall(only), Step::Forget(only), Step::PrintStranded, leave]
    }

    pub(crate) fn for_end() -> Vec<Step> {
        let (recall, forget) = (Step::Recall(None), Step::Forget(None));
        vec![Step::Drain, recall, forget, Step::PrintStranded, Step::PrintDelivered]
    }

    /// Without relays the articles arrive before the next event, so that inboxes have one order.
    pub(crate) fn for_poll(publisher: Address, has_relays: bool) -> Vec<Step> {
        [Step::Poll(publisher)].into_iter().chain((!has_relays).then_some(Step::Drain)).collect()
    }

    pub(crate) fn for_fetch(id: SubscriberId, address: Address, most: Option<u32>) -> Vec<Step> {
        vec![Step::Drain, Step::Fetch(id, address, most)]
    }

    /// The survey makes its path the shortest of the network as it is, and not as it was.
    pub(crate) fn for_exclusive(
        id: PublisherId,
        publisher: Address,
        is_held: bool,
        exclusive: &Exclusive<'_>,
    ) -> Vec<Step> {
        let print = Step::PrintExclusive(id, exclusive.category, exclusive.subscriber);
        let exclusive = Box::new(exclusive.to_kept());
        let send = Step::SendExclusive { publisher, is_held, exclusive };
        vec![Step::Drain, Step::SurveyIfStale, send, print]
    }

    /// `subject` is the subscriber of a `MOVE`.
    pub(crate) fn for_network(event: NetworkEvent, subject: Address) -> Vec<Step> {
        let link = |a: RelayId, b: RelayId, fault: &dyn Fn(Peer) -> Fault| {
            vec![Step::LinkFault([(a, fault(Peer(b.0))), (b, fault(Peer(a.0)))])]
        };
        match event {
            NetworkEvent::Region(..) | NetworkEvent::Relay(..) | NetworkEvent::Link(..) => vec![],
            NetworkEvent::Move(_, relay) => vec![Step::Move(subject, relay)],
            NetworkEvent::Cut(a, b) => link(a, b, &Fault::Cut),
            NetworkEvent::Mend(a, b) => link(a, b, &Fault::Mend),
            NetworkEvent::Delay(a, b, delay) => link(a, b, &|peer| Fault::Delay(peer, delay)),
            NetworkEvent::Crash(relay) => vec![Step::RelayFault(relay, Fault::Crash)],
            NetworkEvent::Recover(relay) => vec![Step::RelayFault(relay, Fault::Restart)],
            NetworkEvent::Wait(time) => vec![Step::Wait(time)],
            NetworkEvent::Routes => {
                vec![Step::Drain, Step::Survey(Goal::Informed), Step::PrintTrees]
            }
        }
    }
}
