//! Bad lines and bad options: one clear message, and exit code 2.

use insta::assert_snapshot;
use pubsub_tests::{ENGINES, Scratch};

const BEFORE: &str = "GRID 1 1\nJ 1 10 20\nT 5\nT 6\nL 6\n";
const PRINTED_BEFORE: usize = 4;

const BAD_LINES: &[&str] = &[
    "Events of test 3",
    "Ρ 1 10",
    "Т 7",
    "T7",
    "P 1",
    "T 7 8",
    "T seven",
    "T 4294967296",
    "S 5 -1",
    "J 1 30",
    "T 5",
    "P 2 10",
    "S 9 10",
    "L 6",
    "P 1 30",
    "J 2 10",
    "GRID 2 2",
    "GRID 1025 1024",
    "P 1 10 “curly”",
    "P 1 10 \"open",
    "P 1 10 \"C:\\dir\"",
    "P 1 10 \"say \"\"hi\"\"\"",
    "\0\u{1}ELF",
];

#[test]
fn a_bad_line_stops_the_run_there() {
    for engine in ENGINES {
        let mut messages = String::new();
        for line in BAD_LINES {
            let scratch = Scratch::with("events.txt", format!("{BEFORE}{line}\nT 99\n"));
            let ran = scratch.pubsub(&format!("run --engine {engine} --np 3 events.txt"));
            assert_eq!((ran.code, ran.stdout.lines().count()), (Some(2), PRINTED_BEFORE), "{ran}");
            messages += &ran.stderr;
        }
        assert_snapshot!("bad_lines", messages);
    }
}

#[test]
fn keep_going_and_check_report_every_bad_line() {
    let scratch = Scratch::with("events.txt", format!("{BEFORE}{}\nT 99\n", BAD_LINES.join("\n")));
    let checked = scratch.pubsub("check events.txt");
    assert_eq!(
        (checked.code, checked.stderr.matches("error: ").count()),
        (Some(2), BAD_LINES.len())
    );
    assert_eq!(
        checked.stdout,
        "events.txt: 6 events, 23 bad lines; 4 ranks give each node its own (--np 4)\n"
    );
    for engine in ENGINES {
        let ran = scratch.pubsub(&format!("run --engine {engine} --np 32 --keep-going events.txt"));
        assert_eq!((ran.code, &ran.stderr), (Some(2), &checked.stderr));
        assert_eq!(
            ran.stdout.lines().skip(PRINTED_BEFORE).collect::<Vec<_>>(),
            ["subscriber 99 (rank 3) joined"]
        );
    }
}

#[test]
fn limits_are_refused() {
    let categories = |count| (1..=count).map(|category| format!(" {category}")).collect::<String>();
    let body = "x".repeat(16 << 20);
    let scratch = Scratch::with(
        "e.txt",
        format!("J 1{}\nJ 2{}\nP 1 1 \"{body}\"\n", categories(64), categories(65)),
    );
    for engine in ENGINES {
        let ran = scratch.pubsub(&format!("run --engine {engine} --np 2 --keep-going e.txt"));
        assert_snapshot!("limits", ran);
    }
}

#[test]
fn a_departure_long_ago_is_not_forgotten_in_silence() {
    let crowd: String = (2..10_000).map(|id| format!("T {id}\nL {id}\n")).collect();
    let ran =
        Scratch::with("e.txt", format!("T 1\nL 1\n{crowd}L 1\nL 9999\n")).pubsub("check e.txt");
    assert!(ran.stderr.contains("unknown subscriber 1: it has left, or it never joined"), "{ran}");
    assert!(ran.stderr.contains("subscriber 9999 left on line 19998"), "{ran}");
}

#[test]
fn files_that_cannot_be_used_are_refused_and_nothing_is_lost() {
    for engine in ENGINES {
        let scratch = Scratch::with("events.txt", "T 1\n");
        scratch.write("kept", "results");
        scratch.write("bad.toml", "left = 'bye {sid}'\npublished = '{pid} {oops}'\n");
        scratch.write("good.toml", "left = 'bye {sid}'\n");
        scratch.write("odd.toml", "joined = 'hello'\n");
        let refusals = [
            "missing.txt",
            ".",
            "events.txt --output ./events.txt",
            "events.txt --trace events.txt",
            "events.txt --output no/such/directory",
            "events.txt --inbox . --output kept",
            "events.txt --inbox kept",
            "events.txt --lines bad.toml --output kept",
            "events.txt --lines odd.toml",
            "events.txt --lines good.toml --output good.toml",
            "events.txt --lines odd.toml --format json",
        ];
        let refusals = refusals.map(|options| {
            format!(
                "$ {options}\n{}",
                scratch.pubsub(&format!("run --engine {engine} --np 2 {options}"))
            )
        });
        assert_snapshot!("unusable_files", refusals.join("\n"));
        assert_eq!([scratch.read("events.txt"), scratch.read("kept")], ["T 1\n", "results"]);
    }
}

#[test]
fn an_empty_file_is_an_empty_run_and_a_binary_one_is_refused() {
    let scratch = Scratch::with("empty.txt", "");
    scratch.write("sheet.xlsx", b"PK\x03\x04\x14\0\x06\0\xff\xfe\n".repeat(1000));
    for engine in ENGINES {
        let run = |arguments| scratch.pubsub(&format!("{arguments} --engine {engine} --np 2"));
        assert_eq!(run("run empty.txt").to_string(), "exit: 0\n");
        for (arguments, cause) in [
            ("run sheet.xlsx", "error: this is not UTF-8 text"),
            ("paths --from 1 sheet.xlsx", "error: the line is not text"),
            ("paths --from 1 empty.txt", "error: the file has no edges"),
        ] {
            let ran = run(arguments);
            assert_eq!((ran.code, ran.stderr.matches("error: ").count()), (Some(2), 1), "{ran}");
            assert!(ran.stdout.is_empty() && ran.stderr.starts_with(cause), "{ran}");
        }
    }
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_does_not_run_once_on_every_rank() {
    let scratch = Scratch::with("events.txt", "T 1\n");
    let as_rank = |rank| {
        let mut command = scratch.command(&*pubsub_tests::PUBSUB, "run events.txt");
        command.envs([("OMPI_COMM_WORLD_RANK", rank), ("OMPI_COMM_WORLD_SIZE", "32")]);
        scratch.run(command, "")
    };
    assert_eq!(as_rank("31").to_string(), "exit: 0\n");
    for ran in [as_rank("0"), scratch.pubsub("run --survive events.txt")] {
        assert_eq!((ran.code, &*ran.stdout), (Some(2), ""));
        assert!(ran.stderr.contains("this build has no MPI"), "{ran}");
    }
}

#[test]
fn bad_options_are_refused() {
    let scratch = Scratch::with("events.txt", "T 1\n");
    let refusals = [
        "run --np 0 events.txt",
        "run --engine local --hostfile hosts events.txt",
        "run --trace out.png events.txt",
        "run --trace out.txt --trace-lines 9..2 events.txt",
        "gen churn 5 --grid 0x4",
        "gen churn 5 --publishers 17",
        "explore --replay events.txt",
        "explore --trace out.html",
        "verify events.txt missing",
        "chekc events.txt",
    ];
    let first_line = |arguments| {
        let ran = scratch.pubsub(arguments);
        assert_eq!((ran.code, &*ran.stdout), (Some(2), ""), "{arguments}");
        format!("$ {arguments}\n{}", ran.stderr.lines().next().unwrap())
    };
    assert_snapshot!(refusals.map(first_line).join("\n"));
}
