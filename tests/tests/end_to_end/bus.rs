//! Programs that use the bus, under a real mpirun. Each checks what it receives.

use pubsub_tests::{Scratch, workspace};

use crate::launchers::mpirun;

/// The output of an example of `pubsub-runtime`, which must succeed.
fn run_example(name: &str, ranks: u32, arguments: &str) -> String {
    let build = escargot::CargoBuild::new().manifest_path(workspace().join("Cargo.toml"));
    // With the binary's packages and features, the two builds share their work.
    let build = build.args(["-p", "pubsub-cli", "-p", "pubsub-runtime"]).features("pubsub-cli/mpi");
    let example = build.example(name).run().expect("the example builds");
    let scratch = Scratch::default();
    let mut command = mpirun(&scratch, &format!("-np {ranks}"));
    command.arg(example.path()).args(arguments.split_whitespace());
    scratch.run(command, "").success()
}

fn pass(trials: &str, sizes: &[u32]) {
    for &ranks in sizes {
        let output = run_example("bus_trials", ranks, trials);
        assert!(output.lines().any(|line| line == "passed"), "{ranks} ranks: {output}");
    }
}

#[test]
fn the_monitors_of_the_example_get_every_reading() {
    let output = run_example("bus", 4, "");
    let mut lines: Vec<_> = output.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["rank 0 has all 2000 readings", "rank 2 has all 2000 readings"]);
}

#[test]
fn stalls_floods_and_large_bodies_lose_nothing() {
    pass("stalled flood large replies", &[2, 5, 32]);
}

#[test]
fn the_users_own_traffic_and_communicators_are_left_alone() {
    pass("alongside halves again", &[2, 5, 32]);
}

#[test]
fn a_bus_that_is_dropped_or_outlives_mpi_hangs_no_rank() {
    pass("dropped alongside outliving", &[2, 5, 32]);
}
