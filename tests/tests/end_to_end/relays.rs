//! Reliable delivery: relays and their faults, exclusives, and pulling.

use std::fmt::Write as _;
use std::fs;

use pubsub_lab::generate::DeliveryRecipe;
use pubsub_lab::model::{Model, Pace};
use pubsub_proto::output::Detail;
use pubsub_proto::{RankCount, Sink};
use pubsub_runtime::events::Transcript;
use pubsub_tests::{ENGINES, Ran, Scratch, workspace};

/// Three relays in a row, with publisher 7 at one end and subscriber 3 at the other.
const ROW: &str = "REGION 1\nRELAY 10 IN 1\nRELAY 11 IN 1\nRELAY 12 IN 1\nLINK 10 11 2\n\
                   LINK 11 12 2\nJ 7 12 AT 10\nT 3 AT 12\nS 3 12\n";

/// Runs a file on every engine, which must agree.
#[track_caller]
fn run(file: &str, options: &str) -> Ran {
    let scratch = Scratch::with("events.txt", file);
    let run =
        |engine| scratch.pubsub(&format!("run --engine {engine} --np 6 {options} events.txt"));
    let local = run("local");
    ENGINES[1..].iter().for_each(|engine| assert_eq!(run(engine), local, "on {engine}"));
    local
}

fn example(name: &str) -> String {
    fs::read_to_string(workspace().join(format!("examples/relay-{name}.txt"))).unwrap()
}

#[test]
fn each_example_prints_the_same_on_every_engine() {
    let mut printed = String::new();
    for name in ["regions", "exclusive", "pull", "move", "cut", "crash"] {
        writeln!(printed, "# {name}\n{}", run(&example(name), "")).unwrap();
    }
    insta::assert_snapshot!(printed);
}

#[test]
fn the_new_lines_as_json() {
    let file =
        format!("{ROW}T 4 AT 11 PULL\nX 7 12 4 \"hi\"\nFETCH 4\nCUT 10 11\nX 7 12 3\nROUTES\n");
    insta::assert_snapshot!(run(&file, "--format json"));
}

#[test]
fn a_slow_link_leaves_the_tree_by_measurement_alone() {
    // A busy machine echoes less often, and the example's waits are for a quiet one.
    let printed = run(&example("delay").replace("WAIT 1500", "WAIT 5000"), "").success();
    let first = "region 1 tree: weight=20.00 links=10-11 11-12\n";
    assert_eq!(printed, format!("{first}{first}region 1 tree: weight=35.00 links=10-11 10-12\n"));
}

#[cfg(feature = "mpi")]
#[test]
fn the_tree_does_not_flap_on_a_loaded_machine() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    let network = "REGION 1\nRELAY 1 IN 1\nRELAY 2 IN 1\nRELAY 3 IN 1\nLINK 1 2 1\nLINK 2 3 1\nLINK 1 3 1.1\n";
    let scratch =
        Scratch::with("events.txt", network.to_owned() + &"WAIT 200\nROUTES\n".repeat(10));
    let is_loaded = AtomicBool::new(true);
    let ran = std::thread::scope(|scope| {
        for _ in 0..2 * std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while is_loaded.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let ran = std::panic::catch_unwind(|| scratch.pubsub("run --np 7 events.txt"));
        is_loaded.store(false, Relaxed);
        ran.unwrap()
    });
    assert_eq!(ran.success(), "region 1 tree: weight=2.00 links=1-2 2-3\n".repeat(10));
}

/// The lines of an inbox, by publisher and otherwise in their order.
fn by_publisher(inbox: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(inbox.lines());
    lines.sort_by_key(|line| line.split(',').next());
    lines
}

#[track_caller]
fn assert_inboxes_are_complete(file: &str, scratch: &Scratch) -> usize {
    let mut expected = Transcript::default();
    let mut model = Model::new(RankCount::MIN, Detail::FULL).at_pace(Pace::Unhindered);
    model.run(std::iter::once(file.to_owned()), &mut |output| expected.emit(output)).unwrap();
    assert_eq!(fs::read_dir(scratch.path("inbox")).unwrap().count(), expected.inboxes.len());
    let check = |(id, expected): (_, &Vec<u8>)| {
        let actual = scratch.read(&format!("inbox/{id}.jsonl"));
        let is_same = by_publisher(&actual) == by_publisher(str::from_utf8(expected).unwrap());
        assert!(is_same, "the inbox of subscriber {id} is wrong");
        actual.lines().count()
    };
    expected.inboxes.iter().map(check).sum()
}

#[test]
fn a_hundred_thousand_articles_cross_twelve_relays_through_fifty_faults() {
    let file = DeliveryRecipe {
        regions: 3,
        relays: 12,
        publishers: 4,
        subscribers: 6,
        articles: 100_000,
        faults: 50,
        others: 0,
        heals: true,
        seed: 7,
    }
    .text();
    for fault in ["CUT", "MEND", "CRASH", "RECOVER", "DELAY", "MOVE"] {
        assert!(file.contains(fault), "there is no {fault}");
    }
    for engine in ENGINES {
        let scratch = Scratch::with("events.txt", &file);
        let ran = scratch.pubsub(&format!(
            "run --engine {engine} --np 32 --stats --inbox inbox --output out events.txt"
        ));
        assert_eq!(ran.code, Some(0), "{ran}");
        let deliveries = assert_inboxes_are_complete(&file, &scratch);
        assert!(
            deliveries > 200_000 && ran.stderr.contains(&format!("deliveries: {deliveries}\n"))
        );
    }
}

#[test]
fn what_is_outstanding_is_listed_and_only_a_cut_fails_the_run() {
    let cut =
        format!("{ROW}P 7 12\nG\nCUT 10 11\nP 7 12\nP 7 12\nL 3\nT 3 AT 11\nS 3 12\nP 7 12\n");
    let pulled = "J 7 12 PULL\nT 3 PULL\nS 3 12\nP 7 12\nP 7 12\nPOLL 7\nFETCH 3 1\nX 7 12 3\n";
    insta::assert_snapshot!(format!("{}\n{}", run(&cut, ""), run(pulled, "")));
}

#[test]
fn a_run_stops_when_too_much_waits_and_goes_on_when_it_can_drain() {
    let articles = format!("P 7 12 \"{}\"\n", "x".repeat(1 << 20)).repeat(330);
    let run = |start: &str| {
        let scratch = Scratch::default();
        scratch.run(
            scratch.command(&*pubsub_tests::PUBSUB, "run --engine local -"),
            format!("{start}{articles}G\n"),
        )
    };
    assert!(run(ROW).success().ends_with("subscriber 3: publishers=1 received=330\n"));
    for (start, reason) in [
        (&*format!("{ROW}CUT 10 11\n"), "(cut off)"),
        ("J 7 12 PULL\nT 3\nS 3 12\n", "(never polled)"),
        ("J 7 12\nT 3 PULL\nS 3 12\n", "(never fetched)"),
    ] {
        let Ran { code, stdout, stderr } = run(start);
        let lacking = format!("did not get {} articles", stdout.matches("notified 1").count());
        assert!(
            code == Some(1) && stderr.contains("more than 256 MiB of articles wait"),
            "{stderr}"
        );
        assert!(stderr.contains(&lacking) && stderr.contains(reason), "{stderr}");
    }
}

#[test]
fn the_copies_that_a_poll_would_make_count_towards_the_limit() {
    let crowd: String = (0..200).map(|id| format!("T {id} PULL\nS {id} 12\n")).collect();
    let articles = format!("P 7 12 \"{}\"\n", "x".repeat(100_000)).repeat(40);
    let scratch = Scratch::with("events.txt", format!("J 7 12 PULL\n{crowd}{articles}POLL 7\n"));
    let ran = scratch.pubsub("run events.txt");
    assert!(ran.code == Some(1) && ran.stderr.contains("more than 256 MiB"), "{}", ran.stderr);
    assert!(!ran.stderr.contains("never fetched"));
    assert!(scratch.pubsub("explore events.txt --runs 2").success().starts_with("2 schedules"));
}

#[test]
fn routes_asks_the_masters_each_time() {
    let network = example("delay").split("ROUTES").next().unwrap().to_owned();
    let exclusives = "X 7 12 3\n".repeat(20);
    let file = format!(
        "{network}J 7 12 AT 10\nT 3 AT 12\nDELAY 10 11 40\nROUTES\n{exclusives}REGION 2 IN 1\nROUTES\n"
    );
    let printed = Scratch::with("events.txt", file).pubsub("run events.txt").success();
    let trees =
        "region 1 tree: weight=35.00 links=10-12 11-12\nregion 2 tree: weight=0.00 links=\n";
    assert!(printed.ends_with(trees), "{printed}");
}

#[test]
fn quick_moves_do_not_multiply_the_articles_in_flight() {
    let file = ROW.to_owned() + &"P 7 12\nMOVE 3 AT 11\nP 7 12\nMOVE 3 AT 12\n".repeat(200);
    let ran = Scratch::with("events.txt", file).pubsub("run --stats events.txt");
    let parcels = ran.stderr.lines().find_map(|line| line.strip_prefix("  parcel: ")).unwrap();
    assert!(parcels.parse::<u32>().unwrap() < 10 * 400, "{}", ran.stderr);
    assert!(ran.stderr.contains("deliveries: 400\n"), "{}", ran.stderr);
}

#[test]
fn check_names_each_fault_of_a_network() {
    let file = "REGION 1\nREGION 1\nREGION 2 IN 1\nREGION 3 IN 9\nREGION 4 IN 2\nRELAY 10 IN 1\n\
                RELAY 11 IN 1\nRELAY 12 IN 1\nRELAY 20 IN 2\nRELAY 40 IN 4\nRELAY 30 IN 3\nRELAY 13 1\n\
                LINK 10 11 5\nLINK 11 10 5\nLINK 10 10 5\nLINK 10 99 5\nLINK 11 20 5\nLINK 10 40 5\n\
                LINK 10 20 2,5\nLINK 10 20 5ms\nLINK 10 20 -1\nlink 10 20 2.5\nLINK 20 40 0\n\
                J 7 12\nJ 7 12 at 10\nT 3 AT 99\nT 3 PULL AT 11\nPOLL 7\nFETCH 3 1 1\nCUT 10 12\n\
                C lamport 12 7\nX 7 12 4\n";
    insta::assert_snapshot!(Scratch::with("events.txt", file).pubsub("check events.txt"));
}

#[test]
fn a_relay_with_no_link_stops_a_run_before_the_network_is_used() {
    let ran = run(&format!("{ROW}RELAY 13 IN 1\nP 7 12\n"), "");
    assert!(
        ran.code == Some(2) && ran.stderr.contains("relay 13 has no link to the rest"),
        "{ran}"
    );
    assert!(!ran.stdout.contains("published"), "{ran}");
}

#[test]
fn the_model_takes_pulling_and_refuses_relays() {
    let pulled = "J 7 12 PULL\nJ 8 12\nT 3 PULL\nS 3 12\nP 7 12\nX 8 12 3\nPOLL 7\nFETCH 3\nG\n";
    let scratch = Scratch::with("pulled.txt", pulled);
    assert_eq!(scratch.pubsub("model --np 6 pulled.txt").success(), run(pulled, "").success());
    scratch.write("relays.txt", ROW);
    let ran = scratch.pubsub("model relays.txt");
    assert!(ran.code == Some(2) && ran.stderr.contains("depends on timing"), "{ran}");
    assert!(
        scratch.pubsub("explore relays.txt --runs 20").success().starts_with("20 schedules passed")
    );
}

#[cfg(all(feature = "mpi", target_os = "linux"))]
mod real_deaths {
    use std::io::Write;

    use pubsub_tests::{Typist, kill};

    use super::*;
    use crate::deaths::{assert_fails_for, survives_or_refuses};

    /// Types `ROW`, with each node on a rank of its own.
    fn start(scratch: &Scratch) -> Typist {
        let mut typist = Typist::start(scratch, "--np 9 --survive --stats --inbox inbox");
        typist.keyboard.write_all(ROW.as_bytes()).unwrap();
        while typist.next_line() != "subscriber 3 (rank 8) subscribed to publisher 7 (rank 7)" {}
        typist
    }

    /// As `--stats` has listed them.
    fn rank_and_process(node: &str, scratch: &Scratch) -> (u16, u32) {
        let mut found = None;
        pubsub_tests::wait_until("the node is listed", || {
            found = scratch.read("stderr").lines().find_map(|line| {
                let (rank, process) =
                    line.strip_prefix(&format!("{node}: rank "))?.split_once(", process ")?;
                rank.parse().ok().zip(process.parse().ok())
            });
            found.is_some()
        });
        found.unwrap()
    }

    #[test]
    fn standbys_take_over_from_primaries_that_are_killed_in_mid_stream() {
        let scratch = Scratch::default();
        if !survives_or_refuses(&scratch) {
            return;
        }
        let (mut typist, mut file) = (start(&scratch), ROW.to_owned());
        let mut type_in = |typist: &mut Typist, lines: &str| {
            typist.keyboard.write_all(lines.as_bytes()).unwrap();
            file.push_str(lines);
        };
        let articles = "P 7 12 \"news\"\n".repeat(5000);
        for relay in ["relay 11", "relay 10"] {
            type_in(&mut typist, &articles);
            typist.next_line();
            kill("KILL", rank_and_process(relay, &scratch).1);
            type_in(&mut typist, &format!("{articles}G\n"));
            while !typist.next_line().starts_with("subscriber 3: ") {}
        }
        // Faults for a dead primary, and a newcomer, must not wait for a dead rank.
        type_in(&mut typist, "RECOVER 11\nCUT 10 11\nT 4 AT 11\nS 4 12\nP 7 12\nMEND 10 11\n");
        assert_eq!(typist.hang_up(&scratch), Some(0), "{}", scratch.read("stderr"));
        assert_eq!(assert_inboxes_are_complete(&file, &scratch), 20_002);
    }

    #[test]
    fn the_death_of_a_standby_or_a_subscriber_fails_the_run() {
        if !survives_or_refuses(&Scratch::default()) {
            return;
        }
        for node in ["standby 11", "subscriber 3"] {
            let scratch = Scratch::default();
            let typist = start(&scratch);
            let (rank, process) = rank_and_process(node, &scratch);
            kill("KILL", process);
            assert_fails_for(rank, typist, &scratch);
        }
    }
}
