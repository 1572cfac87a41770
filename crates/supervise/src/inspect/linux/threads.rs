//! What each thread of a process waits for.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::time::Duration;

use super::descriptors::{Descriptors, epoll_targets};
use super::jvm::{self, Monitors};
use super::memory::Memory;
use super::syscall::{self, Call};
use super::{field, libuv, mutex, read as read_text};
use crate::numbered_entries;
use crate::sample::{Sources, Thread, Wait};

/// The threads of `pid`, the main one first.
pub(super) fn read(
    pid: u32,
    descriptors: &Descriptors<'_>,
    monitors: &mut Monitors,
) -> Vec<Thread> {
    let process = Target { pid, descriptors, memory: Memory::of(pid) };
    let mut threads = Vec::new();
    let mut awaited = HashMap::new();
    let mut is_jvm = false;
    for (index, id) in numbered_entries(format!("/proc/{pid}/task"), "").into_iter().enumerate() {
        let file = |name| read_text(&format!("/proc/{pid}/task/{id}/{name}"));
        let (call, timeout) = syscall::decode(&file("syscall"), &process.memory);
        if let (&Call::Futex { address, value }, None) = (&call, timeout)
            && let Some(other) = mutex::awaited_thread(&process.memory, address, value)
        {
            awaited.insert(id, other);
        }
        let (wait, timeout) = process.wait(call, timeout);
        let mut thread = Thread { id, wait, timeout, sleeps: 0 };
        let may_wake = timeout.is_some() || matches!(wait, Wait::Running | Wait::Unknown);
        // The first thread that Go starts only watches the others, and Node's only runs V8's own timers.
        if index == 1 && may_wake && (process.is_go() || process.is_node()) {
            continue;
        }
        if index == 0 && seems_endless(&thread) && expects_alarm(&file("status")) {
            thread.wait = Wait::Unknown;
        }
        if may_wake {
            let status = file("status");
            let name = field(&status, "Name").unwrap_or_default();
            if index > 0 && jvm::is_own_thread(name, wait) {
                is_jvm = true;
                continue;
            }
            match field(&status, "State").and_then(|state| state.chars().next()) {
                // With no state, it has exited during the look.
                Some('R' | 'D' | 'X') | None => thread.wait = Wait::Running,
                // It is stopped, and only a signal starts it again.
                Some('T') => thread = Thread { id, wait: Wait::Lock, ..Thread::default() },
                _ => {}
            }
            let sleeps = field(&status, "voluntary_ctxt_switches");
            thread.sleeps = sleeps.and_then(|count| count.parse().ok()).unwrap_or_default();
        }
        threads.push(thread);
    }
    if mutex::is_deadlocked(pid, &awaited) {
        threads.truncate(1);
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

/// Whether a process has a handler just for `SIGALRM`. Shells, Go and Ruby catch many signals.
fn expects_alarm(status: &str) -> bool {
    let mask = field(status, "SigCgt").and_then(|mask| u64::from_str_radix(mask, 16).ok());
    let catches = |signal: i32| mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1);
    catches(libc::SIGALRM) && !catches(libc::SIGXCPU) && !catches(libc::SIGUSR2)
}

struct Target<'a> {
    pid: u32,
    descriptors: &'a Descriptors<'a>,
    memory: Memory,
}

impl Target<'_> {
    fn wait(&self, call: Call, timeout: Option<Duration>) -> (Wait, Option<Duration>) {
        let wait = match call {
            // Ruby sleeps on a descriptor that only its own signal handler writes to.
            Call::Descriptors(fds) if self.descriptors.are_internal(self.pid, &fds) => {
                if timeout.is_some() { Wait::Sleep } else { Wait::Lock }
            }
            Call::Receive(fd) => {
                let timeout = self.descriptors.receive_timeout(self.pid, fd);
                return self.wait(Call::Descriptors(vec![fd]), timeout);
            }
            Call::Descriptors(fds) => {
                let (sources, timer) = self.descriptors.sources(self.pid, &fds);
                return (Wait::Descriptors(sources), timeout.into_iter().chain(timer).min());
            }
            Call::Epoll { fd, stack } => return self.epoll(fd, stack, timeout),
            Call::Running => Wait::Running,
            Call::Child => Wait::Child,
            Call::Sleep => Wait::Sleep,
            Call::FileLock(fd) if !self.descriptors.holds_lock_awaited_by(self.pid, fd) => {
                Wait::Descriptors(Sources { peer: true, ..Sources::default() })
            }
            Call::Futex { .. } | Call::FileLock(_) | Call::Open | Call::Signal => Wait::Lock,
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
}
