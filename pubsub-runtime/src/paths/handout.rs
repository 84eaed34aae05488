use pubsub_coordinator::paths::Dealer;
use pubsub_node::paths::{Part, Store};
use pubsub_proto::paths::Handout;
use pubsub_proto::{Address, Rank, Sink};

use crate::Error;
use crate::engine::{Cast, Engine, Report, Watch};

struct Silence;

impl Sink<Handout> for Silence {
    fn emit(&mut self, (): &()) {}
}

/// Gives the part of each rank that this process hosts. Rank 0 brings the dealer.
pub(super) fn run(
    engine: &mut Engine,
    dealer: Option<Dealer>,
) -> Result<(Vec<Part>, Report), Error> {
    let hosted = (0..engine.ranks().get()).map(Rank).filter(|&rank| engine.hosts(rank));
    let mut stores: Vec<_> = hosted.map(Store::new).collect();
    let (mut silence, mut cast) = (Silence, Cast::default());
    stores.iter_mut().for_each(|store| cast.add(store.address(), store));
    if let Some(dealer) = dealer {
        cast.add(Address::COORDINATOR, dealer);
    }
    let report = engine.run(cast, &mut silence, &Watch::default())?;
    Ok((stores.into_iter().map(Store::into_part).collect(), report))
}
