//! The git commands that lose commits.

use handrail_programs::{Rule, matches};
use handrail_shell::Word;

use super::GitCommand;
use super::neighbours::{around, leaving_branches};
use crate::Count;
use crate::loss::earlier::MAX_NOTES;
use crate::objection::Objection;

const KEEP_A_BRANCH: &str = "Keep them on a new branch first, as with `git branch backup`.";
const BRANCHES: &str = "refs/heads/";

impl GitCommand<'_> {
    /// The objection to giving up the current branch's commits after `target`.
    pub fn going_back_to(&self, target: &Word) -> Option<Objection> {
        let git = &self.earlier.git;
        if matches!(target.text.as_str(), "HEAD" | "@") || git.is_kept(git.head()) {
            return None;
        }
        let count = if git.has_committed || !target.is_literal() {
            None
        } else {
            self.left_behind(git.branch.as_deref(), &target.text)
        };
        if count.is_some_and(|count| count > 0) && self.undoes_only_gits_work(target) {
            return None;
        }
        leaving_commits(count, KEEP_A_BRANCH)
    }

    /// Whether the commits after `target` are merges and reverts that git can make again.
    fn undoes_only_gits_work(&self, target: &Word) -> bool {
        let Some((before, after)) = around(self.line, self.step) else { return false };
        let git = &self.earlier.git;
        let target = git.revision(&target.text);
        let query = Count::Written { branch: git.branch.as_deref(), target: &target };
        // A merge can be made again only while its branch stays.
        leaving_branches(before.iter().chain(after)).is_empty() && self.count(query) == Some(0)
    }

    /// The objection to switching away from commits that were made on a detached `HEAD`.
    pub fn leaving_detached_head(&self) -> Option<Objection> {
        let repository = self.repository.as_ref()?;
        let git = &self.earlier.git;
        let [target] = self.usage.operands() else { return None };
        let names_files = self.name == "checkout"
            && (self.usage.after_separator().is_some() || self.is_path(target));
        let stays = names_files || matches!(target.text.as_str(), "HEAD" | "@");
        if stays || git.branch.is_some() || git.is_kept("HEAD") {
            return None;
        }
        let folder = repository.git_folder();
        if repository.disk.machine.read(&folder.join("HEAD"))?.starts_with("ref:") {
            return None;
        }
        let (_, after) = around(self.line, self.step)?;
        if after.iter().any(|step| step.is_git("{merge,cherry-pick}")) {
            return None;
        }
        if git.has_committed {
            return leaving_commits(None, KEEP_A_BRANCH);
        }
        // What was only checked out, such as a fetched pull request, can be had again.
        let log = repository.disk.machine.read(&folder.join("logs").join("HEAD"))?;
        let mut since_switch = log.lines().rev().take_while(|line| !line.contains("\tcheckout: "));
        if !since_switch.any(|line| line.contains("\tcommit")) {
            return None;
        }
        leaving_commits(Some(self.count(Count::Detached)?), KEEP_A_BRANCH)
    }

    /// The objection to `checkout -B` and its kin, which move a branch that may exist.
    pub fn recreating_branch(&self) -> Option<Objection> {
        let branch = self.usage.value("-B -C --force-create")?;
        let start = self.usage.operands().get(usize::from(self.name == "worktree add"));
        self.moving(&branch.text, start.map_or("HEAD", |start| &start.text))
    }

    pub fn changing_branches(&self, is_forced: bool) -> Option<Objection> {
        let usage = self.usage;
        if usage.has_any("-r --remotes") {
            return None;
        }
        if usage.has("-D") || (is_forced && usage.has_any("-d --delete")) {
            return self.deleting_branches(usage.operands());
        }
        let renames = usage.has_any("-M -C") || (is_forced && usage.has_any("-m --move -c --copy"));
        match usage.operands() {
            [new] if renames || is_forced => self.moving(&new.text, "HEAD"),
            [old, new] if renames => self.moving(&new.text, &old.text),
            [branch, start] if is_forced => self.moving(&branch.text, &start.text),
            _ => None,
        }
    }

    pub fn updating_refs(&self) -> Option<Objection> {
        if !self.usage.has("--stdin") {
            let (name, values) = self.usage.operands().split_first()?;
            let value = if self.usage.has("-d") { None } else { Some(values.first()?) };
            return self.updating_ref(name, value);
        }
        let input = self.line.input_text(&self.step.context)?;
        input.lines().take(MAX_NOTES).find_map(|instruction| {
            match instruction.split_whitespace().collect::<Vec<_>>()[..] {
                ["delete", name, ..] => self.updating_ref(&Word::literal(name), None),
                ["update", name, value, ..] => {
                    self.updating_ref(&Word::literal(name), Some(&Word::literal(value)))
                }
                _ => None,
            }
        })
    }

    /// The objection to giving a ref a new `value`, or to deleting it.
    fn updating_ref(&self, name: &Word, value: Option<&Word>) -> Option<Objection> {
        let branch = name.text.starts_with(BRANCHES).then(|| name.slice_from(BRANCHES.len()));
        match (branch, name.text.as_str(), value) {
            (Some(branch), _, Some(value)) => self.moving(&branch.text, &value.text),
            (Some(branch), _, None) => self.deleting_branches(&[branch]),
            (None, "refs/stash", None) => self.dropping_stash(),
            (None, "HEAD", Some(value)) if self.repository.is_some() => self.going_back_to(value),
            (None, "HEAD", None) => leaving_commits(
                self.count(Count::LeftBehind { branch: None, kept: &[] }),
                KEEP_A_BRANCH,
            ),
            _ => None,
        }
    }

    /// The objection to a fetch that forces a remote's branch onto a local one.
    pub fn fetching(&self, is_forced: bool) -> Option<Objection> {
        let (remote, refspecs) = self.usage.operands().split_first()?;
        refspecs.iter().find_map(|refspec| {
            let (source, destination) = refspec.text.trim_start_matches('+').split_once(':')?;
            let branch = destination.strip_prefix(BRANCHES).unwrap_or(destination);
            let overwrites = is_forced || refspec.text.starts_with('+');
            if !overwrites || branch.is_empty() || branch.starts_with("refs/") {
                return None;
            }
            // What a remote is known to have is kept anyway.
            let kept: &[&str] = if remote.text == "." { &[source] } else { &[] };
            let count = self.count(Count::LeftBehind { branch: Some(branch), kept })?;
            let is_kept = self.earlier.git.is_kept(branch);
            if is_kept { None } else { leaving_commits(Some(count), self.backup_advice(branch)) }
        })
    }

    fn deleting_branches(&self, branches: &[Word]) -> Option<Objection> {
        let unmerged: Vec<&Word> =
            branches.iter().filter(|branch| !self.earlier.git.is_kept(&branch.text)).collect();
        let names: Vec<&str> = unmerged.iter().map(|branch| branch.text.as_str()).collect();
        let are_known = unmerged.iter().all(|branch| branch.is_literal());
        let instead = match names.as_slice() {
            [] => return None,
            [_] if !are_known && self.is_handed_merged_branches() => return None,
            [name] if are_known => {
                let tag = self.quoted(&format!("archive/{name}"));
                let name = self.quoted(name);
                format!("Tag it first, so that its commits stay: `git tag {tag} {name}`.")
            }
            _ => "Let git delete only those that are merged: `git branch -d BRANCH`.".to_owned(),
        };
        leaving_commits(if are_known { self.count(Count::OnlyOn(&names)) } else { None }, instead)
    }

    /// Most forced moves are of branches that do not exist yet, so only a look can object.
    fn moving(&self, branch: &str, target: &str) -> Option<Objection> {
        leaving_commits(Some(self.left_behind(Some(branch), target)?), self.backup_advice(branch))
    }

    fn backup_advice(&self, branch: &str) -> String {
        let backup = self.quoted(&format!("backup/{branch}"));
        format!("Keep them on another branch first: `git branch {backup} {}`.", self.quoted(branch))
    }

    /// How many commits only `branch`, or the current one, would hold if it moved to `target`.
    fn left_behind(&self, branch: Option<&str>, target: &str) -> Option<usize> {
        let git = &self.earlier.git;
        let target = git.revision(target);
        let kept: Vec<&str> = git.kept.iter().chain([&target]).map(String::as_str).collect();
        self.count(Count::LeftBehind { branch, kept: &kept })
    }

    /// As git counts them, but none if they are all the agent's own.
    pub fn count(&self, query: Count<'_>) -> Option<usize> {
        let count = self.git()?.count(query).ok()?;
        Some(if count > 0 && self.are_agents_own(query) { 0 } else { count })
    }

    pub fn are_agents_own(&self, query: Count<'_>) -> bool {
        let objects = self.git().and_then(|git| git.new_objects(query));
        objects.is_some_and(|objects| self.line.machine.are_agents_objects(&objects))
    }

    /// Whether the branches that the command is handed come from a list of merged ones.
    fn is_handed_merged_branches(&self) -> bool {
        let Some((lister, _)) = self.line.lister_for(self.step) else { return false };
        let mut words = lister.words.iter().map(|word| word.text.as_str());
        if !lister.is_git("{branch,for-each-ref}") || !words.any(|word| word == "--merged") {
            return false;
        }
        // The list has the branch that the others are merged into. Git spares only the current one.
        let Some(base) = words.next().filter(|word| !matches("{-*,HEAD,origin/*}", word)) else {
            return true;
        };
        self.line.downstream(lister).any(|filter| {
            filter.has_any("-v")
                && filter.operands().iter().any(|pattern| pattern.text.contains(base))
        })
    }
}

/// The objection to leaving `count` commits behind, or an unknown number.
pub(super) fn leaving_commits(
    count: Option<usize>,
    instead: impl Into<String>,
) -> Option<Objection> {
    let does = match count {
        Some(0) => return None,
        Some(1) => "leaves 1 commit on no branch or remote".to_owned(),
        Some(count) => format!("leaves {count} commits on no branch or remote"),
        None => "may leave commits on no branch or remote".to_owned(),
    };
    Some(Objection::new(Rule::GitLoseCommits, does, instead))
}
