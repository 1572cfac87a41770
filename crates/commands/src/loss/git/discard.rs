//! The git commands that put other content in place of uncommitted edits.

use std::path::Path;

use handrail_core::Effect;
use handrail_programs::{Rule, matches};
use handrail_shell::Word;

use super::GitCommand;
use crate::disk::located;
use crate::loss::LEAVE_IT;
use crate::loss::survey::Survey;
use crate::loss::work::{Loss, Work};
use crate::objection::Objection;
use crate::repository::Repository;
use crate::{Change, Files, Machine, State, Unknown};

const STASH_FIRST: &str = "Set the changes aside instead, where the user can get them back";
/// Advice names at most this many files.
const MAX_NAMED: usize = 8;

/// What takes the place of the files.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// Their staged versions.
    Index,
    /// Their versions in a commit, or in the current one.
    Commit(Option<&'a Word>),
    /// The same, but edits that were never staged stay, unless the file is in conflict.
    BeforeMerge,
    /// They are deleted.
    Nothing,
}

impl GitCommand<'_> {
    pub fn resetting(&self, source: Source<'_>) -> Option<Objection> {
        self.discarding(&[], source).or_else(|| self.going_back_to(self.usage.operands().first()?))
    }

    pub fn checking_out(&self) -> Option<Objection> {
        let usage = self.usage;
        if usage.has_any("-p --patch") {
            return None;
        }
        let operands = usage.operands();
        let only_switches =
            self.name == "switch" || usage.has_any("-b -B --orphan --detach -t --track");
        let revisions = match (usage.after_separator(), operands.first()) {
            (Some(paths), _) => operands.len().saturating_sub(paths.len()),
            _ if only_switches => operands.len(),
            (None, first) => usize::from(first.is_some_and(|first| !self.is_path(first))),
        };
        let (revision, paths) = operands.split_at(revisions);
        let paths = self.path_operands(paths);
        if paths.is_empty() && !usage.has_any("-f --force --discard-changes") {
            return None;
        }
        let is_from_index = revision.is_empty() && !paths.is_empty();
        let source = if is_from_index { Source::Index } else { Source::Commit(revision.first()) };
        let objection = self.discarding(&paths, source)?;
        // A word that names both a folder and a branch means the branch.
        let may_be_branch =
            is_from_index && usage.after_separator().is_none() && !usage.has_any("-f --force");
        match operands {
            [only] if may_be_branch && self.is_revision(only) => None,
            _ => Some(objection),
        }
    }

    fn is_revision(&self, word: &Word) -> bool {
        let Some(repository) = &self.repository else { return false };
        let here = [".".to_owned()];
        // Git answers this only about a revision that it knows.
        repository
            .git()
            .is_ok_and(|git| git.would_overwrite(repository.files(&here), &word.text).is_ok())
    }

    pub fn restoring(&self) -> Option<Objection> {
        let usage = self.usage;
        let is_staged = usage.has_any("-S --staged");
        let paths = self.path_operands(usage.operands());
        if paths.is_empty()
            || usage.has_any("-p --patch")
            || (is_staged && !usage.has_any("-W --worktree"))
        {
            return None;
        }
        // Without `--staged`, the index keeps what was staged, whatever the source.
        let revision = self.usage.value("-s --source");
        self.discarding(&paths, if is_staged { Source::Commit(revision) } else { Source::Index })
    }

    /// The objection to `git diff | git apply -R`.
    pub fn reversing_diff(&self) -> Option<Objection> {
        let diff = self.line.upstream(&self.step.context).next()?;
        if diff.subcommand().first()?.text != "diff" || diff.has_any("--cached --staged") {
            return None;
        }
        match diff.operands() {
            [first, paths @ ..] if first.text == "HEAD" => {
                self.discarding(paths, Source::Commit(None))
            }
            paths if paths.iter().all(|path| self.is_path(path)) => {
                self.discarding(paths, Source::Index)
            }
            _ => None,
        }
    }

    /// The objection to replacing the files at `paths`, or all files, from `source`.
    pub fn discarding(&self, paths: &[Word], source: Source<'_>) -> Option<Objection> {
        let git = &self.earlier.git;
        let places = self.places(paths);
        let is_copied = |word| self.earlier.is_copied(&self.step.context.locate(word));
        if !paths.is_empty() && paths.iter().all(is_copied) {
            return None;
        }
        if git.has_unstashed {
            return Some(unseen("the edits that this line brings back from the stash"));
        }
        let Some(repository) = &self.repository else {
            let is_saved = git.staged.is_empty()
                && places.iter().all(|place| git.saved.covers(place, State::Edited));
            // Most conflicts are settled or given up before anybody has edited them.
            let is_about_conflict = self.usage.has_any("--abort --skip --ours --theirs -m --merge");
            return (!is_saved && !is_about_conflict)
                .then(|| unseen("any uncommitted edits to those files"));
        };
        let specs = self.pathspecs(repository, paths);
        let files = self.discarded(repository, repository.files(&specs), source);
        self.objection_to_files(repository, files).or_else(|| {
            let unwound_to = git.unwound_to.as_ref()?;
            if places.contains(&self.tree) { self.going_back_to(unwound_to) } else { None }
        })
    }

    /// The objection to `git submodule update --force`.
    pub fn resetting_submodules(&self) -> Option<Objection> {
        let Some(repository) = &self.repository else {
            return Some(unseen("any uncommitted edits in those submodules"));
        };
        let edits = self.named_submodules(repository).and_then(|submodules| {
            let is_recursive = self.usage.has("--recursive");
            let edits = submodules
                .iter()
                .map(|submodule| edits_in(self.line.machine, submodule, is_recursive));
            Ok(edits.collect::<Result<Vec<_>, _>>()?.concat())
        });
        self.objection_to_files(repository, edits)
    }

    /// The files whose present content would be gone.
    fn discarded(
        &self,
        repository: &Repository<'_>,
        files: Files<'_>,
        source: Source<'_>,
    ) -> Result<Vec<Change>, Unknown> {
        let git = repository.git()?;
        let machine = self.line.machine;
        let mut discarded = Vec::new();
        for change in git.status(files, !self.earlier.git.staged.is_empty())? {
            if change.state != State::Submodule {
                if self.is_discarded(&change, source) {
                    discarded.push(change);
                }
            } else if matches!(source, Source::Nothing) {
                discarded.extend(edits_in(machine, &change.path, true)?);
                let files = machine.git(&change.path)?.status(Files::All, true)?;
                discarded.extend(files.into_iter().filter(|file| file.state == State::Untracked));
            } else if self.recurses() {
                discarded.extend(edits_in(machine, &change.path, true)?);
            }
        }
        let revision = match source {
            Source::Commit(None) => Some("HEAD"),
            Source::Commit(Some(revision)) => Some(revision.text.as_str()),
            _ => self.usage.value("-s --source").map(|revision| revision.text.as_str()),
        };
        if let Some(revision) = revision {
            // A revision that git does not know yet is one that the line fetches, or a remote's branch.
            let overwritten = git
                .would_overwrite(files, revision)
                .or_else(|_| git.would_overwrite(files, &format!("origin/{revision}")));
            let overwritten = overwritten.unwrap_or_default().into_iter();
            discarded.extend(overwritten.map(|path| Change { path, state: State::Untracked }));
        }
        Ok(discarded)
    }

    fn is_discarded(&self, change: &Change, source: Source<'_>) -> bool {
        let git = &self.earlier.git;
        let place = located(&change.path);
        let resets_index = !matches!(source, Source::Index);
        match (change.state, source) {
            (State::Staged, _) => resets_index || git.has_unstaged,
            (State::Added, _) => resets_index && !git.has_unstaged,
            (State::Edited | State::AssumedUnchanged, Source::BeforeMerge)
            | (State::Ignored | State::Skipped | State::Submodule, _) => false,
            (State::Conflicted | State::Edited, _) => {
                resets_index || !git.staged.covers(&place, change.state)
            }
            (State::Untracked, _) => resets_index && git.staged.touches(&place, change.state),
            (State::AssumedUnchanged, _) => true,
        }
    }

    /// Whether the command also resets the files of submodules.
    fn recurses(&self) -> bool {
        if self.usage.has("--no-recurse-submodules") {
            return false;
        }
        let given = self.step.git_setting("submodule.recurse").map(str::to_owned);
        let setting = given.or_else(|| self.git()?.setting("submodule.recurse"));
        self.usage.has("--recurse-submodules")
            || setting.is_some_and(|value| matches("{true,yes,on,1}", &value))
    }

    fn objection_to_files(
        &self,
        repository: &Repository<'_>,
        files: Result<Vec<Change>, Unknown>,
    ) -> Option<Objection> {
        let work = files.map(|files| {
            Survey::discarding(repository.disk, &repository.root, self.earlier, files)
        });
        let loss = Loss::of(work)?;
        let instead = match &loss {
            Loss::Work(work) => self.stash_advice(repository, work),
            _ => None,
        };
        let paths = loss.paths().unwrap_or_else(|| vec![repository.root.clone()]);
        let instead = instead.as_deref().unwrap_or(LEAVE_IT);
        let objection = Objection::new(Rule::GitDiscard, format!("discards {loss}"), instead);
        Some(objection.with(paths.into_iter().map(Effect::Replaces)))
    }

    /// The stash command that takes all of `work`, if there is one.
    fn stash_advice(&self, repository: &Repository<'_>, work: &Work) -> Option<String> {
        let disk = repository.disk;
        let tree = disk.work_tree(&work.files.first()?.path)?;
        let is_stashable = |file: &Change| {
            !matches!(file.state, State::Conflicted | State::AssumedUnchanged)
                && disk.work_tree(&file.path).as_ref() == Some(&tree)
        };
        // Git cannot stash during a conflict, and a stash would end a merge half-way.
        let is_conflict = self.usage.has_any("--abort --skip --ours --theirs");
        if is_conflict || !work.files.iter().all(is_stashable) {
            return None;
        }
        let spell = |path: &Path| self.quoted(&path.to_string_lossy());
        let mut command = vec!["git".to_owned()];
        if tree != disk.machine.resolve(disk.cwd) {
            command.extend(["-C".to_owned(), spell(&tree)]);
        }
        command.push("stash push".to_owned());
        let has_untracked = work.files.iter().any(|file| file.state == State::Untracked);
        if work.files.len() <= MAX_NAMED {
            // The untracked file may be an ignored one, which only `--all` takes.
            command.push(if has_untracked { "--all --" } else { "--" }.to_owned());
            command.extend(
                work.files.iter().filter_map(|file| file.path.strip_prefix(&tree).ok()).map(spell),
            );
        } else if has_untracked {
            command.push("-u".to_owned());
        }
        Some(format!("{STASH_FIRST}: `{}`.", command.join(" ")))
    }
}

fn unseen(what: &str) -> Objection {
    let instead = format!("{STASH_FIRST}: `git stash push -u -- PATHS`.");
    Objection::new(Rule::GitDiscard, format!("discards {what}"), instead)
}

/// The edits to tracked files in a submodule.
fn edits_in(
    machine: &dyn Machine,
    submodule: &Path,
    is_recursive: bool,
) -> Result<Vec<Change>, Unknown> {
    let mut edits = Vec::new();
    for change in machine.git(submodule)?.status(Files::All, false)? {
        match change.state {
            State::Submodule if is_recursive => {
                edits.extend(edits_in(machine, &change.path, true)?)
            }
            State::Submodule | State::Skipped => {}
            _ => edits.push(change),
        }
    }
    Ok(edits)
}
