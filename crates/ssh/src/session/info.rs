//! What callers see of sessions.

use std::time::Duration;

use crate::{End, ForwardInfo};

/// What stands behind a session's name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SessionKind {
    /// A login shell on a terminal, whose directory and variables persist.
    #[default]
    Interactive,
    /// A background job, which outlives the link and this process.
    Job,
    /// A command that outlasted its call. It depends on its link.
    Continued,
    /// A local port that leads to the host.
    Forward,
}

/// A session as it was last seen.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SessionInfo {
    /// Its name.
    pub name: String,
    /// The name of its host's connection.
    pub connection: String,
    /// What it is.
    pub kind: SessionKind,
    /// The time since its last use.
    pub idle: Duration,
    /// An interactive session's directory.
    pub cwd: Option<String>,
    /// The start of its current or last command.
    pub command: Option<String>,
    /// Whether that command was running.
    pub running: bool,
    /// How that command ended. A job that vanished without an exit code is [`End::Lost`].
    pub end: Option<End>,
    /// The remote folder that holds a job's log.
    pub log_path: Option<String>,
    /// Whether its shell or link is gone. The next use reconnects.
    pub disconnected: bool,
    /// Whether closing it failed to stop its job.
    pub orphaned: bool,
    /// A forwarded port's two ends.
    pub forward: Option<ForwardInfo>,
}

/// A job that was asked to start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StartedJob {
    /// The job.
    pub info: SessionInfo,
    /// Whether the same command already ran under that name, so that nothing new was started.
    pub already_running: bool,
    /// Where its script was staged.
    pub script_path: Option<String>,
}
