//! Tries a parse in a child process first, since the parser has exponential cases and a thread
//! cannot be stopped.

use std::process::Command;
use std::time::Instant;
use std::{env, io};

use handrail_core::Dialect;
use handrail_shell::Scope;

const ARGUMENT: &str = "--trial-parse";

/// Parses standard input and exits, if this process was started for that.
///
/// Every executable that uses a [`crate::LocalMachine`] calls this first.
pub fn serve_if_asked() {
    if env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        let parsed = io::read_to_string(io::stdin())
            .map(|text| handrail_shell::parse(&text, Dialect::Bash, &Scope::default()));
        std::process::exit(i32::from(parsed.is_err()));
    }
}

pub(crate) fn parses_before(text: &str, deadline: Instant) -> bool {
    let Ok(program) = env::current_exe() else { return false };
    crate::process::run(Command::new(program).arg(ARGUMENT), text.into(), deadline)
        .is_ok_and(|finished| finished.succeeded)
}
