//! What the earlier commands of a line will have done to the files by the time that git stages them.

use std::path::{Path, PathBuf};

use crate::disk::{Disk, file_name, slashed};
use crate::line::{CommandLine, FileEffect, Step, Verb};
use crate::location::{Location, fits_exclusion};
use crate::names::is_credential_name;

/// How many earlier commands are looked at.
const REACH: usize = 64;
/// How many paths of a copied folder are searched for credential files.
const MAX_LISTED: usize = 500;

/// Where a file's content comes from.
#[derive(Clone)]
pub(super) enum Content {
    /// The file that is at this path now.
    File(PathBuf),
    /// The line spells it out.
    Text(String),
}

/// The changes that a look at the disk does not show yet.
#[derive(Default)]
pub(super) struct Pending {
    pub written: Vec<(PathBuf, Content)>,
    removed: Vec<PathBuf>,
    /// The patterns that the line adds to a `.gitignore`, each with that file's folder.
    ignored: Vec<(PathBuf, String)>,
}

impl Pending {
    /// The changes of the steps before `staging`.
    pub fn before(line: &CommandLine<'_>, staging: &Step) -> Self {
        let mut pending = Self::default();
        let (earlier, _) = line.split_at(staging);
        for step in &earlier[earlier.len().saturating_sub(REACH)..] {
            for effect in step.effects.iter().take(REACH) {
                if let Some(disk) = line.file_of(step, effect).disk {
                    pending.add(line, step, effect, disk);
                }
            }
        }
        pending
    }

    /// Whether the file that is at `path` now will be gone.
    pub fn removes(&self, path: &Path) -> bool {
        self.removed.iter().any(|removed| path.starts_with(removed))
    }

    /// Whether the line makes git ignore `path`.
    pub fn ignores(&self, path: &Path) -> bool {
        self.ignored.iter().any(|(folder, pattern)| {
            let Ok(relative) = path.strip_prefix(folder) else { return false };
            let mut names = relative.ancestors().flat_map(|part| [file_name(part), slashed(part)]);
            names.any(|name| fits_exclusion(pattern, &name))
        })
    }

    fn add(&mut self, line: &CommandLine<'_>, step: &Step, effect: &FileEffect, disk: Disk<'_>) {
        match &effect.verb {
            Verb::Copy(landing) | Verb::Move(landing) => {
                for (from, to) in disk.landings(&effect.target, landing) {
                    self.add_copy(disk, &from, &to);
                    if matches!(effect.verb, Verb::Move(_)) {
                        self.remove(from);
                    }
                }
            }
            Verb::Delete => {
                disk.paths(&effect.target).into_iter().for_each(|path| self.remove(path))
            }
            Verb::Overwrite | Verb::Edit => {
                for path in disk.paths(&effect.target) {
                    self.add_text(path, super::written_text(line, step));
                }
            }
            Verb::Show => {
                let last = line.downstream(step).last().unwrap_or(step);
                self.add_output(disk, &effect.target, last);
            }
            Verb::Send | Verb::ChangePermissions => {}
        }
    }

    fn add_copy(&mut self, disk: Disk<'_>, from: &Path, to: &Path) {
        if !disk.is_folder(from) {
            let earlier = self.written.iter().rfind(|(path, _)| path == from);
            let content = earlier.map_or(Content::File(from.to_owned()), |(_, it)| it.clone());
            self.written.push((to.to_owned(), content));
            return;
        }
        for file in credential_files_under(disk, from) {
            if let Ok(relative) = file.strip_prefix(from) {
                self.written.push((to.join(relative), Content::File(file.clone())));
            }
        }
    }

    fn add_text(&mut self, path: PathBuf, text: String) {
        if let Some(folder) = path.parent()
            && path.ends_with(".gitignore")
        {
            let text = text.replace("\\n", "\n");
            let patterns = text.split_whitespace().map(|it| (folder.to_owned(), it.to_owned()));
            self.ignored.extend(patterns);
        } else {
            self.written.push((path, Content::Text(text)));
        }
    }

    /// Follows a file that the `last` step of a pipeline prints into a credential file. Printing
    /// credentials into any other file is held by itself.
    fn add_output(&mut self, disk: Disk<'_>, printed: &Location, last: &Step) {
        let outputs =
            last.effects.iter().filter(|it| it.verb.changes_target() && it.target.is_credential());
        for to in outputs.filter_map(|output| disk.path_of(&output.target)) {
            for from in disk.paths(printed) {
                self.add_copy(disk, &from, &to);
            }
        }
    }

    fn remove(&mut self, path: PathBuf) {
        self.written.retain(|(written, _)| !written.starts_with(&path));
        self.removed.push(path);
    }
}

/// The files with a credential file's name, the nearest first.
fn credential_files_under(disk: Disk<'_>, folder: &Path) -> Vec<PathBuf> {
    let mut paths = vec![folder.to_owned()];
    let mut next = 0;
    while next < paths.len() && paths.len() < MAX_LISTED {
        paths.extend(disk.machine.list(&paths[next]).unwrap_or_default());
        next += 1;
    }
    paths.retain(|path| is_credential_name(&file_name(path)));
    paths
}
