//! Looks for the person's unsaved work among the paths that a command would take.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::earlier::Earlier;
use super::work::Work;
use crate::disk::{Disk, file_name, located};
use crate::products::seems_generated;
use crate::{
    Change, Count, FileKind, Files, Git, GitView, Reach, State, Unknown, is_product, names,
};

/// The paths that would go with all that is in them, and how the command reaches each.
pub(super) type Doomed = BTreeMap<PathBuf, Reach>;

type Outcome = Result<(), Unknown>;

/// One look in one project.
pub(super) struct Survey<'a> {
    pub disk: Disk<'a>,
    pub root: &'a Path,
    pub earlier: &'a Earlier,
    pub doomed: &'a Doomed,
    pub work: Work,
}

/// Files that git does not track, as its status reports them.
#[derive(Clone, Copy)]
struct Untracked<'a> {
    /// The work tree, or the project if there is none.
    tree: &'a Path,
    top: &'a Change,
    /// Everything else that the status reports, which is left to its own turn.
    reported: &'a HashSet<&'a Path>,
}

impl<'a> Survey<'a> {
    /// What deleting the `doomed` paths would lose.
    pub fn deleting(
        disk: Disk<'_>,
        root: &Path,
        earlier: &Earlier,
        doomed: &Doomed,
    ) -> Result<Work, Unknown> {
        let mut survey = Survey::new(disk, root, earlier, doomed);
        let mut by_tree = BTreeMap::<Option<PathBuf>, Vec<PathBuf>>::new();
        for (path, reach) in doomed {
            if disk.machine.is_agents_own(path, *reach) {
                continue;
            }
            if survey.is_in_git_folder(path) {
                survey.add_history(path);
            } else if survey.is_repository(path) {
                survey.add_repository(path)?;
            } else {
                let tree = path.parent().and_then(|folder| disk.work_tree(folder));
                let tree = tree.filter(|tree| tree.starts_with(root));
                by_tree.entry(tree).or_default().push(path.clone());
            }
        }
        for (tree, paths) in by_tree {
            match tree {
                Some(tree) => survey.add_paths(&tree, &paths)?,
                None => survey.add_without_git(root, &paths)?,
            }
        }
        survey.add_work_trees_in_products()?;
        Ok(survey.finish())
    }

    /// The person's work among tracked or untracked `files` whose content would be replaced.
    pub fn discarding(disk: Disk<'_>, root: &Path, earlier: &Earlier, files: Vec<Change>) -> Work {
        let doomed = Doomed::new();
        let mut survey = Survey::new(disk, root, earlier, &doomed);
        for file in files {
            let view = GitView::Untracked { top: &file.path };
            if file.state != State::Untracked
                || !is_product(disk.machine, root, &file.path, FileKind::File, view)
            {
                survey.add_file(file, Reach::Swept);
            }
        }
        survey.finish()
    }

    fn new(disk: Disk<'a>, root: &'a Path, earlier: &'a Earlier, doomed: &'a Doomed) -> Self {
        let work = Work { root: root.to_owned(), ..Work::default() };
        Self { disk, root, earlier, doomed, work }
    }

    fn is_in_git_folder(&self, path: &Path) -> bool {
        self.work.relative(path).iter().any(|part| part == ".git")
    }

    /// Deleting a link to a repository leaves the repository alone.
    fn is_repository(&self, path: &Path) -> bool {
        self.disk.is_folder(path) && self.disk.exists(&path.join(".git"))
    }

    /// Adds a `.git` or a part of one, unless its history is elsewhere too.
    fn add_history(&mut self, path: &Path) {
        let Some(folder) = path.ancestors().find(|folder| folder.ends_with(".git")) else { return };
        // The `.git` of a submodule or a linked work tree only points to the history.
        if !located(path).is_git_data() || !self.disk.is_folder(folder) {
            return;
        }
        let is_submodules =
            path.starts_with(folder.join("modules")) && self.disk.is_file(&path.join("HEAD"));
        let repository = if is_submodules { Some(path) } else { folder.parent() };
        let is_pushed = |git: Box<dyn Git + '_>| {
            git.count(Count::Unpushed) == Ok(0) && git.count(Count::Detached) == Ok(0)
        };
        let is_kept = repository.is_some_and(|root| {
            root != self.root && self.disk.machine.git(root).is_ok_and(is_pushed)
        });
        if !is_kept {
            self.work.histories.push(path.to_owned());
        }
    }

    /// Adds a whole clone, submodule or linked work tree.
    fn add_repository(&mut self, tree: &Path) -> Outcome {
        if self.disk.machine.is_agents_own(tree, Reach::Swept) {
            return Ok(());
        }
        self.add_history(&tree.join(".git"));
        self.add_paths(tree, &[tree.to_owned()])
    }

    /// Adds the doomed work trees that lie in a folder such as `node_modules`, which no look enters.
    fn add_work_trees_in_products(&mut self) -> Outcome {
        if !self.disk.is_folder(&self.root.join(".git").join("worktrees")) {
            return Ok(());
        }
        let trees = self.disk.machine.git(self.root).and_then(|git| git.work_trees());
        for tree in trees.unwrap_or_default() {
            let mut folders = self.work.relative(&tree).iter();
            let is_hidden =
                folders.any(|name| names::is_sure_product_folder(&name.to_string_lossy()));
            let is_doomed = tree.ancestors().skip(1).any(|folder| self.doomed.contains_key(folder));
            if is_hidden && is_doomed && self.is_repository(&tree) {
                self.add_repository(&tree)?;
            }
        }
        Ok(())
    }

    /// Adds what is uncommitted at or under the sorted `paths` of a work tree.
    fn add_paths(&mut self, tree: &Path, paths: &[PathBuf]) -> Outcome {
        let mut asked: Vec<PathBuf> = paths.iter().map(|path| widened(tree, path)).collect();
        asked.dedup();
        let status =
            self.disk.machine.git(tree).and_then(|git| git.status(Files::Under(&asked), true));
        if status == Err(Unknown::NoGit) {
            self.work.is_doubtful = true;
            return self.add_without_git(tree, paths);
        }
        let changes = status?;
        let wanted: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let reported = changes.iter().map(|change| change.path.as_path()).collect();
        for change in &changes {
            let is_covered = change.path.ancestors().any(|folder| wanted.contains(folder));
            let untracked = Untracked { tree, top: change, reported: &reported };
            match change.state {
                State::Untracked | State::Ignored if is_covered => {
                    self.add_untracked(&change.path, untracked)?;
                }
                State::Untracked | State::Ignored => {
                    let first = paths.partition_point(|path| *path < change.path);
                    for path in
                        paths[first..].iter().take_while(|path| path.starts_with(&change.path))
                    {
                        // What is ignored inside an untracked folder is reported apart.
                        if path.ancestors().find(|folder| reported.contains(folder))
                            == Some(&change.path)
                        {
                            self.add_untracked(path, untracked)?;
                        }
                    }
                }
                _ if !is_covered => {}
                State::Submodule => self.add_repository(&change.path)?,
                _ => self.add_file(change.clone(), self.reach(&change.path, &change.path)),
            }
        }
        Ok(())
    }

    fn add_without_git(&mut self, tree: &Path, paths: &[PathBuf]) -> Outcome {
        let top = Change { path: tree.to_owned(), state: State::Untracked };
        let untracked = Untracked { tree, top: &top, reported: &HashSet::new() };
        paths.iter().try_for_each(|path| self.add_untracked(path, untracked))
    }

    /// Adds the work at or under `start`, which is `untracked.top` or lies in it.
    fn add_untracked(&mut self, start: &Path, untracked: Untracked<'_>) -> Outcome {
        let Untracked { tree, top, reported } = untracked;
        let machine = self.disk.machine;
        let view = match top.state {
            State::Ignored => GitView::Ignored,
            _ => GitView::Untracked { top: &top.path },
        };
        let is_product_folder = |folder: &Path| {
            if folder.starts_with(&top.path) {
                is_product(machine, tree, folder, FileKind::Folder, view)
            } else {
                names::is_sure_product_folder(&file_name(folder))
            }
        };
        let is_in_tree = |folder: &&Path| folder.starts_with(tree) && *folder != tree;
        if start.ancestors().skip(1).take_while(is_in_tree).any(is_product_folder) {
            return Ok(());
        }
        let mut pending = vec![start.to_owned()];
        while !self.work.is_full()
            && let Some(path) = pending.pop()
        {
            let Some(kind) = machine.kind(&path) else { continue };
            if (path != top.path && reported.contains(path.as_path())) || path.ends_with(".git") {
                continue;
            }
            if path != tree && self.is_repository(&path) {
                self.add_repository(&path)?;
            } else if is_product(machine, tree, &path, kind, view) {
                // Nothing in it counts.
            } else if kind == FileKind::Folder {
                pending.extend(machine.list(&path)?.into_iter().rev());
            } else if kind == FileKind::File {
                let reach = self.reach(&path, &top.path);
                self.add_file(Change { path, state: top.state }, reach);
            }
        }
        Ok(())
    }

    /// How the command reaches a file, at or below a `top` in which git tracks nothing else.
    fn reach(&self, file: &Path, top: &Path) -> Reach {
        let mut folders =
            file.ancestors().take_while(|folder| folder.starts_with(top) && *folder != self.root);
        if folders.any(|folder| self.doomed.get(folder) == Some(&Reach::Named)) {
            Reach::Named
        } else {
            Reach::Swept
        }
    }

    fn add_file(&mut self, file: Change, reach: Reach) {
        // A tool writes these again, even where somebody has committed them.
        let name = file_name(&file.path);
        let is_safe = self.work.is_full()
            || names::is_lock_file(&name)
            || names::is_sure_product_file(&name)
            || self.earlier.has_saved(self.disk, &file)
            || self.disk.machine.is_agents_own(&file.path, reach)
            || self.has_copy(&file.path)
            || (file.state == State::Untracked
                && seems_generated(self.disk.machine, self.root, &file.path)
                && self.disk.machine.would_be_saved(&file.path));
        if !is_safe {
            self.work.files.push(file);
        }
    }
}

/// `path`, or the folder for output that it lies in, of which git must say whether it tracks any.
fn widened(tree: &Path, path: &Path) -> PathBuf {
    let folders = path.ancestors().take_while(|folder| *folder != tree);
    let outermost = folders.filter(|folder| names::is_product_folder(&file_name(folder))).last();
    outermost.unwrap_or(path).to_owned()
}
