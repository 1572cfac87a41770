//! What one call deleted or replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::node::Node;
use crate::refs::is_ref;
use crate::scan::Change;
use crate::{Error, files};

/// Who made a record's changes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// A call, with its command or paths, redacted.
    Call(String),
    /// The undoing of the record with this id.
    Undo(u64),
    /// The person or a background job, while no call was running.
    #[default]
    BetweenCalls,
}

/// How much it matters that a file was taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Harm {
    /// It is the agent's own, was edited, or lives on under another name or in git.
    Routine,
    /// It was deleted or replaced.
    Destroyed,
    /// It was uncommitted work, and was deleted or emptied by a call that did not name it.
    Unforeseen,
}

/// One path of a record.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Taken {
    /// Absent only for what the call created, and an undo must remove.
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub harm: Harm,
}

impl Taken {
    pub fn new(change: &Change, harm: Harm) -> Self {
        Self { before: change.before.clone(), after: change.after.clone(), harm }
    }
}

/// What one call deleted or replaced.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// Its number in the project. Later calls have higher ones.
    pub id: u64,
    /// When the call began, in seconds from 1970.
    pub time: u64,
    /// Who made the changes.
    pub origin: Origin,
    /// All of it has been put back.
    pub undone: bool,
    pub(crate) taken: BTreeMap<Key, Taken>,
}

impl Record {
    /// The files and links that were deleted or replaced. A repository's `.git` counts as one.
    pub fn files(&self) -> Vec<PathBuf> {
        let is_shown = |key: &Key, taken: &Taken| {
            let Some(before) = &taken.before else { return false };
            let is_unchanged = taken.after.as_ref().is_some_and(|after| before.is_same_as(after));
            !is_unchanged && (!before.is_folder() || key.git_folder().is_some())
        };
        let shown = self.taken.iter().filter(|(key, taken)| is_shown(key, taken));
        let keys: BTreeSet<Key> =
            shown.map(|(key, _)| key.git_folder().unwrap_or_else(|| key.clone())).collect();
        keys.iter().map(Key::path).collect()
    }

    /// Whether all that it holds of the `.git` at `folder` is branches and stash entries.
    pub(crate) fn has_only_refs_of(&self, folder: &Key) -> bool {
        let mut keys = self.taken.range(folder.descendants()).map(|(key, _)| key);
        !self.taken.contains_key(folder) && keys.all(|key| key.below(folder).is_some_and(is_ref))
    }

    pub(crate) fn is_destructive(&self) -> bool {
        self.taken.values().any(|taken| taken.harm > Harm::Routine)
    }

    /// Whether it holds the last copy of something that no longer exists.
    pub(crate) fn has_last_copy(&self) -> bool {
        let is_last_copy = |(key, taken): (&Key, &Taken)| {
            let Some(before) = &taken.before else { return false };
            let is_gone =
                || taken.harm == Harm::Unforeseen || key.path().symlink_metadata().is_err();
            before.links().is_some() || (before.is_uncommitted_work() && is_gone())
        };
        !self.undone && self.taken.iter().any(is_last_copy)
    }

    /// Adds a later change of the same call. What the path held first is what is kept.
    pub(crate) fn add(&mut self, key: Key, later: Taken) {
        match self.taken.get_mut(&key) {
            Some(taken) => {
                taken.after = later.after;
                taken.harm = taken.harm.max(later.harm);
            }
            None => drop(self.taken.insert(key, later)),
        }
    }
}

/// The records of one project, each in a file that is named by its id.
#[derive(Debug, Clone)]
pub(crate) struct Records(pub PathBuf);

impl Records {
    pub fn path(&self, id: u64) -> PathBuf {
        self.0.join(id.to_string())
    }

    pub fn read(&self, id: u64) -> Result<Option<Record>, Error> {
        files::read(&self.path(id))
    }

    /// Returns the room that it takes.
    pub fn write(&self, record: &Record) -> Result<u64, Error> {
        files::write(&self.path(record.id), record).map(files::on_disk)
    }

    /// Oldest first.
    pub fn ids(&self) -> Vec<u64> {
        let id = |path: &Path| path.file_name()?.to_str()?.parse().ok();
        let mut ids: Vec<u64> = files::children(&self.0).filter_map(|path| id(&path)).collect();
        ids.sort_unstable();
        ids
    }

    /// Oldest first.
    pub fn all(&self) -> Result<Vec<Record>, Error> {
        self.ids().into_iter().filter_map(|id| self.read(id).transpose()).collect()
    }
}
