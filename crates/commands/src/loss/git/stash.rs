//! The git commands that lose stash entries.

use handrail_programs::Rule;

use super::GitCommand;
use super::neighbours::around;
use crate::line::Step;
use crate::loss::earlier::Earlier;
use crate::loss::survey::{Doomed, Survey};
use crate::loss::work::Loss;
use crate::objection::Objection;
use crate::repository::Repository;
use crate::{Change, Count, Reach, State, Unknown};

impl GitCommand<'_> {
    pub fn dropping_stash(&self) -> Option<Objection> {
        let git = &self.earlier.git;
        let entry = self.stash_entry();
        let drops_one = self.name == "stash drop";
        if drops_one && git.applied_stash.as_ref() == Some(&entry) {
            return None;
        }
        if git.has_stashed {
            // A stash that finds nothing, or fails, makes no entry, and an older one would go.
            if self.count(Count::Stashes) == Some(0) && self.has_stashed_no_work() {
                return None;
            }
        } else {
            let count = self.count(Count::Stashes);
            let is_applied =
                || self.git().is_some_and(|git| git.is_stash_applied(&entry) == Ok(true));
            let is_own = || drops_one && self.are_agents_own(Count::StashEntry(&entry));
            if count == Some(0) || ((drops_one || count == Some(1)) && is_applied()) || is_own() {
                return None;
            }
        }
        let instead = "Leave it in the stash, where it does no harm. To see what it holds: `git stash show -p`.";
        Some(Objection::new(Rule::GitStashDrop, Rule::GitStashDrop.summary(), instead))
    }

    /// The stash entry that the command names.
    pub fn stash_entry(&self) -> String {
        match self.usage.operands().first() {
            Some(number) if number.text.parse::<u32>().is_ok() => {
                format!("stash@{{{}}}", number.text)
            }
            Some(entry) => entry.text.clone(),
            None => "stash@{0}".to_owned(),
        }
    }

    /// Whether the line has stashed once, and has taken nothing of the person's.
    fn has_stashed_no_work(&self) -> bool {
        let Some(repository) = &self.repository else { return false };
        let Some((before, _)) = around(self.line, self.step) else { return false };
        let stashes = |step: &Step| step.is_git("stash{, push, save}");
        let Some(at) = before.iter().position(stashes) else { return false };
        let stash = &before[at];
        // Any other command could bring in work that a look does not find yet.
        let is_as_seen = before[..at].iter().all(|step| step.is_read_only() || step.is_git("add"));
        let has_added = before[..at].iter().any(|step| step.is_git("add"));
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
        let paths = if stash.is_git("stash save") { &[] } else { stash.operands() };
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
