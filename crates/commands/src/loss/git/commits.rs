//! The git commands that lose commits or stashes.

use handrail_programs::Rule;
use handrail_shell::Word;

use super::Git;
use crate::objection::Objection;
use crate::{Count, Unknown};

const KEEP_A_BRANCH: &str = "Keep them on a branch first: `git branch backup`.";

impl Git<'_> {
    pub fn resetting(&self) -> Option<Objection> {
        let target = self
            .usage
            .operands()
            .first()
            .filter(|target| !matches!(target.text.as_str(), "HEAD" | "@"))?;
        self.going_back_to(target)
    }

    /// The objection to giving up the current branch's commits after `target`.
    pub fn going_back_to(&self, target: &Word) -> Option<Objection> {
        let git = &self.ledger.git;
        if git.is_kept(git.head()) {
            return None;
        }
        let count = if git.committed {
            Err(Unknown)
        } else {
            self.left_behind(target, git.branch.as_deref(), &target.text)
        };
        stranded(count, KEEP_A_BRANCH)
    }

    /// How many commits only `branch` holds, were it moved to `target`, given that `word` is known.
    fn left_behind(
        &self,
        word: &Word,
        branch: Option<&str>,
        target: &str,
    ) -> Result<usize, Unknown> {
        let target = self.ledger.git.revision(target);
        let kept: Vec<&str> =
            self.ledger.git.kept.iter().chain([&target]).map(String::as_str).collect();
        self.count(&[word], Count::LeftBehind { branch, kept: &kept })
    }

    /// The objection to `checkout -B` and `switch -C`, which move a branch that may exist.
    pub fn moving_branch(&self, options: &str) -> Option<Objection> {
        self.moving(self.usage.value(options)?, self.usage.operands().first())
    }

    pub fn forcing_branch(&self) -> Option<Objection> {
        let (usage, operands) = (self.usage, self.usage.operands());
        if usage.has_any("-r --remotes -m -c") {
            return None;
        }
        if !usage.has_any("-D -d --delete") {
            return self.moving(operands.first()?, operands.get(1));
        }
        let unmerged: Vec<&Word> =
            operands.iter().filter(|branch| !self.ledger.git.is_kept(&branch.text)).collect();
        let names: Vec<&str> = unmerged.iter().map(|branch| branch.text.as_str()).collect();
        let count =
            if names.is_empty() { Ok(0) } else { self.count(&unmerged, Count::OnlyOn(&names)) };
        stranded(
            count,
            "Let git check that it is merged: `git branch -d BRANCH`, or tag it first: `git tag archive/NAME BRANCH`.",
        )
    }

    /// Most forced moves are of branches that do not exist yet, so only a look can object.
    fn moving(&self, branch: &Word, target: Option<&Word>) -> Option<Objection> {
        let target = target.map_or("HEAD", |target| target.text.as_str());
        stranded(Ok(self.left_behind(branch, Some(&branch.text), target).ok()?), KEEP_A_BRANCH)
    }

    pub fn dropping_stash(&self) -> Option<Objection> {
        let git = &self.ledger.git;
        let is_drop = self.usage.subcommand()[1].text == "drop";
        let is_harmless = is_drop && git.applied_stash == Some(self.stash_entry())
            || !git.stashed && self.count(&[], Count::Stashes) == Ok(0);
        let instead = "See what it holds with `git stash show -p`, or keep it as a branch: `git stash branch NAME`.";
        (!is_harmless)
            .then(|| Objection::new(Rule::GitStashDrop, Rule::GitStashDrop.summary(), instead))
    }

    /// Asks the repository, if it can be seen and the `words` of the question are known.
    fn count(&self, words: &[&Word], query: Count<'_>) -> Result<usize, Unknown> {
        let (disk, root) = self
            .repository
            .as_ref()
            .filter(|_| words.iter().all(|word| word.is_literal()))
            .ok_or(Unknown)?;
        disk.machine.count(root, query)
    }
}

fn stranded(count: Result<usize, Unknown>, instead: &'static str) -> Option<Objection> {
    let does = match count {
        Ok(0) => return None,
        Ok(1) => "leaves 1 commit on no branch or remote".to_owned(),
        Ok(count) => format!("leaves {count} commits on no branch or remote"),
        Err(Unknown) => "may leave commits on no branch or remote".to_owned(),
    };
    Some(Objection::new(Rule::GitLoseCommits, does, instead))
}
