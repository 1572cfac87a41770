//! Picks what a record must hold of the changes in one `.git` folder.
//!
//! Git keeps its own log of commits and the like, so most of them need no record.

use super::Assessment;
use crate::git::Git;
use crate::key::Key;
use crate::links::is_object_file;
use crate::node::Node;
use crate::record::{Harm, Origin, Taken};
use crate::refs::{RefChanges, is_ref};
use crate::scan::Change;

impl Assessment<'_> {
    /// `changes` are those at and below the `.git` at `folder`, sorted.
    pub(super) fn taken_from_history(
        &self,
        folder: &Key,
        changes: &[&Change],
        refs: &RefChanges<'_>,
    ) -> Vec<(Key, Taken)> {
        let deletion = changes.first().filter(|it| it.key == *folder && it.after.is_none());
        // In a linked work tree or a submodule, `.git` is a file that only points to the history.
        if let Some(deletion) = deletion
            && deletion.before.as_ref().is_some_and(|before| !before.is_folder())
        {
            return vec![(folder.clone(), Taken::new(deletion, Harm::Routine))];
        }
        let has_lost_objects = changes.iter().any(|change| loses_objects(change));
        let has_lost_any = has_lost_objects || changes.iter().any(|it| it.after.is_none());
        let is_lost =
            deletion.is_some() || (has_lost_any && self.has_lost_head(folder, has_lost_objects));
        let taken = if is_lost {
            let node = deletion.map_or(self.index.nodes.get(folder), |it| it.before.as_ref());
            let is_saved = has_lost_objects || node.and_then(Node::gap).is_none();
            self.whole_history(folder, changes, refs, is_saved)
        } else {
            self.parts_of_history(folder, changes, refs)
        };
        taken
            .into_iter()
            .map(|(change, harm)| (change.key.clone(), Taken::new(change, harm)))
            .collect()
    }

    /// Whether the commit that was checked out is gone, or a part of it. Objects also go when git
    /// packs them, so only git can tell.
    fn has_lost_head(&self, folder: &Key, has_lost_objects: bool) -> bool {
        let Some(root) = folder.parent() else { return false };
        let path = folder.path();
        let moved = self.scanned.moved_heads.iter().find(|head| head.root == root);
        let head = match moved {
            Some(moved) => moved.from,
            None => self.index.repositories.get(&root).and_then(|repository| repository.head),
        };
        let Some(head) = head else { return false };
        if has_lost_objects {
            !Git(&path).has_all_of(head)
        } else {
            moved.is_some() && !Git(&path).has(head)
        }
    }

    fn whole_history<'c>(
        &self,
        folder: &Key,
        changes: &[&'c Change],
        refs: &RefChanges<'c>,
        is_saved: bool,
    ) -> Vec<(&'c Change, Harm)> {
        // Of a history that is not saved there are only the refs, which mean nothing without it.
        let is_worth_keeping =
            |it: &&Change| it.before.is_some() && (is_saved || it.key == *folder);
        let lost = changes.iter().copied().filter(is_worth_keeping);
        let mut taken: Vec<_> = lost.map(|it| (it, self.harm_of_deleting(&it.key))).collect();
        if is_saved {
            taken.extend(refs.hiding_packed(folder).into_iter().map(|it| (it, Harm::Routine)));
        }
        taken
    }

    fn parts_of_history<'c>(
        &self,
        folder: &Key,
        changes: &[&'c Change],
        refs: &RefChanges<'_>,
    ) -> Vec<(&'c Change, Harm)> {
        let Some(call) = self.call else { return Vec::new() };
        let is_saved_ref = |change: &&Change| {
            // A tag's own file goes when git packs it, and the old `packed-refs` does not have it.
            let is_any_ref = |name: &[u8]| {
                is_ref(name) || (name.starts_with(b"refs/") && change.after.is_none())
            };
            change.key.below(folder).is_some_and(is_any_ref)
                && change.before.as_ref().and_then(Node::id).is_some()
        };
        let weighed: Vec<(&Change, Option<Harm>)> = changes
            .iter()
            .copied()
            .filter(is_saved_ref)
            .map(|it| (it, refs.harm(folder, it)))
            .collect();
        let has_dropped_refs = weighed.iter().any(|(_, harm)| harm.is_some());

        let mut taken = Vec::new();
        let worst = if call.is_held { Harm::Destroyed } else { Harm::Unforeseen };
        for (change, harm) in weighed {
            if has_dropped_refs && !refs.only_moves_branches(folder, change) {
                taken.push((change, harm.unwrap_or(Harm::Routine).min(worst)));
            }
        }
        for change in changes {
            let Some(before) = &change.before else { continue };
            // The refs that are put back need their commits, even if those were pruned.
            let is_pruned = has_dropped_refs && loses_objects(change);
            if is_pruned || (self.has_dropped_staged(&change.key) && before.id().is_some()) {
                taken.push((change, Harm::Routine));
            } else if matches!(call.origin, Origin::Undo(_)) {
                taken.push((change, self.harm(&change.key, before, change.after.as_ref())));
            }
        }
        taken
    }

    /// Whether `key` is a git index that named a version which is nowhere else.
    fn has_dropped_staged(&self, key: &Key) -> bool {
        self.scanned.unstaged.iter().any(|root| key.below(root) == Some(b".git/index"))
    }
}

/// Whether a change is the end of a saved object, or of a set of links to some.
fn loses_objects(change: &Change) -> bool {
    let Some(before) = &change.before else { return false };
    before.links().is_some() || (change.after.is_none() && is_object_file(change.key.name()))
}
