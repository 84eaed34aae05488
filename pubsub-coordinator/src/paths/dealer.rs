use pubsub_proto::paths::{Edge, Handout, HandoutMessage, Plan};
use pubsub_proto::portrait::{Place, Portrait};
use pubsub_proto::{Address, Outbox, Process, Rank, RankCount, Tagged};

use super::{Direction, Graph};

/// With this many edges on their way, the dealer waits, so that a slow rank costs no memory.
const WINDOW_EDGES: u64 = 256 << 10;

/// Sends each edge to the rank of the worker that owns its start, and keeps none.
#[derive(Debug)]
pub struct Dealer {
    plan: Plan,
    direction: Direction,
    pages: std::vec::IntoIter<Vec<Edge>>,
    /// One for each rank.
    parcels: Vec<Vec<u8>>,
    edges_in_flight: u64,
}

impl Dealer {
    /// A dealer of the edges of `graph`, in a job of `ranks`.
    pub fn new(graph: Graph, direction: Direction, plan: Plan, ranks: RankCount) -> Self {
        let (pages, parcels) = (graph.edges.into_pages(), vec![Vec::new(); ranks.get().into()]);
        Dealer { plan, direction, pages, parcels, edges_in_flight: 0 }
    }

    fn deal(&mut self, page: &[Edge], out: &mut Outbox<'_, Handout>) {
        let Plan { crew, blocks, .. } = self.plan;
        let mut pack = |edge: Edge| {
            edge.pack(&mut self.parcels[crew.rank(blocks.owner(edge.from)).index()]);
        };
        page.iter().copied().for_each(&mut pack);
        if self.direction == Direction::BothWays {
            page.iter().map(|edge| edge.reversed()).for_each(pack);
        }
        for (rank, parcel) in crew.ranks().zip(&mut self.parcels) {
            if !parcel.is_empty() {
                out.send(Handout::store(rank), &HandoutMessage::Parcel(parcel));
                self.edges_in_flight += Edge::unpack(parcel).len() as u64;
                parcel.clear();
            }
        }
    }
}

impl Process<Handout> for Dealer {
    fn on_start(&mut self, out: &mut Outbox<'_, Handout>) {
        let stores = (0..self.parcels.len() as u16).map(Rank).map(Handout::store).collect();
        out.send_all(&stores, &HandoutMessage::Plan(self.plan));
    }

    fn on_message(
        &mut self,
        _: Address,
        message: &HandoutMessage<'_>,
        _: &mut Outbox<'_, Handout>,
    ) {
        match *message {
            HandoutMessage::Stored(edges) => self.edges_in_flight -= u64::from(edges),
            _ => panic!("`{}` is not a message for the dealer", message.kind()),
        }
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, Handout>) {
        if self.edges_in_flight < WINDOW_EDGES
            && let Some(page) = self.pages.next()
        {
            self.deal(&page, out);
            out.keep_working();
        } else if self.edges_in_flight == 0 {
            out.finish();
        }
    }

    fn portrait(&self) -> Portrait {
        Portrait { name: "dealer".to_owned(), place: Place::Hub, ..Portrait::default() }
    }
}
