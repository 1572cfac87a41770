//! What a command's processes were doing at one moment.

use std::fmt;
use std::time::Duration;

use crate::script::Script;

/// One look at a command.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    /// The time since the command started.
    pub at: Duration,
    /// The processor time that it has used so far.
    pub cpu: Duration,
    /// What it has printed since the last sample.
    pub output: News,
    /// Its output ends in what looks like a question.
    pub is_prompting: bool,
    /// Its output ends by saying that it waits for files to change.
    pub says_watching: bool,
    /// Who might answer a question.
    pub audience: Audience,
    /// It has written to a file since the last sample.
    pub wrote_files: bool,
    /// A process that waits for its input has read something since the last sample.
    pub took_input: bool,
    /// Its processes; none if they were too busy to be worth a closer look.
    pub processes: Option<Vec<Process>>,
}

/// What a command has printed lately, from the least progress to the most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum News {
    /// Nothing.
    #[default]
    Silent,
    /// Only lines that it had printed shortly before, apart from the time or the number of a try.
    Waiting,
    /// Only lines such as an idle server logs to show that it is alive.
    Heartbeat,
    /// Something else.
    New,
}

/// Who is at the other end of a command's input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Audience {
    /// Only the caller, which is waiting for the command.
    #[default]
    Nobody,
    /// A terminal, where a person may be about to type.
    Terminal,
    /// A person who has typed, or another program.
    Present,
}

/// One of a command's processes.
#[derive(Debug, Clone, Default)]
pub struct Process {
    /// Its number.
    pub pid: u32,
    /// Its parent's number.
    pub parent: u32,
    /// The program's name.
    pub name: String,
    /// What its command line says that it is for.
    pub role: Role,
    /// What its script says; for `sleep`, the script that started it.
    pub script: Script,
    /// Its parent has exited, so that the shell no longer waits for it.
    pub is_orphan: bool,
    /// Its threads, the main one first, without those that a runtime runs for itself.
    pub threads: Vec<Thread>,
    /// Where it listens.
    pub listeners: Vec<Listener>,
    /// It is connected to a port of its own.
    pub is_own_client: bool,
    /// The pipes and socket pairs that it holds, other than the command's own output.
    pub pipes: Vec<u64>,
}

/// What a command line says that a process is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// Nothing that matters here.
    #[default]
    Plain,
    /// It ends by itself after a set time, as `timeout` does.
    TimeLimit,
    /// It runs tests, which open ports and watch files without being servers or watchers.
    TestRunner,
}

/// One thread, and what it waits for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Thread {
    /// Its number.
    pub id: u32,
    /// What it waits for.
    pub wait: Wait,
    /// When the wait ends by itself.
    pub timeout: Option<Duration>,
    /// How often it has gone to sleep, which tells one timed wait from the next.
    pub sleeps: u64,
}

impl Thread {
    /// Whether it waits for a set time, and for no descriptor.
    pub fn is_sleeping(&self) -> bool {
        matches!(self.wait, Wait::Sleep | Wait::Lock) && self.timeout.is_some()
    }
}

/// What a thread waits for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Wait {
    /// Nothing: it runs, or reads a disk.
    Running,
    /// A child's exit.
    Child,
    /// Descriptors, through a read, a write or an event loop.
    Descriptors(Sources),
    /// The clock alone.
    Sleep,
    /// Another thread or process of the command: a lock, a queue, or the other end of a FIFO.
    Lock,
    /// Something that the system does not show.
    #[default]
    Unknown,
}

/// What the descriptors that a thread waits on lead to. Pipes within the command set no field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Sources {
    /// The command's standard input, or its terminal.
    pub input: bool,
    /// A listening socket.
    pub listener: bool,
    /// Changes to files.
    pub files: bool,
    /// A reply: over a connection that the process opened, or from another program that holds a lock.
    pub peer: bool,
    /// Anything else that may wake it.
    pub other: bool,
    /// The other end of every one of them is within the command.
    pub is_inside: bool,
}

/// A listening socket.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listener {
    /// Where it listens.
    pub address: Address,
    /// Someone is meant to find it: the command or its output names it, or its port is a fixed one
    /// and its program is not seen to count. Tests mostly listen on a random port and tell nobody.
    pub is_announced: bool,
}

/// Where a socket listens.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    /// A TCP port.
    Tcp(u16),
    /// A UDP port.
    Udp(u16),
    /// The path of a Unix socket.
    Unix(String),
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(port) => write!(formatter, "port {port}"),
            Self::Udp(port) => write!(formatter, "UDP port {port}"),
            Self::Unix(path) => write!(formatter, "the socket {}", path.escape_debug()),
        }
    }
}
