//! Visits the paths that may have changed, and whatever is new in the folders among them.

use std::collections::VecDeque;
use std::fs;
use std::time::Instant;

use handrail_commands::{FileKind, GitView, is_product};
use handrail_machine::LocalMachine;

use super::Scanner;
use crate::key::Key;
use crate::node::{Content, Gap, Node};
use crate::stat::{Kind, Stat};

/// With more paths than this, the folder is no project, and each scan would take seconds.
const MAX_NODES: usize = 1_000_000;

impl Scanner<'_> {
    /// Goes breadth first, so that what lies near the root is covered if time runs out.
    pub(super) fn visit_all(&mut self, suspects: Vec<Key>) {
        let mut folders = VecDeque::new();
        for key in suspects {
            // It may just have been dropped with its folder.
            if self.nodes.get(&key).is_some() || self.scan.scopes.binary_search(&key).is_ok() {
                self.visit(key, &mut folders);
            }
        }
        while let Some(folder) = folders.pop_front() {
            self.list(&folder, &mut folders);
        }
    }

    /// Updates one node, and adds it to the `folders` to be listed if it is one.
    fn visit(&mut self, key: Key, folders: &mut VecDeque<Key>) {
        // What cannot be looked at is not known to be gone.
        let Ok(stat) = Stat::of(&key) else { return };
        let known = self.nodes.0.remove(&key);
        let was_folder = known.as_ref().is_some_and(Node::is_folder);
        if stat.is_none_or(|stat| was_folder && stat.kind != Kind::Folder) {
            for (key, node) in self.nodes.remove_below(&key) {
                self.earlier.entry(key).or_insert(Some(node));
            }
        }
        let Some(stat) = stat else {
            self.earlier.entry(key).or_insert(known);
            return;
        };
        let mut node = Node::new(&stat);
        // Git has vouched for most of the files that a first scan meets.
        if known.is_none()
            && !node.is_folder()
            && key.git_folder().is_none()
            && let Some(file) = self.git.committed(&key, Some(&stat))
            && file.is_certain
        {
            node.content = Content::Committed(file.id);
        }
        // A log or a build folder is often empty at first, which says nothing of what it is.
        let may_be_product = !node.is_committed() && known.as_ref().is_none_or(|it| it.size == 0);
        let was_product = stat.kind == Kind::File && known.as_ref().is_some_and(|it| it.is_product);
        let is_product = was_product || (may_be_product && self.is_product(&key, &stat));
        let is_left_out = if is_product {
            !was_folder && !self.saves_product(&key, &stat, known.as_ref())
        } else {
            self.is_large_git_index(&key, &stat)
        };
        if is_left_out {
            self.found.index_changed |= known.is_some();
            return;
        }
        node.is_product = is_product && !node.is_folder();
        if key.name() == b".git"
            && let Some(root) = key.parent()
        {
            self.git.discover(&root);
            if node.is_folder() {
                node.content = self.content_of_history(&key, known.as_ref(), folders);
            }
        }
        if node.is_folder() && !is_product {
            folders.push_back(key.clone());
        }
        self.earlier.entry(key.clone()).or_insert(known);
        self.nodes.0.insert(key, node);
    }

    fn list(&mut self, folder: &Key, folders: &mut VecDeque<Key>) {
        let Ok(children) = fs::read_dir(folder.path()) else {
            return self.update(folder, |node| node.content = Content::Unsaved(Gap::Unreadable));
        };
        let history = folder.git_folder().and_then(|it| Some((self.nodes.content(&it)?, it)));
        for child in children.flatten() {
            let key = Key::new(&child.path());
            let is_surplus = history
                .as_ref()
                .is_some_and(|(content, history)| self.scan.is_surplus(&key, history, *content));
            if is_surplus || self.nodes.get(&key).is_some() || key == *self.scan.excluded {
                continue;
            }
            if Instant::now() > self.deadline || self.nodes.0.len() >= MAX_NODES {
                self.found.unlisted.push(folder.clone());
                return self.update(folder, |node| node.recheck = true);
            }
            self.visit(key, folders);
        }
    }

    pub(super) fn update(&mut self, key: &Key, change: impl FnOnce(&mut Node)) {
        if let Some(node) = self.nodes.0.get_mut(key) {
            change(node);
        }
    }

    pub(super) fn is_product(&mut self, key: &Key, stat: &Stat) -> bool {
        let kind = match stat.kind {
            Kind::Folder => FileKind::Folder,
            Kind::File if stat.size > 0 => FileKind::File,
            Kind::File | Kind::Link => return false,
        };
        let Some(scope) = key.enclosing(self.scan.scopes) else {
            return false;
        };
        // What a call names is wanted, whatever it is.
        if key == scope || key.git_folder().is_some() {
            return false;
        }
        if kind == FileKind::File && self.git.tracks(key) {
            return false;
        }
        let root = if key.is_within(self.scan.root) { self.scan.root } else { scope };
        let (root_path, path) = (root.path(), key.path());
        let machine = LocalMachine::default();
        let is_product_if = |view| is_product(&machine, &root_path, &path, kind, view);
        // Nearly everything is work even if it is ignored, and then git need not be asked.
        if !is_product_if(GitView::Ignored) || self.git.tracks(key) {
            return false;
        }
        let top = self.untracked_top(key, root).path();
        is_product_if(GitView::Untracked { top: &top }) || self.git.ignores(key)
    }

    /// The outermost path at or above `key` in which git tracks nothing.
    fn untracked_top(&mut self, key: &Key, root: &Key) -> Key {
        let Some(work_tree) = self.git.root_above(key) else { return root.clone() };
        let mut top = key.clone();
        while let Some(parent) = top.parent()
            && parent != work_tree
            && !self.git.tracks(&parent)
        {
            top = parent;
        }
        top
    }
}
