//! What a finished transfer did.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Change, ChangeKind, Direction, Error};

/// How many paths a summary names in one list.
const NAMED: usize = 20;
/// How many paths of each kind a dry run names.
const PLANNED: usize = 100;

/// Whether the bytes at the target were compared with the source's.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Verification {
    /// Verification is turned off.
    #[default]
    Off,
    /// Every file that arrived or was skipped has the same SHA-256 digest at both ends.
    Verified,
    /// The remote could not hash at least one file, for the reason given.
    Unverified(String),
}

/// One entry of a tree that did not arrive.
#[derive(Debug)]
pub struct FailedPath {
    /// Its path below the root of the tree.
    pub path: String,
    /// What went wrong.
    pub error: Error,
}

impl fmt::Display for FailedPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.error)
    }
}

/// An entry of a tree that was passed over on purpose.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOut {
    /// Its path below the root of the tree.
    pub path: String,
    /// Why.
    pub reason: String,
}

/// The outcome of a transfer that ran to its end. It is a success only if `failed` is empty.
///
/// `Display` gives the summary for a person or an agent. It names neither the roots nor the failures.
#[derive(Debug, Default)]
pub struct Report {
    /// Which way the bytes went.
    pub direction: Direction,
    /// The resolved local path.
    pub local: PathBuf,
    /// The resolved remote path.
    pub remote: String,
    /// Whether the source was a folder.
    pub is_tree: bool,
    /// What a dry run would change, sorted by kind and path. The counts are then what they would be.
    pub planned: Option<Vec<Change>>,
    /// Bytes of file content sent over the link.
    pub bytes: u64,
    /// Bytes that were taken from partial files instead.
    pub resumed_from: u64,
    /// Bytes that were taken from the targets' old versions instead.
    pub reused: u64,
    /// Files and symlinks now in place, skipped ones included.
    pub files: u64,
    /// How many of those were already up to date.
    pub skipped_files: u64,
    /// How many of those were resumed.
    pub resumed_files: u64,
    /// How many entries of the source were excluded, not counting what they hold.
    pub excluded: u64,
    /// The paths that were deleted, sorted. A folder's ends in `/`.
    pub deleted: Vec<String>,
    /// What was passed over on purpose, sorted by reason and path.
    pub left_out: Vec<LeftOut>,
    /// The SHA-256 digest of a single file in hex, when verification is on.
    pub checksum: Option<String>,
    /// Whether the two ends were compared.
    pub verification: Verification,
    /// The entries that did not arrive, sorted by path.
    pub failed: Vec<FailedPath>,
    /// Things that the caller would not expect, such as a mode that could not be set.
    pub notes: Vec<String>,
    /// How long it took.
    pub elapsed: Duration,
}

impl Report {
    /// Whether everything was already up to date.
    pub fn skipped(&self) -> bool {
        let is_clean = self.failed.is_empty() && self.deleted.is_empty() && self.planned.is_none();
        is_clean && self.files > 0 && self.skipped_files == self.files
    }

    /// Bytes sent per second.
    pub fn speed(&self) -> u64 {
        let speed = u128::from(self.bytes) * 1_000_000 / self.elapsed.as_micros().max(1);
        u64::try_from(speed).unwrap_or(u64::MAX)
    }

    /// The share of entries that are in place, rounded down.
    pub fn percent(&self) -> u64 {
        (self.files * 100).checked_div(self.files + self.failed.len() as u64).unwrap_or(100)
    }

    fn headline(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.direction.name())?;
        if self.planned.is_some() {
            write!(f, "dry run, nothing was changed")?;
        } else if !self.failed.is_empty() {
            write!(f, "incomplete, {} failed", self.failed.len())?;
        } else if self.skipped() {
            write!(f, "skipped")?;
        } else if self.resumed_from > 0 {
            write!(f, "resumed from {} bytes", self.resumed_from)?;
        } else {
            write!(f, "completed")?;
        }
        let verb = if self.planned.is_some() { "to copy" } else { "copied" };
        write!(f, ": {} {verb}", self.files - self.skipped_files)?;
        let counts = [
            (self.skipped_files, "up to date"),
            (self.deleted.len() as u64, "deleted"),
            (self.excluded, "excluded"),
            (self.reused, "bytes reused from the old version"),
        ];
        for (count, what) in counts {
            if count > 0 {
                write!(f, ", {count} {what}")?;
            }
        }
        Ok(())
    }

    fn list_plan(&self, plan: &[Change], f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for changes in plan.chunk_by(|first, second| first.kind == second.kind) {
            let kind = changes[0].kind;
            // What would be lost matters most, so it is listed at length.
            let most = if kind == ChangeKind::Create { NAMED } else { PLANNED };
            let paths: Vec<_> = changes.iter().map(|change| self.name_of(change)).collect();
            write!(f, "\nwould {} {}: {}", kind.name(), paths.len(), first_of(&paths, most))?;
        }
        Ok(())
    }

    fn name_of(&self, change: &Change) -> String {
        match self.direction {
            _ if self.is_tree => change.path.clone(),
            Direction::Upload => change.remote.clone(),
            Direction::Download => crate::name::show_path(&change.local),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.headline(f)?;
        match (&self.verification, &self.checksum) {
            (Verification::Off, _) => {}
            (Verification::Verified, Some(digest)) => write!(f, "\nsha256 verified: {digest}")?,
            (Verification::Verified, None) => write!(f, "\nsha256 verified: {} files", self.files)?,
            (Verification::Unverified(why), _) => write!(f, "\nsha256 unverified: {why}")?,
        }
        if let Some(plan) = &self.planned {
            self.list_plan(plan, f)?;
        }
        if !self.deleted.is_empty() {
            write!(f, "\ndeleted: {}", some_of(&self.deleted))?;
        }
        for group in self.left_out.chunk_by(|first, second| first.reason == second.reason) {
            let paths: Vec<_> = group.iter().map(|left_out| left_out.path.clone()).collect();
            write!(f, "\nleft out ({}): {}", group[0].reason, some_of(&paths))?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))
    }
}

/// A list that stays short however many `paths` there are.
pub(crate) fn some_of(paths: &[String]) -> String {
    first_of(paths, NAMED)
}

fn first_of(paths: &[String], most: usize) -> String {
    if paths.len() <= most {
        return paths.join(", ");
    }
    format!("{} and {} more", paths[..most].join(", "), paths.len() - most)
}
