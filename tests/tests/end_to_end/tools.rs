//! `gen`, `check`, `explore` and `verify` from the command line.

use insta::assert_snapshot;
use pubsub_tests::{Scratch, workspace};

use crate::{NEWSROOM, SIX_PUBLISHERS};

#[test]
fn gen_writes_the_same_file_everywhere() {
    let scratch = Scratch::default();
    assert_snapshot!(
        scratch
            .pubsub("gen churn 12 --grid 3x2 --publishers 4 --subscribers 2 --body 6 --seed 5")
            .success()
    );
}

#[test]
fn gen_can_keep_to_the_assignment() {
    let scratch = Scratch::default();
    for shape in ["fanout", "churn", "mixed"] {
        scratch.pubsub(&format!("gen {shape} 3000 --assignment --output e.txt")).success();
        let summary = scratch.pubsub("check --assignment --np 32 e.txt").success();
        assert!(
            summary.ends_with("0 bad lines; 32 ranks give each node its own (--np 32)\n"),
            "{summary}"
        );
    }
}

#[test]
fn check_names_each_break_of_the_assignment() {
    let file = "\u{feff}GRID 4 4\nJ 1 1 2 3\nJ 2 1 2\nT 1\nJ 3 1 2 3\nt 2\nP 1 1 \"a\"\nG # all\nS 1\u{a0}1 2 3\nT 3\n";
    let scratch = Scratch::with("e.txt", file);
    scratch.pubsub("check e.txt").success();
    assert_snapshot!(scratch.pubsub("check --assignment --np 6 e.txt"));
}

#[test]
fn explore_runs_a_file_or_generated_ones() {
    let scratch = Scratch::with("events.txt", NEWSROOM);
    assert!(
        scratch
            .pubsub("explore events.txt --runs 300")
            .success()
            .starts_with("300 schedules passed\n")
    );
    assert!(
        scratch
            .pubsub("explore --runs 300 --seed 5000")
            .success()
            .starts_with("300 schedules passed\n")
    );
}

#[test]
fn a_saved_run_is_replayed_with_its_own_window() {
    let saved =
        std::fs::read_to_string(workspace().join("pubsub-lab/tests/saved/format-1.json")).unwrap();
    let scratch = Scratch::with("passes.json", &saved);
    assert!(
        scratch
            .pubsub("explore --replay passes.json --trace t.txt")
            .success()
            .ends_with("this run passes now\n")
    );
    let trace = scratch.read("t.txt");
    assert!(
        trace.lines().take(4).all(|line| line.contains(": coordinator -> ")),
        "four events start at once:\n{trace}"
    );

    scratch.write("fails.json", saved.replace("200000000", "5"));
    let ran = scratch.pubsub("explore --replay fails.json --trace t.txt");
    assert!(ran.code == Some(1) && ran.stdout.ends_with("no end after 5 steps\n"), "{ran}");
    assert!(scratch.read("t.txt").contains("(never delivered)"));
}

#[test]
fn verify_gives_each_output_a_verdict() {
    let scratch = Scratch::with("events.txt", SIX_PUBLISHERS);
    let right = scratch.pubsub("run --np 3 --engine local events.txt").success();
    std::fs::create_dir_all(scratch.path("ranks/1")).unwrap();
    let (first, second) = right.split_at(right.find("subscriber 1").unwrap());
    scratch
        .write("ranks/1/stdout", format!("hello from rank 1\r\n{}", second.replace('\n', "\r\n")));
    scratch.write("ranks/1/stderr", first);
    scratch.write("ranks/2.out", first);
    scratch.write(
        "wrong",
        right
            .replace("left: received=1", "left: received=2")
            .replace("notified 0\n", "notified 0 \u{7}ding\n"),
    );
    scratch.write("spliced", right.replacen("at <0,0>\n", "", 1) + "at <0,0>\n");
    assert_eq!(scratch.pubsub("verify events.txt ranks").code, Some(0));
    assert_snapshot!(
        "verdicts",
        scratch.pubsub("verify events.txt ranks wrong spliced --show-ignored")
    );
    assert_snapshot!(
        "verdicts_as_json",
        scratch.pubsub("verify events.txt ranks wrong --format json --assignment")
    );
}
