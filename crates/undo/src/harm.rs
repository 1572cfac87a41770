//! Picks, from what a scan found changed, what a record must hold, and weighs it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::git::{Git, dot_git};
use crate::index::Index;
use crate::key::Key;
use crate::links::is_object_file;
use crate::node::{Content, Node};
use crate::objects::{ObjectId, Objects};
use crate::owner::Owner;
use crate::record::{Harm, Origin, Taken};
use crate::refs::{RefChanges, is_ref};
use crate::scan::{Change, Scanned};
use crate::sqlite;
use crate::state::OpenCall;

/// The changes of one scan, seen as the work of one call.
pub(crate) struct Assessment<'a> {
    index: &'a Index,
    scanned: &'a Scanned,
    /// None if no call was running.
    call: Option<&'a OpenCall>,
    /// The paths that running calls name.
    named: Vec<&'a [Key]>,
    /// The contents that the changed paths now have.
    arrived: HashSet<ObjectId>,
    newly_committed: OnceCell<HashSet<ObjectId>>,
}

impl<'a> Assessment<'a> {
    pub fn new(
        index: &'a Index,
        scanned: &'a Scanned,
        call: Option<&'a OpenCall>,
        running: &'a [OpenCall],
    ) -> Self {
        let after = scanned.changes.iter().filter_map(|change| change.after.as_ref());
        // Another call may be running beside this one, unless it was declined or interrupted.
        let may_run = |other: &&OpenCall| !other.is_held && !other.is_overdue;
        let callers = running.iter().filter(may_run).chain(call);
        Self {
            index,
            scanned,
            call,
            named: callers.map(|call| call.named.as_slice()).collect(),
            arrived: after.filter_map(Node::id).collect(),
            newly_committed: OnceCell::new(),
        }
    }

    pub fn taken(&self, changes: &[&Change], objects: &Objects) -> BTreeMap<Key, Taken> {
        let lost_histories = self.lost_histories(changes);
        let is_undo = self.call.is_some_and(|call| matches!(call.origin, Origin::Undo(_)));
        let mut taken = self.dropped_refs(changes, objects, &lost_histories);
        let with_dropped_refs: HashSet<Key> = taken.keys().filter_map(Key::git_folder).collect();
        for change @ Change { key, before, after } in changes {
            let Some(old) = before else { continue };
            let harm = match key.git_folder() {
                Some(folder) if lost_histories.contains_key(&folder) => {
                    // Of a large history only the refs are saved, which mean nothing without it.
                    if *key != folder && !lost_histories[&folder] {
                        continue;
                    }
                    self.harm_of_deleting(key)
                }
                // The refs that are put back need their commits, even if those were pruned.
                Some(folder) if with_dropped_refs.contains(&folder) && loses_objects(change) => {
                    Harm::Routine
                }
                Some(_) if self.has_dropped_staged(key) && old.id().is_some() => Harm::Routine,
                // Git keeps its own log of commits and the like.
                Some(_) if !is_undo => continue,
                // What was committed is the person's to get back from git, and branches change often.
                None if self.call.is_none() && !matches!(old.content, Content::Saved(_)) => {
                    continue;
                }
                None if old.is_product && !self.may_have_lost_writing(key, old, after.as_ref()) => {
                    continue;
                }
                _ => self.harm(key, old, after.as_ref()),
            };
            taken.insert(key.clone(), Taken { before: before.clone(), after: after.clone(), harm });
        }
        self.complete_databases(changes, &mut taken);
        let refs = RefChanges { objects, changes };
        for (folder, _) in lost_histories.iter().filter(|(_, is_saved)| **is_saved) {
            for Change { key, after, .. } in refs.hiding_packed(folder) {
                let created = Taken { before: None, after: after.clone(), harm: Harm::Routine };
                taken.insert(key.clone(), created);
            }
        }
        taken
    }

    /// Whether `key` is a git index that named a version which is nowhere else.
    fn has_dropped_staged(&self, key: &Key) -> bool {
        self.call.is_some()
            && self.scanned.unstaged.iter().any(|root| key.below(root) == Some(b".git/index"))
    }

    /// Whether a change to a product is worth a record. The growth of a log is not.
    fn may_have_lost_writing(&self, key: &Key, before: &Node, after: Option<&Node>) -> bool {
        let has_grown = after.is_some_and(|after| after.size > before.size);
        before.gap().is_none() && (!has_grown || self.is_named(key))
    }

    /// The changed refs of each repository in which the call dropped a branch or a stash entry.
    fn dropped_refs(
        &self,
        changes: &[&Change],
        objects: &Objects,
        lost_histories: &HashMap<Key, bool>,
    ) -> BTreeMap<Key, Taken> {
        let Some(call) = self.call else { return BTreeMap::new() };
        let mut taken = BTreeMap::new();
        let mut damaged = HashSet::new();
        let refs = RefChanges { objects, changes };
        for change @ Change { key, before, after } in changes {
            let Some(folder) = key.git_folder() else { continue };
            let Some(name) = key.below(&folder) else { continue };
            // A tag's own file goes when git packs it, and the old `packed-refs` does not have it.
            let is_any_ref = is_ref(name) || (name.starts_with(b"refs/") && after.is_none());
            let is_saved = before.as_ref().is_some_and(|before| before.id().is_some());
            if !is_any_ref || !is_saved || lost_histories.contains_key(&folder) {
                continue;
            }
            let harm = refs.harm(&folder, change);
            if harm.is_some() {
                damaged.insert(folder.clone());
            }
            let worst = if call.is_held { Harm::Destroyed } else { Harm::Unforeseen };
            let harm = harm.unwrap_or(Harm::Routine).min(worst);
            if !refs.only_moves_branches(&folder, change) {
                taken.insert(
                    key.clone(),
                    Taken { before: before.clone(), after: after.clone(), harm },
                );
            }
        }
        taken.retain(|key, _| key.git_folder().is_some_and(|folder| damaged.contains(&folder)));
        taken
    }

    fn harm(&self, key: &Key, before: &Node, after: Option<&Node>) -> Harm {
        let Some(call) = self.call else { return Harm::Routine };
        let is_moved = before.id().is_some_and(|id| self.arrived.contains(&id))
            && after.is_none_or(|after| !after.has_content_of(before));
        if before.is_folder() || before.is_product || (is_moved && before.size > 0) {
            return Harm::Routine;
        }
        let is_emptied = after.is_none_or(|after| after.size == 0);
        if before.is_uncommitted_work()
            && is_emptied
            && !is_transient(key, self.index)
            && self.harm_of_deleting(key) == Harm::Unforeseen
            && !self.is_kept_elsewhere(before)
        {
            return Harm::Unforeseen;
        }
        let is_checked_out = before.is_committed()
            && self.scanned.moved_heads.iter().any(|head| {
                key.is_within(&head.root) && self.index.repositories.contains_key(&head.root)
            });
        let is_own = !before.is_committed()
            && call.turn.is_some_and(|turn| self.index.owner(before, turn) != Owner::Person);
        if is_checked_out || is_own || (call.only_edits && !is_emptied) {
            Harm::Routine
        } else {
            Harm::Destroyed
        }
    }

    fn harm_of_deleting(&self, key: &Key) -> Harm {
        if self.is_named(key) { Harm::Destroyed } else { Harm::Unforeseen }
    }

    fn is_named(&self, key: &Key) -> bool {
        self.named.iter().any(|named| key.enclosing(named).is_some())
    }

    /// Whether the call put the content in a commit or a stash.
    fn is_kept_elsewhere(&self, node: &Node) -> bool {
        let committed = self.newly_committed.get_or_init(|| {
            let since = self.call.map_or(0, |call| call.time.saturating_sub(1));
            let roots = self.index.repositories.keys();
            roots.flat_map(|root| Git(&dot_git(root)).committed_since(since)).collect()
        });
        node.id().is_some_and(|id| committed.contains(&id))
    }

    /// The `.git` folders that are gone, or that have lost a part of the commit that was checked
    /// out, each with whether it was saved.
    fn lost_histories(&self, changes: &[&Change]) -> HashMap<Key, bool> {
        let mut lost = HashMap::new();
        // Those from which something has gone, each with whether objects have.
        let mut doubtful: HashMap<Key, bool> = HashMap::new();
        for change in changes.iter().filter(|it| it.after.is_none() || loses_objects(it)) {
            let Some(folder) = change.key.git_folder() else { continue };
            if folder == change.key {
                lost.insert(folder, change.before.as_ref().and_then(Node::gap).is_none());
            } else {
                *doubtful.entry(folder).or_default() |= loses_objects(change);
            }
        }
        for (folder, has_lost_objects) in doubtful {
            if !lost.contains_key(&folder) && self.has_lost_head(&folder, has_lost_objects) {
                let is_saved = self.index.nodes.get(&folder).and_then(Node::gap).is_none();
                lost.insert(folder, is_saved || has_lost_objects);
            }
        }
        lost
    }

    /// Objects also go when git packs them, so only git can tell.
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

    /// Adds the other files of each database of which one was taken, as they were at that moment.
    fn complete_databases(&self, changes: &[&Change], taken: &mut BTreeMap<Key, Taken>) {
        let created = changes.iter().filter(|change| change.before.is_none());
        let logs = created.map(|change| &change.key).filter(|key| is_transient(key, self.index));
        let relatives: Vec<Key> = taken.keys().chain(logs).flat_map(sqlite::family).collect();
        for key in relatives {
            let after = self.index.nodes.get(&key).cloned();
            let before = match changes.binary_search_by(|change| change.key.cmp(&key)) {
                Ok(at) => changes[at].before.clone(),
                Err(_) => after.clone(),
            };
            if before.is_some() || after.is_some() {
                taken.entry(key).or_insert(Taken { before, after, harm: Harm::Routine });
            }
        }
        // A database that the call created took nothing.
        let is_new = |key: &Key, taken: &BTreeMap<Key, Taken>| {
            sqlite::family(key).iter().all(|key| taken.get(key).is_none_or(|t| t.before.is_none()))
        };
        let new: Vec<Key> = taken.keys().filter(|key| is_new(key, taken)).cloned().collect();
        for key in new {
            taken.remove(&key);
        }
    }
}

/// Whether a change in a `.git` folder is the end of a saved object, or of a set of links to some.
fn loses_objects(change: &Change) -> bool {
    let Some(before) = &change.before else { return false };
    before.links().is_some() || (change.after.is_none() && is_object_file(change.key.name()))
}

/// Whether it is the log of a database that is still there. `SQLite` makes and removes those itself.
fn is_transient(key: &Key, index: &Index) -> bool {
    let (database, suffix) = sqlite::database(key);
    !suffix.is_empty() && index.nodes.get(&database).is_some()
}
