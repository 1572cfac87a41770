//! The process table, as the checks see it.

/// A process that a kill could hit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunningProcess {
    /// Its number.
    pub pid: u32,
    /// Its process group.
    pub group: u32,
    /// The program's name.
    pub name: String,
    /// Its arguments, joined by spaces.
    pub command: String,
    /// What it is to the agent's session.
    pub kin: Kin,
}

/// What a process is to the agent's session. The worst to kill comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kin {
    /// The agent's host.
    Host,
    /// An ancestor of the host, such as its terminal.
    AroundHost,
    /// Someone else started it.
    Stranger,
    /// The session started it.
    Started,
}
