//! `handrail hook`.

use std::env;
use std::io;
use std::process::{self, Command};

use handrail_hosts::Host;
use handrail_runtime::{ProjectVariables, answer_event, answer_lines};

pub fn run(host: Host, lines: bool) -> ! {
    restart_without_project_variables(host);
    let input = io::stdin().lock();
    if lines { answer_lines(host, input) } else { answer_event(host, input) }
}

/// Handrail's own settings never come from a project. Starting again also keeps its variables from
/// the libraries and programs that a check uses. If that fails, the check goes on in this process.
fn restart_without_project_variables(host: Host) {
    let variables = ProjectVariables::of_hook(host);
    if !variables.is_empty()
        && let Ok(program) = env::current_exe()
    {
        let mut command = Command::new(program);
        variables.undo(command.args(env::args_os().skip(1)));
        if let Ok(code) = crate::server::hand_over(&mut command) {
            process::exit(code.into());
        }
    }
}
