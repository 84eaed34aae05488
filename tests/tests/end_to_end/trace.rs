//! The files that `--trace` writes. `browser` opens the page.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use pubsub_tests::{ENGINES, Scratch};

use crate::SIX_PUBLISHERS;

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

#[test]
fn every_engine_traces_the_same_messages_and_prints_as_ever() {
    let scratch = Scratch::with("events.txt", SIX_PUBLISHERS);
    scratch.pubsub("run --trace local.txt --trace-lines 13..15 events.txt").success();
    assert_snapshot!(scratch.read("local.txt"));
    for engine in ENGINES {
        let ran = scratch.pubsub(&format!(
            "run --engine {engine} --np 4 --trace t.txt --trace-lines 13..15 events.txt"
        ));
        assert_eq!(ran, scratch.pubsub("model --np 4 events.txt"));
        assert_eq!(sorted_lines(&scratch.read("t.txt")), sorted_lines(&scratch.read("local.txt")));
    }
}

#[test]
fn the_shiviz_log_has_true_vector_clocks() {
    for engine in ENGINES {
        let scratch = Scratch::with("events.txt", SIX_PUBLISHERS);
        scratch.pubsub(&format!("run --engine {engine} --np 4 --trace t.log events.txt")).success();
        let log = scratch.read("t.log");
        let lines: Vec<_> = log.lines().collect();
        assert_eq!(lines[..2], [r"(?<host>\S*) (?<clock>{.*})\n(?<event>.*)", ""]);
        let mut clocks = BTreeMap::<&str, BTreeMap<String, u64>>::new();
        let mut in_flight = BTreeMap::<_, Vec<BTreeMap<String, u64>>>::new();
        for event in lines[2..].chunks(2) {
            let (host, logged) = event[0].split_once(' ').unwrap();
            let peer = |verb| Some(event[1].strip_prefix(verb)?.split_once(':')?.0);
            let clock = clocks.entry(host).or_default();
            let carried = peer("receive from ")
                .map(|from| in_flight.get_mut(&(from, host)).unwrap().remove(0));
            for (other, time) in carried.into_iter().flatten() {
                clock.entry(other).and_modify(|known| *known = time.max(*known)).or_insert(time);
            }
            *clock.entry(host.to_owned()).or_default() += 1;
            assert_eq!(
                &serde_json::from_str::<BTreeMap<String, u64>>(logged).unwrap(),
                clock,
                "{event:?}"
            );
            peer("send to ")
                .into_iter()
                .for_each(|to| in_flight.entry((host, to)).or_default().push(clock.clone()));
        }
        assert!(in_flight.values().all(Vec::is_empty));
        assert!(
            clocks.contains_key("subscriber-1") && clocks.contains_key("subscriber-1#2"),
            "a rejoined id is a new host"
        );
    }
}

#[test]
fn a_long_run_is_cut_and_says_so() {
    for engine in ENGINES {
        let scratch = Scratch::default();
        scratch.pubsub("gen fanout 3000 --output events.txt").success();
        let ran =
            scratch.pubsub(&format!("run --engine {engine} --np 3 --trace t.html events.txt"));
        assert!(
            ran.stderr.starts_with("note: t.html is cut after 20000 messages"),
            "{}",
            ran.stderr
        );
        assert_eq!(ran.success(), scratch.pubsub("model --np 3 events.txt").success());
        assert!(scratch.read("t.html").contains("\"is_cut\":true"));
    }
}
