//! Standard input as it is typed, and outputs and processes that fail.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use pubsub_lab::generate::{Recipe, Shape};
use pubsub_tests::{ENGINES, PUBSUB, Scratch, Typist, kill, wait_until};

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
            if signal != "KILL" {
                assert_eq!(scratch.read("stderr"), stopped_by(signal));
            }
        }
    }
}

fn stopped_by(signal: &str) -> String {
    format!("error: stopped by SIG{signal} before the run was over\n")
}

#[test]
fn ctrl_c_in_mid_run_leaves_whole_lines() {
    let file = Recipe::new(Shape::Churn, 100_000, 1).text();
    for engine in ENGINES {
        let scratch = Scratch::with("events.txt", &file);
        let mut run = scratch.command("env", "--default-signal=INT");
        run.arg(&*PUBSUB).args(["run", "--engine", engine, "--np", "3", "events.txt"]);
        run.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = run.spawn().unwrap();
        // The pipe fills, so the signal finds the run in the middle of a write.
        let stdout = child.stdout.as_mut().unwrap();
        stdout.read_exact(&mut vec![0; 100_000]).unwrap();
        // A terminal signals the whole group, and so mpirun too.
        let group = format!("-INT -- -{}", child.id());
        assert!(scratch.command("kill", &group).status().unwrap().success());
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), ended.stdout.last()), (None, Some(&b'\n')));
        assert_eq!(String::from_utf8_lossy(&ended.stderr), stopped_by("INT"));
        scratch.assert_nothing_is_left();
        assert_eq!(scratch.temporary_files(), [""; 0], "mpirun has cleaned up too");
    }
}

#[test]
fn input_past_a_limit_is_refused_within_a_memory_cap() {
    let scratch = Scratch::with("grid.txt", "GRID 4000000000 4000000000\nJ 1 1\n");
    scratch.write("graph.gr", "p sp 4000000000 1\na 1 2 3\n");
    for engine in ENGINES {
        for (arguments, cause) in [
            ("run grid.txt", "cells"),
            ("run /dev/zero", "longer than"),
            ("paths --from 1 graph.gr", "more than 100000000 vertices"),
            ("paths --from 1 /dev/zero", "longer than"),
        ] {
            let mut capped = scratch.command("prlimit", "--data=2000000000");
            capped.arg(&*PUBSUB).args(arguments.split(' ')).args(["--engine", engine, "--np", "2"]);
            let ran = scratch.run(capped, "");
            assert_eq!((ran.code, ran.stderr.matches("error: ").count()), (Some(2), 1), "{ran}");
            assert!(ran.stderr.contains(cause) && ran.stderr.len() < 2000, "{ran}");
        }
    }
}

#[test]
fn a_long_run_to_a_file_shows_progress_on_a_terminal() {
    let file = Recipe::new(Shape::Churn, 50_000, 1).text();
    for engine in ENGINES {
        let scratch = Scratch::with("events.txt", &file);
        // The input stays open until the test has seen the progress.
        let line = format!(
            "{{ cat events.txt; until [ -e seen ]; do sleep 0.1; done; }} | \
             \"$PUBSUB\" run --engine {engine} --np 2 --output out -"
        );
        let mut terminal = scratch.command("script", "--quiet --flush --return screen --command");
        terminal.arg(line).env("PUBSUB", &*PUBSUB).envs([("TERM", "xterm"), ("SHELL", "/bin/sh")]);
        scratch.write("screen", "");
        let typist = Typist::attach(&scratch, terminal);
        wait_until("progress is shown", || scratch.read("screen").contains("MiB written in"));
        scratch.write("seen", "");
        assert_eq!(typist.end(&scratch), Some(0));
        assert!(scratch.read("out") == scratch.pubsub("model --np 2 events.txt").success());
    }
}
