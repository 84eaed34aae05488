//! The example `snapshot`: a protocol from outside the library gets the engines and the tools.

use std::path::PathBuf;
use std::sync::LazyLock;

use pubsub_tests::{Ran, Scratch, workspace};

static SNAPSHOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let manifest = workspace().join("Cargo.toml");
    let build = escargot::CargoBuild::new().manifest_path(manifest).package("pubsub-cli");
    let build = if cfg!(feature = "mpi") { build.features("mpi") } else { build };
    build.example("snapshot").run().expect("the example builds").path().to_owned()
});

fn snapshot(scratch: &Scratch, arguments: &str) -> Ran {
    scratch.run(scratch.command(&*SNAPSHOT, arguments), "")
}

#[test]
fn it_counts_all_the_money_and_is_traced_on_each_engine() {
    let engines: &[&str] = if cfg!(feature = "mpi") { &["", "--np 4"] } else { &[""] };
    for engine in engines {
        let scratch = Scratch::default();
        let ran = snapshot(&scratch, &format!("--banks 11 --trace t.html {engine}"));
        assert_eq!(ran.stderr, "", "no other engine stands in");
        assert_eq!(ran.success(), "counted 1100 of 1100 coins\n");
        let page = scratch.read("t.html");
        assert_eq!(page.matches(r#""kind":"statement""#).count(), 11);
        assert!(page.contains(r#""chapter_noun":"phase""#));
    }
}

#[test]
fn explore_passes_it_and_shrinks_the_planted_mistake() {
    let scratch = Scratch::default();
    assert_eq!(snapshot(&scratch, "--explore 500").success(), "500 schedules passed\n");
    let ran = snapshot(&scratch, "--explore 500 --forgetful --trace failure.html");
    assert_eq!(ran.code, Some(1), "{ran}");
    let problem = ran.stdout.strip_prefix("with 2 banks, ").expect("two banks are enough");
    assert!(scratch.read("failure.html").contains(problem.trim_end()));
}
