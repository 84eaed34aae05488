use pubsub_proto::paths::{Edge, Handout, HandoutMessage, Plan};
use pubsub_proto::portrait::Portrait;
use pubsub_proto::{Address, Outbox, Process, Rank};

use super::Part;

/// Keeps what the dealer sends to one rank.
#[derive(Debug)]
pub struct Store {
    rank: Rank,
    plan: Option<Plan>,
    parcels: Vec<Box<[u8]>>,
}

impl Store {
    /// An empty store.
    pub fn new(rank: Rank) -> Self {
        Store { rank, plan: None, parcels: Vec::new() }
    }

    /// Where it must run.
    pub fn address(&self) -> Address {
        Handout::store(self.rank)
    }

    /// The rank's part of the graph, once the handout is over.
    pub fn into_part(self) -> Part {
        let plan = self.plan.expect("the dealer tells every rank the plan");
        let edges = || self.parcels.iter().flat_map(|parcel| Edge::unpack(parcel));
        Part::new(plan, plan.crew.places_on(self.rank), edges)
    }
}

impl Process<Handout> for &mut Store {
    fn on_message(
        &mut self,
        from: Address,
        message: &HandoutMessage<'_>,
        out: &mut Outbox<'_, Handout>,
    ) {
        match *message {
            HandoutMessage::Plan(plan) => self.plan = Some(plan),
            HandoutMessage::Parcel(parcel) => {
                self.parcels.push(parcel.into());
                out.send(from, &HandoutMessage::Stored(Edge::unpack(parcel).len() as u32));
            }
            HandoutMessage::Stored(_) => panic!("a store sends no edges"),
        }
    }

    fn portrait(&self) -> Portrait {
        Portrait { name: format!("store {}", self.rank), ..Portrait::default() }
    }
}
