//! The shell, as the keeper's child.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::{Signal, WaitOptions, kill_process_group, setsid, wait};

use super::output::Output;
use super::report::Ending;
use super::sys;
use super::terminal::{Keyboard, TerminalUse};
use crate::Supervision;
use crate::tree::{self, to_pid};

#[derive(Debug)]
pub(super) struct Shell {
    pub pid: u32,
    pub ending: Option<Ending>,
    leads_group: bool,
}

impl Shell {
    pub fn spawn<'a>(
        command: &mut Command,
        supervision: &Supervision<'a>,
        terminal_use: &TerminalUse,
    ) -> io::Result<(Self, Output<'a>, Option<Keyboard>)> {
        #[cfg(target_os = "linux")]
        {
            // Orphans become this process's children, so that none escapes.
            rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
            // Any caught signal will do: it ends a blocked write when the front is killed.
            rustix::process::set_parent_process_death_signal(Some(Signal::CHILD)).ok();
        }
        let mut terminal = None;
        match terminal_use {
            TerminalUse::None => {
                setsid()?;
                command.process_group(0);
            }
            TerminalUse::Interactive(raw_mode) => {
                sys::give_terminal(command);
                terminal = Some(&raw_mode.original);
            }
            TerminalUse::Shared => {}
        }
        let (output, keyboard) = Output::connect(command, terminal, supervision.redactor)?;
        let pid = command.spawn()?.id();
        // `command` would keep its ends of the relays open, and the output would never end.
        command.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit());
        // Out of the caller's group, the keeper survives a kill of it, and can finish the work.
        setsid().ok();
        let leads_group = !matches!(terminal_use, TerminalUse::Shared);
        Ok((Self { pid, ending: None, leads_group }, output, keyboard))
    }

    /// Passes on a signal that the caller meant for it.
    pub fn forward(&self, signal: Signal) {
        if self.ending.is_some() {
            return;
        }
        match to_pid(self.pid) {
            // Hosts cancel by signalling their child's group, which the shell has left.
            Some(group) if cancels(signal) && self.leads_group => {
                kill_process_group(group, signal).ok();
            }
            _ => tree::signal(self.pid, signal),
        }
    }

    /// Collects every child that has exited, adopted ones too.
    pub fn reap(&mut self) {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            if Some(pid) == to_pid(self.pid) {
                let byte = |number: i32| u8::try_from(number).ok();
                let exited = status.exit_status().and_then(byte).map(Ending::Exited);
                let signalled = status.terminating_signal().and_then(byte).map(Ending::Signalled);
                self.ending = exited.or(signalled);
            }
        }
    }
}

/// Whether a caller sends `signal` to end a command.
pub(super) fn cancels(signal: Signal) -> bool {
    [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM].contains(&signal)
}
