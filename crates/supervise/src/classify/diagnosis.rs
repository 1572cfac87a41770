//! What a whole tree of processes is waiting for.

use std::collections::{HashMap, HashSet};

use super::state::{State, Subject};
use super::timers::Timers;
use crate::Stuck;
use crate::sample::{Address, Process, Role};

pub(super) enum Diagnosis {
    /// Something in it will end by itself.
    Finishing,
    /// It is stuck, if this lasts. With `has_timer`, a timer has first to show that it changes nothing.
    Stuck { stuck: Stuck, has_timer: bool },
}

struct Member<'a> {
    process: &'a Process,
    state: State,
}

pub(super) fn diagnose(processes: &[Process], timers: &Timers, is_prompting: bool) -> Diagnosis {
    let parents: HashSet<u32> = processes.iter().map(|process| process.parent).collect();
    let member = |process| {
        let process: &Process = process;
        let has_children = parents.contains(&process.pid);
        Member { process, state: Subject { process, timers, has_children, is_prompting }.state() }
    };
    let members: Vec<Member<'_>> = processes.iter().map(member).collect();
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
        if is_orphan && lingers(member.state) {
            left_behind.push(member.process);
        } else if !ancestors.iter().any(|ancestor| is_helper(member, ancestor)) {
            deciding.push(member);
        }
    }

    let will_finish = |member: &&Member<'_>| {
        matches!(member.state, State::Finishing | State::Sleeping { .. } | State::Timer { .. })
    };
    if deciding.iter().any(will_finish) {
        return Diagnosis::Finishing;
    }
    let has_timer = deciding.iter().any(|member| {
        matches!(
            member.state,
            State::Server { has_timer: true } | State::Watcher { has_timer: true }
        )
    });
    Diagnosis::Stuck { stuck: cause(&deciding, &left_behind), has_timer }
}

/// Whether a process in this state shows no sign of ending soon, and no cause of its own.
fn lingers(state: State) -> bool {
    match state {
        State::Sleeping { is_near } | State::Timer { is_near } => !is_near,
        State::Polling | State::Blocked | State::Unknown => true,
        _ => false,
    }
}

/// Whether `member` only does chores for the server or watcher `ancestor`.
fn is_helper(member: &Member<'_>, ancestor: &Member<'_>) -> bool {
    if !matches!(ancestor.state, State::Server { .. } | State::Watcher { .. }) {
        return false;
    }
    let is_announced = ancestor.process.listeners.iter().any(|listener| listener.is_announced);
    match member.state {
        State::Blocked | State::Unknown => true,
        State::Polling | State::Timer { .. } => is_announced,
        // A worker that shares its parent's socket has the timers of one.
        State::Server { .. } => {
            member.process.listeners.iter().all(|own| ancestor.process.listeners.contains(own))
        }
        _ => false,
    }
}

fn cause(deciding: &[&Member<'_>], left_behind: &[&Process]) -> Stuck {
    // Children come after their parents, and are the ones that do the waiting.
    let innermost = |test: fn(State) -> bool| {
        let member = deciding.iter().rfind(|member| test(member.state))?;
        Some(member.process.name.clone())
    };
    if innermost(|state| state == State::Polling).is_some() {
        return Stuck::Polling;
    }
    if innermost(|state| state == State::Unknown).is_some() {
        return Stuck::Idle;
    }

    let addresses = addresses(deciding);
    let watcher = innermost(|state| matches!(state, State::Watcher { .. }));
    let runs_tests = deciding.iter().any(|member| member.process.role == Role::TestRunner);
    if runs_tests && (!addresses.is_empty() || watcher.is_some()) {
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
    if let Some(holder) = left_behind.iter().find(|process| process.pipes.iter().any(is_awaited)) {
        return Stuck::HeldOutput { program: holder.name.clone() };
    }
    match innermost(|state| state == State::Blocked) {
        // What was left behind may yet release the others.
        Some(program) if left_behind.is_empty() => Stuck::Deadlock { program },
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
