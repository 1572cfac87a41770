//! Where a path lies: in the project, somewhere disposable, or elsewhere.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::location::{
    ANY, ANY_DEPTH, Anchor, Location, ONE, THROUGH_LINKS, is_drive, part_matches,
};
use crate::{FileKind, Git, Machine, Unknown, names};

/// The machine's files, as seen from the folder that a call starts in.
#[derive(Clone, Copy)]
pub(crate) struct Disk<'a> {
    pub machine: &'a dyn Machine,
    pub cwd: &'a Path,
}

/// A location split at its first wildcard.
pub(crate) struct Target {
    /// The part without wildcards, spelled as on disk, with its links resolved except for a final one.
    pub base: PathBuf,
    pub pattern: Vec<String>,
}

/// The sort of place that a path lies in.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    /// In the project, or in another work tree of its repository, with this root.
    Project(PathBuf),
    /// In a temporary folder or a cache.
    Disposable,
    Elsewhere,
}

/// The root of the project around `cwd`: its git work tree, or else that folder; never the home folder or the root.
pub fn project_of(cwd: &Path, machine: &dyn Machine) -> Option<PathBuf> {
    Disk { machine, cwd }.project()
}

impl<'a> Disk<'a> {
    pub fn git(self) -> Result<&'a dyn Git, Unknown> {
        self.machine.git().ok_or(Unknown::NoGit)
    }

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

    pub fn target(self, location: &Location) -> Option<Target> {
        let literal = location.parts.iter().take_while(|part| !part.contains([ANY, ONE])).count();
        let (parts, pattern) = location.parts.split_at(literal);
        let path = self.path(&Location { anchor: location.anchor, parts: parts.to_vec() })?;
        let names_link = pattern.is_empty()
            && !parts.is_empty()
            && self.machine.kind(&path) == Some(FileKind::Link);
        let base = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) if names_link => self.machine.resolve(parent).join(name),
            _ => self.machine.resolve(&path),
        };
        Some(Target { base, pattern: pattern.to_vec() })
    }

    /// The zone of `target`, which the call spells as `location`.
    pub fn zone(self, location: &Location, target: &Target) -> Zone {
        let project = self.project();
        if let Some(root) = &project {
            if target.base.starts_with(root) {
                return Zone::Project(root.clone());
            }
            if let Some(linked) = self.linked_work_tree(root, &target.base) {
                return Zone::Project(linked);
            }
        }
        if project.iter().chain(&self.home()).any(|folder| target.covers(folder)) {
            return Zone::Elsewhere;
        }
        // A project may lie in a temporary folder. What it reaches there by `..` or by a link is
        // its neighbour, and no scratch.
        let is_neighbour = location.anchor == Anchor::Start
            && project.is_some_and(|root| self.spell(&Target::at(root)).is_temporary());
        let spelled = self.spell(target);
        if spelled.is_cache() || (spelled.is_temporary() && !is_neighbour) {
            Zone::Disposable
        } else {
            Zone::Elsewhere
        }
    }

    /// The target as a location under the innermost of the home, the temporary folder and the root.
    pub fn spell(self, target: &Target) -> Location {
        let temp = self.machine.temp().map(|temp| self.machine.resolve(&temp));
        let anchors = [(Anchor::Home, self.home()), (Anchor::Temp, temp)];
        let inside = anchors
            .into_iter()
            .filter_map(|(anchor, folder)| Some((anchor, target.base.strip_prefix(folder?).ok()?)));
        let (anchor, path) = inside
            .min_by_key(|(_, path)| path.as_os_str().len())
            .unwrap_or((Anchor::Root, &target.base));
        let mut parts = located(path).parts;
        parts.extend_from_slice(&target.pattern);
        Location { anchor, parts }
    }

    fn home(self) -> Option<PathBuf> {
        self.machine.home().map(|home| self.machine.resolve(&home))
    }

    /// The work tree around the starting folder, or else that folder; never the home, the root or a temporary root.
    pub fn project(self) -> Option<PathBuf> {
        let cwd = self.machine.resolve(self.cwd);
        let home = self.home();
        let is_eligible = |folder: &PathBuf| {
            let is_temp_root = folder.ends_with("tmp") && folder.components().count() <= 3;
            folder.parent().is_some()
                && !is_temp_root
                && home.as_ref().is_none_or(|home| !home.starts_with(folder))
        };
        self.work_tree(&cwd).into_iter().chain([cwd]).find(is_eligible)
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
    fn linked_work_tree(self, project: &Path, path: &Path) -> Option<PathBuf> {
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
            Some(target) => self.expand(&target).unwrap_or_default(),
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

    /// The existing paths that `target` names, sorted.
    pub fn expand(self, target: &Target) -> Result<Vec<PathBuf>, Unknown> {
        let is_any_depth = |part: &String| part == ANY_DEPTH || part == THROUGH_LINKS;
        let is_search = target.pattern.iter().any(is_any_depth);
        let mut found = Vec::new();
        let mut followed = HashSet::new();
        let mut pending = vec![(target.base.clone(), target.pattern.as_slice())];
        while let Some((mut path, pattern)) = pending.pop() {
            let Some(kind) = self.machine.kind(&path) else { continue };
            let Some((part, rest)) = pattern.split_first() else {
                found.push(path);
                continue;
            };
            if kind == FileKind::Link && part != ANY_DEPTH {
                path = self.machine.resolve(&path);
                if !followed.insert((path.clone(), pattern.len())) || !self.is_folder(&path) {
                    continue;
                }
            } else if kind != FileKind::Folder {
                continue;
            }
            let children = self.machine.list(&path)?;
            if is_any_depth(part) {
                // Nothing in these counts, and they are the big ones.
                let is_skipped = |name: &str| {
                    matches!(name, ".git" | "target")
                        || names::is_sure_product_folder(name)
                        || names::is_python_environment(name)
                };
                let searched = children.into_iter().filter(|child| !is_skipped(&file_name(child)));
                pending.extend(searched.map(|child| (child, pattern)));
                pending.push((path, rest));
                continue;
            }
            // A shell's wildcard leaves out hidden files, and `find` does not.
            let takes_hidden = is_search || part.starts_with('.');
            let fits =
                |name: &str| part_matches(part, name) && (takes_hidden || !name.starts_with('.'));
            let fitting = children.into_iter().filter(|child| fits(&file_name(child)));
            pending.extend(fitting.map(|child| (child, rest)));
        }
        found.sort();
        found.dedup();
        Ok(found)
    }
}

impl Location {
    /// The path that a finding names: the real one, or else the spelling.
    pub fn at_stake(&self, disk: Option<Disk<'_>>) -> PathBuf {
        match disk.and_then(|disk| disk.target(self)) {
            Some(target) if target.pattern.is_empty() => target.base,
            _ => self.to_string().into(),
        }
    }
}

impl Target {
    pub fn at(path: PathBuf) -> Self {
        Self { base: path, pattern: Vec::new() }
    }

    /// Whether deleting the target would take `path` with it.
    pub fn covers(&self, path: &Path) -> bool {
        let Ok(rest) = path.strip_prefix(&self.base) else { return false };
        let mut parts = rest.iter();
        self.pattern.iter().all(|pattern| {
            pattern != ANY_DEPTH
                && parts.next().is_some_and(|part| part_matches(pattern, &part.to_string_lossy()))
        })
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
