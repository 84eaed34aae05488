//! Ranks that are killed, with and without `--survive`.

use std::path::PathBuf;

use pubsub_tests::{Scratch, Typist, kill, workspace};

fn example(name: &str) -> PathBuf {
    let build = escargot::CargoBuild::new().manifest_path(workspace().join("Cargo.toml"));
    // With the binary's packages and features, the two builds share their work.
    let build = build.args(["-p", "pubsub-cli", "-p", "pubsub-runtime"]).features("pubsub-cli/mpi");
    build.example(name).run().expect("the example builds").path().to_owned()
}

/// Tells whether this MPI can survive, and if not, checks that it says so.
pub fn survives_or_refuses(scratch: &Scratch) -> bool {
    if scratch.pubsub("--version").success().contains("Open MPI") {
        return true;
    }
    let ran = scratch.pubsub("run --np 2 --survive -");
    assert!(ran.code == Some(2) && ran.stderr.contains("ends the job when a rank dies"), "{ran}");
    false
}

#[track_caller]
pub fn assert_fails_for(rank: u16, typist: Typist, scratch: &Scratch) {
    let (code, said) = (typist.end(scratch), scratch.read("stderr"));
    let message = format!("error: rank {rank} died before the run was over\n");
    // `--stats` lists where the nodes are.
    let said: String =
        said.split_inclusive('\n').filter(|line| !line.contains(", process ")).collect();
    assert_eq!((code, said), (Some(1), message));
}

#[test]
fn a_rank_that_is_needed_fails_the_run_by_name() {
    let may_survive = survives_or_refuses(&Scratch::default());
    for options in ["--np 4"].into_iter().chain(may_survive.then_some("--np 4 --survive")) {
        for rank in [0, 2] {
            let scratch = Scratch::default();
            let mut typist = Typist::start(&scratch, options);
            typist.answer_to("T 1");
            typist.answer_to("T 2");
            kill("KILL", scratch.rank(rank));
            assert_fails_for(rank, typist, &scratch);
        }
    }
}

#[test]
fn a_rank_that_panics_fails_the_run() {
    let (scratch, program) = (Scratch::default(), example("panicking_rank"));
    for rank in ["0", "2"] {
        let ran = scratch.run(scratch.command(&program, rank), "");
        assert_eq!((ran.code, ran.stderr.matches("a planted bug").count()), (Some(1), 1), "{ran}");
        let message = format!("error: rank {rank} died before the run was over\n");
        assert!(ran.stdout.is_empty() && ran.stderr.ends_with(&message), "{ran}");
    }
}

#[test]
fn a_run_goes_on_without_the_ranks_that_it_can_spare() {
    let scratch = Scratch::default();
    if survives_or_refuses(&scratch) {
        let mut typist = Typist::attach(&scratch, scratch.command(example("survivors"), "500"));
        let first_line = typist.next_line();
        let process_ids = [0, 1, 2, 3, 4].map(|rank| scratch.rank(rank));
        assert_eq!(first_line, format!("process ids: {process_ids:?}"));
        for rank in [3, 1, 4] {
            kill("KILL", process_ids[rank]);
            assert_eq!(typist.next_line(), format!("rank {rank} is lost"));
        }
        assert_eq!(typist.next_line(), format!("sum: {}", (0..5_000_000).sum::<u64>()));
        assert_eq!((typist.end(&scratch), &*scratch.read("stderr")), (Some(0), ""));
    }
}

#[test]
fn survivors_end_with_their_launcher() {
    let scratch = Scratch::default();
    if survives_or_refuses(&scratch) {
        for signal in ["TERM", "KILL"] {
            let mut typist = Typist::start(&scratch, "--np 3 --survive");
            typist.answer_to("T 1");
            kill(signal, typist.id());
            assert_eq!(typist.end(&scratch), None);
        }
    }
}

#[test]
fn survive_keeps_the_exit_code_or_is_refused() {
    let scratch = Scratch::with("good.txt", "T 1\n");
    scratch.write("bad.txt", "T 1\nT 1\n");
    if survives_or_refuses(&scratch) {
        for (options, code, words) in [
            ("good.txt", 0, ""),
            ("bad.txt", 2, "bad.txt:2"),
            ("good.txt --output /dev/full", 1, "No space left"),
            ("good.txt --engine local", 2, "the local engine is a single process"),
            ("good.txt --hostfile hosts", 2, "a death is noticed only on this host"),
        ] {
            let ran = scratch.pubsub(&format!("run --np 3 --survive {options}"));
            assert!(ran.code == Some(code) && ran.stderr.contains(words), "{options}: {ran}");
        }
    }
}
