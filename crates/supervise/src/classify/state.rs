//! What one process is waiting for, judged from its threads.

use std::time::Duration;

use super::timers::{Timer, Timers};
use crate::sample::{Process, Role, Sources, Thread, Wait};

/// An event loop's timer, or a server's sleep, that is longer than this only keeps a process alive.
const LONGEST_PLAUSIBLE_TIMER: Duration = Duration::from_mins(10);
/// After this many like sleeps with nothing to show for them, the next is part of a polling loop.
const SLEEPS_BEFORE_POLLING: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// It waits for a reply, or is under a time limit.
    Finishing,
    /// Its main thread sleeps for a set time.
    Sleeping { is_near: bool },
    /// Its event loop, or another thread, has a timer that may lead to more work.
    Timer { is_near: bool },
    /// It sleeps again and again.
    Polling,
    /// It waits for the command's input.
    Input,
    /// It waits for connections. `has_timer` is as for [`Self::Timer`].
    Server { has_timer: bool },
    /// It waits for files to change.
    Watcher { has_timer: bool },
    /// Only another of the command's processes can wake it.
    Blocked,
    /// Something else may wake it.
    Unknown,
}

/// A process with what is known about it beyond one sample.
pub(super) struct Subject<'a> {
    pub process: &'a Process,
    pub timers: &'a Timers,
    pub has_children: bool,
    pub is_prompting: bool,
}

impl Subject<'_> {
    pub fn state(&self) -> State {
        let Some(main) = self.process.threads.first() else { return State::Unknown };
        let is_server = self.is_server();
        if self.process.role == Role::TimeLimit || awaits_reply(main) {
            return State::Finishing;
        }
        if let Some(timer) = self.set_sleep(main) {
            let only_stays_alive = (is_server || self.waits_on(|sources| sources.files))
                && timer.length > LONGEST_PLAUSIBLE_TIMER;
            if !only_stays_alive {
                return State::Sleeping { is_near: timer.is_near };
            }
        }
        // An announced server keeps idle connections to its database.
        if self.waits_on(|sources| sources.peer) && !self.is_announced() {
            return State::Finishing;
        }
        if is_server || self.waits_on(|sources| sources.files) {
            return self.service_state(main, is_server);
        }
        self.program_state(main)
    }

    fn is_server(&self) -> bool {
        let may_accept = self.has_children
            || self.waits_on(|sources| sources.listener)
            || self.any_thread(|thread| thread.wait == Wait::Unknown);
        !self.process.listeners.is_empty() && may_accept
    }

    fn is_announced(&self) -> bool {
        self.process.listeners.iter().any(|listener| listener.is_announced)
    }

    /// The state of a process that listens or watches files.
    fn service_state(&self, main: &Thread, is_server: bool) -> State {
        let is_announced = self.is_announced();
        let is_polling = is_sleeping(main) && self.set_sleep(main).is_none();
        // A reloader polls beside its port, and so does a test.
        if is_server && is_polling && !is_announced {
            return State::Polling;
        }
        let has_timer = self.any_thread(|thread| {
            // While the main thread only waits for the others, any of them may hold the real work.
            let may_hold_work = match thread.wait {
                Wait::Descriptors(_) => true,
                Wait::Sleep => main.wait == Wait::Lock,
                _ => false,
            };
            let timer = self.first_timer(thread);
            may_hold_work && timer.is_some_and(|timer| timer.is_near || !is_announced)
        });
        if is_server { State::Server { has_timer } } else { State::Watcher { has_timer } }
    }

    fn program_state(&self, main: &Thread) -> State {
        if is_sleeping(main) {
            return State::Polling;
        }
        let reads_input = self.any_thread(|thread| {
            let is_lasting = match self.timers.of(thread) {
                Some(_) => self.is_prompting && self.first_timer(thread).is_none(),
                None => thread.timeout.is_none() || self.is_prompting,
            };
            is_lasting && sources(thread).input
        });
        // Runtimes keep timers on side threads while the program itself waits for input or a child.
        let waits_elsewhere = reads_input || self.any_thread(|thread| thread.wait == Wait::Child);
        let timer = self.process.threads.iter().find_map(|thread| match thread.wait {
            Wait::Lock if waits_elsewhere => None,
            Wait::Descriptors(_) => self.first_timer(thread),
            _ => self.set_sleep(thread),
        });
        if let Some(timer) = timer {
            return State::Timer { is_near: timer.is_near };
        }
        if reads_input {
            return State::Input;
        }
        let may_wake = self.any_thread(|thread| {
            thread.timeout.is_some() || thread.wait == Wait::Unknown || sources(thread).other
        });
        // A launcher such as `npm` or `go run` is there for its children, whatever else it does.
        if may_wake && !self.has_children { State::Unknown } else { State::Blocked }
    }

    /// The sleep that `thread` is in, unless it is one of many.
    fn set_sleep(&self, thread: &Thread) -> Option<Timer> {
        let timer = self.timers.of(thread)?;
        (is_sleeping(thread) && timer.repeats < SLEEPS_BEFORE_POLLING).then_some(timer)
    }

    /// The timer that `thread` waits for, unless one like it has already led to nothing.
    fn first_timer(&self, thread: &Thread) -> Option<Timer> {
        let timer = self.timers.of(thread)?;
        (timer.repeats == 0 && timer.length <= LONGEST_PLAUSIBLE_TIMER).then_some(timer)
    }

    fn waits_on(&self, test: impl Fn(Sources) -> bool) -> bool {
        self.any_thread(|thread| test(sources(thread)))
    }

    fn any_thread(&self, test: impl Fn(&Thread) -> bool) -> bool {
        self.process.threads.iter().any(test)
    }
}

fn sources(thread: &Thread) -> Sources {
    match thread.wait {
        Wait::Descriptors(sources) => sources,
        _ => Sources::default(),
    }
}

fn awaits_reply(thread: &Thread) -> bool {
    let sources = sources(thread);
    sources.peer && !sources.listener
}

fn is_sleeping(thread: &Thread) -> bool {
    matches!(thread.wait, Wait::Sleep | Wait::Lock) && thread.timeout.is_some()
}
