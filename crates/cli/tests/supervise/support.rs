use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use test_support::{Run, Sandbox, run};

pub const HANDRAIL: &str = env!("CARGO_BIN_EXE_handrail");
/// A made-up token in two halves, so that a command need not hold it whole.
pub const TOKEN: [&str; 2] = ["ghp_Zq81mXw7Lp03Kd55", "Rt62Vb90Nc47Hy13Js28"];
pub const MASK: &str = "[REDACTED:credential]";
/// Blocks for ever with nothing but the shell's own tools: nobody opens the other end.
pub const DEADLOCK: &str = "mkfifo fifo; cat fifo";

pub fn supervised(sandbox: &Sandbox, text: &str) -> Command {
    let mut command = sandbox.command(HANDRAIL);
    command.args(["run", "-c", text]);
    command
}

pub fn handrail(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    run(sandbox.command(HANDRAIL).args(arguments), "")
}

/// Starts `command` with an input that stays open, and returns once it has printed a line.
pub fn start(command: &mut Command) -> (Child, BufReader<ChildStdout>, String) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    (child, output, line.trim_end().to_owned())
}

/// Sends a signal to a process that the test started, or with a minus to its group.
pub fn signal(name: &str, target: &str) {
    let status = Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, target]).status();
    assert!(status.unwrap().success());
}

pub fn is_alive(pid: &str) -> bool {
    handrail_processes::find(pid.parse().unwrap()).is_some_and(|process| !process.has_exited)
}

#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(1);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Runs tests that mostly wait, all at once.
pub fn concurrently(tests: &[fn()]) {
    thread::scope(|scope| {
        for test in tests {
            scope.spawn(test);
        }
    });
}
