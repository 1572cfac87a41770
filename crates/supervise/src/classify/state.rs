//! What one process is waiting for, judged from its threads and its script.

use std::time::Duration;

use super::timers::{SURE_REPEATS, Timer, Timers};
use crate::sample::{Process, Role, Sources, Thread, Wait};
use crate::script::Waits;

/// An event loop's timer, or a server's sleep, that is longer than this only keeps a process alive.
const LONGEST_PLAUSIBLE_TIMER: Duration = Duration::from_mins(10);
/// A sleep that ends in time for a server to be given back, even if it has come twice.
const SHORT_SLEEP: Duration = Duration::from_secs(5);
/// Few loops poll more slowly than this, while many programs pause for that long a few times.
const SLOWEST_USUAL_POLLING: Duration = Duration::from_secs(16);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// It waits for a reply, or is under a time limit.
    Awaiting,
    /// Its main thread sleeps for a set time.
    Sleeping { is_near: bool },
    /// Its event loop, or another thread, has a timer that may lead to more work.
    Timer { is_near: bool },
    /// It sleeps in a loop that ends after a count or at a deadline.
    Counting,
    /// It sleeps again and again.
    Polling,
    /// It sleeps in a loop that nothing ends.
    Endless,
    /// It waits for the command's input.
    Input,
    /// It waits for connections. `has_timer` is as for [`Self::Timer`].
    Server { has_timer: bool },
    /// It waits for files to change.
    Watcher { has_timer: bool },
    /// It wakes now and then while its children run, as launchers do.
    Supervising,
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
    /// Another of the command's processes has a pipe to it, and could end it by closing that.
    pub shares_pipe: bool,
    pub is_prompting: bool,
}

impl Subject<'_> {
    pub fn state(&self) -> State {
        let Some(main) = self.process.threads.first() else { return State::Unknown };
        // An announced server keeps idle connections to its database.
        let has_peer = self.waits_on(|sources| sources.peer) && !self.is_announced();
        if self.process.role == Role::TimeLimit || awaits_reply(main) || has_peer {
            return State::Awaiting;
        }
        let is_service = self.is_server() || self.waits_on(|sources| sources.files);
        if self.is_endless() {
            return if is_service {
                self.service(false)
            } else if self.waits_on(|sources| sources.input) {
                State::Input
            } else {
                State::Endless
            };
        }
        let state = if is_service { self.service_state(main) } else { self.program_state(main) };
        match state {
            State::Input | State::Server { .. } | State::Watcher { .. } | State::Blocked
                if self.process.script.sets_alarm =>
            {
                State::Unknown
            }
            state => state,
        }
    }

    /// Whether all that wakes it is a loop that its script never leaves.
    pub fn is_endless(&self) -> bool {
        let threads = &self.process.threads;
        // With two, one may be in a library, doing the real work.
        let sleepers = threads.iter().filter(|thread| thread.is_sleeping()).count();
        self.process.script.waits == Waits::Endless
            && self.is_timed()
            && sleepers <= 1
            && (self.is_server() || !self.shares_pipe)
    }

    /// Whether it is in a counted loop. A side thread that accepts connections wakes without one.
    fn counts(&self, main: &Thread) -> bool {
        let may_count = |thread: &Thread| {
            thread.timeout.is_some() && (thread.id == main.id || !sources(thread).listener)
        };
        self.process.script.waits == Waits::Counted && self.any_thread(may_count)
    }

    fn is_timed(&self) -> bool {
        self.any_thread(|thread| thread.timeout.is_some())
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

    fn service(&self, has_timer: bool) -> State {
        if self.is_server() { State::Server { has_timer } } else { State::Watcher { has_timer } }
    }

    /// The state of a process that listens or watches files.
    fn service_state(&self, main: &Thread) -> State {
        let script = self.process.script;
        let is_announced = self.is_announced();
        if let Some(timer) = self.set_sleep(main)
            && timer.length <= LONGEST_PLAUSIBLE_TIMER
        {
            let may_be_loop = timer.repeats > 0 && timer.length <= SHORT_SLEEP && is_announced;
            return if may_be_loop {
                self.service(true)
            } else {
                State::Sleeping { is_near: timer.is_near }
            };
        }
        if self.counts(main) {
            return if is_announced { State::Polling } else { State::Counting };
        }
        // A reloader polls beside its port, and so does a test.
        let is_polling = main.is_sleeping() && self.set_sleep(main).is_none();
        if self.is_server() && is_polling && !is_announced {
            return State::Polling;
        }

        let is_set_to_stop = script.waits == Waits::Once && script.stops_itself;
        let may_lead_to_work = |thread: &Thread| {
            let Some(timer) = self.first_timer(thread) else { return false };
            // While the main thread only waits for the others, any of them may hold the real work.
            let may_hold_work = match thread.wait {
                Wait::Descriptors(_) => true,
                Wait::Sleep => main.wait == Wait::Lock,
                _ => false,
            };
            timer.is_near || is_set_to_stop || (may_hold_work && !is_announced)
        };
        self.service(self.any_thread(may_lead_to_work))
    }

    fn program_state(&self, main: &Thread) -> State {
        if let Some(timer) = self.set_sleep(main) {
            return State::Sleeping { is_near: timer.is_near && timer.repeats == 0 };
        }
        if self.counts(main) {
            return State::Counting;
        }
        if main.is_sleeping() {
            return State::Polling;
        }
        let reads_input = self.reads_input(main);
        // Runtimes keep far timers on side threads while the program waits for input or a child.
        let waits_elsewhere = reads_input || self.any_thread(|thread| thread.wait == Wait::Child);
        let timer = self.process.threads.iter().find_map(|thread| match thread.wait {
            Wait::Lock if waits_elsewhere => self.first_timer(thread).filter(|timer| timer.is_near),
            Wait::Descriptors(_) => self.first_timer(thread),
            _ => self.set_sleep(thread),
        });
        if let Some(timer) = timer {
            return State::Timer { is_near: timer.is_near };
        }
        if reads_input {
            return State::Input;
        }
        // A launcher such as `npm` or `go run` is there for its children, whatever else it does.
        if self.has_children {
            let is_waking = self.any_thread(|thread| self.ticks(thread));
            return if is_waking { State::Supervising } else { State::Blocked };
        }
        let may_wake =
            self.any_thread(|thread| thread.wait == Wait::Unknown || sources(thread).other);
        if self.is_timed() || may_wake { State::Unknown } else { State::Blocked }
    }

    fn reads_input(&self, main: &Thread) -> bool {
        let has_lasting_read = self.any_thread(|thread| {
            let is_lasting = match self.timers.of(thread) {
                Some(_) => self.is_prompting && self.first_timer(thread).is_none(),
                None => thread.timeout.is_none() || self.is_prompting,
            };
            is_lasting && sources(thread).input
        });
        // A side thread may listen for a key while others go on with the work.
        let is_aside = !sources(main).input && self.any_thread(|thread| self.ticks(thread));
        has_lasting_read && (self.is_prompting || !is_aside)
    }

    /// The sleep that `thread` is in, unless it is one of many.
    fn set_sleep(&self, thread: &Thread) -> Option<Timer> {
        let timer = self.timers.of(thread)?;
        let repeats_of_loop = match self.process.script.waits {
            Waits::Conditional | Waits::Endless if timer.length > SLOWEST_USUAL_POLLING => 1,
            Waits::Conditional | Waits::Endless => 2,
            Waits::Unknown if timer.length <= SLOWEST_USUAL_POLLING => 2,
            Waits::Unknown | Waits::Once | Waits::Counted => SURE_REPEATS,
        };
        (thread.is_sleeping() && timer.repeats < repeats_of_loop).then_some(timer)
    }

    /// The timer that `thread` waits for, unless one like it has already led to nothing.
    fn first_timer(&self, thread: &Thread) -> Option<Timer> {
        let timer = self.timers.of(thread)?;
        let is_plausible = timer.length <= LONGEST_PLAUSIBLE_TIMER
            || (self.process.script.waits == Waits::Once && !self.is_server());
        (timer.repeats == 0 && is_plausible).then_some(timer)
    }

    /// Whether `thread` wakes every moment.
    fn ticks(&self, thread: &Thread) -> bool {
        thread.timeout.is_some() && self.timers.of(thread).is_none()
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
