//! An event file with relays as a [`Scenario`]: whatever the faults and the timing, it must keep
//! the promise of reliable delivery.

mod audit;

use std::iter::once;
use std::sync::Arc;

use pubsub_coordinator::Checker;
use pubsub_proto::PubSub;
use pubsub_runtime::engine::simulated::{self, Schedule};
use pubsub_runtime::engine::{Cast, Watch};
use pubsub_runtime::events;
use serde::{Deserialize, Serialize};

use self::audit::Audit;
use super::events::Events;
use super::{Played, Scenario};
use crate::generate::DeliveryRecipe;

/// Longer than any relay's first patience.
const LONG_STALL_US: u32 = 400_000;

/// One way to run one file with relays.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relays {
    /// The file, and how it is run.
    pub run: Events,
    /// Whether nodes stall for so long that they are taken for dead.
    pub long_stalls: bool,
}

impl Relays {
    /// `file`, run as `seed` picks.
    pub fn drawn(file: Arc<str>, seed: u64) -> Self {
        Relays {
            run: Events { json: false, ..Events::drawn(file, seed) },
            long_stalls: seed % 3 == 2,
        }
    }

    /// A generated network with generated faults.
    pub fn generated(seed: u64) -> Self {
        Self::drawn(DeliveryRecipe::drawn(seed).text().into(), seed)
    }

    /// As [`Scenario::play`], with nodes that `alter` may replace or wrap.
    pub fn play_with(
        &self,
        schedule: &Schedule,
        watch: &Watch,
        alter: impl for<'a> FnOnce(Cast<'a, PubSub>) -> Cast<'a, PubSub>,
    ) -> Played {
        let mut schedule = *schedule;
        if self.long_stalls {
            (schedule.stalls_per_mille, schedule.max_stall_us) = (1, LONG_STALL_US);
        }
        let (file, settings, mut audit) = (&self.run.file, self.run.settings(), Audit::default());
        let cast = alter(events::cast(Some(once(file.to_string())), &settings));
        let (report, ran) = simulated::run(cast, &mut audit, watch, &schedule);
        let problem =
            ran.map_err(|error| error.to_string()).and_then(|()| audit.judge(file, &settings));
        Played { report, problem: problem.err(), seen: audit.seen() }
    }
}

impl Scenario for Relays {
    const NAME: &'static str = "relays";

    fn play(&self, schedule: &Schedule, watch: &Watch) -> Played {
        self.play_with(schedule, watch, |cast| cast)
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        let is_whole = |run: &Events| Checker::check_all(&run.file).is_ok();
        let smaller = self.run.simpler().filter(is_whole).map(|run| Relays { run, ..*self });
        smaller.chain(self.long_stalls.then(|| Relays { long_stalls: false, ..self.clone() }))
    }

    /// Relays tick even when nothing happens, so an event costs far more than without them.
    fn size(&self) -> usize {
        40 * self.run.size()
    }

    fn describe(&self) -> String {
        let stalls = if self.long_stalls { "# nodes stall until they are suspected\n" } else { "" };
        format!("{stalls}{}", self.run.describe())
    }
}
