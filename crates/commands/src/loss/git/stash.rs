//! The stash entry that a line both makes and drops.

use super::neighbours::{around, is_git};
use super::{GitCommand, Repository};
use crate::line::Step;
use crate::loss::earlier::Earlier;
use crate::loss::survey::{Doomed, Survey};
use crate::loss::work::Loss;
use crate::{Change, Reach, State, Unknown};

impl GitCommand<'_> {
    /// Whether the line has stashed once, and has taken nothing of the person's.
    pub fn has_stashed_no_work(&self) -> bool {
        let Some(repository) = &self.repository else { return false };
        let Some((before, _)) = around(self.line, self.step) else { return false };
        let stashes = |step: &Step| is_git(step, "stash{, push, save}");
        let Some(at) = before.iter().position(stashes) else { return false };
        let stash = &before[at];
        // Any other command could bring in work that a look does not find yet.
        let is_as_seen = before[..at].iter().all(|step| step.is_read_only() || is_git(step, "add"));
        let has_added = before[..at].iter().any(|step| is_git(step, "add"));
        is_as_seen
            && !before[at + 1..].iter().any(stashes)
            && stash.context.folder() == self.step.context.folder()
            && self.takes_work(repository, stash, has_added) == Ok(false)
    }

    fn takes_work(
        &self,
        repository: &Repository<'_>,
        stash: &Step,
        has_added: bool,
    ) -> Result<bool, Unknown> {
        let Repository { disk, root, .. } = repository;
        let paths = if is_git(stash, "stash save") { &[] } else { stash.operands() };
        let specs = self.pathspecs(repository, paths);
        let takes_ignored = stash.has_any("-a --all");
        let takes_untracked = takes_ignored || stash.has_any("-u --include-untracked");
        let mut edited: Vec<Change> = Vec::new();
        let mut removed = Doomed::new();
        for change in repository.status(&specs, true)? {
            match change.state {
                State::Untracked if !takes_untracked && !has_added => {}
                State::Ignored if !takes_ignored => {}
                State::Submodule | State::Skipped => {}
                State::Untracked | State::Ignored => {
                    removed.insert(change.path, Reach::Swept);
                }
                _ => edited.push(change),
            }
        }
        // By the line's own notes, all of this would count as saved.
        let earlier = Earlier::default();
        Ok(Loss::of(Ok(Survey::discarding(*disk, root, &earlier, edited))).is_some()
            || Loss::of(Survey::deleting(*disk, root, &earlier, &removed)).is_some())
    }
}
