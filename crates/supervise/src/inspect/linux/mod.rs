//! A closer look through `/proc`.
//!
//! An ancestor may read which system call a thread is in, and the memory that its arguments point
//! at. Neither stops the thread. Where that is denied, as for a program under `sudo`, the wait is
//! unknown.

mod descriptors;
mod jvm;
mod libuv;
mod memory;
mod mutex;
mod sockets;
mod stack;
mod syscall;
mod threads;

use std::fs;

use descriptors::{Descriptors, Link};
use handrail_processes::Process;
use jvm::Monitors;
use sockets::Sockets;
use stack::Stacks;

use super::{Counters, Details};
use crate::sample::Wait;

#[derive(Debug, Default)]
pub(super) struct Inspector {
    sockets: Sockets,
    monitors: Monitors,
    stacks: Stacks,
}

impl Inspector {
    pub fn inspect(&mut self, members: &[Process]) -> Vec<Details> {
        let pids: Vec<u32> = members.iter().map(|process| process.id.pid).collect();
        let descriptors = Descriptors::read(&pids, &mut self.sockets);
        self.stacks.keep_only(&pids);
        let details = |&pid| {
            let threads = threads::read(pid, &descriptors, &mut self.monitors);
            let reads_input = threads
                .iter()
                .any(|thread| matches!(thread.wait, Wait::Descriptors(sources) if sources.input));
            let io = read(&format!("/proc/{pid}/io"));
            let counter = |name| field(&io, name).and_then(|value| value.parse().ok()).unwrap_or(0);
            let addresses = descriptors.addresses(pid);
            let may_count = !addresses.is_empty()
                && threads
                    .first()
                    .is_some_and(|it| it.is_sleeping() && self.stacks.is_new(pid, it));
            Details {
                threads,
                addresses,
                may_count,
                is_own_client: descriptors.is_own_client(pid),
                pipes: descriptors.pipes(pid),
                counters: Counters {
                    written: counter("wchar"),
                    stored: counter("write_bytes"),
                    input_read: if reads_input { counter("rchar") } else { 0 },
                },
            }
        };
        pids.iter().map(details).collect()
    }

    pub fn had_clients(&mut self) -> bool {
        self.sockets.had_clients()
    }

    #[expect(clippy::unused_self, reason = "each system's inspector has this method")]
    pub fn input_has_writer(&self) -> bool {
        let input = Link::read(std::process::id(), 0);
        let writes_to_input = |pid| matches!(input, Link::Pipe(_)) && Link::read(pid, 1) == input;
        !handrail_processes::scan(writes_to_input).is_empty()
    }
}

/// The text of a file under `/proc`; empty if the process has gone or is out of reach.
fn read(path: &str) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The value on the line `NAME: VALUE`.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
}
