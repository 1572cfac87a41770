//! The paths that a line visibly changes, for whoever saves work before it runs.

use std::path::PathBuf;

use crate::Reach;
use crate::disk::Disk;
use crate::line::{CommandLine, FileEffect, Verb};

/// Something that a line's text says it does to an absolute path on this machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PathChange {
    /// Creates the file or folder, replaces it, or changes it in place.
    Write(PathBuf),
    /// Deletes the file, or the folder with all that is in it.
    Delete(PathBuf),
    /// Gives a file or folder a new path, and replaces what is there.
    Move {
        /// The old path.
        from: PathBuf,
        /// The new path.
        to: PathBuf,
    },
}

impl CommandLine<'_> {
    /// What the line visibly writes, deletes and moves, in order, with wildcards expanded.
    ///
    /// Any program may change more than its arguments say, unless [`Self::is_read_only`].
    pub fn changes(&self) -> Vec<PathChange> {
        let mut changes = Vec::new();
        for step in &self.steps {
            let Some(disk) = self.disk(&step.context) else { continue };
            for effect in step.effects.iter().filter(|effect| !effect.elsewhere) {
                changes.extend(changes_of(disk, effect));
            }
        }
        changes
    }

    /// Whether the line moves files that are not the agent's own, so that what it writes may be
    /// older work under a new name.
    pub fn moves_files(&self) -> bool {
        self.changes().iter().any(|change| match change {
            PathChange::Move { from, .. } => !self.machine.is_agents_own(from, Reach::Named),
            PathChange::Write(_) | PathChange::Delete(_) => false,
        })
    }

    /// The files and folders that the line writes or creates, where the text names them.
    pub fn written_paths(&self) -> Vec<PathBuf> {
        let written = |change| match change {
            PathChange::Write(path) => Some(path),
            PathChange::Delete(_) | PathChange::Move { .. } => None,
        };
        self.changes().into_iter().filter_map(written).collect()
    }
}

fn changes_of(disk: Disk<'_>, effect: &FileEffect) -> Vec<PathChange> {
    let paths = || disk.paths(&effect.target).into_iter();
    match &effect.verb {
        Verb::Overwrite | Verb::Edit => paths().map(PathChange::Write).collect(),
        Verb::Delete => paths().map(PathChange::Delete).collect(),
        Verb::Move(landing) => {
            let landings = disk.landings(&effect.target, landing).into_iter();
            landings.map(|(from, to)| PathChange::Move { from, to }).collect()
        }
        Verb::Show | Verb::Send | Verb::Copy(_) | Verb::ChangePermissions => Vec::new(),
    }
}
