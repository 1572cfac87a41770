//! The process that the caller started, and takes for the shell.

use std::os::unix::net::UnixStream;
use std::process::ExitCode;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::report::{Ending, Report};
use super::sys::{self, Signals};
use super::terminal::TerminalUse;

const KEEPER_KILLED: Report = Report { ending: Ending::Signalled(9), keeper_stays: false };

/// Passes signals on until the keeper reports, and then ends as the shell did.
pub(super) fn stand_in(
    keeper: Pid,
    link: &UnixStream,
    signals: &Signals,
    terminal_use: TerminalUse,
) -> Option<ExitCode> {
    let report = loop {
        let mut fds =
            [PollFd::new(link, PollFlags::IN), PollFd::new(&signals.readable, PollFlags::IN)];
        poll(&mut fds, None).ok();
        if !fds[0].revents().is_empty() {
            break Report::receive(link).unwrap_or(KEEPER_KILLED);
        }
        for arrival in signals.take() {
            let shell_has_it =
                arrival.is_from_terminal && matches!(terminal_use, TerminalUse::Shared);
            if arrival.signal != Signal::CHILD && !shell_has_it {
                kill_process(keeper, arrival.signal).ok();
            }
        }
    };
    drop(terminal_use);
    if !report.keeper_stays {
        // Some containers have no process that collects orphans.
        retry_on_intr(|| waitpid(Some(keeper), WaitOptions::empty())).ok();
    }
    match report.ending {
        Ending::NotStarted => return None,
        Ending::Signalled(signal) => sys::die_by(signal.into()),
        Ending::Exited(_) => {}
    }
    Some(report.ending.code().into())
}
