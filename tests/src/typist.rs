use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use crate::{PATIENCE, PUBSUB, Scratch, wait_until};

/// A command that a test talks to while it runs. Its standard error goes to the file `stderr`.
#[derive(Debug)]
pub struct Typist {
    child: Child,
    /// Its standard input.
    pub keyboard: ChildStdin,
    screen: Receiver<String>,
}

impl Typist {
    /// Starts `pubsub run OPTIONS -`.
    pub fn start(scratch: &Scratch, options: &str) -> Self {
        // A shell that starts the tests in the background has them ignore SIGINT.
        let mut command = scratch.command("env", "--default-signal=INT");
        command.arg(&*PUBSUB).arg("run").args(options.split_whitespace()).arg("-");
        Self::attach(scratch, command)
    }

    /// Starts any command.
    pub fn attach(scratch: &Scratch, mut command: Command) -> Self {
        let errors = std::fs::File::create(scratch.path("stderr")).unwrap();
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).spawn().unwrap();
        let (keyboard, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (lines, screen) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(stdout).lines().try_for_each(|line| lines.send(line.unwrap()))
        });
        Typist { child, keyboard, screen }
    }

    /// The command's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for a line of output.
    #[track_caller]
    pub fn next_line(&mut self) -> String {
        self.screen.recv_timeout(PATIENCE).expect("a line is printed")
    }

    /// Types a line, and waits for one.
    #[track_caller]
    pub fn answer_to(&mut self, line: &str) -> String {
        self.keyboard.write_all(format!("{line}\n").as_bytes()).unwrap();
        self.next_line()
    }

    /// The exit code. Standard input stays open meanwhile.
    pub fn end(self, scratch: &Scratch) -> Option<i32> {
        exit_code(self.child, scratch)
    }

    /// Ends standard input, and gives the exit code.
    pub fn hang_up(self, scratch: &Scratch) -> Option<i32> {
        drop(self.keyboard);
        exit_code(self.child, scratch)
    }
}

fn exit_code(mut child: Child, scratch: &Scratch) -> Option<i32> {
    wait_until("the run has ended", || child.try_wait().unwrap().is_some());
    scratch.assert_nothing_is_left();
    child.wait().unwrap().code()
}

/// Sends a signal, such as `KILL`, to a process.
pub fn kill(signal: &str, process_id: u32) {
    let sent = Command::new("kill").args([format!("-{signal}"), process_id.to_string()]).status();
    assert!(sent.unwrap().success());
}
