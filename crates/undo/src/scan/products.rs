//! Picks the products that are saved all the same, since a person may have written them.
//!
//! Their loss is never held or told, so a wrong guess about one costs only a copy.

use std::collections::VecDeque;

use handrail_commands::{is_surely_product, may_be_written_by_hand};

use super::Scanner;
use crate::files;
use crate::key::Key;
use crate::node::Node;
use crate::stat::{Kind, Stat};

/// So many are saved for their names, and so many more for a call that names them.
const MAX_FILES: usize = 200;
/// A log that a running program fills soon outgrows this, and is then no longer copied at each call.
const MAX_UNNAMED_SIZE: u64 = 64 << 10;
const MAX_NAMED_SIZE: u64 = 256 << 10;
/// How many paths are looked at in the folders that a call names.
const MAX_VISITED: usize = 2000;

impl Scanner<'_> {
    /// Whether a product that the scan has come to is saved.
    pub(super) fn saves_product(&mut self, key: &Key, stat: &Stat, known: Option<&Node>) -> bool {
        if stat.kind != Kind::File {
            return false;
        }
        if let Some(known) = known
            && (known.stamp == stat.stamp() || key.enclosing(self.scan.named).is_some())
        {
            return stat.size <= MAX_NAMED_SIZE;
        }
        if stat.size > MAX_UNNAMED_SIZE || !is_doubtful(key) {
            return false;
        }
        let nodes = &self.nodes.0;
        let count = self.doubtful_products.get_or_insert_with(|| {
            nodes.iter().filter(|(key, node)| node.is_product && is_doubtful(key)).count()
        });
        *count += 1;
        *count <= MAX_FILES
    }

    /// Adds the small products at or under the paths that the call names, the nearest first.
    pub(super) fn add_named_products(&mut self) {
        // What there was no time to list may be work.
        if !self.found.unlisted.is_empty() {
            return;
        }
        let is_scanned = |key: &&Key| key.enclosing(self.scan.scopes).is_some();
        let mut pending: VecDeque<Key> =
            self.scan.named.iter().filter(is_scanned).cloned().collect();
        let mut added = 0;
        for _ in 0..MAX_VISITED {
            let Some(key) = pending.pop_front() else { return };
            let is_left_out = is_surely_product(&String::from_utf8_lossy(key.name()))
                || key.name() == b".git"
                || key == *self.scan.excluded;
            let is_indexed_file = self.nodes.get(&key).is_some_and(|node| !node.is_folder());
            if is_left_out || is_indexed_file {
                continue;
            }
            let Ok(Some(stat)) = Stat::of(&key) else { continue };
            if stat.kind == Kind::Folder {
                pending
                    .extend(files::children(&key.path()).take(MAX_VISITED).map(|it| Key::new(&it)));
            } else if stat.size <= MAX_NAMED_SIZE
                && added < MAX_FILES
                && self.is_or_lies_in_product(&key, &stat)
            {
                added += 1;
                self.earlier.entry(key.clone()).or_insert(None);
                self.nodes.0.insert(key, Node { is_product: true, ..Node::new(&stat) });
            }
        }
    }

    fn is_or_lies_in_product(&mut self, key: &Key, stat: &Stat) -> bool {
        key.parent().is_some_and(|folder| self.nodes.get(&folder).is_none())
            || self.is_product(key, stat)
    }
}

fn is_doubtful(key: &Key) -> bool {
    may_be_written_by_hand(&String::from_utf8_lossy(key.name()))
}
