//! Finds the process that owns the agent's session, which ends when that process does.

use handrail_processes::{ProcessId, lineage};

/// The front and the process that started it, by number. Looking further is left until it is needed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Caller {
    front: u32,
    parent: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Session {
    /// It lasts as long as this process.
    Owned(ProcessId),
    /// Its owner has exited.
    Over,
    /// Its owner is out of sight, as from inside a container.
    Unseen,
    /// The command runs in a sandbox that ends with the call, so it cannot go on as a job.
    Sandboxed,
}

impl Caller {
    pub fn of_this_process() -> Self {
        Self { front: std::process::id(), parent: std::os::unix::process::parent_id() }
    }

    /// The owner is the nearest ancestor that is more than a wrapper round this one call.
    pub fn session(self) -> Session {
        // Claude Code's sandbox says so itself, and has helpers between bubblewrap and the shell.
        if cfg!(target_os = "linux") && std::env::var_os("SANDBOX_RUNTIME").is_some() {
            return Session::Sandboxed;
        }
        let mut lineage = lineage(self.front);
        match lineage.next() {
            Some(front) if front.parent != self.parent => return Session::Over,
            Some(_) => {}
            None => return Session::Unseen,
        }
        for ancestor in lineage {
            if ancestor.name == "bwrap" {
                return Session::Sandboxed;
            }
            if !ancestor.is_wrapper() {
                return Session::Owned(ancestor.id);
            }
        }
        Session::Unseen
    }
}

impl Session {
    pub fn owner(self) -> Option<ProcessId> {
        if let Self::Owned(owner) = self { Some(owner) } else { None }
    }

    pub fn is_over(self) -> bool {
        self == Self::Over || self.owner().is_some_and(|owner| !owner.is_alive())
    }
}
