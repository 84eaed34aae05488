//! The trace page, in headless Chromium.

use std::env;
use std::os::unix::fs::MetadataExt;

use pubsub_tests::{Scratch, workspace};
use serde_json::Value;

const HOSTILE: &str = "</script><img src=x onerror=console.error(1)>/*DATA*/";

/// Works the page as a user would, and notes what it shows after each step.
const DRIVER: &str = include_str!("browser.js");

/// The page once its scripts have run. Anything on the console fails the test.
fn open(scratch: &Scratch, page: &str) -> String {
    let flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
                 --disable-sync --user-data-dir=profile --enable-logging=stderr --virtual-time-budget=10000 --dump-dom";
    let has = |name: &&str| scratch.command(name, "--version").output().is_ok();
    let installed = || {
        ["chromium", "chromium-browser"]
            .into_iter()
            .find(has)
            .expect("Chromium is installed")
            .into()
    };
    let mut chromium = scratch.command(env::var_os("CHROMIUM").unwrap_or_else(installed), flags);
    // Chromium refuses to start as root with its sandbox on.
    chromium.args((scratch.path(page).metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(scratch.path(page));
    let ran = scratch.run(chromium, "");
    let console: Vec<_> = ran.stderr.lines().filter(|line| line.contains(":CONSOLE")).collect();
    assert!(console.is_empty(), "{console:#?}");
    ran.success()
}

#[test]
fn the_page_loads_and_every_control_moves_it() {
    let scratch = Scratch::with(
        "events.txt",
        format!("J 1 7\nJ 2 8\nT 3\nS 3 7\nP 1 7 \"{HOSTILE}\"\nL 3 # {HOSTILE}\n"),
    );
    scratch.pubsub("run --trace t.html events.txt").success();
    let page = open(&scratch, "t.html");
    assert!(page.contains("message 0 of 24") && !page.contains("<img"));

    scratch.write(
        "driven.html",
        scratch.read("t.html").replace("</body>", &format!("<script>{DRIVER}</script></body>")),
    );
    let page = open(&scratch, "driven.html");
    let notes = page
        .split_once("<output>")
        .and_then(|(_, rest)| rest.split_once("</output>"))
        .expect("the driver ran")
        .0;
    let notes: Vec<Value> =
        serde_json::from_str(&notes.replace("&lt;", "<").replace("&gt;", ">")).unwrap();
    insta::assert_snapshot!(
        notes.iter().map(|note| note.as_str().unwrap()).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn the_page_calls_a_chapter_what_its_protocol_does() {
    let scratch = Scratch::with("graph.txt", "1 2 5\n2 3 1\n");
    for (command, noun) in [
        ("mutex --algorithm lelann --nodes 3 --entries 1", "entry"),
        ("paths graph.txt --from 1 --workers 2", "round"),
    ] {
        scratch.pubsub(&format!("{command} --trace t.html")).success();
        let page = open(&scratch, "t.html");
        let shown = page.split_once("<body>").unwrap().1.split_once("<script").unwrap().0;
        assert!(shown.contains(&format!("This {noun} in space and time")), "{shown}");
        assert!(!shown.to_lowercase().contains("event"), "{shown}");
    }
}

#[test]
fn the_page_draws_regions_the_tree_dead_links_and_take_overs() {
    let regions = std::fs::read_to_string(workspace().join("examples/relay-regions.txt")).unwrap();
    let scratch = Scratch::with("events.txt", regions + "CUT 10 12\nCRASH 20\nP 7 12\nROUTES\n");
    scratch.pubsub("run --trace t.html events.txt").success();
    let to_the_end = "<script>goTo(Infinity)</script></body>";
    scratch.write("end.html", scratch.read("t.html").replace("</body>", to_the_end));
    let page = open(&scratch, "end.html");
    let shown = page.split_once("<body>").unwrap().1.split_once("<script").unwrap().0;
    let drawn = ["\"region\"", "\"tie used\"", "\"tie dead\"", "standby: master", ", crashed<"];
    assert_eq!(drawn.map(|part| shown.matches(part).count()), [2, 4, 1, 1, 1]);
}

#[test]
fn a_page_with_no_messages_loads() {
    let scratch = Scratch::with("events.txt", "# nothing\n");
    scratch.pubsub("run --trace t.html events.txt").success();
    assert!(open(&scratch, "t.html").contains("<strong>No messages</strong>"));
}

#[test]
#[should_panic(expected = "planted")]
fn a_console_error_is_noticed() {
    open(
        &Scratch::with("broken.html", "<script>throw new Error('planted')</script>"),
        "broken.html",
    );
}
