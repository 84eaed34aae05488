//! The locks and the `C` event under seeded schedules.

use std::collections::BTreeMap;
use std::time::Duration;

use pubsub_lab::explore::events::Events;
use pubsub_lab::explore::mutex::{Faults, Mutex, Palette};
use pubsub_lab::explore::{Scenario, explore};
use pubsub_lab::generate::{Recipe, Shape};
use pubsub_node::mutex::{Contender, Effects, Lock, View};
use pubsub_proto::mutex::{
    Algorithm, Fault, Load, LockMessage, Moment, NodeId, Plan, Timing, Tree,
};
use pubsub_runtime::engine::simulated::{self, Schedule};
use pubsub_runtime::engine::{Engine, Watch};
use pubsub_runtime::mutex::{self, Ending};
use strum::VariantArray;

const STUCK: &str = "a report of who waits for whom";

fn passes<S: Scenario>(runs: u64, case: impl Fn(u64) -> S + Sync) -> BTreeMap<&'static str, u64> {
    let exploration = explore(0..runs, case, || {});
    if let Some(failure) = exploration.failure {
        panic!("{}\n{}\n{:?}", failure.case.describe(), failure.problem, failure.schedule);
    }
    exploration.seen
}

#[test]
fn every_algorithm_excludes_serves_and_keeps_to_its_formula() {
    for algorithm in Algorithm::SAFE {
        let seen = passes(1000, |seed| Palette::of(&[algorithm]).draw(seed));
        assert_eq!(seen.contains_key("a denial"), algorithm == Algorithm::Central);
        assert!(!seen.contains_key("a probe"), "recovery is off");
    }
}

#[test]
fn algorithms_without_timestamps_can_break_happened_before_order() {
    for algorithm in [Algorithm::Central, Algorithm::Chandy, Algorithm::Raymond] {
        let (nodes, entries, load) = (Some(3), Some(10), Some(Load::Heavy));
        let palette = Palette { nodes, entries, load, ..Palette::of(&[algorithm]) };
        let seen = passes(2000, |seed| palette.draw(seed));
        assert!(seen.contains_key("an entry out of happened-before order"), "{algorithm}");
    }
}

#[test]
fn any_faults_end_in_recovery_or_in_a_report() {
    for algorithm in Algorithm::SAFE {
        let palette = Palette { faults: Faults::Drawn, ..Palette::of(&[algorithm]) };
        let seen = passes(1000, |seed| palette.draw(seed));
        assert_eq!(seen.contains_key(STUCK), algorithm != Algorithm::Lelann, "{algorithm}");
        let elects = matches!(algorithm, Algorithm::Central | Algorithm::Lelann);
        assert_eq!(seen.contains_key("an election"), elects, "{algorithm}");
    }
}

/// Three nodes enter twice, under both loads and many schedules. Gives what was seen.
fn recovers(algorithm: Algorithm, faults: &[Fault]) -> BTreeMap<&'static str, u64> {
    let seen = passes(40, |seed| {
        Mutex(Plan {
            load: [Load::Light, Load::Heavy][seed as usize % 2],
            faults: faults.to_vec(),
            timing: Timing { max_delay: Schedule::LONGEST_DRAWN_DELAY },
            seed,
            ..Plan::new(algorithm, 3, 2)
        })
    });
    assert!(!seen.contains_key(STUCK), "{algorithm} with {faults:?}");
    seen
}

#[test]
fn a_crash_at_every_step_is_survived() {
    let lelann = (1..=3).map(|node| (Algorithm::Lelann, NodeId(node)));
    for (algorithm, victim) in lelann.chain([(Algorithm::Central, NodeId::MANAGER)]) {
        // Until the run is over before the victim has taken that many steps.
        let strikes = |&step: &u32| {
            recovers(algorithm, &[Fault::Crash(victim, Moment::Step(step))]).contains_key("a crash")
        };
        let steps = (0..).take_while(strikes).count();
        assert!(steps >= 12, "{victim} of {algorithm} crashed at only {steps} steps");
    }
}

#[test]
fn a_token_lost_at_every_entry_is_made_anew() {
    for entry in 1..=6 {
        let seen = recovers(Algorithm::Lelann, &[Fault::LoseToken(entry)]);
        assert!(entry == 6 || seen["a probe"] == 40, "nobody enters again without a probe");
        let monitor_too = [Fault::LoseToken(entry), Fault::Crash(NodeId(3), Moment::Entry(entry))];
        let seen = recovers(Algorithm::Lelann, &monitor_too);
        assert!(entry > 3 || seen.contains_key("an election"));
    }
}

#[test]
fn a_run_ends_even_if_messages_are_slower_than_its_time_outs_assume() {
    let mut troubled = 0;
    let palette =
        Palette { faults: Faults::Drawn, ..Palette::of(&[Algorithm::Central, Algorithm::Lelann]) };
    for seed in 0..600 {
        let timing = Timing { max_delay: Duration::from_micros(20 << (seed / 2 % 6)) };
        let plan = Plan { timing, ..palette.draw(seed).0 };
        let mut ending = Ending::default();
        let cast = mutex::cast(&plan, Mutex::SEATING, |_| true);
        let schedule = Schedule { max_steps: 5_000_000, ..Schedule::drawn(seed) };
        let (_, ran) = simulated::run(cast, &mut ending, &Watch::default(), &schedule);
        assert!(ran.is_ok(), "{ran:?} in {plan:?}");
        troubled +=
            u32::from(plan.algorithm == Algorithm::Lelann && ending.0.is_some_and(|end| end.stuck));
    }
    assert!(troubled > 0, "no live node was ever taken for dead");
}

#[test]
fn raymond_saturated_is_near_four_messages_an_entry_on_any_tree() {
    for (&tree, nodes) in Tree::VARIANTS.iter().flat_map(|tree| [(tree, 5), (tree, 32)]) {
        let plan = Plan { tree, ..Plan::new(Algorithm::Raymond, nodes, 100) };
        let measured = mutex::run(&mut Engine::local(Engine::DEFAULT_RANKS), &plan, None);
        let messages = measured.unwrap().unwrap().messages() as f64;
        let saturated = 4.0 * f64::from(nodes - 1) * f64::from(plan.entries);
        assert!((0.95..1.05).contains(&(messages / saturated)), "{tree}, {nodes}: {messages}");
    }
}

#[test]
fn the_trees_have_their_known_diameters() {
    let diameter = |&tree| Plan { tree, ..Plan::new(Algorithm::Raymond, 16, 1) }.setup().diameter();
    assert_eq!(Tree::VARIANTS.iter().map(diameter).collect::<Vec<_>>(), [9, 15, 2, 7]);
}

#[test]
fn no_lock_is_caught_and_shrunk_to_two_nodes() {
    let exploration = explore(0..100, |seed| Palette::of(&[Algorithm::None]).draw(seed), || {});
    let failure = exploration.failure.expect("two are inside at once");
    assert_eq!(failure.case.describe(), "--algorithm none --nodes 2 --entries 1 --load heavy");
    assert_eq!(failure.replay(&Watch::default()).problem, Some(failure.problem));
}

/// A lock that releases before it asks: safe, but not at the formula's price.
#[derive(Debug)]
struct Wasteful(Box<dyn Lock>);

impl Lock for Wasteful {
    fn request(&mut self, out: &mut Effects) {
        out.send(NodeId::MANAGER, LockMessage::Release);
        self.0.request(out);
    }

    fn release(&mut self, out: &mut Effects) {
        self.0.release(out);
    }

    fn on_message(&mut self, from: NodeId, message: &LockMessage, out: &mut Effects) {
        self.0.on_message(from, message, out);
    }

    fn view(&self) -> View {
        self.0.view()
    }
}

#[test]
fn a_lock_that_sends_too_much_is_caught() {
    let (plan, culprit) = (Plan::new(Algorithm::Central, 3, 2), NodeId(2));
    let address = Mutex::SEATING.address(culprit);
    let mut cast = mutex::cast(&plan, Mutex::SEATING, |rank| rank != address.rank());
    let lock = Box::new(Wasteful(pubsub_node::mutex::lock(&plan.setup(), culprit)));
    cast.add(address, Contender::with_lock(&plan, Mutex::SEATING, culprit, lock));
    let played = Mutex(plan).play_with(cast, &Schedule::drawn(0), &Watch::default());
    assert_eq!(played.problem.as_deref(), Some("20 messages for 6 entries, against 3"));
}

fn contest(algorithm: Algorithm, seed: u64) -> Events {
    let file = format!(
        "J 1 5\nJ 2 5\nJ 3 5\nT 1\nT 2\nS 1 5\nS 2 5\nP 2 5\nC {algorithm} 5 3 1 2 1\n\
         C {algorithm} 5 2 3\nP 1 5\nL 2\nC {algorithm} 5 1 1\nG\n"
    );
    Events::drawn(file.into(), seed)
}

#[test]
fn under_any_lock_all_subscribers_get_the_printed_order() {
    for algorithm in Algorithm::SAFE {
        assert_eq!(passes(300, |seed| contest(algorithm, seed))["a C"], 300);
    }
}

#[test]
fn under_no_lock_subscribers_disagree() {
    let exploration = explore(0..300, |seed| contest(Algorithm::None, seed), || {});
    let failure = exploration.failure.expect("the articles race");
    assert!(failure.problem.starts_with("subscribers 1 and 2 disagree"), "{}", failure.problem);
    assert!(failure.case.size() <= 8, "{}", failure.case.describe());
}

#[test]
fn c_mixes_with_every_other_event() {
    let recipe = |seed| Recipe { shape: Shape::Contended, ..Recipe::drawn(100, seed) };
    let seen = passes(500, |seed| Events::drawn(recipe(seed).text().into(), seed));
    assert!(seen["a C"] > 450 && seen.contains_key("a watermark"), "{seen:?}");
}
