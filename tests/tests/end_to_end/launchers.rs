//! Under an mpirun that the user starts, and beside another MPI program.

use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use pubsub_lab::generate::{Recipe, Shape};
use pubsub_tests::{PUBSUB, Scratch, Typist, workspace};

use crate::NEWSROOM;

pub fn mpicc() -> PathBuf {
    env::var_os("MPICC").map_or("mpicc".into(), PathBuf::from)
}

/// The launcher of the MPI under test, allowed to run as root and on few cores.
pub fn mpirun(scratch: &Scratch, arguments: &str) -> Command {
    let name = mpicc().file_name().unwrap().to_str().unwrap().replace("mpicc", "mpirun");
    let mut command = scratch.command(mpicc().with_file_name(name), arguments);
    command.envs([
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
    ]);
    command
}

fn under_mpirun(scratch: &Scratch, ranks: u32, arguments: &str) -> pubsub_tests::Ran {
    let mut command = mpirun(scratch, &format!("-np {ranks}"));
    command.arg(&*PUBSUB).args(arguments.split_whitespace());
    scratch.run(command, "")
}

/// Such as `4.1.4`.
fn launcher_version(scratch: &Scratch) -> String {
    let text = scratch.run(mpirun(scratch, "--version"), "").success();
    text.split_whitespace()
        .find(|word| word.starts_with(|next: char| next.is_ascii_digit()))
        .unwrap()
        .to_owned()
}

#[test]
fn the_library_that_is_loaded_is_the_one_that_was_asked_for() {
    let scratch = Scratch::default();
    let version = scratch.pubsub("--version").success();
    assert!(version.contains(&launcher_version(&scratch)), "{version}");
}

#[test]
fn any_launcher_can_start_it_and_run_may_be_left_out() {
    let scratch = Scratch::with("events.txt", NEWSROOM);
    let expected = scratch.pubsub("model --np 5 events.txt").success();
    assert_eq!(under_mpirun(&scratch, 5, "run events.txt").success(), expected);
    assert_eq!(under_mpirun(&scratch, 5, "events.txt").success(), expected);
}

#[test]
fn a_hostfile_and_launcher_arguments_are_passed_on() {
    let scratch = Scratch::with("events.txt", NEWSROOM);
    scratch.write("hosts", "localhost\n");
    let expected = scratch.pubsub("model --np 3 events.txt").success();
    assert_eq!(scratch.pubsub("run --hostfile hosts events.txt -- -np 3").success(), expected);
    let ran = scratch.pubsub("run --np 3 events.txt -- --no-such-option");
    assert!(ran.code == Some(1) && ran.stdout.is_empty() && ran.stderr.contains("mpirun"), "{ran}");
}

#[test]
fn a_mistake_is_reported_once_and_not_by_every_rank() {
    let scratch = Scratch::with("events.txt", "T 1\nT 1\n");
    for arguments in [
        "events.txt",
        "missing.txt",
        "--oops",
        "--engine local events.txt",
        "--np 3 events.txt",
        "--survive events.txt",
        "--inbox . events.txt",
    ] {
        let ran = under_mpirun(&scratch, 4, arguments);
        assert_eq!(
            (ran.code, ran.stderr.matches("error: ").count()),
            (Some(2), 1),
            "{arguments}: {ran}"
        );
    }
}

#[test]
fn the_launcher_of_another_mpi_is_refused() {
    let scratch = Scratch::with("events.txt", NEWSROOM);
    // All that a rank sees of a foreign launcher is variables that its own library ignores.
    let [rank, size] = match scratch.pubsub("--version").success().contains("Open MPI") {
        true => ["PMI_RANK", "PMI_SIZE"],
        false => ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    };
    let as_rank = |number| {
        let mut command = scratch.command(&*PUBSUB, "run events.txt");
        command.envs([(rank, number), (size, "4")]);
        scratch.run(command, "")
    };
    assert_eq!(as_rank("3").to_string(), "exit: 0\n");
    let ran = as_rank("0");
    assert_eq!((ran.code, &*ran.stdout), (Some(2), ""));
    assert!(ran.stderr.starts_with("error: the launcher belongs to another MPI"), "{ran}");
}

#[test]
fn forwarded_input_is_right_or_refused() {
    let file = Recipe { body_bytes: 200, ..Recipe::new(Shape::Churn, 55_000, 1) }.text();
    let scratch = Scratch::with("events.txt", &file);
    let expected = scratch.pubsub("model --np 3 events.txt").success();
    let forwarding = || {
        let mut command = mpirun(&scratch, "-np 3");
        command.arg(&*PUBSUB).arg("-");
        command
    };
    let ran = scratch.run(forwarding(), file.clone());
    let version = scratch.pubsub("--version").success();
    if version.contains("Open MPI v4") {
        assert!(ran.success() == expected);
        return;
    }
    let ending = format!("exit code {:?}: {}", ran.code, ran.stderr);
    assert!(ran.code != Some(0), "{ending}");
    // MPICH's launcher breaks down on a full pipe before a rank can speak, often without a word.
    let refusal = "start the job with `pubsub run --np N -`";
    assert!(version.contains("MPICH") || ran.stderr.contains(refusal), "{ending}");
    // MPICH puts a banner of its own on standard output if a rank is killed.
    let ours = ran.stdout.split("\n=====").next().unwrap();
    assert!(expected.starts_with(ours), "a wrong line came before {ending}");

    // Input that comes slowly enough for any launcher meets our own limit.
    let mut typist = Typist::attach(&scratch, forwarding());
    let padding = " ".repeat(1 << 10);
    (1..=63).for_each(|id| drop(typist.answer_to(&format!("T {id}{padding}"))));
    writeln!(typist.keyboard, "T 64{padding}").unwrap();
    assert_ne!(typist.end(&scratch), Some(0));
    assert!(scratch.read("stderr").contains(refusal), "{}", scratch.read("stderr"));
}

#[test]
fn verify_passes_the_textbook_program() {
    let scratch = Scratch::default();
    let mut compile = scratch.command(mpicc(), "-O2 -o serial");
    compile.arg(workspace().join("xtask/peers/serial.c"));
    scratch.run(compile, "").success();
    std::fs::create_dir(scratch.path("ranks")).unwrap();
    // With more ranks than cores MPICH spins, and that program then does a few events a second.
    let events = if scratch.pubsub("--version").success().contains("Open MPI") { 2000 } else { 6 };
    scratch.pubsub(&format!("gen churn {events} --assignment --output events.txt")).success();
    let mut capture = mpirun(&scratch, "-np 32 sh -c");
    capture.arg("./serial events.txt | tee ranks/$(hostname).$$");
    let merged = scratch.run(capture, "").success();
    let marks = scratch.pubsub("verify --assignment events.txt ranks").success();
    assert!(
        marks.starts_with("ranks: pass (") && marks.ends_with(" 0 ignored, 0 findings)\n"),
        "{marks}"
    );
    // Whether mpirun splices its own copy is a matter of timing, but it is never the program's fault.
    scratch.write("merged", merged);
    let ran = scratch.pubsub("verify events.txt merged");
    assert!(
        ran.stdout.starts_with("merged: pass") || ran.stdout.starts_with("merged: garbled"),
        "{ran}"
    );
}
