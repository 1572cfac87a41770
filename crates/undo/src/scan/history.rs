//! Decides how much of a `.git` folder is saved: all of a small one, and the refs of a large one.

use std::collections::VecDeque;

use super::Scanner;
use crate::Limits;
use crate::files::{measure, on_disk};
use crate::key::Key;
use crate::node::{Content, Gap, Node};
use crate::refs::is_ref;
use crate::stat::Stat;

const MAX_GIT_INDEX: u64 = 128 << 10;

impl Scanner<'_> {
    /// The content of a `.git` folder's node. Adds to `folders` those in it that must be listed.
    pub(super) fn content_of_history(
        &mut self,
        history: &Key,
        known: Option<&Node>,
        folders: &mut VecDeque<Key>,
    ) -> Content {
        // One that is in the index is measured there, once it has been listed.
        if known.is_some_and(|known| known.content == Content::Children) {
            return Content::Children;
        }
        if !self.history_fits(history) {
            self.keep_only_refs(history);
            return Content::Unsaved(Gap::LargeHistory);
        }
        // These were listed only for their refs.
        let inner = self.nodes.within(history).filter(|(_, node)| node.is_folder());
        folders.extend(inner.map(|(key, _)| key.clone()));
        Content::Children
    }

    fn history_limit(&self, dot_git: &Key) -> u64 {
        let Limits { history_size, total_size, .. } = self.scan.limits;
        if self.scan.is_named_history(dot_git) { total_size / 2 } else { history_size }
    }

    fn history_fits(&self, dot_git: &Key) -> bool {
        let (path, limit) = (dot_git.path(), self.history_limit(dot_git));
        // A large one is mostly told by a few packs.
        measure(&path.join("objects").join("pack"), limit) <= limit
            && measure(&path, limit) <= limit
    }

    /// Gives up the histories that have grown past their limit.
    pub(super) fn drop_large_histories(&mut self) {
        let mut changed: Vec<Key> = self.earlier.keys().filter_map(Key::git_folder).collect();
        changed.dedup();
        for history in changed {
            let files = self.nodes.within(&history).filter(|(_, node)| !node.is_folder());
            let size: u64 = files.map(|(_, node)| on_disk(node.size)).sum();
            let Some(node) = self.nodes.get(&history) else { continue };
            if node.content == Content::Children && size > self.history_limit(&history) {
                self.earlier.entry(history.clone()).or_insert_with(|| Some(node.clone()));
                self.update(&history, |node| node.content = Content::Unsaved(Gap::LargeHistory));
                self.keep_only_refs(&history);
            }
        }
    }

    fn keep_only_refs(&mut self, history: &Key) {
        let is_surplus = |key: &Key| !key.below(history).is_some_and(is_ref);
        self.nodes.0.extract_if(history.descendants(), |key, _| is_surplus(key)).for_each(drop);
        self.earlier.extract_if(history.descendants(), |key, _| is_surplus(key)).for_each(drop);
    }

    /// Each commit rewrites git's index, and an undo can have git make a new one.
    pub(super) fn is_large_git_index(&self, key: &Key, stat: &Stat) -> bool {
        stat.size > MAX_GIT_INDEX
            && key.bytes().ends_with(b"/.git/index")
            && !self.scan.is_named_history(key)
    }
}
