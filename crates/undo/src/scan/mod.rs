//! Brings the index up to date with the disk, and finds what has changed.
//!
//! A thorough scan is one `stat` for each path in the index, on all cores. A folder is listed only
//! if its own stamp has changed, and git is asked only about what has changed.

mod history;
mod products;
mod save;
mod suspects;
mod walk;

use std::collections::BTreeMap;
use std::mem;
use std::time::Instant;

use crate::Limits;
use crate::files::{on_disk, own_size};
use crate::git::{Look, Repositories};
use crate::index::{Index, Nodes};
use crate::key::Key;
use crate::node::{Content, Gap, Node};
use crate::objects::{ObjectId, Objects};

/// Reading so many bytes of files again costs less than storing the index to say that there is no need.
const CHEAP_TO_RECHECK: u64 = 64 << 10;

/// One path, before and after something changed it.
#[derive(Debug)]
pub(crate) struct Change {
    pub key: Key,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

/// A repository that is at another commit than before.
#[derive(Debug)]
pub(crate) struct MovedHead {
    pub root: Key,
    pub from: Option<ObjectId>,
}

/// What to scan, and how.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scan<'a> {
    /// The paths to look at, with all that is in them. Sorted, and none lies within another.
    pub scopes: &'a [Key],
    /// The paths that the call names, which are saved first. Sorted.
    pub named: &'a [Key],
    /// The call needs a person's yes, so a history that it names is saved even if it is large.
    pub is_held: bool,
    /// The project's root.
    pub root: &'a Key,
    /// Handrail's own folder, which may lie in the project.
    pub excluded: &'a Key,
    /// Where copies go. With none, contents are only identified.
    pub objects: Option<&'a Objects>,
    /// Also save what earlier scans could not.
    pub catches_up: bool,
    /// Leave out the project's committed files, unless they are named or their folder has changed.
    /// What is missed is a rewrite in place, which loses nothing, and which the next scan finds.
    pub is_quick: bool,
    pub limits: Limits,
}

/// What a scan found.
#[derive(Debug, Default)]
pub(crate) struct Scanned {
    /// Sorted by path.
    pub changes: Vec<Change>,
    pub moved_heads: Vec<MovedHead>,
    /// The uncommitted work that has been committed unchanged, with its nodes from before.
    pub committed: Vec<(Key, Node)>,
    /// The work trees in which a version that was only staged is no longer.
    pub unstaged: Vec<Key>,
    /// Something was staged, committed or checked out since the last scan.
    pub git_changed: bool,
    /// The folders that there was no time to list.
    pub unlisted: Vec<Key>,
    /// What is not saved, and was not already unsaved for the same reason.
    pub new_gaps: Vec<(Gap, Key)>,
    /// The index differs from the stored one.
    pub index_changed: bool,
    pub files_copied: usize,
    pub bytes_copied: u64,
}

impl Scan<'_> {
    /// Whether a person is asked about deleting the `.git` at `folder`, or a part of it.
    fn is_named_history(&self, folder: &Key) -> bool {
        let is_near = |named: &Key| folder.is_within(named) || named.is_within(folder);
        self.is_held && self.named.iter().any(is_near)
    }

    pub fn run(self, index: &mut Index, early_look: Option<Look>) -> Scanned {
        let mut scanner = Scanner {
            scan: self,
            nodes: &mut index.nodes,
            git: Repositories::new(mem::take(&mut index.repositories), early_look),
            deadline: Instant::now() + self.limits.time,
            earlier: BTreeMap::new(),
            doubtful_products: None,
            found: Scanned::default(),
        };
        let suspects = scanner.suspects();
        scanner.visit_all(suspects);
        scanner.settle_histories();
        if self.catches_up {
            scanner.add_named_products();
        }
        scanner.follow_git();
        scanner.save();
        scanner.compare();
        index.repositories = scanner.git.into_known();
        scanner.found
    }
}

struct Scanner<'a> {
    scan: Scan<'a>,
    nodes: &'a mut Nodes,
    git: Repositories,
    deadline: Instant,
    /// What the index held for each path that this scan has visited.
    earlier: BTreeMap<Key, Option<Node>>,
    /// How many products are saved for their names, once they have been counted.
    doubtful_products: Option<usize>,
    found: Scanned,
}

impl Scanner<'_> {
    /// Follows commits, resets and the like, which change what is committed without touching a file.
    fn follow_git(&mut self) {
        let mut uncommitted = Vec::new();
        for (root, old) in self.git.update() {
            self.found.git_changed = true;
            if self.git.head(&root) != old.head {
                self.found.moved_heads.push(MovedHead { root: root.clone(), from: old.head });
            } else if self
                .git
                .unstaged(&root, &old)
                .any(|(key, id)| self.node_before(&key).and_then(Node::id) != Some(id))
            {
                self.found.unstaged.push(root.clone());
            }
            for (key, node) in self.git.unsettled(&root, self.nodes) {
                node.is_product = node.is_product && !self.git.tracks(key);
                let stat = if node.is_committed() { None } else { node.stat_if_unchanged(key) };
                match self.git.committed(key, stat.as_ref()) {
                    Some(file) if file.is_certain || node.id() == Some(file.id) => {
                        self.earlier.entry(key.clone()).or_insert_with(|| Some(node.clone()));
                        node.content = Content::Committed(file.id);
                    }
                    _ if node.is_committed() => uncommitted.push(key.clone()),
                    _ => {}
                }
            }
        }
        self.visit_all(uncommitted);
    }

    /// What a path was at the last scan.
    fn node_before(&self, key: &Key) -> Option<&Node> {
        self.earlier.get(key).map_or(self.nodes.get(key), Option::as_ref)
    }

    fn compare(&mut self) {
        let mut rechecked = 0;
        for (key, before) in mem::take(&mut self.earlier) {
            let mut after = self.nodes.0.get_mut(&key);
            if let (Some(before), Some(after)) = (&before, after.as_deref_mut()) {
                keep_copy(before, after);
            }
            if let Some(gap) = after.as_deref().and_then(Node::gap)
                && before.as_ref().and_then(Node::gap) != Some(gap)
                && after.as_ref().is_some_and(|after| !after.is_product)
            {
                self.found.new_gaps.push((gap, key.clone()));
            }
            match (&before, after) {
                (None, None) => {}
                (Some(before), Some(after)) if is_unchanged(before, after) => {
                    after.author.clone_from(&before.author);
                    if before.is_uncommitted_work() && after.is_committed() {
                        self.found.committed.push((key, before.clone()));
                    }
                    if *before == (Node { recheck: true, ..after.clone() }) {
                        rechecked += on_disk(after.size);
                    } else if before != after {
                        self.found.index_changed = true;
                    }
                }
                (_, after) => {
                    self.found.index_changed = true;
                    // Links begin to take room when git's own names for the files are gone.
                    if let Some(id) = before.as_ref().and_then(Node::links)
                        && let Some(objects) = self.scan.objects
                    {
                        self.found.bytes_copied += own_size(&objects.path(id));
                    }
                    self.found.changes.push(Change { key, before, after: after.cloned() });
                }
            }
        }
        self.found.index_changed |= self.found.git_changed || rechecked > CHEAP_TO_RECHECK;
    }
}

/// A file that was only read again to be sure keeps its copy if that reading failed, as it does
/// when a parallel call deletes the file.
fn keep_copy(before: &Node, after: &mut Node) {
    let was_read_again = before.recheck && before.stamp == after.stamp;
    if was_read_again && before.id().is_some() && after.gap().is_some() {
        after.content = before.content;
        after.recheck = true;
    }
}

/// A file that git converts has one id when it is committed and another when it is not.
fn is_unchanged(before: &Node, after: &Node) -> bool {
    let is_untouched = !before.is_folder() && !before.recheck && before.stamp == after.stamp;
    is_untouched || before.is_same_as(after)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_copy_outlasts_a_scan_that_cannot_read_the_file_again() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("notes.md");
        fs::write(&file, "draft").unwrap();
        let scopes = [Key::new(&file)];
        let mut scan = Scan {
            scopes: &scopes,
            named: &[],
            is_held: false,
            root: &Key::new(folder.path()),
            excluded: &Key::new(&folder.path().join("state")),
            objects: None,
            catches_up: true,
            is_quick: false,
            limits: Limits {
                file_size: 100,
                history_size: 0,
                total_size: 1 << 20,
                age: Duration::ZERO,
                time: Duration::from_hours(1),
            },
        };
        let mut index = Index::default();
        scan.run(&mut index, None);
        index.nodes.0.get_mut(&scopes[0]).unwrap().recheck = true;

        scan.limits.time = Duration::ZERO;
        scan.run(&mut index, None);
        assert_eq!(index.nodes.0[&scopes[0]].content, Content::Saved(ObjectId::of(b"draft")));
    }
}
