//! What the earlier commands of a line have changed by the time that a later one runs.

use std::collections::HashSet;

use crate::location::Location;

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// What the line made from nothing.
    created: HashSet<Location>,
    /// Each move or copy, as its source and where it landed.
    pub moved: Vec<(Location, Location)>,
    /// The files of which the line has made a copy.
    pub copied: HashSet<Location>,
    /// The existing files that the line has changed.
    pub edited: Vec<Location>,
    pub git: GitLedger,
}

/// What the line has done to a repository.
#[derive(Debug, Default, Clone)]
pub(super) struct GitLedger {
    /// The folder that these facts are about.
    pub folder: Option<Location>,
    pub edits: Edits,
    pub untracked: Untracked,
    /// There are stash entries that a look would not find.
    pub stashed: bool,
    /// The newest stash entry has been applied, so dropping it loses nothing.
    pub applied_stash: bool,
    /// There are commits that a look would not find.
    pub committed: bool,
    /// A new branch, a tag or a push holds the current commits.
    pub kept_commits: bool,
    /// The branches that have been merged.
    pub merged: Vec<String>,
}

/// The state of the tracked files.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum Edits {
    #[default]
    AsOnDisk,
    /// Stashed or committed.
    Saved,
    /// Brought back from a stash, so that a look would not find them.
    Restored,
}

/// The state of the files that git does not track.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum Untracked {
    #[default]
    AsOnDisk,
    /// Added to the index, and so treated as edits.
    Staged,
    /// Stashed or committed, apart from the ignored ones.
    Saved,
}

impl Ledger {
    /// Longer lists are cut, which keeps a line of thousands of commands linear.
    pub const MAX_ENTRIES: usize = 256;

    pub fn create(&mut self, location: &Location) {
        self.created.insert(location.clone());
    }

    /// Whether `location` is, or lies in, something that the line made.
    pub fn is_created(&self, location: &Location) -> bool {
        let ancestor =
            |length| Location { anchor: location.anchor, parts: location.parts[..length].to_vec() };
        !self.created.is_empty()
            && (1..=location.parts.len()).any(|length| self.created.contains(&ancestor(length)))
    }
}
