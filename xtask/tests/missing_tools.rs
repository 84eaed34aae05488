//! What `cargo xtask` says on a machine that lacks a tool.

use std::process::Command;

#[test]
fn a_missing_libclang_is_named() {
    // Without a cargo, the command ends right after its note.
    let nowhere = concat!(env!("CARGO_TARGET_TMPDIR"), "/nowhere");
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.envs([("PATH", nowhere), ("LIBCLANG_PATH", nowhere), ("CARGO", nowhere)]);
    let ran = xtask.args(["run", "events.txt"]).output().unwrap();
    let said = String::from_utf8_lossy(&ran.stderr);
    let note = said.lines().next().unwrap_or_default();
    assert!(note.starts_with("note: building without MPI") && note.ends_with("libclang"), "{said}");
}
