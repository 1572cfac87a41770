//! Finds the paths that may have changed. In a large project, this is most of a hook's time.

use super::Scanner;
use crate::key::Key;
use crate::node::Node;
use crate::parallel::flat_map_chunks;
use crate::stat::{Siblings, Stat};

/// A thread costs about as much as a hundred calls of `stat`.
const STATS_PER_TASK: usize = 512;

impl Scanner<'_> {
    /// Sorted, so that a folder comes before what is in it.
    pub(super) fn suspects(&self) -> Vec<Key> {
        let scan = self.scan;
        let known = || scan.scopes.iter().flat_map(|scope| self.nodes.within(scope));
        let is_left_out = |&(key, node): &(&Key, &Node)| {
            scan.is_quick && node.is_committed() && key.is_within(scan.root)
        };
        let mut suspects = changed(known().filter(|known| !is_left_out(known)));
        if scan.is_quick {
            let named = scan.named.iter().flat_map(|named| self.nodes.within(named));
            let beside = suspects.iter().flat_map(|folder| {
                let is_child = |(key, _): &(&Key, &Node)| key.split().0 == folder.bytes();
                self.nodes.within(folder).filter(is_child)
            });
            let more = changed(named.chain(beside).filter(is_left_out));
            suspects.extend(more);
        }
        suspects
            .extend(scan.scopes.iter().filter(|scope| self.nodes.get(scope).is_none()).cloned());
        if scan.is_held {
            let histories =
                known().filter(|(key, _)| key.name() == b".git" && scan.is_named_history(key));
            suspects.extend(histories.map(|(key, _)| key.clone()));
        }
        suspects.sort();
        suspects.dedup();
        suspects
    }
}

fn changed<'a>(nodes: impl Iterator<Item = (&'a Key, &'a Node)>) -> Vec<Key> {
    flat_map_chunks(&nodes.collect::<Vec<_>>(), STATS_PER_TASK, |chunk| {
        let mut siblings = Siblings::default();
        let mut changed = Vec::new();
        for &(key, node) in chunk {
            let stat = if node.is_folder() { Stat::of(key) } else { siblings.stat(key) };
            let is_same = matches!(stat, Ok(Some(stat)) if stat.stamp() == node.stamp);
            if node.recheck || !is_same {
                changed.push(key.clone());
            }
        }
        changed
    })
}
