//! Reads this machine's process table: from `/proc` on Linux, and from `ps` elsewhere.
//!
//! Processes come and go while they are read, so one that cannot be read is simply absent.
//! On Windows the table is empty.

#[cfg(target_os = "linux")]
mod procfs;
#[cfg(any(test, not(target_os = "linux")))]
mod ps;

use std::collections::HashMap;
use std::time::Duration;

#[cfg(target_os = "linux")]
use procfs as source;
#[cfg(not(target_os = "linux"))]
use ps as source;
use serde::{Deserialize, Serialize};

const SHELLS: [&str; 8] = ["sh", "ash", "bash", "dash", "fish", "ksh", "mksh", "zsh"];
/// Programs that start one command and end with it.
const LAUNCHERS: [&str; 12] = [
    "bwrap",
    "doas",
    "env",
    "handrail",
    "nice",
    "nohup",
    "sandbox-exec",
    "setsid",
    "sudo",
    "time",
    "timeout",
    "xargs",
];

/// Names one process for good, although its number may later go to another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    /// Its number.
    pub pid: u32,
    /// When it started, in a unit that is good only for comparing.
    pub started: u64,
}

impl ProcessId {
    /// Whether it has yet to exit.
    pub fn is_alive(self) -> bool {
        find(self.pid).is_some_and(|process| process.id == self && !process.has_exited)
    }
}

/// One row of the process table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Process {
    /// Which process this is.
    pub id: ProcessId,
    /// Its parent's number.
    pub parent: u32,
    /// Its process group.
    pub group: u32,
    /// The program's name without its folder. Linux keeps 15 bytes of it.
    pub name: String,
    /// It is on a processor, in line for one, or waiting for a disk.
    pub is_running: bool,
    /// It has exited, and its parent has yet to ask how.
    pub has_exited: bool,
    /// It has a controlling terminal.
    pub has_terminal: bool,
    /// The processor time that it has used; on Linux, with that of its finished children.
    pub cpu: Duration,
}

impl Process {
    /// Its command line, the program included.
    pub fn arguments(&self) -> Vec<String> {
        source::arguments(self.id.pid)
    }

    /// The program's name for a reader. Node gives its process the name of its main thread.
    pub fn program(&self) -> &str {
        if self.name.ends_with("MainThread") { "node" } else { &self.name }
    }

    /// Whether it only runs one command for its parent, as `sh -c` and `sudo` do.
    pub fn is_wrapper(&self) -> bool {
        let gives_text =
            |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
        if SHELLS.contains(&self.name.as_str()) {
            self.arguments().iter().skip(1).any(gives_text)
        } else {
            LAUNCHERS.contains(&self.name.as_str())
        }
    }
}

/// The process with this number.
pub fn find(pid: u32) -> Option<Process> {
    source::find(pid)
}

/// The processes whose numbers are `wanted`, which is asked once about every process.
pub fn scan(wanted: impl FnMut(u32) -> bool) -> Vec<Process> {
    source::scan(wanted)
}

/// The command line of every process, with its words joined by spaces.
pub fn command_lines() -> HashMap<u32, String> {
    source::command_lines()
}

/// The process with this number, then its parent, and so on up.
pub fn lineage(pid: u32) -> impl Iterator<Item = Process> {
    std::iter::successors(find(pid), |process| match process.parent {
        0 => None,
        parent => find(parent),
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;
    use std::process::{self, Command, Stdio};

    use super::*;

    #[test]
    fn a_child_is_seen_until_it_exits() {
        let mut child = Command::new("sh")
            .args(["-c", "echo; read line"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

        let shell = find(child.id()).unwrap();
        assert_eq!((shell.name.as_str(), shell.parent), ("sh", process::id()));
        assert!(shell.id.is_alive());
        assert!(shell.is_wrapper());
        assert_eq!(lineage(child.id()).nth(1).unwrap().id.pid, process::id());
        assert_eq!(scan(|pid| pid == child.id())[0].id, shell.id);
        assert!(!ProcessId { started: shell.id.started + 1, ..shell.id }.is_alive());

        let from_ps = ps::scan(|pid| pid == child.id()).remove(0);
        assert_eq!(ps::find(child.id()).unwrap().id, from_ps.id);
        assert_eq!((from_ps.name, from_ps.group), (shell.name.clone(), shell.group));
        assert_eq!(ps::arguments(child.id())[..2], ["sh", "-c"]);

        for lines in [command_lines(), ps::command_lines()] {
            assert_eq!(lines[&child.id()], "sh -c echo; read line");
        }

        child.wait().unwrap();
        assert!(!shell.id.is_alive());
    }
}
