//! The processes that descend from this one.

use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::{Duration, Instant};

use handrail_processes::{Process, ProcessId};
use rustix::process::{Pid, Signal, kill_process};

/// The time that processes get to clean up before they are killed.
const GRACE: Duration = Duration::from_secs(2);
/// A process that outlives `SIGKILL` for this long is beyond reach: another user's, or in a dead mount.
const GIVE_UP: Duration = Duration::from_secs(4);
const STOP_POLL: Duration = Duration::from_millis(20);

/// Follows a command's processes from one look to the next.
///
/// On Linux the keeper adopts every orphan, so descent alone finds them all. Elsewhere an orphan is
/// known by the shell's process group, or from an earlier look.
#[derive(Debug)]
pub(crate) struct Tree {
    root: u32,
    shell: u32,
    members: HashSet<ProcessId>,
    /// A stranger never becomes a descendant, so it is read only once.
    strangers: HashSet<u32>,
}

impl Tree {
    pub fn new(shell: u32) -> Self {
        Self { root: std::process::id(), shell, members: HashSet::new(), strangers: HashSet::new() }
    }

    pub fn shell(&self) -> u32 {
        self.shell
    }

    /// The descendants, each after its parent. Some may have exited.
    pub fn look(&mut self) -> Vec<Process> {
        let known = std::mem::take(&mut self.strangers);
        let candidates = handrail_processes::scan(|pid| {
            let is_stranger = pid == self.root || known.contains(&pid);
            if is_stranger {
                self.strangers.insert(pid);
            }
            !is_stranger
        });

        let candidate_pids: HashSet<u32> =
            candidates.iter().map(|process| process.id.pid).collect();
        let mut members = Vec::new();
        let mut children: HashMap<u32, Vec<Process>> = HashMap::new();
        for process in candidates {
            let is_orphan = (process.group == self.shell || self.members.contains(&process.id))
                && (process.parent == 1 || !candidate_pids.contains(&process.parent));
            if process.parent == self.root || is_orphan {
                members.push(process);
            } else {
                children.entry(process.parent).or_default().push(process);
            }
        }
        let mut next = 0;
        while let Some(member) = members.get(next) {
            members.extend(children.remove(&member.id.pid).unwrap_or_default());
            next += 1;
        }
        self.members = members.iter().map(|process| process.id).collect();
        self.note_strangers(children);
        members
    }

    /// A process whose parent exited during the look may be a member yet, so only a whole line of
    /// descent from a stranger counts.
    fn note_strangers(&mut self, mut children: HashMap<u32, Vec<Process>>) {
        let mut parents: Vec<u32> = children.keys().copied().collect();
        parents.retain(|parent| *parent == 0 || self.strangers.contains(parent));
        while let Some(parent) = parents.pop() {
            for child in children.remove(&parent).unwrap_or_default() {
                self.strangers.insert(child.id.pid);
                parents.push(child.id.pid);
            }
        }
    }

    /// The descendants that have yet to exit.
    pub fn living(&mut self) -> Vec<Process> {
        let mut members = self.look();
        members.retain(|process| !process.has_exited);
        members
    }

    /// Asks every process to end, and kills those that do not. `meanwhile` is called between looks.
    pub fn stop(&mut self, meanwhile: impl FnMut()) {
        self.end(GRACE, meanwhile);
    }

    /// Kills every process.
    pub fn kill(&mut self) {
        self.end(Duration::ZERO, || {});
    }

    fn end(&mut self, grace: Duration, mut meanwhile: impl FnMut()) {
        let start = Instant::now();
        let mut asked = HashSet::new();
        loop {
            let living = self.living();
            if living.is_empty() || start.elapsed() > GIVE_UP {
                return;
            }
            for process in living {
                if start.elapsed() >= grace {
                    signal(process.id.pid, Signal::KILL);
                } else if asked.insert(process.id) {
                    signal(process.id.pid, Signal::TERM);
                    signal(process.id.pid, Signal::CONT);
                }
            }
            thread::sleep(STOP_POLL);
            meanwhile();
        }
    }
}

pub(crate) fn to_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}

/// Sends a signal to a process that may have ended already.
pub(crate) fn signal(pid: u32, signal: Signal) {
    if let Some(pid) = to_pid(pid) {
        kill_process(pid, signal).ok();
    }
}
