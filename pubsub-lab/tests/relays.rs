//! Reliable delivery keeps its promise under random faults, and not with an early acknowledgement.

use pubsub_coordinator::Checker;
use pubsub_lab::explore::relays::Relays;
use pubsub_lab::explore::{Played, SavedFailure, Scenario, explore};
use pubsub_lab::generate::DeliveryRecipe;
use pubsub_proto::message::Message;
use pubsub_proto::portrait::Portrait;
use pubsub_proto::relay::{Delivery, Label, Parcel, Recovery, Sequence, Slip, Stop};
use pubsub_proto::{Address, Outbox, Process, PubSub, Timer};
use pubsub_runtime::engine::simulated::Schedule;
use pubsub_runtime::engine::{Cast, Watch};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

#[test]
fn no_article_is_lost_doubled_or_out_of_order_and_every_recovery_runs() {
    let exploration = explore(0..2000, Relays::generated, || ());
    assert_eq!(exploration.failure, None);
    for name in Recovery::iter().map(<&str>::from).chain(["articles listed as cut off"]) {
        let runs = exploration.seen.get(name).copied().unwrap_or(0);
        assert!(runs >= 10, "{name} hardly happened: {:?}", exploration.seen);
    }
}

#[test]
fn a_backlog_larger_than_a_streams_window_survives_faults_too() {
    let articles = format!("P 1 1 \"{}\"\n", "x".repeat(300_000)).repeat(16);
    let file = format!(
        "REGION 1\nRELAY 1 IN 1\nRELAY 2 IN 1\nRELAY 3 IN 1\nLINK 1 2 1\nLINK 2 3 1\nLINK 1 3 5\n\
         J 1 1 AT 1 PULL\nT 1 AT 3\nT 2 AT 2\nS 1 1\nS 2 1\n{articles}POLL 1\nCRASH 2\nWAIT 3\n\
         CUT 2 3\nMOVE 2 AT 3\nRECOVER 2\nG\n"
    );
    let exploration = explore(0..8, |seed| Relays::drawn(file.as_str().into(), seed), || ());
    assert_eq!(exploration.failure.map(|failure| failure.problem), None);
    assert!(exploration.seen.contains_key(<&str>::from(Recovery::ResentByPublisher)));
}

#[test]
fn generated_networks_are_valid() {
    for seed in 0..300 {
        let summary = Checker::check_all(&DeliveryRecipe::drawn(seed).text()).unwrap();
        assert!(summary.has_relays);
    }
}

/// A relay that answers for the subscribers as soon as a publisher has handed it their articles.
struct Hasty<'a>(Box<dyn Process<PubSub> + 'a>);

impl Process<PubSub> for Hasty<'_> {
    fn on_start(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.0.on_start(out);
    }

    fn on_message(&mut self, from: Address, message: &Message<'_>, out: &mut Outbox<'_, PubSub>) {
        self.0.on_message(from, message, out);
        let Some(Delivery::Parcel(Parcel { label, stops, .. })) = message.delivery() else {
            return;
        };
        for stop in stops.iter() {
            if let Slip::Bundle { place, closes: true } = stop.slip {
                let slip = Slip::Receipt { delivered: Sequence(place.0 + 1), missed: None };
                let receipt = Parcel {
                    label: Label { sender: stop.node, site: stop.site, goods: None, trail: vec![] },
                    stops: vec![Stop { node: from, site: label.site, slip }].into(),
                    bundle: &[],
                };
                out.send(from, &Delivery::Parcel(receipt).into());
            }
        }
    }

    fn on_timer(&mut self, timer: Timer, out: &mut Outbox<'_, PubSub>) {
        self.0.on_timer(timer, out);
    }

    fn on_idle(&mut self, out: &mut Outbox<'_, PubSub>) {
        self.0.on_idle(out);
    }

    fn portrait(&self) -> Portrait {
        self.0.portrait()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct WithHole(Relays);

impl Scenario for WithHole {
    const NAME: &'static str = "with a hole";

    fn play(&self, schedule: &Schedule, watch: &Watch) -> Played {
        self.0.play_with(schedule, watch, |Cast { nodes, spawner }| Cast {
            nodes,
            spawner: Box::new(move |message| match message.delivery() {
                Some(Delivery::StartRelay { .. }) => Some(Box::new(Hasty(spawner(message)?))),
                _ => spawner(message),
            }),
        })
    }

    /// Without its `WAIT` the file would fail for another reason: its end would come too soon.
    fn simpler(&self) -> impl Iterator<Item = Self> {
        std::iter::empty()
    }

    fn size(&self) -> usize {
        self.0.size()
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

#[test]
fn an_early_acknowledgement_loses_an_article_when_and_only_when_its_relay_crashes() {
    let file = |fault: &str| {
        format!(
            "REGION 1\nRELAY 10 IN 1\nRELAY 11 IN 1\nLINK 10 11 5\nJ 7 12 AT 10\nT 3 AT 11\n\
             S 3 12\nCUT 10 11\nP 7 12\nWAIT 30\n{fault}\nMEND 10 11\nWAIT 600\n"
        )
    };
    let sound = |fault: &str, seed| {
        let mut case = Relays::drawn(file(fault).into(), seed);
        (case.run.inboxes, case.long_stalls) = (true, false);
        case
    };
    assert_eq!(explore(0..50, |seed| sound("CRASH 10", seed), || ()).failure, None);
    assert_eq!(explore(0..50, |seed| WithHole(sound("", seed)), || ()).failure, None);
    let failure = explore(0..50, |seed| WithHole(sound("CRASH 10", seed)), || ()).failure.unwrap();
    assert_eq!(
        failure.problem,
        "from publisher 7 to subscriber 3, article 1 was lost: neither delivered nor listed"
    );
}

#[test]
fn generated_networks_find_the_early_acknowledgement_too() {
    assert!(explore(0..50, |seed| WithHole(Relays::generated(seed)), || ()).failure.is_some());
}

#[test]
fn a_failure_saved_in_format_1_opens() {
    let saved = SavedFailure::read(include_str!("saved/format-1-relays.json")).unwrap();
    let failure = saved.open::<Relays>().unwrap();
    assert!(failure.case.run.file.contains("CRASH 10\n") && failure.case.long_stalls);
    assert_eq!(failure.replay(&Watch::default()).problem, None);
}
