//! The paths that a line visibly changes, for whoever saves work before it runs.

use std::path::PathBuf;

use handrail_programs::matches;
use handrail_shell::Word;

use crate::disk::Disk;
use crate::line::{CommandLine, FileEffect, Verb};
use crate::loss::cleaned_paths;

const MAX_MENTIONED: usize = 64;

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
                if step.found_for(effect).is_none() {
                    changes.extend(changes_of(disk, effect));
                }
            }
            if let Some(found) = &step.found {
                changes.extend(found.sure.iter().cloned().map(PathChange::Delete));
            }
            changes.extend(cleaned_paths(self, step).into_iter().flatten().map(PathChange::Delete));
        }
        changes
    }

    /// The folders on this machine in which the line starts programs that may write.
    pub fn working_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for step in self.steps.iter().filter(|step| !step.is_read_only()) {
            if let Some(folder) = self.path(&step.context.folder(), &step.context)
                && !folders.contains(&folder)
            {
                folders.push(folder);
            }
        }
        folders
    }

    /// The paths among the arguments of programs that may write, whatever those do with them,
    /// and the folder of a command that deletes what cannot be told beforehand, as `cargo clean` does.
    pub fn mentioned_paths(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for step in self.steps.iter().filter(|step| !step.is_read_only()) {
            let is_path =
                |word: &&Word| word.text.contains(['/', '\\']) && !word.text.contains('\n');
            let locate = |word| self.path(&step.context.locate(word), &step.context);
            paths.extend(step.words.iter().skip(1).filter(is_path).filter_map(locate));
            let is_unsure = step.found.as_ref().is_some_and(|found| !found.possible.is_empty());
            if is_unsure || step.words.iter().any(|word| matches("*clean", &word.text)) {
                paths.extend(self.path(&step.context.folder(), &step.context));
            }
            if paths.len() >= MAX_MENTIONED {
                break;
            }
        }
        paths.truncate(MAX_MENTIONED);
        paths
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
