//! `handrail hook`.

use std::io::{self, BufRead, IsTerminal};
use std::process::{self, Command};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use handrail_hosts::Host;
use handrail_runtime::{ProjectVariables, answer_event, answer_lines};

/// How long a `handrail` without arguments waits for an event before it prints its help.
const EVENT_WAIT: Duration = Duration::from_secs(2);

/// Answers the host and exits, if the arguments are those of a hook. A hook runs on every tool
/// call, so this comes before the parser is built.
pub fn run_if_asked() {
    match env::args_os().skip(1).collect::<Vec<_>>().as_slice() {
        [command, host] if command == "hook" => {
            if let Some(host) = host.to_str().and_then(|name| name.parse().ok()) {
                run(host, false);
            }
        }
        [] => run_if_sent_an_event(),
        _ => {}
    }
}

pub fn run(host: Host, lines: bool) -> ! {
    restart_without_project_variables(host);
    let input = io::stdin().lock();
    if lines { answer_lines(host, input) } else { answer_event(host, input) }
}

/// Hosts that load Claude Code's hooks, and its own older versions, ignore a handler's `args`. A
/// usage error would make them refuse every call.
fn run_if_sent_an_event() {
    let Ok(claude) = "claude".parse() else { return };
    if io::stdin().is_terminal() {
        return;
    }
    restart_without_project_variables(claude);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        sender.send(io::stdin().lock().fill_buf().is_ok_and(|start| start.contains(&b'{')))
    });
    if receiver.recv_timeout(EVENT_WAIT) == Ok(true) {
        answer_event(claude, io::stdin().lock());
    }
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
