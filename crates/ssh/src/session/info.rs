//! What callers see of sessions.

use std::ops::Range;
use std::time::Duration;

use crate::run::log::Cut;
use crate::{End, ForwardInfo, StagedScript};

/// What stands behind a session's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionKind {
    /// A login shell on a terminal, whose directory and variables persist.
    Interactive,
    /// A background job, which outlives the link and this process.
    Job,
    /// A command that outlasted its call. It depends on its link.
    Continued,
    /// A local port that leads to the host.
    Forward,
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
    pub script: Option<StagedScript>,
}

/// Which part of a session's output to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReadRequest {
    /// Counted from the first byte ever printed. `None` goes on after the last read.
    pub offset: Option<u64>,
    /// The most to return; capped at 8 MiB.
    pub max_bytes: usize,
    /// How long to wait for new output or the command's end; capped at a minute and at the host's
    /// [`Target::hand_over_after`](crate::Target::hand_over_after).
    pub wait: Duration,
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
    /// Whether the host could not store some of a job's output, as when its disk is full.
    pub log_failed: bool,
    /// The unread output that was passed over to show the end, or the line that was waited for.
    pub skipped: Range<u64>,
    /// Whether the line that was waited for has come.
    pub matched: bool,
    /// The session when the page was read.
    pub info: SessionInfo,
}

impl Page {
    /// The page of `cut`, from a log of `total_bytes` that has lost nothing.
    pub(super) fn new(cut: Cut, total_bytes: u64, info: SessionInfo) -> Self {
        let Cut { before, output, after, next_offset } = cut;
        Self {
            output,
            before,
            after,
            next_offset,
            total_bytes,
            dropped_bytes: 0,
            log_max_bytes: None,
            log_failed: false,
            skipped: 0..0,
            matched: false,
            info,
        }
    }

    /// Skips the rest of a line that began before the output, unless that is all there is.
    pub(super) fn start_at_line(&mut self) {
        let length = memchr::memchr(b'\n', &self.output).map_or(0, |end| end + 1);
        if self.before.is_empty() || self.before.ends_with(b"\n") || length == self.output.len() {
            return;
        }
        self.before.extend(self.output.drain(..length));
        self.skipped.end += length as u64;
    }
}

/// A part of a log, and how long to wait before it is read.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub from: u64,
    pub max_bytes: usize,
    /// The wait ends when the log is longer than this, or the command has ended.
    pub seen: u64,
    pub wait: Duration,
}
