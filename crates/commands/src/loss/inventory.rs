//! Counts what, among some paths of a project, exists nowhere else.

use std::fmt;
use std::path::{Path, PathBuf};

use super::ledger::GitLedger;
use crate::disk::{Disk, file_name, located};
use crate::names;
use crate::{Change, Changes, FileKind, State, Unknown};

/// Counting stops here; the message then says "or more".
const ENOUGH: usize = 100;
pub(crate) const UNSEEN: &str = "files that could not be looked at in time";

/// The files that would be lost, relative to the project.
#[derive(Debug, Default)]
pub(crate) struct Inventory {
    edited: Vec<PathBuf>,
    untracked: Vec<PathBuf>,
    ignored: Vec<PathBuf>,
    repositories: Vec<PathBuf>,
}

/// Takes an inventory under one root.
pub(crate) struct Counter<'a> {
    pub disk: Disk<'a>,
    pub root: &'a Path,
    pub git: &'a GitLedger,
}

impl Counter<'_> {
    /// What deleting `paths` would lose.
    pub fn deleting(&self, paths: &[PathBuf]) -> Result<Inventory, Unknown> {
        let mut inventory = Inventory::default();
        let is_work_tree = self.disk.machine.kind(&self.root.join(".git")).is_some();
        let (mut in_git, mut linked_trees) = (Vec::new(), self.submodules());
        linked_trees.retain(|tree| paths.iter().any(|path| tree.starts_with(path) && tree != path));
        for path in paths.iter().filter(|path| !self.disk.is_scratch(path)) {
            let relative = self.relative(path);
            let git_kind = self.git_kind(path);
            // A submodule or a linked work tree keeps its history elsewhere.
            if git_kind == Some(FileKind::File) && path != self.root {
                linked_trees.push(path.clone());
            } else if git_kind.is_some()
                && !relative.iter().any(|part| names::is_product_folder(&part.to_string_lossy()))
                || relative.iter().any(|part| part == ".git")
            {
                inventory.repositories.push(relative);
            } else if is_work_tree {
                in_git.push(path.clone());
            } else {
                self.loose(path, State::Untracked, true, &mut inventory)?;
            }
        }
        self.look(self.root, &in_git, &mut inventory)?;
        for tree in &linked_trees {
            self.look(tree, std::slice::from_ref(tree), &mut inventory)?;
        }
        Ok(inventory)
    }

    /// Adds what is uncommitted at the `paths` of a work `tree`.
    fn look(
        &self,
        tree: &Path,
        paths: &[PathBuf],
        inventory: &mut Inventory,
    ) -> Result<(), Unknown> {
        if paths.is_empty() {
            return Ok(());
        }
        let changes =
            self.disk.machine.changes(tree, Changes { within: paths, untracked: true })?;
        self.count(&changes, paths, inventory)
    }

    /// The `.git` of a folder. Deleting a link to a repository leaves the repository alone.
    fn git_kind(&self, folder: &Path) -> Option<FileKind> {
        self.disk.machine.kind(folder).filter(|&entry| entry == FileKind::Folder)?;
        self.disk.machine.kind(&folder.join(".git"))
    }

    /// The submodules that are checked out, whose changes the project's own status leaves out.
    fn submodules(&self) -> Vec<PathBuf> {
        let list = self.disk.machine.read(&self.root.join(".gitmodules")).unwrap_or_default();
        let settings = list.lines().filter_map(|line| line.split_once('='));
        settings
            .filter(|(key, _)| key.trim() == "path")
            .map(|(_, path)| self.root.join(path.trim().trim_matches('"')))
            .filter(|folder| self.git_kind(folder).is_some())
            .collect()
    }

    /// Adds the `changes` that lie at, under or above one of the sorted `paths`.
    pub fn count(
        &self,
        changes: &[Change],
        paths: &[PathBuf],
        inventory: &mut Inventory,
    ) -> Result<(), Unknown> {
        for Change { path, state } in changes {
            let is_covered = path.ancestors().any(|ancestor| {
                paths.binary_search_by(|path| path.as_path().cmp(ancestor)).is_ok()
            });
            match state {
                _ if self.git.saved.covers(&located(path), *state) => {}
                State::Staged | State::Edited => {
                    inventory.edited.extend(is_covered.then(|| self.relative(path)));
                }
                // Git names a file on its own only in a folder that it tracks, and so in no product folder.
                _ if is_covered => self.loose(path, *state, paths.contains(path), inventory)?,
                _ => paths
                    .iter()
                    .filter(|inner| inner.starts_with(path))
                    .try_for_each(|inner| self.loose(inner, *state, true, inventory))?,
            }
        }
        Ok(())
    }

    /// Adds what is worth keeping at or under a path that git does not track.
    fn loose(
        &self,
        start: &Path,
        state: State,
        heed_parents: bool,
        inventory: &mut Inventory,
    ) -> Result<(), Unknown> {
        // Where git could have ignored a `bin` or a `cache` and does not, its files have to tell.
        let is_product_folder = |name: &str| {
            names::is_product_folder(name)
                && (state == State::Ignored || !names::is_doubtful_product_folder(name))
        };
        let parents: Vec<String> = self
            .relative(start)
            .parent()
            .into_iter()
            .flatten()
            .map(|part| part.to_string_lossy().into_owned())
            .collect();
        let in_product = (heed_parents || state == State::Ignored)
            && parents.iter().any(|part| is_product_folder(part));
        if in_product && !names::is_database(&file_name(start)) {
            return Ok(());
        }
        let mut pending =
            vec![(start.to_owned(), parents.iter().any(|part| names::is_data_folder(part)))];
        while let Some((path, in_data)) =
            pending.pop().filter(|_| inventory.untracked.len() + inventory.ignored.len() < ENOUGH)
        {
            let name = file_name(&path);
            match self.disk.machine.kind(&path) {
                _ if self.disk.is_scratch(&path) => {}
                Some(FileKind::Folder) if name == ".git" => {
                    inventory.repositories.push(self.relative(&path))
                }
                Some(FileKind::Folder) if path == self.root || !is_product_folder(&name) => {
                    let in_data = in_data || names::is_data_folder(&name);
                    pending.extend(
                        self.disk
                            .machine
                            .list(&path)?
                            .into_iter()
                            .rev()
                            .map(|child| (child, in_data)),
                    );
                }
                Some(FileKind::File) if names::is_product_file(&name) => {}
                Some(FileKind::File) if state == State::Ignored => {
                    inventory.ignored.extend(
                        (in_data || names::is_precious(&name)).then(|| self.relative(&path)),
                    );
                }
                Some(FileKind::File)
                    if !crate::products::is_compiled(&self.disk.machine.head(&path)) =>
                {
                    inventory.untracked.push(self.relative(&path))
                }
                Some(_) | None => {}
            }
        }
        Ok(())
    }

    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.root).unwrap_or(path).to_owned()
    }
}

/// What a look found, such as "3 edited files, among them src/app.ts". A failed look finds something.
pub(crate) fn describe(look: Result<Inventory, Unknown>) -> Option<String> {
    look.map_or_else(|Unknown| Some(UNSEEN.to_owned()), |inventory| inventory.describe())
}

impl Inventory {
    fn describe(&self) -> Option<String> {
        let files = [
            ("edited", &self.edited),
            ("untracked", &self.untracked),
            ("ignored data", &self.ignored),
        ];
        let mut parts: Vec<String> = files
            .into_iter()
            .filter(|(_, files)| !files.is_empty())
            .map(|(sort, files)| Files(sort, files).to_string())
            .collect();
        if let Some(path) = self.repositories.first() {
            parts.insert(
                0,
                match path.to_string_lossy().as_ref() {
                    "" | ".git" => "the git repository with its history".to_owned(),
                    path if path.starts_with(".git") => {
                        format!("{path}, a part of the git repository")
                    }
                    path => format!("the git repository {path}"),
                },
            );
        }
        (!parts.is_empty()).then(|| parts.join(", and "))
    }
}

struct Files<'a>(&'a str, &'a [PathBuf]);

impl fmt::Display for Files<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(sort, files) = self;
        let (count, first) = (files.len(), files[0].display());
        match count {
            1 => write!(f, "the {sort} file {first}"),
            ENOUGH => write!(f, "{count} or more {sort} files, among them {first}"),
            _ => write!(f, "{count} {sort} files, among them {first}"),
        }
    }
}
