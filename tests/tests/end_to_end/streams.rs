//! Standard input as it is typed, and outputs and processes that fail.

use std::io::Write;

use pubsub_lab::generate::{Recipe, Shape};
use pubsub_tests::{ENGINES, PUBSUB, Scratch, Typist, kill};

#[test]
fn each_typed_line_takes_effect_as_it_arrives() {
    for engine in ENGINES {
        let scratch = Scratch::default();
        let mut typist = Typist::start(&scratch, &format!("--engine {engine} --np 4 --inbox in"));
        assert_eq!(typist.answer_to("J 1 7"), "publisher 1 (rank 1) joined at <0,0>");
        assert_eq!(typist.answer_to("T 2"), "subscriber 2 (rank 2) joined");
        typist.answer_to("S 2 7");
        assert_eq!(
            typist.answer_to("P 1 7 \"hi\""),
            "publisher 1 published in category 7, notified 1: 2"
        );
        assert_eq!(
            scratch.read("in/2.jsonl"),
            "{\"publisher\":1,\"category\":7,\"number\":1,\"body\":\"hi\"}\n"
        );
        typist.keyboard.write_all(b"oops\n").unwrap();
        assert_eq!(typist.end(&scratch), Some(2));
        assert!(scratch.read("stderr").contains("<stdin>:5"));
    }
}

#[test]
fn ten_megabytes_come_through_standard_input() {
    let file = Recipe { body_bytes: 200, ..Recipe::new(Shape::Churn, 55_000, 1) }.text();
    let scratch = Scratch::with("events.txt", &file);
    let expected = scratch.pubsub("model --np 4 events.txt").success();
    for engine in ENGINES {
        let run = scratch.command(&*PUBSUB, &format!("run --engine {engine} --np 4 -"));
        assert!(file.len() > 10_000_000 && scratch.run(run, file.clone()).success() == expected);
    }
}

#[test]
fn a_reader_that_has_seen_enough_ends_the_run_quietly() {
    let scratch = Scratch::default();
    for engine in ENGINES {
        let mut shell = scratch.command("sh", "-c");
        let pipeline = format!(
            "\"$0\" gen fanout 99999999999 | {{ \"$0\" run --engine {engine} --np 3 -; echo $? >&2; }} | head -n 1"
        );
        shell.arg(pipeline).arg(&*PUBSUB);
        assert_eq!(
            scratch.run(shell, "").to_string(),
            "publisher 1 (rank 1) joined at <0,0>\nstderr: 0\nexit: 0\n"
        );
    }
}

#[test]
fn a_full_disk_fails_the_run() {
    let scratch = Scratch::with("events.txt", Recipe::new(Shape::Churn, 100_000, 1).text());
    for engine in ENGINES {
        let ran =
            scratch.pubsub(&format!("run --engine {engine} --np 4 --output /dev/full events.txt"));
        assert_eq!(
            ran.to_string(),
            "stderr: error: cannot write /dev/full: No space left on device (os error 28)\nexit: 1\n"
        );
    }
}

#[test]
fn an_inbox_that_cannot_be_written_fails_the_run() {
    for engine in ENGINES {
        let scratch = Scratch::default();
        let mut typist = Typist::start(&scratch, &format!("--engine {engine} --np 4 --inbox in"));
        for line in ["J 1 7", "T 2", "S 2 7"] {
            typist.answer_to(line);
        }
        std::os::unix::fs::symlink("/dev/full", scratch.path("in/2.jsonl")).unwrap();
        typist.keyboard.write_all(b"P 1 7\n").unwrap();
        assert_eq!(typist.end(&scratch), Some(1));
        let said = scratch.read("stderr");
        assert!(
            said.lines().count() == 1 && said.contains("cannot write in/2.jsonl: No space left"),
            "{said}"
        );
    }
}

#[test]
fn a_signal_to_the_launcher_ends_every_rank() {
    for engine in ENGINES {
        for signal in ["INT", "TERM", "KILL"] {
            let scratch = Scratch::default();
            let mut typist = Typist::start(&scratch, &format!("--engine {engine} --np 3"));
            typist.answer_to("T 1");
            kill(signal, typist.id());
            assert_eq!(typist.end(&scratch), None);
        }
    }
}
