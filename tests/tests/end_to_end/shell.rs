//! Shell completions and man pages.

use pubsub_tests::Scratch;

#[test]
fn bash_completes_commands_options_and_values() {
    let scratch = Scratch::default();
    scratch.write("script", scratch.pubsub("completions bash").success());
    scratch.write(
        "press-tab",
        r#"source ./script
           COMP_WORDS=(pubsub "$@") COMP_CWORD=$#
           _pubsub pubsub "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
           echo "${COMPREPLY[@]}""#,
    );
    for (typed, offered) in
        [("ver", "verify"), ("run --inb", "--inbox"), ("mutex --algorithm ray", "raymond")]
    {
        let ran = scratch.run(scratch.command("bash", &format!("press-tab {typed}")), "");
        assert_eq!(ran.success().trim_end(), offered);
    }
}

#[test]
fn the_other_shells_get_a_script_too() {
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        let script = Scratch::default().pubsub(&format!("completions {shell}")).success();
        assert!(script.contains("keep-going"), "{shell}");
    }
}

#[test]
fn each_command_has_a_man_page() {
    let scratch = Scratch::with("a-file", "");
    scratch.pubsub("man new/man1").success();
    assert!(scratch.read("new/man1/pubsub.1").contains(r"pubsub\-run(1)"));
    assert!(scratch.read("new/man1/pubsub-run.1").contains(r"\-\-keep\-going"));
    assert!(scratch.read("new/man1/pubsub-explore-mutex.1").contains(r"\-\-faults"));
    let ran = scratch.pubsub("man a-file");
    assert!(ran.code == Some(2) && ran.stderr.starts_with("error: cannot write a-file: "), "{ran}");
}
