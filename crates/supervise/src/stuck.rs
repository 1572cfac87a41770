//! The ways of being stuck, and their wording.

use std::fmt;

use crate::sample::Address;

/// More addresses than this tell the reader nothing.
const MAX_ADDRESSES: usize = 4;

/// Why nothing more will happen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stuck {
    /// It waits for input that nobody will give.
    Input {
        /// The program that reads.
        program: String,
    },
    /// It idles as a server.
    Server {
        /// Where it listens.
        addresses: Vec<Address>,
    },
    /// It idles until files change.
    Watcher {
        /// The program that watches.
        program: String,
    },
    /// Its threads and processes wait only for one another.
    Deadlock {
        /// The innermost program that waits.
        program: String,
    },
    /// Its work is done, but a process that it left behind keeps its output open.
    HeldOutput {
        /// The program that was left behind.
        program: String,
    },
    /// It only repeats a loop that nothing ends.
    Endless {
        /// The program that loops.
        program: String,
    },
    /// It has only polled and slept for a long time.
    Polling,
    /// It has shown no output and no work for a long time.
    Idle,
}

impl Stuck {
    /// What to do next, where `jobs` is the command that manages jobs and `job` is this one's number.
    pub fn advice(&self, jobs: &str, job: u32) -> String {
        let log = format!("`{jobs} log {job}`");
        let stop = format!("`{jobs} stop {job}`");
        let wait = format!("`{jobs} wait {job}`");
        match self {
            Self::Server { .. } => format!(
                "Use it from your next call; do not start it again. {log} shows its output, and {stop} stops it."
            ),
            Self::Watcher { .. } | Self::HeldOutput { .. } | Self::Endless { .. } => {
                format!("{log} shows its further output, and {stop} stops it.")
            }
            Self::Input { .. } => format!(
                "Stop it with {stop}, and run it again with the answers piped in or with a flag that asks no questions."
            ),
            Self::Deadlock { .. } => {
                format!("Stop it with {stop}, and find what it waits for before you run it again.")
            }
            Self::Polling | Self::Idle => format!(
                "If you expect it to finish, {wait} waits for it. Otherwise stop it with {stop}."
            ),
        }
    }
}

/// A clause that follows "It".
impl fmt::Display for Stuck {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = |program: &str| format!("`{}`", program.escape_debug());
        match self {
            Self::Input { program } => {
                write!(formatter, "waits in {} for input that nobody will give", code(program))
            }
            Self::Server { addresses } => {
                let shown: Vec<String> =
                    addresses.iter().take(MAX_ADDRESSES).map(Address::to_string).collect();
                write!(formatter, "is a server, listening on {}", shown.join(" and "))
            }
            Self::Watcher { program } => {
                write!(formatter, "is a watcher, idle in {} until files change", code(program))
            }
            Self::Deadlock { program } => write!(
                formatter,
                "looks deadlocked, with {} waiting for something that nothing is working on",
                code(program)
            ),
            Self::HeldOutput { program } => {
                write!(formatter, "has left {} running, which holds its output open", code(program))
            }
            Self::Endless { program } => {
                write!(formatter, "sleeps in a loop that never ends, in {}", code(program))
            }
            Self::Polling => write!(formatter, "has only polled and slept for a minute or more"),
            Self::Idle => write!(formatter, "has shown no output and no work for a minute"),
        }
    }
}
