//! What callers see of sessions.

use std::time::Duration;

use crate::run::log::Cut;
use crate::{End, StagedScript};

/// What stands behind a session's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionKind {
    /// A login shell on a terminal, whose directory and variables persist.
    Interactive,
    /// A background job, which outlives the link and this process.
    Job,
    /// A command that outlasted its call. It depends on its link.
    Continued,
}

/// A session as it was last seen.
#[derive(Debug, Clone, PartialEq, Eq)]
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
}

/// A job that was asked to start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StartedJob {
    /// The job.
    pub info: SessionInfo,
    /// Whether the same command already ran under that name, so that nothing new was started.
    pub already_running: bool,
    /// Where its script was staged.
    pub script: Option<StagedScript>,
}

/// Which part of a session's output to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReadRequest {
    /// Counted from the first byte ever printed. `None` goes on after the last read.
    pub offset: Option<u64>,
    /// The most to return; capped at 8 MiB.
    pub max_bytes: usize,
    /// How long to wait for new output or the command's end; capped at 30 s.
    pub wait: Duration,
}

impl Default for ReadRequest {
    fn default() -> Self {
        Self { offset: None, max_bytes: 64 << 10, wait: Duration::ZERO }
    }
}

/// A part of a session's output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page {
    /// Both streams, merged. A line of its own marks where bytes were dropped.
    pub output: Vec<u8>,
    /// Up to 8 KiB that come right before `output`, in which to see a secret that straddles pages.
    pub before: Vec<u8>,
    /// The same right after `output`.
    pub after: Vec<u8>,
    /// Where the next read goes on. The page was cut if this is below `total_bytes`.
    pub next_offset: u64,
    /// All that was ever printed.
    pub total_bytes: u64,
    /// How much of that is no longer kept.
    pub dropped_bytes: u64,
    /// The size past which bytes are dropped.
    pub log_max_bytes: Option<u64>,
    /// The session when the page was read.
    pub info: SessionInfo,
}

/// A [`Page`] without its session.
pub(super) struct Excerpt {
    pub cut: Cut,
    pub total: u64,
    pub dropped: u64,
    pub limit: Option<u64>,
    /// Whether more could still come when `total` was taken.
    pub running: bool,
}
