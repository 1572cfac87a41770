//! What a transfer is about to do, and the caller's say in it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use handrail_core::Mirror;

/// What happens at one path of the target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    /// The target has something that the source does not, and it is removed.
    Delete,
    /// What is there gets the source's content.
    Replace,
    /// Nothing is there yet.
    Create,
    /// The content stays, and the mode changes.
    Chmod,
}

impl ChangeKind {
    /// The verb for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::Replace => "replace",
            Self::Create => "create",
            Self::Chmod => "chmod",
        }
    }
}

/// One step of a transfer's plan. Bytes of a name that are not UTF-8 are shown as `\xNN`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// What happens at the target.
    pub kind: ChangeKind,
    /// The path below the two roots. It is empty for a single file, and a folder's ends in `/`.
    pub path: String,
    /// The resolved local path.
    pub local: PathBuf,
    /// The resolved remote path.
    pub remote: String,
    /// Whether what is copied or deleted is a symlink.
    pub is_symlink: bool,
}

/// Everything that a transfer would do to files and symlinks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    /// The changes. There is at least one.
    pub changes: Vec<Change>,
    /// The figures by which its deletions can be judged.
    pub mirror: Mirror,
}

/// A supervisor's reasons, in words for the caller, by the position of the [`Change`] that each refuses.
pub type Refusals = BTreeMap<usize, String>;

/// How far a transfer has come. Skipped and resumed bytes count as done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// Bytes dealt with.
    pub done: u64,
    /// Bytes in the source.
    pub total: u64,
}

/// The caller's say in a running transfer. The time that it takes does not count as a stall.
pub trait Supervisor: Sync {
    /// Picks those of a tree's new and changed files that do not belong in a copy.
    ///
    /// They are [left out](crate::Report::left_out), which is no failure, and what the target has
    /// under their names stays.
    fn screen(&self, copies: &[Change]) -> Refusals;

    /// Sees every file and symlink that would change, once, before any does.
    ///
    /// Refused changes are reported as failures. If all are refused, the transfer fails.
    fn review(&self, plan: &Plan) -> impl Future<Output = Refusals> + Send;

    /// Called at most every 100 ms, and once more at the end. Must not block.
    fn progress(&self, progress: Progress);
}
