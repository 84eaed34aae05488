//! The detectors of the work pool, under seeded schedules.

use std::num::NonZeroU32;

use pubsub_lab::explore::paths::{Method, Paths};
use pubsub_lab::explore::{Exploration, SavedFailure, Scenario, explore};
use pubsub_node::pool::termination::{Detection, Detector, Link, Signal, Termination};
use pubsub_proto::Address;
use pubsub_runtime::engine::Watch;
use pubsub_runtime::engine::simulated::Schedule;

fn case(method: Method, seed: u64) -> Paths {
    Paths::generated(NonZeroU32::new(16).unwrap(), method, seed)
}

fn try_out(method: Method, runs: u64) -> Exploration<Paths> {
    explore(0..runs, |seed| case(method, seed), || {})
}

#[test]
fn the_sound_detectors_always_end_and_never_early() {
    for termination in [Termination::Tree, Termination::Counter] {
        let Exploration { failure, seen, .. } = try_out(Method::Sound(termination), 10_000);
        assert_eq!(failure, None);
        assert!(seen["a worker woken again"] > 1000 && seen["several rounds"] > 1000, "{seen:?}");
        assert_eq!(seen.contains_key("a change of parent"), termination == Termination::Tree);
    }
}

#[test]
fn the_naive_counter_stops_early_on_one_edge_and_again_when_replayed() {
    let failure = try_out(Method::Naive { wait_us: 1000 }, 10_000).failure.unwrap();
    assert!(failure.problem.starts_with("the master stopped early"), "{}", failure.problem);
    assert_eq!(failure.case.edges.len(), 1, "{}", failure.case.describe());
    let saved = SavedFailure::read(&SavedFailure::write(&failure)).unwrap();
    let replayed = saved.open::<Paths>().unwrap().replay(&Watch::default());
    assert_eq!(replayed.problem, Some(failure.problem));
}

#[test]
fn the_naive_counter_holds_where_no_delay_outlasts_its_wait() {
    let wait_us = 3 * Schedule::LONGEST_DRAWN_DELAY.as_micros() as u32;
    assert_eq!(try_out(Method::Naive { wait_us }, 2000).failure, None);
}

/// The counter with acknowledgements alone: a woken worker does not await its confirmation.
struct Hasty;

struct HastyWorker(Box<dyn Detector>);

impl Detection for Hasty {
    fn for_master(&self) -> Box<dyn Detector> {
        Termination::Counter.for_master()
    }

    fn for_worker(&self, master: Address) -> Box<dyn Detector> {
        Box::new(HastyWorker(Termination::Counter.for_worker(master)))
    }
}

impl Detector for HastyWorker {
    fn on_sent(&mut self) {
        self.0.on_sent();
    }

    fn on_work(&mut self, from: Address, link: &mut dyn Link) {
        let was_idle = !self.0.is_active();
        self.0.on_work(from, link);
        if was_idle {
            self.0.on_signal(Address::COORDINATOR, Signal::Confirm, link);
        }
    }

    fn on_signal(&mut self, from: Address, signal: Signal, link: &mut dyn Link) {
        if signal != Signal::Confirm {
            self.0.on_signal(from, signal, link);
        }
    }

    fn settle(&mut self, has_work: bool, link: &mut dyn Link) {
        self.0.settle(has_work, link);
    }

    fn is_active(&self) -> bool {
        self.0.is_active()
    }
}

fn some_run_finds(words: &str, claimed: Termination, actual: &dyn Detection) -> bool {
    (0..2000).any(|seed| {
        let (case, schedule) = (case(Method::Sound(claimed), seed), Schedule::drawn(seed));
        let played = case.play_with(actual, &schedule, &Watch::default());
        played.problem.is_some_and(|problem| problem.contains(words))
    })
}

#[test]
fn acknowledgements_alone_still_stop_early() {
    assert!(some_run_finds("stopped early", Termination::Counter, &Hasty));
}

#[test]
fn active_workers_that_form_no_tree_are_noticed() {
    assert!(some_run_finds("no line of active parents", Termination::Tree, &Termination::Counter));
}
