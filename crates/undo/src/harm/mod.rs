//! Picks, from what a scan found changed, what a record must hold, and weighs it.

mod history;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use crate::git::{Git, dot_git};
use crate::index::Index;
use crate::key::Key;
use crate::node::Node;
use crate::objects::{ObjectId, Objects, starts_with};
use crate::owner::Owner;
use crate::record::{Harm, Taken};
use crate::refs::RefChanges;
use crate::scan::{Change, Scanned};
use crate::sqlite;
use crate::state::OpenCall;

const COMPRESSED: [&str; 6] = [".gz", ".bz2", ".xz", ".zst", ".lz4", ".br"];
const DATABASES: [&str; 4] = [".db", ".sqlite", ".sqlite3", ".duckdb"];
const PATCHES: [&str; 2] = [".patch", ".diff"];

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
        let mut taken = BTreeMap::new();
        let mut histories: BTreeMap<Key, Vec<&Change>> = BTreeMap::new();
        for change @ Change { key, before, after } in changes {
            if let Some(folder) = key.git_folder() {
                histories.entry(folder).or_default().push(change);
                continue;
            }
            let Some(before) = before else { continue };
            // What was committed is the person's to get back from git, and branches change often.
            let is_theirs_in_git = self.call.is_none() && before.copy().is_none();
            let is_mere_product =
                before.is_product && !self.may_have_lost_writing(key, before, after.as_ref());
            if !is_theirs_in_git && !is_mere_product {
                taken.insert(
                    key.clone(),
                    Taken::new(change, self.harm(key, before, after.as_ref())),
                );
            }
        }
        self.complete_databases(changes, &mut taken);
        let refs = RefChanges { objects, changes };
        for (folder, changes) in histories {
            taken.extend(self.taken_from_history(&folder, &changes, &refs));
        }
        taken
    }

    /// Whether a change to a product is worth a record. The growth of a log is not.
    fn may_have_lost_writing(&self, key: &Key, before: &Node, after: Option<&Node>) -> bool {
        let has_grown = after.is_some_and(|after| after.size > before.size);
        before.gap().is_none() && (!has_grown || self.is_named(key))
    }

    fn harm(&self, key: &Key, before: &Node, after: Option<&Node>) -> Harm {
        let Some(call) = self.call else { return Harm::Routine };
        let is_moved = before.id().is_some_and(|id| self.arrived.contains(&id))
            && after.is_none_or(|after| !after.has_content_of(before));
        let lives_on = || (is_moved && before.size > 0) || self.lives_on(key, before, after);
        if before.is_folder() || before.is_product || lives_on() {
            return Harm::Routine;
        }
        let is_emptied = after.is_none_or(|after| after.size == 0);
        if before.is_uncommitted_work()
            && (is_emptied || self.has_wiped_their_work(key, before, after))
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

    /// Whether the file was only appended to, or was compressed or unpacked beside itself.
    fn lives_on(&self, key: &Key, before: &Node, after: Option<&Node>) -> bool {
        if let Some(after) = after {
            return before.is_uncommitted_work()
                && after.kind == before.kind
                && after.size > before.size
                && before.id().is_some_and(|id| starts_with(key, id, before.size));
        }
        let changes = &self.scanned.changes;
        let is_new = |other: Key| {
            let found = changes.binary_search_by(|change| change.key.cmp(&other));
            let new = found.ok().map(|at| &changes[at]).filter(|change| change.before.is_none());
            new.and_then(|change| change.after.as_ref()).is_some_and(|node| node.size > 0)
        };
        COMPRESSED.iter().any(|suffix| {
            is_new(key.with_suffix(suffix)) || key.without_suffix(suffix).is_some_and(is_new)
        })
    }

    /// Whether a program has reset a file of the person's to its commit, or their database to next to nothing.
    fn has_wiped_their_work(&self, key: &Key, before: &Node, after: Option<&Node>) -> bool {
        let (Some(call), Some(after)) = (self.call, after) else { return false };
        let is_reset = if after.is_committed() {
            !call.named.iter().any(is_patch)
        } else {
            has_suffix(key, &DATABASES)
        };
        // In a call that commits, a hook or a filter may have changed what was committed.
        !call.is_held
            && is_reset
            && before.is_wiped_in(after)
            && self.index.is_their_work(key, before, call.turn)
            && self.newly_committed().is_empty()
    }

    fn harm_of_deleting(&self, key: &Key) -> Harm {
        if self.is_named(key) { Harm::Destroyed } else { Harm::Unforeseen }
    }

    fn is_named(&self, key: &Key) -> bool {
        self.named.iter().any(|named| key.enclosing(named).is_some())
    }

    /// Whether the call put the content in a commit or a stash.
    fn is_kept_elsewhere(&self, node: &Node) -> bool {
        node.id().is_some_and(|id| self.newly_committed().contains(&id))
    }

    fn newly_committed(&self) -> &HashSet<ObjectId> {
        self.newly_committed.get_or_init(|| {
            let since = self.call.map_or(0, |call| call.time.saturating_sub(1));
            let roots = self.index.repositories.keys();
            roots.flat_map(|root| Git(&dot_git(root)).committed_since(since)).collect()
        })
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
        let existed = |key: &Key| taken.get(key).is_some_and(|taken| taken.before.is_some());
        let is_new = |key: &&Key| !sqlite::family(key).iter().any(existed);
        for key in taken.keys().filter(is_new).cloned().collect::<Vec<_>>() {
            taken.remove(&key);
        }
    }
}

/// Whether it is the log of a database that is still there. `SQLite` makes and removes those itself.
fn is_transient(key: &Key, index: &Index) -> bool {
    let (database, suffix) = sqlite::database(key);
    !suffix.is_empty() && index.nodes.get(&database).is_some()
}

fn is_patch(key: &Key) -> bool {
    has_suffix(key, &PATCHES) && key.path().metadata().is_ok_and(|file| file.len() > 0)
}

fn has_suffix(key: &Key, suffixes: &[&str]) -> bool {
    suffixes.iter().any(|suffix| key.name().ends_with(suffix.as_bytes()))
}
