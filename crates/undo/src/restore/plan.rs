//! Decides, for each path of a record, where its old content can go without destroying anything.

use std::path::{Path, PathBuf};

use crate::index::Nodes;
use crate::key::{Key, path_from};
use crate::node::Node;
use crate::record::{Record, Taken};
use crate::sqlite;
use crate::stat::{Kind, Stat};

/// What an undo does at one path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// Nothing: it is as it was before the call.
    Keep,
    /// Puts it back where nothing is now.
    Create,
    /// Puts it in the place of what the call left there, which is saved first.
    Replace,
    /// Puts it at another path, since what is there has changed since the call, or cannot be saved.
    Beside(PathBuf),
    /// Removes what the call added and would spoil what is put back: a database's log, or a branch
    /// that hides the old one of its name.
    Remove,
    /// Nothing, for this reason.
    Fail(String),
}

/// One path of a plan.
#[derive(Debug, Clone)]
pub struct Step {
    /// What is done there.
    pub action: Action,
    pub(super) key: Key,
    /// What was there before the call.
    pub(super) node: Option<Node>,
}

impl Step {
    /// Where it was.
    pub fn path(&self) -> PathBuf {
        self.key.path()
    }

    /// What it was.
    pub fn kind(&self) -> Kind {
        self.node.as_ref().map_or(Kind::File, |node| node.kind)
    }

    /// The `.git` folder that it is or lies in.
    pub fn repository(&self) -> Option<PathBuf> {
        self.key.git_folder().map(|folder| folder.path())
    }

    /// Where something is written.
    pub(super) fn target(&self) -> Option<PathBuf> {
        match &self.action {
            Action::Create | Action::Replace => Some(self.path()),
            Action::Beside(path) => Some(path.clone()),
            Action::Keep | Action::Remove | Action::Fail(_) => None,
        }
    }
}

/// How a path compares with a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Standing {
    AsBefore,
    Absent,
    /// As the call left it, and saved.
    AsAfter,
    Changed,
}

pub(super) fn steps(record: &Record, paths: &[Key], now: &Nodes) -> Vec<Step> {
    let mut planner = Planner { record, now, moved: Vec::new() };
    let is_wanted = |key: &Key, taken: &Taken| {
        let is_folder = taken.before.as_ref().is_some_and(Node::is_folder);
        let is_at = |path: &Key| {
            sqlite::family(key).iter().any(|key| key.is_within(path))
                || (is_folder && path.is_within(key))
        };
        paths.is_empty() || paths.iter().any(is_at)
    };
    let wanted = record.taken.iter().filter(|(key, taken)| is_wanted(key, taken));
    let step = |(key, taken): (&Key, &Taken)| Step {
        action: planner.action(key, taken),
        key: key.clone(),
        node: taken.before.clone(),
    };
    wanted.map(step).collect()
}

struct Planner<'a> {
    record: &'a Record,
    now: &'a Nodes,
    /// The folders that go beside their old places, with their new paths.
    moved: Vec<(Key, PathBuf)>,
}

impl Planner<'_> {
    fn action(&mut self, key: &Key, taken: &Taken) -> Action {
        let standing = self.standing(key);
        let family = self.family(key);
        if family.iter().all(|key| self.standing(key) == Standing::AsBefore) {
            return Action::Keep;
        }
        let was_unsaved = |key: &Key| self.before(key).is_some_and(|before| before.gap().is_some());
        if family.iter().any(was_unsaved) || was_unsaved(key) {
            return Action::Fail("it was not saved".to_owned());
        }
        let moved_with =
            |(folder, to): &(Key, PathBuf)| Some(to.join(path_from(key.below(folder)?)));
        let elsewhere = match self.moved.iter().find_map(moved_with) {
            Some(path) => Some(path),
            None if family.iter().any(|key| self.standing(key) == Standing::Changed) => {
                Some(self.beside(key))
            }
            None => None,
        };
        match (&taken.before, elsewhere) {
            (None, None) if standing != Standing::AsBefore => Action::Remove,
            (None, _) => Action::Keep,
            (Some(before), Some(path)) => {
                if before.is_folder() {
                    self.moved.push((key.clone(), path.clone()));
                }
                let is_there =
                    self.now.get(&Key::new(&path)).is_some_and(|it| it.is_same_as(before));
                if is_there { Action::Keep } else { Action::Beside(path) }
            }
            (Some(_), None) => match standing {
                Standing::AsBefore => Action::Keep,
                Standing::Absent => Action::Create,
                Standing::AsAfter | Standing::Changed => Action::Replace,
            },
        }
    }

    /// The paths that go back together with `key`, or not at all.
    fn family(&self, key: &Key) -> Vec<Key> {
        let mut family = sqlite::family(key);
        // Merely reading a database changes this file, and it holds nothing of its own.
        if self.before(&family[0]).is_some() {
            family.retain(|key| sqlite::database(key).1 != sqlite::SHARED_MEMORY);
        }
        family
    }

    fn before(&self, key: &Key) -> Option<&Node> {
        self.record.taken.get(key)?.before.as_ref()
    }

    fn standing(&self, key: &Key) -> Standing {
        let before = self.before(key);
        if let Some(before) = before
            && before.is_folder()
            && key.path().symlink_metadata().is_ok_and(|now| now.is_dir())
            && !self.lies_below_link(key)
        {
            // Linked objects are only ever added to their folder, which replaces nothing.
            let lacks_objects = before.links().is_some() && !self.record.undone;
            return if lacks_objects { Standing::Absent } else { Standing::AsBefore };
        }
        let Some(now) = self.now.get(key) else {
            // A product is not in the index.
            return match (key.path().symlink_metadata(), before) {
                _ if self.lies_below_link(key) && before.is_some() => Standing::Absent,
                (Ok(_), _) => Standing::Changed,
                (Err(_), Some(_)) => Standing::Absent,
                (Err(_), None) => Standing::AsBefore,
            };
        };
        let after = self.record.taken.get(key).and_then(|taken| taken.after.as_ref());
        if before.is_some_and(|before| before.is_same_as(now)) {
            Standing::AsBefore
        } else if now.id().is_some() && after.is_some_and(|after| after.is_same_as(now)) {
            Standing::AsAfter
        } else {
            Standing::Changed
        }
    }

    /// Whether a link now stands for a folder above `key` that is itself put back.
    fn lies_below_link(&self, key: &Key) -> bool {
        key.ancestors().any(|folder| {
            self.before(&folder).is_some()
                && self.now.get(&folder).is_some_and(|now| now.kind == Kind::Link)
        })
    }

    /// `notes.restored-7.md` for `notes.md`. With the same ending, it opens and is ignored alike.
    fn beside(&self, key: &Key) -> PathBuf {
        let (database, suffix) = sqlite::database(key);
        let is_free = |candidate: &Key| match self.now.get(candidate) {
            Some(now) => self.before(&database).is_some_and(|before| before.is_same_as(now)),
            None => matches!(Stat::of(candidate), Ok(None) | Err(_)),
        };
        let mut candidate = marked(&database.path(), &format!("restored-{}", self.record.id));
        let mut number = 1;
        while !is_free(&candidate) {
            number += 1;
            candidate = marked(&database.path(), &format!("restored-{}-{number}", self.record.id));
        }
        candidate.with_suffix(suffix).path()
    }
}

fn marked(path: &Path, mark: &str) -> Key {
    let marked = path.with_extension(mark);
    Key::new(&match path.extension() {
        Some(extension) => marked.with_added_extension(extension),
        None => marked,
    })
}
