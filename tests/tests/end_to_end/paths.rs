//! `pubsub paths` and `pubsub explore paths`.

use std::fmt::Write;
use std::fs;

use insta::assert_snapshot;
use pubsub_tests::{ENGINES, Scratch, workspace};

const TOWN_DISTANCES: &str = "1 0\n2 3\n3 6\n4 2\n5 9.5\n6 8.5\n7 12.5\n8 11\n9 Infinity\n";

fn town() -> Scratch {
    Scratch::with("town.txt", fs::read(workspace().join("examples/town.txt")).unwrap())
}

#[test]
fn every_engine_and_detector_gives_the_same_distances() {
    let scratch = town();
    for engine in ENGINES {
        for options in ["", "--workers 9", "--workers 2 --termination counter"] {
            let command = format!("paths town.txt --from 1 --engine {engine} --np 4 {options}");
            assert_eq!(scratch.pubsub(&command).success(), TOWN_DISTANCES, "{command}");
        }
    }
}

#[test]
fn a_graph_of_many_parcels_and_rounds_crosses_the_ranks_whole() {
    // A ring with unit steps, whose chords are all too long to help.
    const VERTICES: u64 = 100_000;
    let (mut graph, mut expected) = (String::new(), String::new());
    for here in 0..VERTICES {
        let (next, far) = ((here + 1) % VERTICES, here * 7919 % VERTICES);
        writeln!(graph, "{},{},1\n{},{},{VERTICES}", 3 * here, 3 * next, 3 * here, 3 * far)
            .unwrap();
        writeln!(expected, "{} {}", 3 * here, here.min(VERTICES - here)).unwrap();
    }
    let scratch = Scratch::with("ring.csv", graph);
    for engine in ENGINES {
        for termination in ["tree", "counter"] {
            let options = format!("--engine {engine} --np 5 --termination {termination}");
            let ran = scratch.pubsub(&format!("paths ring.csv --from 0 --undirected {options}"));
            assert!(ran.success() == expected, "{options}");
        }
    }
}

#[test]
fn to_prints_the_path() {
    let scratch = town();
    for engine in ENGINES {
        let ran = scratch.pubsub(&format!("paths town.txt --from 1 --to 8 --engine {engine} -n 3"));
        assert_eq!(ran.success(), "1 0\n4 2\n2 3\n3 6\n6 8.5\n5 9.5\n8 11\n");
    }
    assert_eq!(scratch.pubsub("paths town.txt --from 1 --to 9").success(), "9 Infinity\n");
    assert_eq!(
        scratch.pubsub("paths town.txt --from 1 --to 9 --undirected").success(),
        "1 0\n9 5\n"
    );
}

#[test]
fn json_has_null_for_no_path() {
    let scratch = Scratch::with("g.gr", "p sp 3 1\na 1 2 0.25\n");
    assert_snapshot!(scratch.pubsub("paths g.gr --from 1 --format json").success(), @r#"
    {"vertex":1,"distance":0}
    {"vertex":2,"distance":0.25}
    {"vertex":3,"distance":null}
    "#);
}

#[test]
fn bad_input_is_reported_once_with_exit_code_2() {
    let cases = [
        ("1 2 3\n2 3 -4\n", "`-4` is a negative weight\n --> g:2:5"),
        (
            "p sp 3 2\na 1 2 3\n",
            "cut short: it ends after 1 of the 2 arcs of its `p` line\n --> g:2",
        ),
        ("2 3 4\n", "the source, vertex 1, is on no line of the graph"),
    ];
    for engine in ENGINES {
        for (graph, words) in cases {
            let command = format!("paths g --from 1 --engine {engine} --np 3");
            let ran = Scratch::with("g", graph).pubsub(&command);
            let reports = ran.stderr.matches(words).count();
            assert_eq!((ran.code, ran.stdout.as_str(), reports), (Some(2), "", 1), "{ran}");
        }
    }
}

#[test]
fn the_naive_counter_gives_no_result() {
    let ran = town().pubsub("paths town.txt --from 1 --termination naive");
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""), "{ran}");
}

#[test]
fn a_trace_shows_the_tree_grow_and_shrink() {
    let scratch = Scratch::with("g", "1 2 5\n2 3 5\n");
    for engine in ENGINES {
        let command = format!("paths g --from 1 --workers 3 --trace t.txt --engine {engine} -n 3");
        scratch.pubsub(&command).success();
        let trace = scratch.read("t.txt");
        let words = trace.split_whitespace();
        let kinds: Vec<_> = words.filter(|word| ["item", "ack", "leave"].contains(word)).collect();
        assert_eq!(kinds, ["item", "item", "item", "leave", "leave", "leave"], "{trace}");
    }
}

#[test]
fn explore_saves_the_early_stop_of_the_naive_counter_and_draws_it() {
    let scratch = Scratch::default();
    let passed = scratch.pubsub("explore paths --termination counter --runs 200").success();
    assert!(passed.starts_with("200 schedules passed"), "{passed}");
    for command in [
        "explore paths --termination naive --save early.json",
        "explore --replay early.json --trace early.html",
    ] {
        let ran = scratch.pubsub(command);
        assert!(ran.code == Some(1) && ran.stdout.contains("the master stopped early"), "{ran}");
    }
    assert!(scratch.read("early.html").contains("the master stopped early"));
}

#[test]
fn the_queens_example_counts_right() {
    let manifest = workspace().join("Cargo.toml");
    let build = escargot::CargoBuild::new().manifest_path(manifest).package("pubsub-runtime");
    let queens = build.example("queens").run().unwrap();
    let scratch = Scratch::default();
    for (size, solutions) in [("1", "1\n"), ("3", "0\n"), ("8", "92\n"), ("10", "724\n")] {
        assert_eq!(scratch.run(scratch.command(queens.path(), size), "").success(), solutions);
    }
}
