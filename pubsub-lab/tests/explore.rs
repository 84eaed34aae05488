//! The real roles pass under random schedules, and roles with a planted bug do not.

use pubsub_coordinator::Checker;
use pubsub_lab::explore::events::Events;
use pubsub_lab::explore::mutex::Mutex;
use pubsub_lab::explore::paths::Paths;
use pubsub_lab::explore::{Failure, Played, SavedFailure, Scenario, explore};
use pubsub_lab::generate::{Recipe, Shape};
use pubsub_proto::message::{Message, Stamp, Traversal, Traversals};
use pubsub_proto::portrait::Portrait;
use pubsub_proto::{Address, Outbox, Process, PubSub};
use pubsub_runtime::engine::simulated::Schedule;
use pubsub_runtime::engine::{Cast, Watch};
use serde::{Deserialize, Serialize};

#[test]
fn generated_files_match_the_model_under_every_schedule() {
    let exploration = explore(0..4000, |seed| Events::generated(100, seed), || ());
    assert_eq!(exploration.failure, None);
    assert_eq!(exploration.passed, 4000);
    for rare in ["a late J", "a watermark", "a departure"] {
        assert!(exploration.seen[rare] > 400, "{rare} hardly happened: {:?}", exploration.seen);
    }
    for rare in ["an X", "a POLL", "a FETCH"] {
        assert!(exploration.seen[rare] > 200, "{rare} hardly happened: {:?}", exploration.seen);
    }
}

#[test]
fn long_files_match_the_model_too() {
    let file =
        |seed| Recipe::new([Shape::Churn, Shape::Mixed][seed as usize % 2], 4000, seed).text();
    assert_eq!(explore(0..40, |seed| Events::drawn(file(seed).into(), seed), || ()).failure, None);
}

#[test]
fn generated_files_are_valid_and_depend_on_the_seed_alone() {
    for seed in 0..200 {
        let file = Recipe::drawn(60, seed).text();
        assert_eq!(Checker::check_all(&file).err(), None);
        assert_eq!(file, Recipe::drawn(60, seed).text());
        assert_ne!(file, Recipe::drawn(60, seed + 1).text());
    }
}

/// Mistakes that are easy to make. Each is planted by blinding a node to one part of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Bug {
    /// A publisher sends an article without waiting for the `S` and `L` before it.
    PublishOnArrival,
    /// A publisher applies `S` and `L` as they pass, even before an earlier `P` has come.
    ApplyOnArrival,
    /// A subscriber writes its inbox in the order of arrival.
    StoreOnArrival,
    /// A subscriber never acknowledges its join.
    SilentJoin,
}

struct Buggy<'a>(Bug, Box<dyn Process<PubSub> + 'a>);

impl Process<PubSub> for Buggy<'_> {
    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Outbox<'_, PubSub>) {
        let mut message = message.clone();
        match (self.0, &mut message) {
            (Bug::PublishOnArrival, Message::Publish { after, .. }) => *after = Traversals(0),
            (
                Bug::ApplyOnArrival,
                Message::Subscribe { traversal, .. } | Message::Leave { traversal },
            ) => {
                *traversal =
                    Traversal { finished: Traversals(traversal.after.0 + 1), ..*traversal };
            }
            (Bug::StoreOnArrival, Message::Article { stamp, .. }) => {
                *stamp = Stamp { leading: true, ..*stamp }
            }
            (Bug::SilentJoin, Message::JoinSubscriber { .. }) => return,
            _ => {}
        }
        self.1.on_message(from, &message, out);
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.1.on_idle(out);
    }

    fn portrait(&self) -> Portrait {
        self.1.portrait()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Planted(Bug, Events);

impl Scenario for Planted {
    const NAME: &'static str = "planted";

    fn play(&self, schedule: &Schedule, watch: &Watch) -> Played {
        let bug = self.0;
        self.1.play_with(schedule, watch, |Cast { nodes, spawner }| Cast {
            nodes,
            spawner: Box::new(move |message| Some(Box::new(Buggy(bug, spawner(message)?)))),
        })
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        self.1.simpler().map(|events| Planted(self.0, events))
    }

    fn size(&self) -> usize {
        self.1.size()
    }

    fn describe(&self) -> String {
        self.1.describe()
    }
}

/// Finds the bug, and checks that its shrunk failure is short, is the bug's, and survives saving.
fn found(bug: Bug, most_lines: usize) -> Failure<Planted> {
    let failure = explore(0..500, |seed| Planted(bug, Events::generated(100, seed)), || ())
        .failure
        .expect("the bug is found");
    assert!(failure.case.size() <= most_lines, "not shrunk:\n{}", failure.case.describe());
    assert_eq!(failure.case.1.play(&failure.schedule, &Watch::default()).problem, None);
    let saved =
        SavedFailure::read(&SavedFailure::write(&failure)).unwrap().open::<Planted>().unwrap();
    assert_eq!(saved.replay(&Watch::default()).problem.as_ref(), Some(&failure.problem));
    failure
}

#[test]
fn an_article_that_overtakes_a_subscription_is_found() {
    assert!(found(Bug::PublishOnArrival, 6).problem.contains("of the output differs"));
}

#[test]
fn a_subscription_that_overtakes_an_article_is_found() {
    assert!(found(Bug::ApplyOnArrival, 7).problem.contains("of the output differs"));
}

#[test]
fn an_inbox_out_of_order_is_found() {
    assert!(found(Bug::StoreOnArrival, 8).problem.contains("differs from the model"));
}

#[test]
fn a_deadlock_is_found() {
    assert!(found(Bug::SilentJoin, 1).problem.starts_with("deadlock"));
}

#[test]
fn a_failure_saved_in_format_1_still_opens() {
    let failure =
        SavedFailure::read(include_str!("saved/format-1.json")).unwrap().open::<Events>().unwrap();
    assert_eq!(
        (&*failure.case.file, failure.case.window, failure.schedule.seed),
        ("J 1 2\nT 101\nS 101 2\nP 1 2\n", 24, 7)
    );
    assert_eq!(failure.replay(&Watch::default()).problem, None);
}

#[test]
fn failures_of_the_other_scenarios_saved_in_format_1_still_fail() {
    fn assert_replays<S: Scenario>(text: &str) {
        let failure = SavedFailure::read(text).unwrap().open::<S>().unwrap();
        assert_eq!(failure.replay(&Watch::default()).problem, Some(failure.problem));
    }
    assert_replays::<Mutex>(include_str!("saved/format-1-mutex.json"));
    assert_replays::<Paths>(include_str!("saved/format-1-paths.json"));
}
