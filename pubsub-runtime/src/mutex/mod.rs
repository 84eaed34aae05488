//! Tries a lock out: the wiring of driver, counter and contenders to an engine.
//!
//! ```
//! use pubsub_proto::mutex::{Algorithm, Plan};
//! use pubsub_runtime::engine::Engine;
//!
//! let plan = Plan::new(Algorithm::RicartAgrawala, 5, 10);
//! let mut engine = Engine::local(Engine::DEFAULT_RANKS);
//! let measured = pubsub_runtime::mutex::run(&mut engine, &plan, None)?.expect("this is rank 0");
//! assert_eq!(measured.messages(), 50 * 2 * (5 - 1));
//! assert_eq!(measured.problem(), None);
//! # Ok::<(), pubsub_runtime::Error>(())
//! ```

mod formula;
mod measured;

use pubsub_coordinator::mutex::Driver;
use pubsub_node::mutex::{Contender, Counter};
use pubsub_proto::mutex::{Outcome, Output, Plan, Seating, Trial};
use pubsub_proto::{Address, Rank, Sink};

pub use self::formula::Formula;
pub use self::measured::Measured;
use crate::Error;
use crate::engine::{Cast, Engine, TraceLimits, Watch};

/// The nodes of a trial, on the ranks that this process `hosts`. The plan must pass its check.
pub fn cast<'a>(plan: &Plan, seating: Seating, hosts: impl Fn(Rank) -> bool) -> Cast<'a, Trial> {
    let mut cast = Cast::default();
    if hosts(Rank::ROOT) {
        cast.add(Address::COORDINATOR, Driver::new(plan, seating));
        cast.add(Seating::COUNTER, Counter::new(plan, seating));
    }
    for node in plan.setup().members().filter(|&node| hosts(seating.address(node).rank())) {
        cast.add(seating.address(node), Contender::new(plan, seating, node));
    }
    cast
}

/// Plays this process's part in a trial. The process that hosts rank 0 gets the result.
pub fn run(
    engine: &mut Engine,
    plan: &Plan,
    trace: Option<TraceLimits>,
) -> Result<Option<Measured>, Error> {
    plan.check().map_err(|error| Error::Usage(error.to_string()))?;
    let cast = cast(plan, Seating(engine.ranks()), |rank| engine.hosts(rank));
    let mut ending = Ending::default();
    let report = engine.run(cast, &mut ending, &Watch { count: true, trace })?;
    Ok(ending.0.map(|outcome| Measured { outcome, report }))
}

/// A sink that keeps how a trial ended.
#[derive(Debug, Default)]
pub struct Ending(pub Option<Outcome>);

impl Sink<Trial> for Ending {
    fn emit(&mut self, output: &Output) {
        if let Output::Ended(outcome) = output {
            self.0 = Some(outcome.clone());
        }
    }

    fn caption(&self, output: &Output) -> Option<String> {
        match output {
            Output::Entered(node, _) => Some(format!("{node} enters")),
            Output::Left(node) => Some(format!("{node} leaves")),
            Output::Ended(_) => None,
        }
    }
}
