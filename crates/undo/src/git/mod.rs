//! Git's view of the files, worked out only when a scan meets a change.

mod command;
mod index;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::index::Nodes;
use crate::key::Key;
use crate::node::{Content, Node};
use crate::objects::ObjectId;
use crate::stat::{Stamp, Stat};
use command::IgnoreRules;
pub(crate) use command::{Blobs, Git};
use index::GitIndex;

/// What git was last heard to say about a repository.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Repository {
    /// Of the files that change when something is staged or committed.
    pub stamp: Stamp,
    /// The commit that is checked out. With none, nothing is committed.
    pub head: Option<ObjectId>,
    /// The contents that are staged and differ from that commit's, by name.
    staged: BTreeMap<Vec<u8>, ObjectId>,
}

impl Repository {
    fn look_at(root: &Key) -> Self {
        let stamp = Self::stamp_of(root);
        let dot_git = dot_git(root);
        let git = Git(&dot_git);
        match git.head().and_then(|head| Some((head, git.staged(head)?))) {
            Some((head, staged)) => Self { stamp, head: Some(head), staged },
            None => Self { stamp, ..Self::default() },
        }
    }

    pub fn stamp_of(root: &Key) -> Stamp {
        let folder = git_folder(root);
        let stamps = ["index", "HEAD", "logs/HEAD", "reftable/tables.list"].map(|name| {
            let stat = Stat::of(&Key::new(&folder.join(name))).ok().flatten();
            stat.map(|stat| stat.stamp()).unwrap_or_default()
        });
        stamps.into_iter().fold(Stamp::default(), Stamp::and)
    }
}

/// All that is asked about a repository that has changed.
#[derive(Debug)]
pub(crate) struct Look {
    root: Key,
    repository: Repository,
    index: GitIndex,
}

impl Look {
    pub fn at(root: &Key) -> Self {
        let repository = Repository::look_at(root);
        Self { root: root.clone(), repository, index: read_index(root) }
    }
}

/// The content that the last commit holds for a path.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CommittedFile {
    pub id: ObjectId,
    /// Git has seen that the file has this content, and it has not been touched since.
    pub is_certain: bool,
}

/// The repositories around a project's files, for the length of one scan.
#[derive(Debug, Default)]
pub(crate) struct Repositories {
    known: BTreeMap<Key, Repository>,
    /// A look that was taken before the scan, and may still be current.
    early: Option<Look>,
    /// Those that were not known before this scan.
    discovered: Vec<Key>,
    /// For each folder that was asked about, the root of the nearest work tree.
    roots: HashMap<Key, Option<Key>>,
    indexes: HashMap<Key, GitIndex>,
    ignore_rules: HashMap<Key, IgnoreRules>,
}

impl Repositories {
    pub fn new(known: BTreeMap<Key, Repository>, early: Option<Look>) -> Self {
        Self { known, early, ..Self::default() }
    }

    pub fn into_known(self) -> BTreeMap<Key, Repository> {
        self.known
    }

    /// Looks at the repository at `root`, if it is new.
    pub fn discover(&mut self, root: &Key) {
        if !self.known.contains_key(root) {
            self.known.insert(root.clone(), Repository::look_at(root));
            self.discovered.push(root.clone());
        }
    }

    /// Looks again at the repositories that have changed. Returns each with what was known of it.
    pub fn update(&mut self) -> Vec<(Key, Repository)> {
        let mut changed: Vec<_> =
            self.discovered.drain(..).map(|root| (root, Repository::default())).collect();
        self.known.retain(|root, repository| {
            let exists = dot_git(root).exists();
            let stamp = Repository::stamp_of(root);
            if exists && repository.stamp == stamp {
                return true;
            }
            changed.push((root.clone(), repository.clone()));
            if exists {
                let current = self
                    .early
                    .take_if(|early| early.root == *root && early.repository.stamp == stamp);
                let look = current.unwrap_or_else(|| Look::at(root));
                *repository = look.repository;
                self.indexes.insert(look.root, look.index);
            }
            exists
        });
        changed
    }

    pub fn head(&self, root: &Key) -> Option<ObjectId> {
        self.known.get(root)?.head
    }

    /// The versions that were staged in the `old` state of a repository, and are no longer.
    pub fn unstaged<'a>(
        &'a self,
        root: &'a Key,
        old: &'a Repository,
    ) -> impl Iterator<Item = (Key, ObjectId)> {
        let staged = self.known.get(root).map(|repository| &repository.staged);
        let gone = old.staged.iter().filter(move |&(name, id)| {
            *id != ObjectId([0; 20]) && staged.and_then(|staged| staged.get(name)) != Some(id)
        });
        gone.map(|(name, id)| (Key::from_bytes([root.bytes(), name].join(&b'/')), *id))
    }

    /// The root of the nearest work tree above `key`.
    pub fn root_above(&mut self, key: &Key) -> Option<Key> {
        if let Some(root) = self.roots.get(key.split().0) {
            return root.clone();
        }
        let folder = key.parent()?;
        let root =
            if dot_git(&folder).exists() { Some(folder.clone()) } else { self.root_above(&folder) };
        self.roots.insert(folder, root.clone());
        root
    }

    /// What the last commit holds at `key`, unless something else is staged there.
    pub fn committed(&mut self, key: &Key, stat: Option<&Stat>) -> Option<CommittedFile> {
        let root = self.root_above(key)?;
        let name = key.below(&root)?;
        self.discover(&root);
        let repository = &self.known[&root];
        if repository.head.is_none() || repository.staged.contains_key(name) {
            return None;
        }
        let index = self.index(root);
        let file = index.get(name).filter(|file| !file.is_conflicted())?;
        let is_certain = stat.is_some_and(|stat| index.vouches_for(file, stat));
        Some(CommittedFile { id: file.id(), is_certain })
    }

    /// The files of a work tree, less those that are known to be committed and still are.
    pub fn unsettled<'n>(
        &mut self,
        root: &Key,
        nodes: &'n mut Nodes,
    ) -> Vec<(&'n Key, &'n mut Node)> {
        let repository = self.known.get(root).filter(|repository| repository.head.is_some());
        let index = self.indexes.entry(root.clone()).or_insert_with_key(read_index);
        // Both lists are sorted, so one pass does.
        let mut tracked = index.files().peekable();
        let mut is_settled = |key: &Key, node: &Node| {
            let (Content::Committed(id), Some(repository)) = (node.content, repository) else {
                return node.is_folder();
            };
            let name = &key.bytes()[root.bytes().len() + 1..];
            while tracked.next_if(|&(other, _)| other < name).is_some() {}
            let file = tracked.next_if(|&(other, _)| other == name);
            file.is_some_and(|(_, file)| file.id() == id && !file.is_conflicted())
                && !repository.staged.contains_key(name)
        };
        nodes.0.range_mut(root.descendants()).filter(|(key, node)| !is_settled(key, node)).collect()
    }

    /// Whether git tracks `key`, or anything below it.
    pub fn tracks(&mut self, key: &Key) -> bool {
        let Some(root) = self.root_above(key) else { return false };
        key.below(&root).is_some_and(|name| self.index(root).tracks(name))
    }

    pub fn ignores(&mut self, key: &Key) -> bool {
        let Some(root) = self.root_above(key) else { return false };
        let Some(name) = key.below(&root) else { return false };
        let start = |root: &Key| IgnoreRules::of(Git(&dot_git(root)));
        self.ignore_rules.entry(root).or_insert_with_key(start).ignore(name)
    }

    fn index(&mut self, root: Key) -> &GitIndex {
        self.indexes.entry(root).or_insert_with_key(read_index)
    }
}

fn read_index(root: &Key) -> GitIndex {
    GitIndex::read(&git_folder(root).join("index")).unwrap_or_default()
}

pub(crate) fn dot_git(root: &Key) -> PathBuf {
    root.path().join(".git")
}

/// In a submodule or a linked work tree, `.git` is a file that names the folder.
pub(crate) fn git_folder(root: &Key) -> PathBuf {
    let dot_git = dot_git(root);
    let pointer = if dot_git.is_file() { fs::read_to_string(&dot_git).ok() } else { None };
    match pointer.as_deref().and_then(|text| text.strip_prefix("gitdir:")) {
        Some(folder) => root.path().join(folder.trim()),
        None => dot_git,
    }
}
