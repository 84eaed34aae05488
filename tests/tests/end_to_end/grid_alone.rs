//! Another assignment, built outside the workspace on `pubsub-grid` and nothing else.

use std::fs;

use pubsub_tests::{Scratch, workspace};

#[test]
fn an_all_reduce_needs_no_other_crate() {
    let grid = workspace().join("pubsub-grid");
    let manifest = format!(
        r#"package = {{ name = "all-reduce", edition = "2024" }}
           bin = [{{ name = "all-reduce", path = "main.rs" }}]
           dependencies.pubsub-grid.path = {grid:?}
           [workspace]"#
    );
    let scratch = Scratch::with("Cargo.toml", manifest);
    fs::copy(grid.join("examples/all_reduce.rs"), scratch.path("main.rs")).unwrap();
    let build = scratch.command(env!("CARGO"), "build --offline --target-dir target");
    scratch.run(build, "").success();
    assert_eq!(scratch.read("Cargo.lock").matches("[[package]]").count(), 2);

    for (width, height) in [(4, 3), (3, 5), (2, 2), (1, 4), (1, 1)] {
        let program = scratch.path("target/debug/all-reduce");
        let output = scratch.run(scratch.command(program, &format!("{width} {height}")), "");
        let n = width * height;
        let totals: Vec<_> = [n * (n - 1), n * (width + height - 2), 2 * (n - 1)]
            .map(|messages| format!("all have {}, after {messages} messages", n * (n + 1) / 2))
            .into();
        let output = output.success();
        let results = output.lines().filter_map(|line| Some(line.split_once(": ")?.1));
        assert_eq!(Vec::from_iter(results), totals);
    }
}
