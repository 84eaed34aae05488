//! The commands that the manual shows, and the files under `examples/`.

use std::fs;

use pubsub_tests::{ENGINES, PUBSUB, Ran, Scratch, workspace};

/// The examples that are graphs. All others are event files.
const GRAPHS: [&str; 1] = ["town.txt"];

/// `cargo xtask` would build a release first, so the binary under test stands in for that one.
const SHELL_FUNCTIONS: &str = r#"
    pubsub() { "$PUBSUB" "$@"; }
    cargo() {
        case "$1 $2" in
            "xtask run") shift; pubsub "$@" ;;
            "xtask pubsub") shift 2; pubsub "$@" ;;
            *) echo "this test cannot run: cargo $*" >&2; return 1 ;;
        esac
    }
"#;

/// `.ci/run` and `.ci/packages` cover these.
const RUN_ELSEWHERE: [&str; 2] = ["cargo xtask test", "cargo install "];

fn examples() -> Vec<String> {
    let entries = fs::read_dir(workspace().join("examples")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// A directory with the files of a checkout that commands read.
fn checkout() -> Scratch {
    let scratch = Scratch::with("events.txt", crate::NEWSROOM);
    fs::create_dir(scratch.path("examples")).unwrap();
    for path in examples().iter().map(|name| format!("examples/{name}")) {
        fs::copy(workspace().join(&path), scratch.path(&path)).unwrap();
    }
    scratch
}

/// The fenced blocks of a page that are marked as `language`. There must be one.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(workspace().join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    let marked = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    let blocks: Vec<_> = marked.map(str::to_owned).collect();
    assert!(!blocks.is_empty(), "{page} has no block of {language}");
    blocks
}

fn type_in(scratch: &Scratch, line: &str) -> Ran {
    let mut shell = scratch.command("sh", "-c");
    shell.arg(format!("{SHELL_FUNCTIONS}{line}")).env("PUBSUB", &*PUBSUB);
    scratch.run(shell, "")
}

#[test]
fn the_commands_of_the_readmes_succeed() {
    for page in ["README.md", "pubsub-cli/README.md"] {
        let scratch = checkout();
        for line in blocks(page, "sh").concat().lines() {
            if !RUN_ELSEWHERE.iter().any(|command| line.starts_with(command)) {
                let ran = type_in(&scratch, line);
                assert_eq!(ran.code, Some(0), "{page}: {line}\n{ran}");
            }
        }
    }
}

#[test]
fn the_events_in_the_readme_print_what_stands_beside_them() {
    let table = blocks("README.md", "text").remove(0);
    let (events, printed): (Vec<_>, Vec<_>) =
        table.lines().map(|line| line.split_once("  ").unwrap()).unzip();
    let output = Scratch::with("events.txt", events.join("\n")).pubsub("events.txt").success();
    assert_eq!(Vec::from_iter(output.lines()), Vec::from_iter(printed.into_iter().map(str::trim)));
}

#[test]
fn the_transcripts_in_the_manual_print_what_they_show() {
    let scratch = checkout();
    for page in ["docs/mutex.md", "docs/paths.md", "docs/tools.md"] {
        for step in format!("\n{}", blocks(page, "console").concat()).split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let ran = type_in(&scratch, command);
            let errors = ran.stderr.lines().filter(|line| !line.starts_with("note: "));
            let printed: Vec<_> = ran.stdout.lines().chain(errors).collect();
            assert_eq!(printed.join("\n"), shown.trim_end(), "{page}: {command}");
        }
    }
}

#[test]
fn every_example_runs_on_each_engine() {
    let scratch = checkout();
    for name in examples() {
        let command = if GRAPHS.contains(&name.as_str()) { "paths --from 1" } else { "run" };
        for engine in ENGINES {
            let ran =
                scratch.pubsub(&format!("{command} examples/{name} --engine {engine} --np 4"));
            assert!(ran.code == Some(0) && !ran.stdout.is_empty(), "{name} on {engine}: {ran}");
        }
    }
}
