//! Keeps the store within its limits.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use crate::index::Index;
use crate::key::Key;
use crate::node::Node;
use crate::objects::{ObjectId, Objects};
use crate::project::{Project, ProjectFolder};
use crate::record::Record;
use crate::stat::now;
use crate::state::State;
use crate::{Error, files};

const DAY: Duration = Duration::from_hours(24);
/// Less garbage than this is not worth a look at every record.
const LEAST_GROWTH: u64 = 1 << 20;

/// What goes when the store is too large, in the order in which it goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Expendable {
    /// Older versions of files that still exist.
    OldVersions,
    /// Another project's copies of its present files, which its next call makes again.
    PresentFiles,
    /// The objects of large histories that are gone, which would else crowd out all that follows.
    LinkedObjects,
    /// The last copies of files that are gone.
    LastCopies,
}

impl Expendable {
    const ALL: [Self; 4] =
        [Self::OldVersions, Self::PresentFiles, Self::LinkedObjects, Self::LastCopies];
}

impl Project<'_> {
    /// Sweeps once a day, and whenever the project has grown by a good part.
    pub(crate) fn sweep_if_due(&mut self) -> Result<(), Error> {
        let slack = self.store.limits.total_size / 16;
        let is_new_day = self.state.swept / DAY.as_secs() != now().as_secs() / DAY.as_secs();
        let has_grown = self.state.added > (self.state.swept_size / 8).max(LEAST_GROWTH).min(slack);
        if is_new_day && self.state.swept > 0 {
            self.state.told.clear();
            self.forget_outside();
        }
        if is_new_day || has_grown {
            self.collect(None)?;
            self.expire_others();
            self.make_room(self.store.limits.total_size - slack)?;
        }
        Ok(())
    }

    /// Drops the copies of what calls once named outside the project, and keeps who made what.
    fn forget_outside(&mut self) {
        let is_whole = self.is_whole();
        let Self { index, state, root, .. } = self;
        let is_scanned = |key: &Key| {
            (is_whole && key.is_within(root))
                || state.running.iter().any(|call| call.may_write(key))
        };
        index.nodes.0.retain(|key, node| {
            if is_scanned(key) {
                return true;
            }
            node.recheck = true;
            node.author.is_some() && key.path().symlink_metadata().is_ok()
        });
        index.repositories.retain(|root, _| index.nodes.within(root).next().is_some());
        self.index_changed = true;
    }

    /// Removes old records, then up to `excess` bytes of the given sort, then whatever is unused.
    fn collect(&mut self, excess: Option<(Expendable, u64)>) -> Result<(), Error> {
        let records = self.folder.records();
        let oldest = now().saturating_sub(self.store.limits.age).as_secs();
        let (sort, mut excess) = excess.unzip();
        if sort == Some(Expendable::PresentFiles)
            && self.state.running.iter().all(|call| call.is_overdue)
        {
            self.index = Index::default();
            self.index_changed = true;
        }
        // The stored index must never name an object that is gone.
        self.commit()?;

        let stored = |node: &Node| node.copy().or(node.links());
        let mut used: HashSet<ObjectId> = self.index.nodes.0.values().filter_map(stored).collect();
        let all = records.all()?;
        let latest = all.last().map(|record| record.id);
        let mut kept = Vec::new();
        for record in all {
            let is_expendable = match sort {
                Some(Expendable::OldVersions) => {
                    !record.has_last_copy() && Some(record.id) != latest
                }
                Some(Expendable::LastCopies) => true,
                _ => false,
            };
            if record.time < oldest || (is_expendable && excess > Some(0)) {
                let freed = own_size(&record, &used);
                excess = excess.map(|excess| excess.saturating_sub(freed));
                let path = records.path(record.id);
                fs::remove_file(&path).map_err(Error::at(&path))?;
            } else {
                kept.push(record);
            }
        }
        let needed = if sort == Some(Expendable::LinkedObjects) { Node::copy } else { stored };
        used.extend(kept.iter().flat_map(saved_nodes).filter_map(needed));
        for path in files::children(&self.folder.objects().0) {
            if Objects::id_at(&path).is_none_or(|id| !used.contains(&id)) {
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).ok();
            }
        }
        self.state.swept = now().as_secs();
        self.state.swept_size = files::own_size(&self.folder.0);
        self.state.added = 0;
        self.commit()
    }

    /// The other projects, the least recently used first.
    fn others(&self) -> Vec<(ProjectFolder, State)> {
        let mut others = self.store.projects();
        others.retain(|(folder, _)| *folder != self.folder);
        others.sort_by_key(|(_, state)| state.used);
        others
    }

    /// One that is in use, or that cannot be removed, is left for the next sweep.
    fn expire_others(&self) {
        let oldest = now().saturating_sub(self.store.limits.age).as_secs();
        for (folder, state) in self.others() {
            if state.used < oldest
                && let Ok(_lock) = folder.lock(Duration::ZERO)
            {
                // Without its index, a half-removed project starts afresh.
                fs::remove_file(folder.index_path()).ok();
                fs::remove_dir_all(&folder.0).ok();
            } else if let Some(root) = state.root
                && state.swept + DAY.as_secs() < now().as_secs()
                && !root.path().exists()
                && let Ok(mut deleted) = Project::open(self.store, root, Duration::ZERO)
            {
                // What is linked to its history now takes room, which must be counted.
                deleted.collect(None).ok();
            }
        }
        for ticket in files::children(&self.store.tickets()) {
            let written = ticket.metadata().and_then(|metadata| metadata.modified());
            if written.is_ok_and(|written| written.elapsed().is_ok_and(|age| age > DAY)) {
                fs::remove_file(ticket).ok();
            }
        }
    }

    fn make_room(&mut self, limit: u64) -> Result<(), Error> {
        let others = self.others();
        let mut total =
            self.state.size() + others.iter().map(|(_, state)| state.size()).sum::<u64>();
        let store = self.store;
        for sort in Expendable::ALL {
            for root in others.iter().filter_map(|(_, state)| state.root.clone()) {
                if total > limit
                    && let Ok(mut other) = Project::open(store, root, Duration::ZERO)
                {
                    total =
                        total.saturating_sub(other.free(sort, total - limit).unwrap_or_default());
                }
            }
            if total > limit && sort != Expendable::PresentFiles {
                total = total.saturating_sub(self.free(sort, total - limit)?);
            }
        }
        Ok(())
    }

    /// Removes the oldest of one sort until `excess` bytes are free, and returns how many are.
    fn free(&mut self, sort: Expendable, excess: u64) -> Result<u64, Error> {
        let start = self.state.size();
        let mut freed = 0;
        // Records share objects, so one round may free less than it counted on.
        while freed < excess {
            let records = self.folder.records().ids().len();
            self.collect(Some((sort, excess - freed)))?;
            freed = start.saturating_sub(self.state.size());
            if self.folder.records().ids().len() == records {
                break;
            }
        }
        Ok(freed)
    }
}

fn saved_nodes(record: &Record) -> impl Iterator<Item = &Node> {
    record.taken.values().filter_map(|taken| taken.before.as_ref())
}

/// The room that a record takes, with those of its objects that are not `in_index`.
fn own_size(record: &Record, in_index: &HashSet<ObjectId>) -> u64 {
    let own =
        saved_nodes(record).filter(|node| node.copy().is_some_and(|id| !in_index.contains(&id)));
    files::on_disk(0) + own.map(|node| files::on_disk(node.size)).sum::<u64>()
}
