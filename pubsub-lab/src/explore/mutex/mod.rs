//! A trial of a lock as a [`Scenario`].
//!
//! No two nodes may be inside at once, every request must be served, timestamps must be obeyed, and
//! the messages must be as many as the formula says. After a fault that the algorithm cannot
//! recover from, a report of who waits for whom will do.

mod doorkeeper;
mod order_log;
mod palette;

use pubsub_proto::mutex::{Algorithm, Load, Plan, Seating, Trial};
use pubsub_runtime::engine::simulated::{self, Schedule};
use pubsub_runtime::engine::{Cast, Engine, Watch};
use pubsub_runtime::mutex::{self, Formula, Measured};
use serde::{Deserialize, Serialize};

use self::doorkeeper::Doorkeeper;
pub(super) use self::order_log::OrderLog;
pub use self::palette::{Faults, Palette};
use super::{Played, Scenario, without_runs};

/// One trial.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutex(pub Plan);

impl Mutex {
    /// Where its nodes are.
    pub const SEATING: Seating = Seating(Engine::DEFAULT_RANKS);

    /// As [`Scenario::play`], with any nodes.
    pub fn play_with(&self, cast: Cast<'_, Trial>, schedule: &Schedule, watch: &Watch) -> Played {
        let mut doorkeeper = Doorkeeper::default();
        let watch = Watch { count: true, ..watch.clone() };
        // Rebuilt, since a cast cannot shorten its own lifetime to that of the sink.
        let nodes = cast.nodes.into_iter().map(|(address, node)| (address, node as _)).collect();
        let cast = Cast { nodes, ..Cast::default() };
        let (report, ran) = simulated::run(cast, &mut doorkeeper, &watch, schedule);
        let measured = Measured { outcome: doorkeeper.ending.0.take().unwrap_or_default(), report };
        let problem = doorkeeper.complaint.take().or(ran.err().map(|error| error.to_string()));
        let problem = problem.or_else(|| self.judge(&measured, &doorkeeper));
        let Measured { outcome, report } = measured;
        let rare = [
            (report.count("denied") > 0, "a denial"),
            (report.count("elected") > 0, "an election"),
            (report.count("probe") > 0, "a probe"),
            (!outcome.crashed.is_empty(), "a crash"),
            (outcome.stuck, "a report of who waits for whom"),
            (outcome.totals.out_of_order > 0, "an entry out of happened-before order"),
        ];
        let seen = rare.into_iter().filter_map(|(is_seen, name)| is_seen.then_some(name)).collect();
        Played { report, problem, seen }
    }

    fn judge(&self, measured: &Measured, doorkeeper: &Doorkeeper) -> Option<String> {
        let (plan, outcome) = (&self.0, &measured.outcome);
        let may_stick = plan.faults.iter().any(|fault| !fault.is_handled_by(plan.algorithm));
        if outcome.totals.violations > 0 || (outcome.stuck && !may_stick) {
            return measured.problem();
        }
        if outcome.stuck {
            return outcome.waiting.is_empty().then(|| "stuck, yet nobody waits".to_owned());
        }
        let mut survivors =
            plan.setup().contenders().filter(|node| !outcome.crashed.contains(node));
        if let Some(node) = survivors.find(|&node| doorkeeper.entries_of(node) != plan.entries) {
            return Some(format!("{node} entered {} times", doorkeeper.entries_of(node)));
        }
        if doorkeeper.has_seen_timestamps() && outcome.totals.out_of_order > 0 {
            return Some("an entry breaks happened-before order".to_owned());
        }
        plan.faults.is_empty().then(|| self.judge_counts(measured)).flatten()
    }

    fn judge_counts(&self, measured: &Measured) -> Option<String> {
        let (plan, report) = (&self.0, &measured.report);
        let (messages, entries) = (measured.messages(), plan.total_entries());
        let formula = Formula::of(plan);
        // Each of Chandy's entries costs nothing, or a request to all others and the token.
        let is_whole = plan.algorithm != Algorithm::Chandy
            || messages == report.count("token") * u64::from(plan.nodes);
        if report.undelivered > 0 {
            Some(format!("{} messages are left in flight", report.undelivered))
        } else if !formula.allows(messages, entries) || !is_whole {
            Some(format!("{messages} messages for {entries} entries, against {}", formula.text))
        } else {
            None
        }
    }
}

impl Scenario for Mutex {
    const NAME: &'static str = "mutex";

    fn play(&self, schedule: &Schedule, watch: &Watch) -> Played {
        // A saved failure may have been edited.
        if let Err(error) = self.0.check() {
            let (report, seen) = Default::default();
            return Played { report, problem: Some(error.to_string()), seen };
        }
        self.play_with(mutex::cast(&self.0, Self::SEATING, |_| true), schedule, watch)
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        let plan = &self.0;
        let fewer = |count: u32| [count / 2, count - 1];
        let nodes = fewer(plan.nodes).map(|nodes| Plan { nodes, ..plan.clone() });
        let entries = fewer(plan.entries).map(|entries| Plan { entries, ..plan.clone() });
        let faults =
            without_runs(plan.faults.clone()).map(|faults| Plan { faults, ..plan.clone() });
        let light = Plan { load: Load::Light, ..plan.clone() };
        let all = nodes.into_iter().chain(entries).chain(faults).chain([light]);
        all.filter(move |simpler| simpler != plan && simpler.check().is_ok()).map(Mutex)
    }

    fn size(&self) -> usize {
        (self.0.total_entries() * u64::from(self.0.nodes)) as usize
    }

    fn describe(&self) -> String {
        let Plan { algorithm, nodes, entries, load, tree, faults, .. } = &self.0;
        let mut text =
            format!("--algorithm {algorithm} --nodes {nodes} --entries {entries} --load {load}");
        text.extend((*algorithm == Algorithm::Raymond).then(|| format!(" --tree {tree}")));
        text.extend(faults.iter().map(|fault| format!("\nwith {fault}")));
        text
    }
}
