//! Clears the files of a survey whose content stays somewhere else.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use handrail_programs::matches;

use super::survey::Survey;
use super::work::Work;
use crate::disk::file_name;
use crate::{Change, Reach, State, names};

/// Files that are equal by chance, as two `.env` files may be, are both wanted. These are not.
const BACKUPS: &str = "{*bak*,*backup*,*copy*,*.orig*,old*,*.old*,*-old*,*_old*}";
/// Among so many paths, the original of a backup is looked for.
const MAX_SEARCHED: usize = 5000;
/// An ignored file is seldom a copy of a committed one, so a larger one is not read to find out.
const SMALL_FILE: u64 = 1 << 20;

impl Survey<'_> {
    /// Drops the files whose content turns out to be committed, or to be a backup of what stays. Few looks get as far as this.
    pub fn finish(mut self) -> Work {
        let mut by_tree = BTreeMap::<PathBuf, Vec<&Path>>::new();
        let is_cheap = |file: &&Change| {
            file.state != State::Ignored
                || self.disk.machine.metadata(&file.path).is_some_and(|it| it.size <= SMALL_FILE)
        };
        for file in self.work.files.iter().filter(is_cheap) {
            if let Some(tree) = self.disk.work_tree(&file.path) {
                by_tree.entry(tree).or_default().push(&file.path);
            }
        }
        let ask = |(tree, files): (PathBuf, Vec<&Path>)| {
            self.disk.machine.git(&tree).ok()?.committed(&files).ok()
        };
        if !self.work.is_full() {
            let committed: Vec<PathBuf> = by_tree.into_iter().filter_map(ask).flatten().collect();
            self.work.files.retain(|file| !committed.contains(&file.path));
            self.drop_backups();
        }
        self.work
    }

    fn drop_backups(&mut self) {
        // A discard dooms no path, so two equal files could vouch for each other.
        if self.doomed.is_empty() {
            return;
        }
        let is_backup = |file: &Change| {
            file.state >= State::Untracked
                && matches(BACKUPS, &self.work.relative(&file.path).to_string_lossy())
        };
        let backups = self.work.files.iter().filter(|file| is_backup(file));
        let mut backups: Vec<&Path> = backups.map(|file| file.path.as_path()).collect();
        let machine = self.disk.machine;
        let size = |path: &Path| Some(machine.metadata(path)?.size);
        let sizes: Vec<u64> = backups.iter().filter_map(|path| size(path)).collect();
        let mut spare = Vec::new();
        let mut pending = if sizes.is_empty() { Vec::new() } else { vec![self.root.to_owned()] };
        for _ in 0..MAX_SEARCHED {
            let Some(path) = pending.pop() else { break };
            let name = file_name(&path);
            if !self.disk.is_folder(&path) {
                if size(&path).is_some_and(|size| sizes.contains(&size)) && self.stays(&path) {
                    let is_equal = |backup: &mut &Path| {
                        *backup != path && machine.have_same_content(backup, &path)
                    };
                    spare.extend(backups.extract_if(.., is_equal).map(Path::to_owned));
                }
            } else if path == self.root || (name != ".git" && !names::is_product_folder(&name)) {
                pending.extend(machine.list(&path).unwrap_or_default());
            }
        }
        self.work.files.retain(|file| !spare.contains(&file.path));
    }

    /// Whether an equal file that stays is at hand: a backup beside a file that is deleted by name,
    /// or the project's own copy of a file in another work tree.
    pub fn has_copy(&self, file: &Path) -> bool {
        let machine = self.disk.machine;
        let mut candidates = Vec::new();
        if self.doomed.get(file) == Some(&Reach::Named)
            && let Some(folder) = file.parent()
        {
            let name = file_name(file);
            candidates = machine.list(folder).unwrap_or_default();
            candidates.retain(|other| names::share_a_stem(&name, &file_name(other)));
        }
        if let Some(tree) = self.disk.work_tree(file)
            && let Some(project) = self.disk.project()
            && let Ok(relative) = file.strip_prefix(&tree)
        {
            candidates.push(project.join(relative));
        }
        candidates.iter().any(|other| {
            other != file && self.stays(other) && machine.have_same_content(file, other)
        })
    }

    fn stays(&self, path: &Path) -> bool {
        let is_deleted =
            |location| self.disk.target(location).is_some_and(|target| target.covers(path));
        self.disk.is_file(path)
            && !path.ancestors().any(|folder| self.doomed.contains_key(folder))
            && !self.earlier.deleted.iter().any(is_deleted)
    }
}
