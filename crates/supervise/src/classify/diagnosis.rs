//! What a whole tree of processes is waiting for.

use std::collections::{HashMap, HashSet};

use super::state::{State, Subject};
use super::timers::Timers;
use crate::Stuck;
use crate::sample::{Address, Process, Role, Sample, Thread, Wait};
use crate::script::Waits;

pub(super) enum Diagnosis {
    /// Something in it waits for a reply, or is under a time limit.
    Awaiting,
    /// Something in it goes round a loop that will end.
    Counting,
    /// Something in it waits for a set time.
    Sleeping,
    /// It is stuck, if this lasts.
    Stuck {
        stuck: Stuck,
        /// A timer has first to show that it changes nothing.
        has_timer: bool,
        /// Whatever it prints or writes comes from a loop that never ends.
        is_endless: bool,
    },
}

struct Member<'a> {
    process: &'a Process,
    state: State,
    is_endless: bool,
}

pub(super) fn diagnose(processes: &[Process], timers: &Timers, sample: &Sample) -> Diagnosis {
    let members = members(processes, timers, sample.is_prompting);
    let by_pid: HashMap<u32, &Member<'_>> =
        members.iter().map(|member| (member.process.pid, member)).collect();

    let mut deciding = Vec::new();
    let mut left_behind = Vec::new();
    for member in &members {
        // Bounded, because a reused number could close a circle.
        let ancestors = std::iter::successors(by_pid.get(&member.process.parent), |member| {
            by_pid.get(&member.process.parent)
        });
        let ancestors: Vec<&Member<'_>> = ancestors.copied().take(members.len()).collect();
        let is_orphan = ancestors.last().unwrap_or(&member).process.is_orphan;
        if is_orphan && lingers(member) {
            left_behind.push(member);
        } else if !ancestors.iter().any(|ancestor| is_helper(member, ancestor)) {
            deciding.push(member);
        }
    }

    let has = |test: fn(State) -> bool| deciding.iter().any(|member| test(member.state));
    if has(|state| state == State::Awaiting) {
        return Diagnosis::Awaiting;
    }
    if has(|state| matches!(state, State::Sleeping { .. } | State::Timer { .. })) {
        return Diagnosis::Sleeping;
    }
    if has(|state| state == State::Counting) {
        return Diagnosis::Counting;
    }
    let has_timer = has(|state| {
        matches!(state, State::Server { has_timer: true } | State::Watcher { has_timer: true })
    });
    // Any other process that wakes may be the one that prints.
    let wakes = |member: &&Member<'_>| member.process.threads.iter().any(|t| t.timeout.is_some());
    let is_endless = members.iter().any(|member| member.is_endless)
        && members.iter().filter(wakes).all(|member| member.is_endless);
    let stuck = cause(&deciding, &left_behind, sample.says_watching);
    Diagnosis::Stuck { stuck, has_timer, is_endless }
}

fn members<'a>(processes: &'a [Process], timers: &Timers, is_prompting: bool) -> Vec<Member<'a>> {
    let parents: HashSet<u32> = processes.iter().map(|process| process.parent).collect();
    let mut holders: HashMap<u64, HashSet<u32>> = HashMap::new();
    for process in processes {
        for &pipe in &process.pipes {
            holders.entry(pipe).or_default().insert(process.pid);
        }
    }
    let mut threads = processes.iter().flat_map(|process| &process.threads);
    let is_closed = threads.all(waits_only_for_command);

    let member = |process: &'a Process| {
        let subject = Subject {
            process,
            timers,
            has_children: parents.contains(&process.pid),
            shares_pipe: process.pipes.iter().any(|pipe| holders[pipe].len() > 1),
            is_prompting,
        };
        let state = match subject.state() {
            // The peer is part of the command, and waits too.
            State::Awaiting | State::Unknown if is_closed && !has_own_limit(process) => {
                State::Blocked
            }
            state => state,
        };
        Member { process, state, is_endless: subject.is_endless() }
    };
    processes.iter().map(member).collect()
}

fn waits_only_for_command(thread: &Thread) -> bool {
    let is_inside = match thread.wait {
        Wait::Child | Wait::Lock => true,
        Wait::Descriptors(sources) => sources.is_inside,
        Wait::Running | Wait::Sleep | Wait::Unknown => false,
    };
    is_inside && thread.timeout.is_none()
}

fn has_own_limit(process: &Process) -> bool {
    process.role == Role::TimeLimit || process.script.sets_alarm
}

/// Whether a process shows no sign of ending soon, and no cause of its own.
fn lingers(member: &Member<'_>) -> bool {
    match member.state {
        State::Sleeping { is_near } | State::Timer { is_near } => {
            !is_near || member.process.script.waits == Waits::Endless
        }
        State::Awaiting | State::Input | State::Server { .. } | State::Watcher { .. } => false,
        _ => true,
    }
}

/// Whether `member` is only a helper of the server or watcher `ancestor`.
fn is_helper(member: &Member<'_>, ancestor: &Member<'_>) -> bool {
    if !matches!(ancestor.state, State::Server { .. } | State::Watcher { .. }) {
        return false;
    }
    let is_announced = ancestor.process.listeners.iter().any(|listener| listener.is_announced);
    match member.state {
        State::Blocked | State::Supervising | State::Endless | State::Unknown => true,
        State::Polling | State::Timer { .. } => is_announced,
        // A worker that shares its parent's socket has the timers of one.
        State::Server { .. } => {
            member.process.listeners.iter().all(|own| ancestor.process.listeners.contains(own))
        }
        _ => false,
    }
}

fn cause(deciding: &[&Member<'_>], left_behind: &[&Member<'_>], says_watching: bool) -> Stuck {
    // Children come after their parents, and are the ones that do the waiting.
    let innermost = |test: fn(State) -> bool| {
        let member = deciding.iter().rfind(|member| test(member.state))?;
        Some(member.process.name.clone())
    };
    let waking = innermost(|state| matches!(state, State::Polling | State::Unknown));
    if let Some(program) = waking {
        let is_polling = deciding.iter().any(|member| member.state == State::Polling);
        return match (says_watching, is_polling) {
            (true, _) => Stuck::Watcher { program },
            (false, true) => Stuck::Polling,
            (false, false) => Stuck::Idle,
        };
    }

    let addresses = addresses(deciding);
    let watcher = innermost(|state| matches!(state, State::Watcher { .. }));
    let runs_tests = deciding.iter().any(|member| member.process.role == Role::TestRunner);
    if runs_tests && !says_watching && (!addresses.is_empty() || watcher.is_some()) {
        return Stuck::Idle;
    }
    if !addresses.is_empty() {
        return Stuck::Server { addresses };
    }
    if let Some(program) = watcher {
        return Stuck::Watcher { program };
    }
    if let Some(program) = innermost(|state| state == State::Input) {
        return Stuck::Input { program };
    }

    let is_awaited = |pipe: &u64| deciding.iter().any(|member| member.process.pipes.contains(pipe));
    if let Some(holder) = left_behind.iter().find(|left| left.process.pipes.iter().any(is_awaited))
    {
        return Stuck::HeldOutput { program: holder.process.name.clone() };
    }
    if innermost(|state| state == State::Supervising).is_some() {
        return Stuck::Idle;
    }
    if let Some(member) = deciding.iter().rfind(|member| member.state == State::Endless) {
        // For `sleep`, the loop is its parent's.
        let process = member.process;
        let parent = deciding.iter().find(|other| other.process.pid == process.parent);
        let program = match parent {
            Some(parent) if process.name == "sleep" => &parent.process.name,
            _ => &process.name,
        };
        return Stuck::Endless { program: program.clone() };
    }
    // What was left behind may yet release the others.
    let may_act =
        left_behind.iter().any(|left| !matches!(left.state, State::Blocked | State::Endless));
    match innermost(|state| state == State::Blocked) {
        Some(program) if !may_act => Stuck::Deadlock { program },
        _ => Stuck::Idle,
    }
}

/// Where the servers listen: the announced addresses, or else all.
fn addresses(deciding: &[&Member<'_>]) -> Vec<Address> {
    let servers = deciding.iter().filter(|member| matches!(member.state, State::Server { .. }));
    let mut listeners: Vec<_> = servers.flat_map(|member| &member.process.listeners).collect();
    if listeners.iter().any(|listener| listener.is_announced) {
        listeners.retain(|listener| listener.is_announced);
    }
    let mut addresses: Vec<Address> =
        listeners.iter().map(|listener| listener.address.clone()).collect();
    addresses.sort();
    addresses.dedup();
    // Beside a port, a Unix socket is for the server's own use.
    if matches!(addresses.first(), Some(Address::Tcp(_))) {
        addresses.retain(|address| !matches!(address, Address::Unix(_)));
    }
    addresses
}
