//! What each thread of a process waits for.

use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

use super::descriptors::{Descriptors, epoll_targets};
use super::jvm::{self, Monitors};
use super::memory::Memory;
use super::syscall::{self, Call};
use super::{field, libuv, numbered_entries, read as read_text};
use crate::sample::{Sources, Thread, Wait};

/// The threads of `pid`, the main one first. `members` are all the command's processes.
pub(super) fn read(
    pid: u32,
    members: &[u32],
    descriptors: &Descriptors<'_>,
    monitors: &mut Monitors,
) -> Vec<Thread> {
    let process = Target { pid, members, descriptors, memory: Memory::of(pid) };
    let mut threads = Vec::new();
    let mut is_jvm = false;
    for (index, id) in numbered_entries(&format!("/proc/{pid}/task")).into_iter().enumerate() {
        let file = |name| read_text(&format!("/proc/{pid}/task/{id}/{name}"));
        let (call, timeout) = syscall::decode(&file("syscall"), &process.memory);
        let (wait, timeout) = process.wait(call, timeout);
        let mut thread = Thread { id, wait, timeout, sleeps: 0 };
        // The first thread that Go's runtime starts only watches the others.
        if index == 1 && timeout.is_some() && wait == Wait::Lock && process.is_go() {
            continue;
        }
        if index == 0 && seems_endless(&thread) && expects_alarm(&file("status")) {
            thread.wait = Wait::Unknown;
        }
        if timeout.is_some() || wait == Wait::Unknown {
            let status = file("status");
            if index > 0 && field(&status, "Name").is_some_and(jvm::is_own_thread) {
                is_jvm = true;
                continue;
            }
            if field(&status, "State").is_some_and(|state| state.starts_with(['R', 'D'])) {
                thread.wait = Wait::Running;
            }
            let sleeps = field(&status, "voluntary_ctxt_switches");
            thread.sleeps = sleeps.and_then(|count| count.parse().ok()).unwrap_or_default();
        }
        threads.push(thread);
    }
    if is_jvm {
        // The `java` launcher's first thread only waits for the second, which runs the program.
        if threads.len() > 1 && seems_endless(&threads[0]) {
            threads.remove(0);
        }
        monitors.drop_retries(pid, &mut threads);
    }
    threads
}

fn seems_endless(thread: &Thread) -> bool {
    let is_input =
        matches!(thread.wait, Wait::Descriptors(sources) if sources.input && !sources.peer);
    thread.timeout.is_none() && (is_input || thread.wait == Wait::Lock)
}

/// Whether a process has a handler just for `SIGALRM`. Shells and Go catch nearly every signal.
fn expects_alarm(status: &str) -> bool {
    let mask = field(status, "SigCgt").and_then(|mask| u64::from_str_radix(mask, 16).ok());
    let catches = |signal: i32| mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1);
    catches(libc::SIGALRM) && !catches(libc::SIGXCPU)
}

struct Target<'a> {
    pid: u32,
    members: &'a [u32],
    descriptors: &'a Descriptors<'a>,
    memory: Memory,
}

impl Target<'_> {
    fn wait(&self, call: Call, timeout: Option<Duration>) -> (Wait, Option<Duration>) {
        let wait = match call {
            Call::Descriptors(fds) => {
                let (sources, timer) = self.descriptors.sources(self.pid, &fds);
                return (Wait::Descriptors(sources), timeout.into_iter().chain(timer).min());
            }
            Call::Epoll { fd, stack } => return self.epoll(fd, stack, timeout),
            Call::Running => Wait::Running,
            Call::Child => Wait::Child,
            Call::Sleep => Wait::Sleep,
            Call::FileLock if !self.holds_awaited_lock() => {
                Wait::Descriptors(Sources { peer: true, ..Sources::default() })
            }
            Call::Futex | Call::FileLock | Call::Open | Call::Signal => Wait::Lock,
            Call::Unknown => Wait::Unknown,
        };
        (wait, timeout)
    }

    fn epoll(
        &self,
        fd: u32,
        stack: u64,
        mut timeout: Option<Duration>,
    ) -> (Wait, Option<Duration>) {
        let (mut sources, timer) = self.descriptors.sources(self.pid, &epoll_targets(self.pid, fd));
        if timeout.is_some()
            && self.is_node()
            && let Some(event_loop) = libuv::event_loop(&self.memory, fd, stack)
        {
            timeout = event_loop.timer;
            sources.files |= event_loop.polls_files;
        }
        (Wait::Descriptors(sources), timeout.into_iter().chain(timer).min())
    }

    /// Goes by the executable, because Node programs often rename their process.
    fn is_node(&self) -> bool {
        let executable = fs::read_link(format!("/proc/{}/exe", self.pid)).unwrap_or_default();
        executable.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"node"))
    }

    /// Go's linker puts a note with the owner "Go" near the start of the executable.
    fn is_go(&self) -> bool {
        let mut head = [0; 4096];
        let file = File::open(format!("/proc/{}/exe", self.pid));
        file.and_then(|mut file| file.read_exact(&mut head)).is_ok()
            && memchr::memmem::find(&head, b"\x04\0\0\0Go\0\0").is_some()
    }

    /// Whether the command itself holds the file lock that this process waits for.
    fn holds_awaited_lock(&self) -> bool {
        // A holder's line is `1: FLOCK ADVISORY WRITE PID ...`. Its waiters follow, with `->` added.
        let mut holder = None;
        for line in read_text("/proc/locks").lines() {
            let mut words = line.split_whitespace().filter(|word| *word != "->");
            let pid = words.nth(4).and_then(|pid| pid.parse().ok());
            if !line.contains("->") {
                holder = pid;
            } else if pid == Some(self.pid) {
                return holder.is_some_and(|holder| self.members.contains(&holder));
            }
        }
        false
    }
}
