//! Finds the stash entries and branches that a call has dropped.
//!
//! Git keeps their commits for weeks, so putting back the few files that name them is enough.

use std::collections::HashSet;

use handrail_commands::{Count, Machine};
use handrail_machine::LocalMachine;

use crate::git::Git;
use crate::key::Key;
use crate::node::Node;
use crate::objects::{ObjectId, Objects};
use crate::record::Harm;
use crate::scan::Change;

const STASH_LOG: &[u8] = b"logs/refs/stash";
const PACKED: &[u8] = b"packed-refs";
const BRANCHES: &str = "refs/heads/";
/// Git is asked about so many. Any further ones are taken to be lost.
const MAX_ASKED: usize = 8;

/// Whether a path within a `.git` folder names branches or stash entries, or leads to one that does.
pub(crate) fn is_ref(name: &[u8]) -> bool {
    let logged = name.strip_prefix(b"logs/").unwrap_or(name);
    matches!(logged, PACKED | b"logs" | b"refs" | b"refs/stash" | b"refs/heads")
        || logged.starts_with(BRANCHES.as_bytes())
}

/// The changes of one call, as far as they concern refs.
pub(crate) struct RefChanges<'a> {
    pub objects: &'a Objects,
    /// Sorted by path.
    pub changes: &'a [&'a Change],
}

impl<'a> RefChanges<'a> {
    /// What a change in the `.git` at `folder` has dropped, if anything: it is unforeseen if no
    /// branch and no file has its content now.
    pub fn harm(&self, folder: &Key, change: &Change) -> Option<Harm> {
        let name = change.key.below(folder)?;
        let root = folder.parent()?;
        let machine = LocalMachine::default();
        let git = || machine.git(&root.path());
        let is_lost = if name == STASH_LOG {
            let entries = self.dropped(change, |line| line.split(' ').nth(1))?;
            let is_applied = |id: &String| {
                self.has_changed_files_of(folder, id)
                    || git().and_then(|git| git.is_stash_applied(id)) == Ok(true)
            };
            entries.len() > MAX_ASKED || !entries.iter().all(is_applied)
        } else {
            let tips = self.dropped_branches(name, change)?;
            let is_kept = |id: &String| {
                git().and_then(|git| git.count(Count::Unnamed(id))) == Ok(0)
                    && ObjectId::parse(id.as_bytes()).is_none_or(|id| Git(&folder.path()).has(id))
            };
            if tips.len() <= MAX_ASKED && tips.iter().all(is_kept) {
                return None;
            }
            true
        };
        Some(if is_lost { Harm::Unforeseen } else { Harm::Routine })
    }

    /// Whether a file still names every branch that it did. Putting it back would only set those
    /// back, and drop the refs that have been packed since.
    pub fn only_moves_branches(&self, folder: &Key, change: &Change) -> bool {
        let Some(name) = change.key.below(folder) else { return false };
        if name == PACKED {
            return self.dropped_branches(name, change).is_none();
        }
        let logged = name.strip_prefix(b"logs/").unwrap_or(name);
        change.after.is_some() && logged.starts_with(BRANCHES.as_bytes())
    }

    /// The branch files that the call created in the `.git` at `folder`, and that would hide the
    /// branches of their names in the `packed-refs` from before the call.
    pub fn hiding_packed(&self, folder: &Key) -> Vec<&'a Change> {
        let packed = self.changes.iter().find(|change| change.key.below(folder) == Some(PACKED));
        let packed = packed.and_then(|it| self.text(it.before.as_ref())).unwrap_or_default();
        let names: HashSet<&[u8]> =
            packed.lines().filter_map(|line| line.split(' ').nth(1)).map(str::as_bytes).collect();
        let is_packed =
            |it: &&Change| it.key.below(folder).is_some_and(|name| names.contains(name));
        self.changes.iter().copied().filter(|it| it.before.is_none()).filter(is_packed).collect()
    }

    /// The last commits of the branches that a file no longer names.
    fn dropped_branches(&self, name: &[u8], change: &Change) -> Option<Vec<String>> {
        if name == PACKED {
            let names = self.dropped(change, |line| {
                line.split(' ').nth(1).filter(|name| name.starts_with(BRANCHES))
            })?;
            let before = self.text(change.before.as_ref())?;
            let lines = before.lines().filter_map(|line| line.split_once(' '));
            let dropped = lines.filter(|(_, name)| names.iter().any(|dropped| dropped == name));
            Some(dropped.map(|(id, _)| id.to_owned()).collect())
        } else if name.starts_with(BRANCHES.as_bytes()) && change.after.is_none() {
            self.dropped(change, |line| Some(line))
        } else {
            None
        }
    }

    /// What `field` picks from the lines that a file had before a change, and not from those after.
    fn dropped(&self, change: &Change, field: fn(&str) -> Option<&str>) -> Option<Vec<String>> {
        let (before, after) =
            (self.text(change.before.as_ref())?, self.text(change.after.as_ref())?);
        let kept: HashSet<&str> = after.lines().filter_map(field).collect();
        let dropped = before.lines().filter_map(field).filter(|field| !kept.contains(field));
        let dropped: Vec<String> = dropped.map(str::to_owned).collect();
        (!dropped.is_empty()).then_some(dropped)
    }

    /// Whether the call wrote to a file of a stash entry, as one that pops it does.
    fn has_changed_files_of(&self, folder: &Key, entry: &str) -> bool {
        let Some(root) = folder.parent() else { return false };
        let names = Git(&folder.path()).stashed(entry);
        let mut written = self.changes.iter().filter_map(|change| change.key.below(&root));
        written.any(|name| names.contains(name))
    }

    /// Empty for a file that is not there.
    fn text(&self, node: Option<&Node>) -> Option<String> {
        let Some(node) = node else { return Some(String::new()) };
        let mut bytes = Vec::new();
        self.objects.read(node.copy()?, node.size, &mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
