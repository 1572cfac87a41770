//! The git commands that discard uncommitted files.

use std::path::{Path, PathBuf};

use handrail_programs::{Rule, matches};
use handrail_shell::Word;

use super::{Git, base_of};
use crate::disk::{Disk, file_name, located};
use crate::loss::inventory::{Counter, Inventory, describe};
use crate::names;
use crate::objection::Objection;
use crate::{Changes, FileKind, State, Unknown};

const STASH_FIRST: &str =
    "Set the changes aside instead, which can be undone: `git stash push -u -- PATHS`.";

impl Git<'_> {
    pub fn checking_out(&self) -> Option<Objection> {
        let (usage, operands) = (self.usage, self.usage.operands());
        if usage.has_any("--ours --theirs -p --patch -m --merge") {
            return None;
        }
        let only_switches = usage.subcommand()[0].text == "switch"
            || usage.has_any("-b -B --orphan --detach -t --track");
        let paths = match (usage.after_separator(), operands) {
            (Some(paths), _) => paths,
            (None, [first, ..]) if !only_switches => &operands[usize::from(!self.is_path(first))..],
            (None, _) => &[],
        };
        if paths.is_empty() {
            return usage
                .has_any("-f --force --discard-changes")
                .then(|| self.discarding(&[], true))?;
        }
        self.discarding(paths, paths.len() < operands.len())
    }

    pub fn restoring(&self) -> Option<Objection> {
        let staged = self.usage.has_any("-S --staged");
        let touches_files = (!staged || self.usage.has_any("-W --worktree"))
            && !self.usage.has_any("--ours --theirs -p --patch");
        touches_files.then(|| self.discarding(self.usage.operands(), staged))?
    }

    /// Whether an operand of `checkout` is a path, and not a branch.
    pub fn is_path(&self, word: &Word) -> bool {
        let looks_like_one = matches("{.,..,./*,../*,*/,:/*}", &word.text)
            || word.text.contains('*')
            || word.text == "$(:)";
        let seen = self.repository.as_ref().and_then(|(disk, _)| {
            Some(disk.machine.kind(&disk.path_of(&self.step.context.locate(word))?))
        });
        looks_like_one
            || seen.map_or_else(
                || {
                    names::is_source_file(&word.text)
                        || matches("{src,lib,app,Makefile,Dockerfile,.git?*}", &word.text)
                },
                |entry| entry.is_some(),
            )
    }

    /// The objection to resetting `paths`, or everything, to the index or, if `staged_too`, to a commit.
    pub fn discarding(&self, paths: &[Word], staged_too: bool) -> Option<Objection> {
        let locations: Vec<_> = paths.iter().map(|word| self.step.context.locate(word)).collect();
        let is_covered = |edited| {
            locations.is_empty()
                || locations.iter().any(|location| location != edited && location.contains(edited))
        };
        let objection = |what: &str| {
            Some(Objection::new(Rule::GitDiscard, format!("discards {what}"), STASH_FIRST))
        };
        if let Some(edited) = self.ledger.edited.iter().find(|edited| is_covered(edited)) {
            return objection(&format!("the changes that this line makes to {edited}"));
        }
        let are_all_copied = !locations.is_empty()
            && locations.iter().all(|location| self.ledger.copied.contains(location));
        let (git, places) = (&self.ledger.git, self.places(paths));
        if are_all_copied
            || places.iter().all(|place| git.saved.covers(place, State::Edited))
                && git.staged.is_empty()
        {
            return None;
        }
        if git.restored {
            return objection("the edits that this line brings back from the stash");
        }
        let Some((disk, root)) = &self.repository else {
            return objection("any uncommitted edits to those files");
        };
        let keep = |state, path: &Path| match state {
            State::Staged => staged_too || git.unstaged,
            State::Edited => staged_too || !git.staged.covers(&located(path), state),
            State::Untracked | State::Ignored => {
                staged_too && git.staged.touches(&located(path), state)
            }
        };
        match describe(self.look(*disk, root, paths, !git.staged.is_empty(), keep)) {
            Some(what) => objection(&what),
            None => {
                self.going_back_to(git.unwound_to.as_ref().filter(|_| places.contains(&self.tree))?)
            }
        }
    }

    pub fn cleaning(&self) -> Option<Objection> {
        let (usage, operands) = (self.usage, self.usage.operands());
        let takes_folders = usage.has("-d") || !operands.is_empty();
        // With `-X`, a pattern adds to what is ignored, and so only a negated one spares a file.
        let sparing = if usage.has("-X") { "!" } else { "" };
        let is_excluded = |path: &Path| {
            let patterns: Vec<_> = usage.values("-e").chain(usage.values("--exclude")).collect();
            let mut spared =
                patterns.iter().filter_map(|pattern| pattern.text.strip_prefix(sparing));
            spared.any(|pattern| matches(pattern.trim_matches('/'), &file_name(path)))
        };
        let is_folder = |path: &Path| {
            self.repository
                .as_ref()
                .is_some_and(|(disk, _)| disk.machine.kind(path) == Some(FileKind::Folder))
        };
        let keep = |state, path: &Path| {
            let is_taken = match state {
                State::Untracked => !usage.has("-X"),
                State::Ignored => usage.has_any("-x -X"),
                State::Staged | State::Edited => false,
            };
            is_taken && !is_excluded(path) && (takes_folders || !is_folder(path))
        };
        let here = [Word::literal(".")];
        let paths = if operands.is_empty() { &here } else { operands };
        let takes_ignored = usage.has_any("-x -X");
        let what = if let Some((disk, root)) = &self.repository {
            describe(self.look(*disk, root, paths, true, keep))?
        } else {
            let furthest = if takes_ignored { State::Ignored } else { State::Untracked };
            let is_lost =
                |place| !self.ledger.git.saved.covers(place, furthest) && !place.is_product();
            self.places(paths)
                .iter()
                .any(is_lost)
                .then(|| "the files that git does not track".to_owned())?
        };
        let instead = if takes_ignored {
            "Preview with `git clean -ndx` and name only what should go."
        } else {
            "Preview with `git clean -nd` and name only what should go, or set them aside: `git stash push -u`."
        };
        Some(Objection::new(Rule::GitClean, format!("deletes {what}"), instead))
    }

    pub fn removing_work_tree(&self) -> Option<Objection> {
        let location = self.step.context.locate(self.usage.operands().first()?);
        let seen =
            self.repository.as_ref().and_then(|(disk, _)| Some((*disk, disk.path_of(&location)?)));
        let what = match seen {
            Some((disk, root)) if disk.machine.kind(&root.join(".git")).is_some() => {
                describe(self.look(disk, &root, &[], true, |_, _| true))?
            }
            _ if location.is_temporary() => return None,
            _ => "whatever is uncommitted in that work tree".to_owned(),
        };
        Some(Objection::new(
            Rule::GitDiscard,
            format!("deletes {what}"),
            "Let git check for changes: `git worktree remove PATH`.",
        ))
    }

    /// The changes under the `pathspecs`, or anywhere, that `keep` picks.
    fn look(
        &self,
        disk: Disk<'_>,
        root: &Path,
        pathspecs: &[Word],
        untracked: bool,
        keep: impl Fn(State, &Path) -> bool,
    ) -> Result<Inventory, Unknown> {
        let (mut paths, mut name_patterns) = (Vec::<PathBuf>::new(), Vec::new());
        for word in pathspecs {
            let location = self.step.context.locate(word);
            // Git expands wildcards itself, at any depth.
            let pattern = word.text.rsplit('/').next().filter(|name| name.contains(['*', '?']));
            let is_plain = !word.text.starts_with(':') && (pattern.is_none() || !word.is_literal());
            name_patterns.push(pattern.filter(|name| *name != "*").unwrap_or("*"));
            let base = base_of(disk, word, &location).filter(|_| is_plain);
            paths.push(base.unwrap_or_else(|| root.to_owned()));
        }
        if paths.is_empty() {
            paths.push(root.to_owned());
        }
        paths.sort();
        let mut changes = disk.machine.changes(root, Changes { within: &paths, untracked })?;
        let is_named = |path: &Path| {
            name_patterns.is_empty()
                || name_patterns.iter().any(|pattern| matches(pattern, &file_name(path)))
        };
        changes.retain(|change| keep(change.state, &change.path) && is_named(&change.path));
        let mut inventory = Inventory::default();
        Counter { disk, root, git: &self.ledger.git }.count(&changes, &paths, &mut inventory)?;
        Ok(inventory)
    }
}
