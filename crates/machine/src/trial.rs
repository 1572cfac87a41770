//! Tries a parse in a child process first, since the parser has exponential cases and a thread
//! cannot be stopped.

use std::process::Command;
use std::time::Duration;
use std::{env, io, process, thread};

use cpu_time::ProcessTime;
use handrail_core::Dialect;
use handrail_shell::Scope;

use crate::process::Runner;

const ARGUMENT: &str = "--trial-parse";
/// The processor time that a parse may take. Waiting for a busy processor does not count.
const CPU_LIMIT: Duration = Duration::from_millis(400);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Parses standard input and exits, if this process was started for that.
///
/// Every executable that uses a [`crate::LocalMachine`] calls this first.
pub fn serve_if_asked() {
    if env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        thread::spawn(exit_at_limit);
        let parsed = io::read_to_string(io::stdin())
            .map(|text| handrail_shell::parse(&text, Dialect::Bash, &Scope::default()));
        process::exit(i32::from(parsed.is_err()));
    }
}

fn exit_at_limit() {
    while ProcessTime::try_now().is_ok_and(|used| used.as_duration() < CPU_LIMIT) {
        thread::sleep(POLL_INTERVAL);
    }
    process::exit(1);
}

pub(crate) fn parses_in_time(runner: &Runner, text: &str) -> bool {
    let Ok(program) = env::current_exe() else { return false };
    runner.output(Command::new(program).arg(ARGUMENT), text.into()).is_ok()
}
