//! What a run prints and delivers.

use std::collections::BTreeMap;
use std::fs;

use insta::assert_snapshot;
use pubsub_lab::generate::{Recipe, Shape};
use pubsub_lab::model::Model;
use pubsub_proto::output::Detail;
use pubsub_proto::{RankCount, Sink};
use pubsub_runtime::events::{Format, Transcript};
use pubsub_tests::{ENGINES, Scratch, workspace};

use crate::{NEWSROOM, SIX_PUBLISHERS};

#[test]
fn the_cases_print_their_bytes() {
    for case in ["full-grid", "late-publisher", "more-nodes-than-ranks", "six-publishers"] {
        let read = |extension| {
            fs::read_to_string(workspace().join("tests/cases").join(case).with_extension(extension))
                .unwrap()
        };
        let scratch = Scratch::with("events.txt", read("txt"));
        assert_eq!(scratch.pubsub("model events.txt").success(), read("out"), "{case}");
        for engine in ENGINES {
            for window in ["", "--serial"] {
                let ran =
                    scratch.pubsub(&format!("run --engine {engine} --np 32 {window} events.txt"));
                assert_eq!(ran.to_string(), read("out") + "exit: 0\n", "{case} {engine} {window}");
            }
        }
    }
}

#[test]
fn the_newsroom() {
    let scratch = Scratch::with("events.txt", NEWSROOM);
    for engine in ENGINES {
        assert_snapshot!(
            "newsroom",
            scratch.pubsub(&format!("run --engine {engine} --np 32 events.txt"))
        );
    }
    assert_snapshot!("newsroom", scratch.pubsub("events.txt"));
}

#[test]
fn json_and_inboxes() {
    for engine in ENGINES {
        let scratch = Scratch::with("events.txt", SIX_PUBLISHERS);
        let printed = scratch.pubsub(&format!(
            "run --engine {engine} --np 5 --format json --inbox in --output out events.txt"
        ));
        assert_eq!(printed.success(), "");
        assert_snapshot!("json", scratch.read("out"));
        assert_snapshot!(
            "inboxes",
            format!("1:\n{}2:\n{}", scratch.read("in/1.jsonl"), scratch.read("in/2.jsonl"))
        );
    }
}

fn assert_matches_the_model(file: &str, ranks: u16, options: &str) {
    let mut expected =
        Transcript::new(if options.contains("json") { Format::Json } else { Format::default() });
    let mut model = Model::new(RankCount::new(ranks).unwrap(), Detail::FULL);
    model.run(std::iter::once(file.to_owned()), &mut |output| expected.emit(output)).unwrap();
    let inboxes: BTreeMap<_, _> =
        expected.inboxes.iter().map(|(id, lines)| (format!("{id}.jsonl"), lines.clone())).collect();
    assert!(!inboxes.is_empty(), "the file delivers nothing");
    for engine in ENGINES {
        let scratch = Scratch::with("events.txt", file);
        let arguments =
            format!("run --engine {engine} --np {ranks} --inbox in {options} events.txt");
        assert!(
            scratch.pubsub(&arguments).success() == expected.text(),
            "the output of {arguments}"
        );
        let files = fs::read_dir(scratch.path("in")).unwrap().map(Result::unwrap);
        let written = files
            .map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()));
        assert!(written.collect::<BTreeMap<_, _>>() == inboxes, "the inboxes of {arguments}");
    }
}

#[test]
fn random_files_match_the_model() {
    for (seed, ranks) in (0..).zip([1, 2, 5, 32]) {
        for (variant, options) in (0..).zip(["", "--format json --seed 9", "--serial"]) {
            let events = if options == "--serial" { 500 } else { 5000 };
            assert_matches_the_model(
                &Recipe::drawn(events, 3 * seed + variant).text(),
                ranks,
                options,
            );
        }
    }
}

#[test]
fn files_of_several_windows_match_the_model() {
    assert_matches_the_model(&Recipe::new(Shape::Fanout, 150_000, 1).text(), 5, "");
    assert_matches_the_model(&Recipe::new(Shape::Mixed, 100_000, 2).text(), 32, "");
}

#[test]
fn large_bodies_arrive_whole() {
    let recipe =
        Recipe { body_bytes: 3 << 20, subscribers: 4, ..Recipe::new(Shape::Fanout, 12, 3) };
    assert_matches_the_model(&recipe.text(), 5, "");
}

#[test]
fn an_empty_file_prints_nothing() {
    for engine in ENGINES {
        assert_eq!(
            Scratch::with("empty", "")
                .pubsub(&format!("run --engine {engine} --np 3 empty"))
                .to_string(),
            "exit: 0\n"
        );
    }
}

#[test]
fn events_with_no_publisher_need_no_traversal() {
    assert_snapshot!(Scratch::with("e.txt", "G\nT 1\nS 1 5\nG\nL 1\n").pubsub("run e.txt"), @r"
    subscriber 1 (rank 1) joined
    subscriber 1: publishers=0 received=0
    subscriber 1 (rank 1) left: received=0
    exit: 0
    ");
}

#[test]
fn another_course_s_wording() {
    let scratch = Scratch::with("events.txt", "J 1 7\nP 1 7\nT 2\nS 2 7\nP 1 7\n");
    scratch.write("ours.toml", scratch.pubsub("lines").success());
    assert_eq!(
        scratch.pubsub("run --lines ours.toml events.txt"),
        scratch.pubsub("run events.txt")
    );
    let theirs = "\u{feff}publisher_joined = 'Εκδότης {pid} on {rank}'\r\nsubscribed = ''\r\npublished = '{{{cid}}}: [{sids}]'";
    scratch.write("theirs.toml", theirs);
    for engine in ENGINES {
        let printed = scratch
            .pubsub(&format!("run --engine {engine} --np 3 --lines theirs.toml events.txt"))
            .success();
        assert_eq!(printed, "Εκδότης 1 on 1\n{7}: []\nsubscriber 2 (rank 2) joined\n{7}: [2]\n");
    }
}

#[cfg(not(feature = "mpi"))]
#[test]
fn without_mpi_np_falls_back_and_says_so() {
    let scratch = Scratch::with("e.txt", "T 1\n");
    let commands = ["run --np 4 e.txt", "run --engine mpi e.txt", "run --np 4 --hostfile h e.txt"];
    assert_snapshot!(
        commands
            .map(|arguments| format!("$ {arguments}\n{}", scratch.pubsub(arguments)))
            .join("\n")
    );
}
