//! Decides how much of a `.git` folder is saved.
//!
//! A small one is copied whole. Of a large one the essential files are copied, and the objects are
//! linked. Where that cannot be done, only its branches and stash entries are saved.

use std::collections::VecDeque;
use std::path::Path;

use memchr::memmem;

use super::Scanner;
use crate::files::{self, on_disk};
use crate::key::Key;
use crate::links::is_object_folder;
use crate::node::{Content, Gap, Node};
use crate::refs::is_ref;
use crate::stat::Stat;

const MAX_GIT_INDEX: u64 = 128 << 10;
const ONLY_REFS: Content = Content::Unsaved(Gap::LargeHistory);

impl Scanner<'_> {
    /// The content of a `.git` folder's node. Adds to `folders` those in it that must be listed.
    pub(super) fn content_of_history(
        &mut self,
        history: &Key,
        known: Option<&Node>,
        folders: &mut VecDeque<Key>,
    ) -> Content {
        // One that is in the index is measured there, once it has been listed.
        let content = match known.map(|known| known.content) {
            Some(Content::Children) => return Content::Children,
            Some(Content::Essentials) if !self.scan.is_named_history(history) => {
                return Content::Essentials;
            }
            Some(Content::Essentials) => Content::Essentials,
            _ if fits(history, self.scan.limits.history_size) => Content::Children,
            _ if self.can_link(history) => Content::Essentials,
            _ if fits(history, self.history_limit(history)) => Content::Children,
            _ => {
                self.drop_surplus(history, ONLY_REFS);
                return ONLY_REFS;
            }
        };
        // These were listed only in part.
        let inner = self.nodes.within(history).filter(|(_, node)| node.is_folder());
        folders.extend(inner.map(|(key, _)| key.clone()));
        content
    }

    /// How much of a history may be copied.
    fn history_limit(&self, history: &Key) -> u64 {
        let limits = self.scan.limits;
        if self.scan.is_named_history(history) { limits.largest() } else { limits.history_size }
    }

    /// Linked objects take room once git has lost them, so they too must fit in the store.
    fn can_link(&self, history: &Key) -> bool {
        let Some(objects) = self.scan.objects else { return false };
        let (path, limits) = (history.path(), self.scan.limits);
        let is_copied = |path: &Path| {
            let key = Key::new(path);
            key.name() != b"index" && is_essential(&key, history)
        };
        // Windows does not say whether a file has another name, and so whether it takes room.
        cfg!(unix)
            && limits.history_size > 0
            && packs_fit(history, limits.largest())
            && objects.can_link(&path.join("objects"))
            && files::all_fit(files::walk(&path, is_copied), limits.history_size)
            && files::fits(&path, limits.largest())
    }

    /// Saves less of the histories that have grown past their limit, and links their new objects.
    pub(super) fn settle_histories(&mut self) {
        let mut visited: Vec<Key> = self.earlier.keys().filter_map(Key::git_folder).collect();
        visited.dedup();
        for history in visited {
            if self.is_over_limit(&history) && self.can_link(&history) {
                self.shrink(&history, Content::Essentials);
            }
            if self.is_over_limit(&history) {
                self.shrink(&history, ONLY_REFS);
            }
            let has_changed = self.earlier.range(history.descendants()).next().is_some();
            if has_changed && self.nodes.content(&history) == Some(Content::Essentials) {
                self.link_objects(&history);
            }
        }
    }

    fn is_over_limit(&self, history: &Key) -> bool {
        let files = self.nodes.within(history).filter(|(_, node)| !node.is_folder());
        matches!(self.nodes.content(history), Some(Content::Children | Content::Essentials))
            && files.map(|(_, node)| on_disk(node.size)).sum::<u64>() > self.history_limit(history)
    }

    fn shrink(&mut self, history: &Key, content: Content) {
        self.set_content(history, content);
        self.drop_surplus(history, content);
    }

    /// Forgets paths that are still there. What this scan has found deleted remains a change.
    fn drop_surplus(&mut self, history: &Key, content: Content) {
        let scan = self.scan;
        let is_surplus = |key: &Key, _: &mut Node| scan.is_surplus(key, history, content);
        for (key, _) in self.nodes.0.extract_if(history.descendants(), is_surplus) {
            self.earlier.remove(&key);
            self.found.index_changed = true;
        }
    }

    fn link_objects(&mut self, history: &Key) {
        let folders = self.nodes.within(history).filter(|(_, node)| node.is_folder());
        let folders: Vec<Key> =
            folders.map(|(key, _)| key).filter(|key| is_object_folder(key)).cloned().collect();
        for folder in folders {
            let mut links = self.node_before(&folder).and_then(Node::links);
            if let Some(objects) = self.scan.objects {
                let set = objects.link(&folder, links, self.deadline);
                links = Some(set.id);
                if !set.is_complete {
                    self.update(&folder, |node| node.recheck = true);
                    self.found.index_changed = true;
                }
            }
            if let Some(id) = links {
                self.set_content(&folder, Content::Linked(id));
            }
        }
    }

    /// Each commit rewrites git's index, and an undo can have git make a new one.
    pub(super) fn is_large_git_index(&self, key: &Key, stat: &Stat) -> bool {
        stat.size > MAX_GIT_INDEX
            && key.name() == b"index"
            && key.git_folder().is_some()
            && !self.scan.is_named_history(key)
    }
}

impl super::Scan<'_> {
    /// Whether `key` gets no node, when the node of its `history` has this `content`.
    pub(super) fn is_surplus(&self, key: &Key, history: &Key, content: Content) -> bool {
        match content {
            ONLY_REFS => !key.below(history).is_some_and(is_ref),
            Content::Essentials if self.is_named_history(history) => is_among_objects(key),
            Content::Essentials => !is_essential(key, history),
            _ => false,
        }
    }
}

fn fits(history: &Key, limit: u64) -> bool {
    packs_fit(history, limit) && files::fits(&history.path(), limit)
}

/// A large history is mostly told by a few packs, which spares a look at all the rest.
fn packs_fit(history: &Key, limit: u64) -> bool {
    files::fits(&history.path().join("objects").join("pack"), limit)
}

/// Whether a repository needs `key` beside its objects, and no fetch would bring it back.
fn is_essential(key: &Key, history: &Key) -> bool {
    let Some(name) = key.below(history) else { return key == history };
    let top = name.split(|&byte| byte == b'/').next().unwrap_or(name);
    let is_needed =
        matches!(top, b"HEAD" | b"config" | b"config.worktree" | b"index" | b"shallow" | b"info")
            || matches!(top, b"hooks" | b"logs" | b"refs" | b"reftable")
            || matches!(top, b"objects" | b"lfs" | b"modules" | b"worktrees");
    let is_dispensable = name.ends_with(b".sample")
        || memmem::find(name, b"refs/remotes").is_some()
        || (key.split().0.ends_with(b"/lfs") && key.name() != b"objects");
    is_ref(name) || (is_needed && !is_dispensable && !is_among_objects(key))
}

/// The folder of packs keeps its node, so that a scan notices when one goes.
fn is_among_objects(key: &Key) -> bool {
    key.ancestors().find(is_object_folder).is_some_and(|objects| {
        !matches!(key.below(&objects), Some(b"pack" | b"info" | b"info/alternates"))
    })
}
