//! Turns what was found into a plan that the supervisor has seen. Writes nothing.

use std::collections::HashSet;

use handrail_core::Mirror;
use handrail_ssh::lock;

use super::{Content, Extra, Item, Job, Leftovers, Work, is_below_any};
use crate::metadata::Kind;
use crate::side::Side;
use crate::{Change, ChangeKind, Error, Plan, Supervisor, name};

/// A change, with its path as the job knows it.
type PlannedChange = (Box<[u8]>, Change);

impl<S: Side, T: Side> Job<'_, S, T> {
    /// Leaves out the files of a tree that the supervisor does not want in a copy.
    pub fn screen(&self, work: &mut Work, supervisor: &impl Supervisor) {
        let (paths, copies): (Vec<_>, Vec<_>) = self.copies(&work.items[1..]).unzip();
        if copies.is_empty() {
            return;
        }
        let mut unwanted = HashSet::new();
        for (index, reason) in supervisor.screen(&copies) {
            self.leave_out(copies[index].path.clone(), reason);
            unwanted.insert(paths[index].clone());
        }
        work.pass_over(unwanted);
    }

    /// Fails the items that cannot take their target's place, and finds what is to be deleted.
    pub async fn plan(&self, work: &mut Work) -> Result<(), Error> {
        let mut blocked = HashSet::new();
        for item in &mut work.items {
            let error = if let Some(why) = item.mismatch() {
                if let Some(obstacle) = self.obstacle(item) {
                    work.extras.push(obstacle);
                    item.target = None;
                    continue;
                }
                Error::Unsuitable(why)
            } else if matches!(item.content, Content::ChangedSinceDownload) {
                Error::Conflict(format!(
                    "{} changed on the host after it was downloaded. Download it again and redo \
                     your change, or set force to overwrite the host's",
                    name::show(&self.target.path(&item.path))
                ))
            } else {
                continue;
            };
            self.settle::<()>(&item.path, Err(error))?;
            blocked.insert(item.path.clone());
        }
        work.pass_over(blocked);

        // A listing that went through a symlink is not of this tree.
        let folders =
            work.items.iter().filter(|it| it.target.is_some_and(|old| old.kind == Kind::Folder));
        let folders: HashSet<_> = folders.map(|item| &item.path).collect();
        work.target_listings.retain(|(folder, _)| folders.contains(folder));
        let mut leftovers = Leftovers::default();
        for (folder, listing) in &work.target_listings {
            leftovers.add(&self.target.path(folder), listing.as_deref().unwrap_or_default());
        }
        if self.is_tree() {
            let _ = self.leftovers.set(leftovers);
        }
        if self.context.transfer.delete {
            self.find_extras(work).await?;
        }
        Ok(())
    }

    /// Shows the supervisor every change, and takes those that it refuses out of the plan.
    pub async fn review(&self, work: &mut Work, supervisor: &impl Supervisor) -> Result<(), Error> {
        let deleted = work.extras.iter().filter(|extra| extra.kind != Kind::Folder);
        let steps = self.copies(&work.items).chain(deleted.map(|extra| self.deletion(extra)));
        let (paths, changes): (Vec<_>, Vec<_>) = steps.unzip();
        if changes.is_empty() {
            return Ok(());
        }
        let count = |kind| changes.iter().filter(|change| change.kind == kind).count();
        let source_files = work.items.iter().filter(|item| !item.is_folder()).count();
        let mirror = Mirror {
            root: name::show(&self.context.remote.root.path),
            source_files,
            common_files: source_files - count(ChangeKind::Create),
            deleted: count(ChangeKind::Delete),
            source_has_git: work.items.iter().any(|item| name::split(&item.path).1 == b".git"),
        };
        let mut refusals = supervisor.review(&Plan { changes, mirror }).await;
        if refusals.len() == paths.len()
            && !self.context.transfer.dry_run
            && let Some((_, reason)) = refusals.pop_first()
        {
            return Err(Error::Refused(reason));
        }
        let mut refused = HashSet::new();
        for (index, reason) in refusals {
            self.fail(&paths[index], Error::Refused(reason));
            refused.insert(paths[index].clone());
        }
        // A refused deletion also stops the copy that needed its place, and the other way round.
        work.items.retain(|item| !is_below_any(&item.path, &refused));
        work.extras.retain(|extra| !is_below_any(&extra.path, &refused));
        work.kept.extend(refused);
        Ok(())
    }

    /// Fills in the outcome as if the plan had been carried out.
    pub fn preview(&self, work: &Work) {
        let deletions = work.removable().into_iter().map(|extra| self.deletion(extra));
        let steps = self.copies(&work.items).chain(deletions);
        let mut planned: Vec<_> = steps.map(|(_, change)| change).collect();
        planned.sort_by_cached_key(|change| (change.kind, change.path.clone()));
        let mut outcome = lock(&self.outcome);
        outcome.report.planned = Some(planned);
        for item in work.items.iter().filter(|item| !item.is_folder()) {
            outcome.count_in_place(item);
        }
    }

    fn copies(&self, items: &[Item]) -> impl Iterator<Item = PlannedChange> {
        items.iter().filter_map(|item| {
            let change = self.context.change(item.change()?, &item.path, item.source.kind);
            Some((item.path.clone(), change))
        })
    }

    fn deletion(&self, extra: &Extra) -> PlannedChange {
        (extra.path.clone(), self.context.change(ChangeKind::Delete, &extra.path, extra.kind))
    }
}
