//! Finds out where each changed file's content can be had, and copies it if that is nowhere.

use std::time::Instant;

use super::Scanner;
use crate::files::on_disk;
use crate::git::CommittedFile;
use crate::key::Key;
use crate::limits::Room;
use crate::node::{Content, Gap, Node};
use crate::objects::{self, ObjectId, Objects};
use crate::parallel::flat_map_chunks;
use crate::sqlite;
use crate::stat::free_space;

const FILES_PER_TASK: usize = 8;

/// A file that must be read.
struct Job {
    key: Key,
    node: Node,
    /// What git holds for it.
    committed: Option<ObjectId>,
    /// What it held before, if that had the same size.
    earlier: Option<ObjectId>,
}

impl Scanner<'_> {
    pub(super) fn save(&mut self) {
        let jobs = self.jobs();
        let (objects, deadline) = (self.scan.objects, self.deadline);
        let done = flat_map_chunks(&jobs, FILES_PER_TASK, |jobs| {
            let run = |job| (job, Job::run(job, objects, deadline));
            jobs.iter().map(run).collect()
        });
        for (job, result) in done {
            let mut content = result.unwrap_or_else(Content::Unsaved);
            if let Content::Saved(id) = content {
                if job.earlier != Some(id) {
                    let is_work = !job.node.is_product && job.key.git_folder().is_none();
                    self.found.files_copied += usize::from(is_work);
                    self.found.bytes_copied += on_disk(job.node.size);
                }
                if !self.is_at_rest(&job.key) {
                    content = Content::Unsaved(Gap::Busy);
                }
            }
            self.set_content(&job.key, content);
        }
    }

    /// Settles what can be settled without reading, and returns the rest, the most urgent first.
    fn jobs(&mut self) -> Vec<Job> {
        let mut unsaved = self.unsaved();
        if unsaved.is_empty() {
            return Vec::new();
        }
        let named = self.scan.named;
        unsaved.sort_by_cached_key(|(key, node)| {
            let is_named = key.enclosing(named).is_some();
            (node.is_product, !is_named, key.git_folder().is_some(), node.size)
        });
        let folder = self.scan.objects.and_then(|objects| objects.0.parent());
        let mut room = Room {
            limits: self.scan.limits,
            used: self.nodes.saved_size(),
            free_on_disk: folder.and_then(free_space),
        };
        let mut jobs = Vec::new();
        for (key, node) in unsaved {
            let committed = self.committed(&key, &node);
            if let Some(file) = committed.filter(|file| file.is_certain) {
                self.set_content(&key, Content::Committed(file.id));
            } else if let Err(gap) = room.take(node.size) {
                self.set_content(&key, Content::Unsaved(gap));
            } else {
                let earlier = self.earlier.get(&key).and_then(Option::as_ref);
                let earlier =
                    earlier.filter(|earlier| earlier.size == node.size).and_then(Node::id);
                let committed = committed.map(|file| file.id);
                jobs.push(Job { key, node, committed, earlier });
            }
        }
        jobs
    }

    /// Git is asked only where its answer may be new.
    fn committed(&mut self, key: &Key, node: &Node) -> Option<CommittedFile> {
        let was_refused = matches!(node.gap(), Some(Gap::TooLarge | Gap::NoRoom));
        if was_refused || node.is_product || key.git_folder().is_some() {
            return None;
        }
        if let Some(Some(earlier)) = self.earlier.get(key)
            && !self.found.git_changed
        {
            match (earlier.content, earlier.stamp == node.stamp) {
                (Content::Saved(_), true) => return None,
                (Content::Committed(id), false) => {
                    return Some(CommittedFile { id, is_certain: false });
                }
                _ => {}
            }
        }
        self.git.committed(key, node.stat_if_unchanged(key).as_ref())
    }

    fn unsaved(&self) -> Vec<(Key, Node)> {
        let is_wanted = |(_, node): &(&Key, &Node)| {
            !node.is_folder() && node.gap().is_some_and(|gap| gap != Gap::Unreadable)
        };
        let owned = |(key, node): (&Key, &Node)| (key.clone(), node.clone());
        if self.scan.catches_up {
            let all = self.scan.scopes.iter().flat_map(|scope| self.nodes.within(scope));
            all.filter(is_wanted).map(owned).collect()
        } else {
            let visited = self.earlier.keys().filter_map(|key| self.nodes.0.get_key_value(key));
            visited.filter(is_wanted).map(owned).collect()
        }
    }

    /// Whether nothing wrote to the file between its `stat` and now, so that its copy is whole.
    /// A database and its log are copies of one moment only if that holds for both.
    fn is_at_rest(&self, key: &Key) -> bool {
        let is_as_indexed =
            |key: &Key| self.nodes.get(key).is_none_or(|it| it.stat_if_unchanged(key).is_some());
        sqlite::family(key).iter().all(is_as_indexed)
    }

    pub(super) fn set_content(&mut self, key: &Key, content: Content) {
        let Some(node) = self.nodes.0.get_mut(key) else { return };
        if node.content != content {
            self.earlier.entry(key.clone()).or_insert_with(|| Some(node.clone()));
            node.content = content;
        }
    }
}

impl Job {
    fn run(&self, objects: Option<&Objects>, deadline: Instant) -> Result<Content, Gap> {
        if Instant::now() > deadline {
            return Err(Gap::NoTime);
        }
        let Node { kind, size, .. } = self.node;
        // Reading is cheaper than writing, so a file that may need no copy is read first.
        let may_be_known = self.committed.is_some() || self.earlier.is_some();
        if let Some(objects) = objects
            && !may_be_known
        {
            return objects.add(&self.key, kind, size).map(Content::Saved);
        }
        let id = objects::identify(&self.key, kind, size)?;
        match objects {
            _ if self.committed == Some(id) => Ok(Content::Committed(id)),
            Some(objects) if !objects.has(id, size) => {
                objects.add(&self.key, kind, size).map(Content::Saved)
            }
            _ => Ok(Content::Saved(id)),
        }
    }
}
