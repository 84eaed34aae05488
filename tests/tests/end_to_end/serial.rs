//! Under `--serial` each event sends just the messages of the table in `docs/protocol.md`.

use std::collections::BTreeMap;

use pubsub_tests::{ENGINES, Scratch};

/// Six publishers, so that the snake must pass back through two of them.
const EVENTS: &str = "J 1 10\nJ 2 20\nJ 3 10\nJ 4 20\nT 7\nS 7 30\nJ 5 10 30\nJ 6 20\nT 8\nS 8 10\nS 7 10\nP 1 10\nP 2 20\nG\nL 7\n";

/// A message's sender, receiver and kind.
type Sent = [String; 3];

fn messages_by_line(options: &str) -> BTreeMap<u32, Vec<Sent>> {
    let scratch = Scratch::with("events.txt", EVENTS);
    scratch.pubsub(&format!("run {options} --trace trace.txt events.txt")).success();
    let mut by_line = BTreeMap::<_, Vec<_>>::new();
    for message in scratch.read("trace.txt").lines() {
        let [line, route, content] = message.splitn(3, ": ").collect::<Vec<_>>()[..] else {
            panic!("{message}")
        };
        let (from, to) = route.split_once(" -> ").unwrap();
        let kind = content.split(' ').next().unwrap();
        by_line.entry(line.parse().unwrap()).or_default().push([from, to, kind].map(String::from));
    }
    by_line
}

fn tally<'a>(messages: impl IntoIterator<Item = &'a Sent>) -> BTreeMap<&'a str, usize> {
    let mut kinds = BTreeMap::new();
    messages.into_iter().for_each(|[_, _, kind]| *kinds.entry(kind.as_str()).or_default() += 1);
    kinds
}

/// The hops of one kind of message, as `from>to` with publishers by id and the coordinator as 0.
fn hops(messages: &[Sent], wanted: &str) -> Vec<String> {
    let id = |name: &str| name.strip_prefix("publisher ").unwrap_or("0").to_owned();
    messages
        .iter()
        .filter(|[_, _, kind]| kind == wanted)
        .map(|[from, to, _]| format!("{}>{}", id(from), id(to)))
        .collect()
}

#[test]
fn each_event_sends_its_own_messages_and_no_others() {
    let expected: [(u32, &[(&str, usize)]); 10] = [
        (1, &[("join-publisher", 1), ("ack", 1)]),
        (2, &[("join-publisher", 1), ("greet", 1), ("welcome", 1), ("ack", 1)]),
        (5, &[("join-subscriber", 1), ("ack", 1)]),
        (6, &[("subscribe", 4), ("matches", 1), ("ack", 1), ("subscribed", 1)]),
        (7, &[("join-publisher", 1), ("greet", 1), ("welcome", 1), ("adopted", 1), ("ack", 2)]),
        (8, &[("join-publisher", 1), ("greet", 2), ("welcome", 2), ("ack", 1)]),
        (10, &[("subscribe", 8), ("registered", 3), ("matches", 1), ("ack", 1), ("subscribed", 1)]),
        (12, &[("publish", 1), ("article", 2), ("notified", 1), ("ack", 2)]),
        (13, &[("publish", 1), ("notified", 1)]),
        (14, &[("count", 8), ("publisher-counts", 6), ("subscriber-counts", 2)]),
    ];
    for engine in ENGINES {
        let by_line = messages_by_line(&format!("--engine {engine} --np 12"));
        for (line, kinds) in expected {
            assert_eq!(
                tally(&by_line[&line]),
                kinds.iter().copied().collect(),
                "line {line} on {engine}"
            );
        }
        assert_eq!(
            tally(&by_line[&15]),
            [("leave", 8), ("ack", 6), ("dismiss", 1), ("left", 1)].into()
        );
        assert_eq!(hops(&by_line[&10], "subscribe").join(" "), "0>1 1>2 2>3 3>4 4>3 3>2 2>6 6>5");
    }
}

#[test]
fn l_runs_along_the_snake_both_ways_from_any_publisher() {
    let waves = BTreeMap::from([
        ("0>1", "1>2 2>3 3>4 4>3 3>2 2>6 6>5"),
        ("0>2", "2>1 2>3 3>4 4>3 3>2 2>6 6>5"),
        ("0>3", "3>2 2>1 3>4 4>3 3>2 2>6 6>5"),
        ("0>4", "4>3 3>2 2>1 4>3 3>2 2>6 6>5"),
        ("0>6", "6>5 6>2 2>3 3>4 4>3 3>2 2>1"),
        ("0>5", "5>6 6>2 2>3 3>4 4>3 3>2 2>1"),
    ]);
    let mut unseen = waves.clone();
    for seed in 0..40 {
        let mut hops = hops(&messages_by_line(&format!("--seed {seed}"))[&15], "leave");
        let start = hops.remove(0);
        let mut expected: Vec<_> = waves[start.as_str()].split(' ').collect();
        hops.sort();
        expected.sort();
        assert_eq!(hops, expected, "from {start}");
        unseen.remove(start.as_str());
    }
    assert!(unseen.is_empty(), "L never started at {unseen:?}");
}

#[test]
fn stats_count_the_same_messages_without_a_trace() {
    let by_line = messages_by_line("");
    let kinds = tally(by_line.values().flatten());
    let table: String = kinds.iter().map(|(kind, count)| format!("  {kind}: {count}\n")).collect();
    for engine in ENGINES {
        let ran = Scratch::with("events.txt", EVENTS)
            .pubsub(&format!("run --engine {engine} --np 12 --serial --stats events.txt"));
        assert!(
            ran.stderr.starts_with(&format!(
                "messages: {}\n{table}MPI sends: ",
                kinds.values().sum::<usize>()
            )),
            "{ran}"
        );
        assert_eq!(ran.stderr.contains("MPI sends: 0\n"), *engine == "local");
        assert!(ran.stderr.contains("\ndeliveries: 2\ntime: "), "{ran}");
    }
}
