//! What `explore` needs to know: when a run is right, and what a smaller run is.

use pubsub_lab::explore::{Played, Scenario};
use pubsub_runtime::engine::simulated::{self, Schedule};
use pubsub_runtime::engine::{Engine, Watch};

use crate::protocol::{Count, Economy};

impl Scenario for Economy {
    const NAME: &'static str = "snapshot";

    fn play(&self, schedule: &Schedule, watch: &Watch) -> Played {
        let (cast, mut count) = (self.cast(Engine::DEFAULT_RANKS, |_| true), Count::default());
        let (report, ran) = simulated::run(cast, &mut count, watch, schedule);
        let problem = match ran {
            Err(error) => Some(error.to_string()),
            Ok(()) if count.0 == self.money() => None,
            Ok(()) => Some(format!("the auditor counted {} of {} coins", count.0, self.money())),
        };
        let seen = Vec::from_iter((report.undelivered > 0).then_some("payments after the count"));
        Played { report, problem, seen }
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        (1..self.banks).map(|banks| Economy { banks, ..*self })
    }

    fn size(&self) -> usize {
        self.banks as usize
    }

    fn describe(&self) -> String {
        format!("{} banks", self.banks)
    }
}
