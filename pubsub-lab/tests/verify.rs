//! What `verify` lets pass, and what it does not.

use std::iter::once;

use pubsub_lab::generate::Recipe;
use pubsub_lab::model::Model;
use pubsub_lab::verify::{Expected, FindingKind, Marker, Marks, OutputLine, Verdict};
use pubsub_proto::output::Detail;
use pubsub_proto::{RankCount, Sink};
use pubsub_runtime::events::{Transcript, wording_file};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

const EVENTS: &str = "J 1 10\nJ 2 10 20\nT 5\nT 6\nS 5 10\nS 6 10\nP 1 10\nP 1 10\nG\nL 5\nP 1 10\nT 5\nS 5 20\nL 5\n";

fn output_of(events: &str, ranks: u16) -> String {
    let mut transcript = Transcript::default();
    let mut model = Model::new(RankCount::new(ranks).unwrap(), Detail::default());
    model.run(once(events.to_owned()), &mut |output| transcript.emit(output)).unwrap();
    transcript.text().into_owned()
}

fn mark_with(events: &str, wording: &str, output: &str, one_node_a_rank: bool) -> Marks {
    let expected =
        Expected::new(once(events.to_owned()), wording_file::parse(wording).unwrap()).unwrap();
    let mut marker = Marker::new(&expected);
    for (line, text) in (1..).zip(output.lines()) {
        marker.read(OutputLine { file: "out".into(), line, text: text.into() });
    }
    marker.finish(true, one_node_a_rank)
}

/// The marks of the right output with its first `from` changed.
fn mark_changed(from: &str, to: &str) -> Marks {
    let output = output_of(EVENTS, 32);
    assert!(output.contains(from), "{from} is not in {output}");
    mark_with(EVENTS, "", &output.replacen(from, to, 1), false)
}

#[track_caller]
fn assert_fails(marks: Marks, expected: &[(FindingKind, u64)]) {
    assert_eq!(marks.verdict, Verdict::Fail);
    let found: Vec<_> = marks
        .findings
        .iter()
        .map(|finding| (finding.kind, finding.event_line.unwrap_or(0)))
        .collect();
    assert_eq!(found, expected, "{marks:#?}");
}

#[test]
fn any_order_and_any_placement_pass() {
    for seed in 0..150 {
        let events = Recipe::drawn(150, seed).text();
        let ranks = [1, 3, 5, 32][seed as usize % 4];
        let output = output_of(&events, ranks);
        let mut lines: Vec<_> = output.lines().collect();
        lines.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let marks = mark_with(&events, "", &lines.join("\n"), ranks == 32);
        assert_eq!(
            (marks.verdict, marks.remarks),
            (Verdict::Pass, vec![]),
            "seed {seed}: {:#?}",
            marks.findings
        );
    }
}

#[test]
fn what_a_correct_program_may_vary_passes() {
    let counts = "publisher 1: subscribers=2 published=2\n";
    for (from, to, ignored) in [
        ("notified 2: 5 6", "notified 2: 6 5", 0),
        ("notified 2: 5 6", "notified 2:  6, 5, ", 0),
        ("notified 2: 5 6", "\u{1b}[32mnotified\u{a0}2:\t5 6\u{1b}[0m", 0),
        (counts, &counts.repeat(2), 0),
        (counts, &format!("{counts}\nDEBUG: {counts}rank 3 is ready\n"), 2),
    ] {
        let marks = mark_changed(from, to);
        assert_eq!((marks.verdict, marks.ignored.len()), (Verdict::Pass, ignored), "{to}");
    }
}

#[test]
fn a_rejoined_id_may_have_a_new_rank() {
    let output = output_of(EVENTS, 32);
    let (first_stay, second_stay) =
        output.split_at(output.rfind("subscriber 5 (rank 3) joined").unwrap());
    let moved = format!("{first_stay}{}", second_stay.replace("5 (rank 3)", "5 (rank 9)"));
    assert_eq!(mark_with(EVENTS, "", &moved, true).verdict, Verdict::Pass);
}

#[test]
fn a_dropped_line_fails() {
    assert_fails(mark_changed("subscriber 6 (rank 4) joined\n", ""), &[(FindingKind::Missing, 4)]);
}

#[test]
fn a_doubled_p_line_fails() {
    let line = "publisher 1 published in category 10, notified 1: 6\n";
    assert_fails(mark_changed(line, &line.repeat(2)), &[(FindingKind::Extra, 11)]);
}

#[test]
fn a_g_line_three_times_fails() {
    let line = "publisher 2: subscribers=2 published=0\n";
    assert_fails(mark_changed(line, &line.repeat(3)), &[(FindingKind::Extra, 9)]);
}

#[test]
fn a_wrong_count_fails() {
    assert_fails(mark_changed("left: received=2", "left: received=1"), &[(FindingKind::Wrong, 10)]);
    assert_fails(
        mark_changed("left: received=2", "left: received=-1"),
        &[(FindingKind::Wrong, 10)],
    );
    assert_fails(mark_changed("notified 2: 5 6", "notified 3: 5 6"), &[(FindingKind::Wrong, 7)]);
}

#[test]
fn a_delivery_after_l_fails() {
    assert_fails(mark_changed("notified 1: 6", "notified 2: 5 6"), &[(FindingKind::Wrong, 11)]);
}

#[test]
fn one_node_on_two_ranks_fails() {
    assert_fails(
        mark_changed("to publisher 2 (rank 2)", "to publisher 2 (rank 7)"),
        &[(FindingKind::Wrong, 5)],
    );
    assert_fails(mark_changed("5 (rank 3) left", "5 (rank 8) left"), &[(FindingKind::Wrong, 3)]);
}

#[test]
fn an_empty_output_fails() {
    let marks = mark_with(EVENTS, "", "", false);
    assert_eq!(
        (marks.verdict, marks.findings.len()),
        (Verdict::Fail, output_of(EVENTS, 32).lines().count())
    );
}

#[test]
fn two_live_nodes_on_one_rank_fail_only_under_the_assignment() {
    let crowded = output_of(EVENTS, 4);
    assert_eq!(mark_with(EVENTS, "", &crowded, false).verdict, Verdict::Pass);
    assert_fails(mark_with(EVENTS, "", &crowded, true), &[(FindingKind::Wrong, 4)]);
    let rejoined_on_a_neighbour = output_of(EVENTS, 32).replace("5 (rank 3)", "5 (rank 4)");
    assert_fails(mark_with(EVENTS, "", &rejoined_on_a_neighbour, true), &[(FindingKind::Wrong, 4)]);
}

#[test]
fn spliced_lines_are_garbled() {
    let (first, second) = ("subscriber 5 (rank 3) joined\n", "subscriber 6 (rank 4) joined\n");
    let spliced = format!("{}{second}{}", &first[..16], &first[16..]);
    assert_eq!(mark_changed(&format!("{first}{second}"), &spliced).verdict, Verdict::Garbled);
}

#[test]
fn fields_that_a_template_leaves_out_are_not_checked() {
    let wording = "publisher_joined = 'Publisher {pid} on {rank}'\nsubscriber_joined = ''\nsubscribed = '{sid} -> {pid}'\n\
                   published = 'Publisher {pid} told {sids} ({count})'";
    let mark =
        |output| mark_with("J 1 10\nP 1 10\nT 5\nS 5 10\nP 1 10", wording, output, false).verdict;
    assert_eq!(
        mark("Publisher 1 on 17\nPublisher 1 told (0)\n5 -> 1\nPublisher 1 told 5 (1)"),
        Verdict::Pass
    );
    assert_eq!(
        mark("Publisher 1 on 17\nPublisher 1 told (0)\n5 -> 1\nPublisher 1 told 6 (1)"),
        Verdict::Fail
    );
}
