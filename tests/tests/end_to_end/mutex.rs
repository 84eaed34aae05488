//! `pubsub mutex`, `pubsub explore mutex` and the `C` event.

use std::fs;

use pubsub_proto::mutex::Algorithm;
use pubsub_tests::{ENGINES, Ran, Scratch, workspace};
use serde_json::{Value, json};

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).expect("a line is JSON")).collect()
}

/// Runs a trial on 32 ranks of each engine.
fn on_each_engine(options: &str, check: impl Fn(&Ran, &[Value])) {
    for engine in ENGINES {
        let command = format!("mutex --engine {engine} --np 32 --format json {options}");
        let ran = Scratch::default().pubsub(&command);
        println!("{command}\n{ran}");
        check(&ran, &json_lines(&ran.stdout));
    }
}

#[test]
fn the_table() {
    insta::assert_snapshot!(Scratch::default().pubsub("mutex --nodes 5 --entries 20"));
}

#[test]
fn thirty_two_nodes_keep_to_the_formulas() {
    for (load, lelann) in [("heavy", 1..=1), ("light", 1..=u64::MAX)] {
        on_each_engine(&format!("--nodes 32 --entries 3 --load {load}"), |ran, rows| {
            assert_eq!((ran.code, rows.len()), (Some(0), 7));
            let each = [3..=3, 93..=93, 62..=93, 62..=62, lelann.clone(), 0..=32, 0..=28];
            for ((row, algorithm), each) in rows.iter().zip(Algorithm::SAFE).zip(each) {
                assert_eq!(row["algorithm"], algorithm.to_string());
                assert_eq!((&row["entries"], &row["violations"]), (&json!(96), &json!(0)));
                let messages = row["messages"].as_u64().unwrap();
                assert!(each.contains(&(messages / 96)) && each.contains(&messages.div_ceil(96)));
            }
            assert!(rows[1..=3].iter().all(|stamped| stamped["out_of_order"] == 0));
        });
    }
}

#[test]
fn without_a_lock_updates_are_lost() {
    on_each_engine("--algorithm none --nodes 32 --entries 200", |ran, rows| {
        assert_eq!(ran.code, Some(1));
        assert!(rows[0]["violations"].as_u64().unwrap() > 0);
        assert!(ran.stderr.contains("updates were lost"));
    });
}

#[test]
fn a_crashed_manager_is_replaced() {
    on_each_engine("--nodes 32 --entries 3 --crash manager@20", |ran, rows| {
        assert_eq!((ran.code, &rows[0]["entries"]), (Some(0), &json!(96)));
        assert_eq!(rows[0]["other_messages"]["elected"], 31);
    });
}

#[test]
fn the_ring_survives_a_lost_token_and_the_crash_of_its_monitor() {
    let options = "--algorithm lelann --nodes 32 --entries 3 --lose-token 5 --crash 32@5";
    on_each_engine(options, |ran, rows| {
        assert_eq!((ran.code, &rows[0]["entries"]), (Some(0), &json!(93)));
        assert_eq!(rows[0]["crashed"], json!([32]));
        assert_eq!(rows[0]["other_messages"]["elected"], 31);
    });
}

#[test]
fn a_fault_that_is_not_survived_ends_in_a_report() {
    on_each_engine("--algorithm ricart-agrawala --nodes 32 --crash 7@3", |ran, rows| {
        assert_eq!((ran.code, &rows[0]["stuck"]), (Some(1), &json!(true)));
        assert!(ran.stderr.contains("waits for node 7 (crashed)"));
    });
}

#[test]
fn the_reports_name_who_waits_for_whom() {
    let scratch = Scratch::default();
    let [crash, loss] = ["--crash 2@2", "--lose-token 2"]
        .map(|fault| scratch.pubsub(&format!("mutex --nodes 3 {fault}")));
    insta::assert_snapshot!(format!("{crash}\n{loss}"));
}

#[test]
fn bad_options_are_refused() {
    let scratch = Scratch::default();
    for (command, complaint) in [
        ("mutex --algorithm paxos", "possible values: central, lamport"),
        ("mutex --nodes 0", "from 1 to 256 nodes, not 0"),
        ("mutex --nodes 257", "from 1 to 256 nodes, not 257"),
        ("mutex --entries 0", "from 1 to 10000000 entries"),
        ("mutex --entries 4000000000", "from 1 to 10000000 entries"),
        ("mutex --load medium", "possible values: light, heavy"),
        ("mutex --crash 3", "such as 3@10"),
        ("mutex --crash 0@1", "such as 3@10"),
        ("mutex --crash 9@1", "the nodes are numbered from 1 to 8"),
        ("mutex --crash 1@81", "the entries are numbered from 1 to 80"),
        ("mutex --lose-token 0", "the entries are numbered from 1 to 80"),
        ("mutex --algorithm lamport --lose-token 1", "cannot happen to `lamport`"),
        ("mutex --algorithm chandy --crash manager@1", "only `central` has a manager"),
        ("mutex --crash manager@1 --lose-token 1", "no algorithm has both"),
        ("mutex --algorithm lelann --tree star", "shapes only `raymond`"),
        ("mutex --trace all.html", "a trace shows one algorithm"),
        ("mutex --max-delay 0", "--max-delay"),
        ("explore mutex --nodes 0", "from 1 to 256 nodes, not 0"),
        ("explore mutex --entries 0", "from 1 to 10000000 entries"),
        ("explore mutex --crash 300@1", "from 1 to 256 nodes, not 300"),
        ("explore mutex --nodes 2 --entries 2 --lose-token 5", "numbered from 1 to 4"),
    ] {
        let ran = scratch.pubsub(command);
        assert_eq!((ran.code, &ran.stdout[..]), (Some(2), ""), "{command}\n{ran}");
        assert!(ran.stderr.contains(complaint), "{command}\n{ran}");
    }
}

#[test]
fn the_page_shows_who_waits_who_is_inside_and_the_token() {
    for engine in ENGINES {
        let scratch = Scratch::default();
        let options = "--algorithm raymond --nodes 4 --entries 1 --np 5 --trace lock.html";
        scratch.pubsub(&format!("mutex --engine {engine} {options}")).success();
        let page = scratch.read("lock.html");
        for shown in [r#""mood":"waiting""#, r#""mood":"active","has_token":true"#, "node 4 enters"]
        {
            assert!(page.contains(shown), "{engine}: {shown}");
        }
    }
}

#[test]
fn explore_passes_the_locks_and_saves_a_failure_of_none() {
    let scratch = Scratch::default();
    for options in ["", "--faults", "--algorithm lelann --crash 2@3 --lose-token 7"] {
        let printed = scratch.pubsub(&format!("explore mutex --runs 200 {options}")).success();
        assert!(printed.starts_with("200 schedules passed"), "{printed}");
    }
    assert_eq!(scratch.pubsub("explore mutex --algorithm none --save none.json").code, Some(1));
    let replayed = scratch.pubsub("explore --replay none.json");
    assert!(replayed.code == Some(1) && replayed.stdout.contains("is inside"), "{replayed}");
}

#[test]
fn c_gives_every_subscriber_the_printed_order() {
    let mut file: String = (1..=16).map(|id| format!("J {id} 5\n")).collect();
    file.extend((1..=15).map(|id| format!("T {id}\nS {id} 5\n")));
    let twice_each: String = (0..32).map(|turn| format!(" {}", turn % 16 + 1)).collect();
    file.extend(Algorithm::SAFE.map(|algorithm| format!("P 3 5\nC {algorithm} 5{twice_each}\n")));
    file += "G\n";
    for engine in ENGINES {
        let scratch = Scratch::with("events.txt", &file);
        let run = format!("run --engine {engine} --np 32 events.txt");
        let printed = scratch.pubsub(&format!("{run} --format json --inbox inbox")).success();
        let publishers = |lines: Vec<Value>| -> Vec<_> {
            lines.into_iter().map(|line| line["publisher"].clone()).collect()
        };
        let mut records = json_lines(&printed);
        records.retain(|record| record["kind"] == "published");
        let order = publishers(records);
        assert_eq!(order.len(), 7 * 33);
        for id in 1..=15 {
            let inbox = json_lines(&scratch.read(&format!("inbox/{id}.jsonl")));
            assert_eq!(publishers(inbox), order, "{engine}, subscriber {id}");
        }
        scratch.pubsub(&format!("{run} --output out.txt")).success();
        scratch.pubsub("verify events.txt out.txt").success();
    }
}

#[test]
fn the_example_agrees_until_its_lock_is_taken_away() {
    let example = fs::read_to_string(workspace().join("examples/ordered.txt")).unwrap();
    let scratch = Scratch::with("locked.txt", &example);
    scratch.pubsub("explore locked.txt --runs 200").success();
    scratch.write("open.txt", example.replace("C ricart-agrawala", "C none"));
    let ran = scratch.pubsub("explore open.txt --runs 200");
    assert!(ran.code == Some(1) && ran.stdout.contains("subscribers 11 and 12 disagree"), "{ran}");
}

#[test]
fn bad_c_lines_are_explained() {
    let too_long = format!("C lelann 5{}", " 1".repeat(4097));
    let crowd: String = (2..=257).map(|id| format!("J {id} 5\n")).collect();
    let crowded = (1..=257).fold(crowd + "C lelann 5", |line, id| format!("{line} {id}"));
    for (line, complaint) in [
        ("C", "write `C algorithm category publisher…`"),
        ("C lamport 5", "too few fields"),
        ("C 5 1 1", "`5` is not an algorithm"),
        ("C lamport 5 1 2", "unknown publisher 2"),
        ("C lamport 6 1", "publisher 1 does not publish in category 6"),
        ("С lamport 5 1", "Cyrillic letter"),
        (&too_long, "at most 256 publishers and 4096 articles"),
        (&crowded, "at most 256 publishers and 4096 articles"),
    ] {
        let file = format!("GRID 20 20\nJ 1 5\n{line}\n");
        let ran = Scratch::with("bad.txt", file).pubsub("run bad.txt");
        assert!(ran.code == Some(2) && ran.stderr.contains(complaint), "{ran}");
    }
}
