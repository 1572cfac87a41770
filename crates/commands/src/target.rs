//! What a location names on disk, and where that lies: in the project, somewhere disposable, or elsewhere.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::disk::{Disk, NamedPath, file_name};
use crate::location::{ANY, ANY_DEPTH, Anchor, Location, ONE, THROUGH_LINKS, part_matches};
use crate::{FileKind, Reach, Unknown, names};

/// A location on a disk, split at its first wildcard.
pub(crate) struct Target<'a> {
    pub disk: Disk<'a>,
    /// Where the call's spelling of it starts.
    pub anchor: Anchor,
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

impl<'a> Disk<'a> {
    pub fn target(self, location: &Location) -> Option<Target<'a>> {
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
        Some(Target { pattern: pattern.to_vec(), ..Target::at(self, location, base) })
    }
}

impl<'a> NamedPath<'a> {
    pub fn target(self) -> Option<Target<'a>> {
        self.disk?.target(self.location)
    }
}

impl<'a> Target<'a> {
    /// One `path` that the call reaches by way of `location`.
    pub fn at(disk: Disk<'a>, location: &Location, path: PathBuf) -> Self {
        Self { disk, anchor: location.anchor, base: path, pattern: Vec::new() }
    }

    pub fn zone(&self) -> Zone {
        let disk = self.disk;
        let project = disk.project();
        if let Some(root) = &project {
            if self.base.starts_with(root) {
                return Zone::Project(root.clone());
            }
            if let Some(linked) = disk.linked_work_tree(root, &self.base) {
                return Zone::Project(linked);
            }
        }
        if project.iter().chain(&disk.home()).any(|folder| self.covers(folder)) {
            return Zone::Elsewhere;
        }
        // A project may lie in a temporary folder. What it reaches there by `..` or by a link is
        // its neighbour, and no scratch.
        let is_neighbour = self.anchor == Anchor::Start
            && project.is_some_and(|root| disk.spell(&root).is_temporary());
        let spelled = self.spelled();
        if spelled.is_cache() || (spelled.is_temporary() && !is_neighbour) {
            Zone::Disposable
        } else {
            Zone::Elsewhere
        }
    }

    /// See [`Disk::spell`].
    pub fn spelled(&self) -> Location {
        let mut location = self.disk.spell(&self.base);
        location.parts.extend_from_slice(&self.pattern);
        location
    }

    /// Whether all that is at its base is the agent's own work.
    pub fn is_agents_own(&self, reach: Reach) -> bool {
        self.disk.machine.is_agents_own(&self.base, reach)
    }

    /// The existing paths that it names, sorted.
    pub fn expand(&self) -> Result<Vec<PathBuf>, Unknown> {
        let machine = self.disk.machine;
        let is_any_depth = |part: &String| part == ANY_DEPTH || part == THROUGH_LINKS;
        let is_search = self.pattern.iter().any(is_any_depth);
        let mut found = Vec::new();
        let mut followed = HashSet::new();
        let mut pending = vec![(self.base.clone(), self.pattern.as_slice())];
        while let Some((mut path, pattern)) = pending.pop() {
            let Some(kind) = machine.kind(&path) else { continue };
            let Some((part, rest)) = pattern.split_first() else {
                found.push(path);
                continue;
            };
            if kind == FileKind::Link && part != ANY_DEPTH {
                path = machine.resolve(&path);
                if !followed.insert((path.clone(), pattern.len())) || !self.disk.is_folder(&path) {
                    continue;
                }
            } else if kind != FileKind::Folder {
                continue;
            }
            let children = machine.list(&path)?;
            if is_any_depth(part) {
                // Nothing in these counts, and they are the big ones.
                let is_skipped =
                    |name: &str| matches!(name, ".git" | "target") || names::is_tools_folder(name);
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
