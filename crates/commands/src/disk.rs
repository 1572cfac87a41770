//! Where a path lies: in the project, somewhere disposable, or elsewhere.

use std::path::{Path, PathBuf};

use crate::location::{ANY, ANY_DEPTH, Anchor, Location, ONE, part_matches};
use crate::{FileKind, Machine, Reach, Unknown};

use crate::names;

/// The machine as seen from the folder that a call starts in.
#[derive(Clone, Copy)]
pub(crate) struct Disk<'a> {
    pub machine: &'a dyn Machine,
    pub cwd: &'a Path,
}

/// A location split at its first wildcard.
pub(crate) struct Target {
    /// The part without wildcards, with its links resolved except for a final one.
    pub base: PathBuf,
    pub pattern: Vec<String>,
}

/// The sort of place that a path lies in.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    /// In the project with this root.
    Project(PathBuf),
    /// In a temporary folder or a cache, or made by this session.
    Disposable,
    Elsewhere,
}

impl Disk<'_> {
    pub fn target(self, location: &Location) -> Option<Target> {
        let literal = location.parts.iter().take_while(|part| !part.contains([ANY, ONE])).count();
        let (parts, pattern) = location.parts.split_at(literal);
        let path = Location { anchor: location.anchor, parts: parts.to_vec() }
            .path(Some(self.cwd), self.machine)?;
        let base = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) if pattern.is_empty() && !parts.is_empty() => {
                self.machine.resolve(parent).join(name)
            }
            _ => self.machine.resolve(&path),
        };
        Some(Target { base, pattern: pattern.to_vec() })
    }

    pub fn zone(self, location: &Location, target: &Target) -> Zone {
        let (home, project) = (self.home(), self.project());
        if let Some(root) = project.as_ref().filter(|root| target.base.starts_with(root)) {
            return Zone::Project(root.clone());
        }
        if project.iter().chain(&home).any(|precious| target.covers(precious)) {
            return Zone::Elsewhere;
        }
        let spelled = self.spell(target);
        // A project may lie under a temporary folder, and its neighbours are not scratch for that.
        let is_temporary = spelled.is_temporary() && !(location.climbs() && project.is_some());
        if is_temporary || spelled.is_cache() || self.is_scratch(&target.base) {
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

    /// The path that a write to `location` would reach, through any links.
    pub fn path_of(self, location: &Location) -> Option<PathBuf> {
        Some(self.machine.resolve(&location.path(Some(self.cwd), self.machine)?))
    }

    /// Where `location` leads, if it is a link.
    pub fn behind_link(self, location: &Location) -> Option<Location> {
        let path = location.path(Some(self.cwd), self.machine)?;
        (self.machine.kind(&path)? == FileKind::Link).then(|| located(&self.machine.resolve(&path)))
    }

    pub fn is_scratch(self, path: &Path) -> bool {
        self.machine.is_agents_own(path, Reach::Named)
    }

    /// The path that `source` gets when it is copied or moved to `landing`, whose name may be the
    /// pattern that found `source`.
    pub fn landing(self, source: &Path, landing: &Location) -> Option<PathBuf> {
        let target = self.target(landing)?;
        match target.pattern.as_slice() {
            [] => Some(target.base),
            [_] => Some(target.base.join(source.file_name()?)),
            _ => None,
        }
    }

    fn home(self) -> Option<PathBuf> {
        self.machine.home().map(|home| self.machine.resolve(&home))
    }

    /// The work tree around the starting folder, or else that folder; never the home, the root or a temporary root.
    fn project(self) -> Option<PathBuf> {
        let (cwd, home) = (self.machine.resolve(self.cwd), self.home());
        let is_eligible = |folder: &PathBuf| {
            let is_temp_root = folder.ends_with("tmp") && folder.components().count() <= 3;
            folder.parent().is_some()
                && !is_temp_root
                && home.as_ref().is_none_or(|home| !home.starts_with(folder))
        };
        self.work_tree(&cwd).filter(is_eligible).or(Some(cwd).filter(is_eligible))
    }

    /// The root of the git work tree that holds `path`.
    pub fn work_tree(self, path: &Path) -> Option<PathBuf> {
        crate::location::work_tree(path, self.machine)
    }

    /// The existing paths that `target` names.
    pub fn expand(self, target: &Target) -> Result<Vec<PathBuf>, Unknown> {
        let searches = target.pattern.iter().any(|part| part == ANY_DEPTH);
        let (mut found, mut pending) =
            (Vec::new(), vec![(target.base.clone(), target.pattern.as_slice())]);
        while let Some((path, pattern)) = pending.pop() {
            let entry = self.machine.kind(&path);
            let Some((part, rest)) = pattern.split_first() else {
                found.extend(entry.map(|_| path));
                continue;
            };
            if entry != Some(FileKind::Folder) {
                continue;
            }
            if part == ANY_DEPTH {
                pending.push((path.clone(), rest));
            }
            for child in self.machine.list(&path)? {
                let name = file_name(&child);
                if part == ANY_DEPTH {
                    // Nothing in a product folder counts, and those are the big ones.
                    pending.extend(
                        (name != ".git"
                            && !names::is_sure_product_folder(&name)
                            && name != "target")
                            .then_some((child, pattern)),
                    );
                } else if part_matches(part, &name)
                    && (searches || part.starts_with('.') || !name.starts_with('.'))
                {
                    pending.push((child, rest));
                }
            }
        }
        found.sort();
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

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
