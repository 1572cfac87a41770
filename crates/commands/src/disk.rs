//! A machine's files and work trees, as a call sees them.

use std::path::{Path, PathBuf};

use crate::location::{Anchor, Location, is_drive};
use crate::{FileKind, Machine};

/// The machine's files, as seen from the folder that a call starts in.
#[derive(Clone, Copy)]
pub(crate) struct Disk<'a> {
    pub machine: &'a dyn Machine,
    pub cwd: &'a Path,
}

/// The root of the project around `cwd`: its git work tree, or else that folder; never the home folder or the root.
pub fn project_of(cwd: &Path, machine: &dyn Machine) -> Option<PathBuf> {
    Disk { machine, cwd }.project()
}

/// Whether the work tree at `tree` was added to the repository of `project`.
pub fn is_linked_to(tree: &Path, project: &Path, machine: &dyn Machine) -> bool {
    Disk { machine, cwd: tree }.linked_work_tree(project, tree).is_some_and(|it| it == tree)
}

/// Whether a resolved `folder` holds far more than one piece of work, and so is no project.
pub fn is_too_wide(folder: &Path, machine: &dyn Machine) -> bool {
    let resolved = |path: Option<PathBuf>| Some(machine.resolve(&path?));
    let is_system_temp = folder.ends_with("tmp") && folder.components().count() <= 3;
    // A project may point `TMPDIR` at itself.
    let is_own_temp = || {
        resolved(machine.temp()).is_some_and(|temp| temp == folder)
            && machine.kind(&folder.join(".git")).is_none()
    };
    folder.parent().is_none()
        || is_system_temp
        || resolved(machine.home()).is_some_and(|home| home.starts_with(folder))
        || is_own_temp()
}

impl Disk<'_> {
    pub fn exists(self, path: &Path) -> bool {
        self.machine.kind(path).is_some()
    }

    pub fn is_folder(self, path: &Path) -> bool {
        self.machine.kind(path) == Some(FileKind::Folder)
    }

    /// Whether `path` is a file with something in it.
    pub fn is_file(self, path: &Path) -> bool {
        self.machine.kind(path) == Some(FileKind::File)
    }

    /// The path that `location` spells, with no link resolved.
    pub fn path(self, location: &Location) -> Option<PathBuf> {
        let mut path = match location.anchor {
            Anchor::Start => self.cwd.to_owned(),
            Anchor::WorkTree => self.work_tree(self.cwd)?,
            Anchor::Root => PathBuf::from("/"),
            Anchor::Home => self.machine.home()?,
            Anchor::Temp => self.machine.temp()?,
            Anchor::Unknown => return None,
        };
        for part in &location.parts {
            match part.as_str() {
                ".." => {
                    path.pop();
                }
                drive if cfg!(windows) && is_drive(drive) => path.push(format!("{drive}\\")),
                _ => path.push(part),
            }
        }
        Some(path)
    }

    /// The path that a write to `location` would reach, through any links.
    pub fn path_of(self, location: &Location) -> Option<PathBuf> {
        Some(self.machine.resolve(&self.path(location)?))
    }

    /// Where `location` leads, if it is a link.
    pub fn behind_link(self, location: &Location) -> Option<Location> {
        let path = self.path(location)?;
        (self.machine.kind(&path)? == FileKind::Link).then(|| located(&self.machine.resolve(&path)))
    }

    /// `path` as a location under the innermost of the home, the temporary folder and the root.
    pub fn spell(self, path: &Path) -> Location {
        let temp = self.machine.temp().map(|temp| self.machine.resolve(&temp));
        let anchors = [(Anchor::Home, self.home()), (Anchor::Temp, temp)];
        let inside = anchors
            .into_iter()
            .filter_map(|(anchor, folder)| Some((anchor, path.strip_prefix(folder?).ok()?)));
        let (anchor, path) =
            inside.min_by_key(|(_, path)| path.as_os_str().len()).unwrap_or((Anchor::Root, path));
        // The slash keeps a file called `~` from being read as the home folder.
        Location { anchor, ..located(&Path::new("/").join(path)) }
    }

    pub fn home(self) -> Option<PathBuf> {
        self.machine.home().map(|home| self.machine.resolve(&home))
    }

    /// The work tree around the starting folder, or else that folder; never the home, the root or a temporary root.
    pub fn project(self) -> Option<PathBuf> {
        let cwd = self.machine.resolve(self.cwd);
        let mut candidates = self.work_tree(&cwd).into_iter().chain([cwd]);
        candidates.find(|folder| !is_too_wide(folder, self.machine))
    }

    /// The root of the git work tree that holds `path`.
    pub fn work_tree(self, path: &Path) -> Option<PathBuf> {
        path.ancestors().find(|folder| self.exists(&folder.join(".git"))).map(Path::to_owned)
    }

    /// The folder that holds the history of a linked work tree or a submodule.
    pub fn borrowed_git_folder(self, tree: &Path) -> Option<PathBuf> {
        let pointer = self.machine.read(&tree.join(".git"))?;
        Some(self.machine.resolve(&tree.join(pointer.strip_prefix("gitdir:")?.trim())))
    }

    /// The work tree around `path`, if it was added to the repository of `project`.
    pub fn linked_work_tree(self, project: &Path, path: &Path) -> Option<PathBuf> {
        let tree = self.work_tree(path)?;
        let siblings = match self.borrowed_git_folder(project) {
            Some(own) => own.parent()?.to_owned(),
            None => project.join(".git").join("worktrees"),
        };
        self.borrowed_git_folder(&tree)?.starts_with(siblings).then_some(tree)
    }

    /// The submodules of a work tree that are checked out.
    pub fn submodules(self, tree: &Path) -> Vec<PathBuf> {
        let list = self.machine.read(&tree.join(".gitmodules")).unwrap_or_default();
        let settings = list.lines().filter_map(|line| line.split_once('='));
        settings
            .filter(|(key, _)| key.trim() == "path")
            .map(|(_, path)| self.machine.resolve(&tree.join(path.trim().trim_matches('"'))))
            .filter(|folder| folder != tree && folder.starts_with(tree))
            .filter(|folder| self.exists(&folder.join(".git")))
            .collect()
    }

    /// The path that `location` names, or the existing ones that fit it.
    pub fn paths(self, location: &Location) -> Vec<PathBuf> {
        match self.target(location) {
            Some(target) if target.pattern.is_empty() => vec![target.base],
            Some(target) => target.expand().unwrap_or_default(),
            None => Vec::new(),
        }
    }

    /// Each path of `source`, with the one that a copy or a move to `landing` gives it.
    pub fn landings(self, source: &Location, landing: &Location) -> Vec<(PathBuf, PathBuf)> {
        let Some(target) = self.target(landing) else { return Vec::new() };
        let with_landing = |from: PathBuf| match target.pattern.as_slice() {
            [] => Some((from, target.base.clone())),
            [name] if name == source.name() => {
                let to = target.base.join(from.file_name()?);
                Some((from, to))
            }
            _ => None,
        };
        self.paths(source).into_iter().filter_map(with_landing).collect()
    }
}

/// A path that a call names, with the files among which it is looked up, if those can be seen.
#[derive(Clone, Copy)]
pub(crate) struct NamedPath<'a> {
    pub location: &'a Location,
    pub disk: Option<Disk<'a>>,
}

impl Location {
    pub fn on<'a>(&'a self, disk: Option<Disk<'a>>) -> NamedPath<'a> {
        NamedPath { location: self, disk }
    }
}

impl NamedPath<'_> {
    /// The content of the file.
    pub fn read(self) -> Option<String> {
        let disk = self.disk?;
        disk.machine.read(&disk.path(self.location)?)
    }

    /// The path that a finding names: the real one, or else the spelling.
    pub fn at_stake(self) -> PathBuf {
        match self.target() {
            Some(target) if target.pattern.is_empty() => target.base,
            _ => self.location.to_string().into(),
        }
    }
}

pub(crate) fn located(path: &Path) -> Location {
    Location::of_path(&path.to_string_lossy())
}

pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
