//! What the earlier git commands of a line have saved or brought back.

use handrail_programs::matches;
use handrail_shell::Word;

use super::GitCommand;
use crate::disk::{Disk, located};
use crate::location::Location;
use crate::loss::earlier::{Earlier, MAX_NOTES, push};
use crate::{Change, State};

/// What the line has done to a repository, which a look at it does not show yet.
#[derive(Debug, Default)]
pub(in crate::loss) struct EarlierGit {
    /// The work tree that these facts are about.
    tree: Option<Location>,
    /// What has been added to the index.
    pub staged: Selection,
    /// What has been stashed or committed.
    pub saved: Selection,
    /// Something has been taken out of the index.
    pub has_unstaged: bool,
    /// Edits have come back from a stash.
    pub has_unstashed: bool,
    pub has_stashed: bool,
    pub has_committed: bool,
    /// The stash entry that has been applied, so that dropping it loses nothing.
    pub applied_stash: Option<String>,
    /// The branch that has been switched to.
    pub branch: Option<String>,
    /// The revisions that a new branch, a tag, a merge or a push holds.
    pub kept: Vec<String>,
    /// The revision to which a reset has gone back, turning the later commits into edits.
    pub unwound_to: Option<Word>,
}

/// Uncommitted files: places, each with the furthest state that is taken from it.
#[derive(Debug, Default)]
pub(in crate::loss) struct Selection(Vec<(Location, State)>);

impl Earlier {
    /// Makes `self.git` the notes about `tree`.
    pub(super) fn enter_work_tree(&mut self, tree: &Location) {
        if self.git.tree.as_ref() == Some(tree) {
            return;
        }
        let notes =
            match self.other_trees.iter().position(|notes| notes.tree.as_ref() == Some(tree)) {
                Some(at) => self.other_trees.swap_remove(at),
                None => EarlierGit { tree: Some(tree.clone()), ..EarlierGit::default() },
            };
        let left = std::mem::replace(&mut self.git, notes);
        push(&mut self.other_trees, left);
    }

    /// Whether the line has put the current commit of another work tree on a branch.
    pub(super) fn has_kept_head_of(&self, tree: &Location) -> bool {
        self.other_trees
            .iter()
            .any(|notes| notes.tree.as_ref() == Some(tree) && notes.is_kept(notes.head()))
    }

    /// Whether a stash or a commit has taken `file`. One takes nothing from a submodule or a nested clone.
    pub(in crate::loss) fn has_saved(&self, disk: Disk<'_>, file: &Change) -> bool {
        let place = located(&file.path);
        let is_own_tree = |notes: &EarlierGit| {
            notes.tree == disk.work_tree(&file.path).map(|tree| located(&tree))
        };
        self.other_trees
            .iter()
            .chain([&self.git])
            .any(|notes| notes.saved.covers(&place, file.state) && is_own_tree(notes))
    }
}

impl EarlierGit {
    /// The current commit, by a name that held before the line began.
    pub fn head(&self) -> &str {
        self.branch.as_deref().unwrap_or("HEAD")
    }

    /// The same for a revision that may be counted from the current commit.
    pub fn revision(&self, spelled: &str) -> String {
        match spelled.strip_prefix("HEAD") {
            Some(back) => format!("{}{back}", self.head()),
            None => spelled.to_owned(),
        }
    }

    pub fn is_kept(&self, revision: &str) -> bool {
        self.kept.iter().any(|kept| kept == revision)
    }

    fn keep(&mut self, spelled: &str) {
        let revision = self.revision(spelled);
        push(&mut self.kept, revision);
    }

    fn unstage(&mut self) {
        self.staged = Selection::default();
        self.has_unstaged = true;
    }
}

impl Selection {
    fn add(&mut self, places: Vec<Location>, furthest: State) {
        self.0.extend(places.into_iter().map(|place| (place, furthest)));
        self.0.truncate(MAX_NOTES);
    }

    /// Moves everything over from `other`.
    fn take(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
        self.0.truncate(MAX_NOTES);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has all the files in `place` that are in this `state`.
    pub fn covers(&self, place: &Location, state: State) -> bool {
        self.0.iter().any(|(own, furthest)| state <= *furthest && own.contains(place))
    }

    /// Whether it may have some of them.
    pub fn touches(&self, place: &Location, state: State) -> bool {
        self.covers(place, state)
            || self.0.iter().any(|(own, furthest)| state <= *furthest && place.contains(own))
    }
}

impl GitCommand<'_> {
    /// Notes what the command saves or brings back.
    pub(super) fn note(&mut self) {
        let usage = self.usage;
        self.earlier.has_made_repository |= matches!(self.name.as_str(), "init" | "clone");
        match self.name.as_str() {
            "stash pop" | "stash apply" => self.note_unstashing(),
            "stash" | "stash push" => self.note_stash(usage.operands()),
            "stash save" => self.note_stash(&[]),
            "commit" => self.note_commit(),
            "diff" => self.note_patch(),
            "add" => self.note_add(),
            "checkout" | "switch" => self.note_switch(),
            "reset" if !usage.has("--hard") => self.note_reset(),
            "restore" | "rm" if usage.has_any("-S --staged --cached") => self.earlier.git.unstage(),
            // What may be skipped keeps nothing.
            _ if self.step.context.conditional => {}
            _ => {
                for revision in self.kept_revisions() {
                    self.earlier.git.keep(&revision);
                }
            }
        }
    }

    fn note_unstashing(&mut self) {
        let applied = (self.name == "stash apply").then(|| self.stash_entry());
        let git = &mut self.earlier.git;
        git.saved = Selection::default();
        git.applied_stash = applied;
        // What the line itself stashed comes back to where a look finds it.
        git.has_unstashed |= !git.has_stashed || self.repository.is_none();
    }

    fn note_reset(&mut self) {
        if let [target] = self.usage.operands()
            && matches("{*~*,*^*,origin/*}", &target.text)
        {
            self.earlier.git.unwound_to = Some(target.clone());
        }
        if !self.usage.has("--soft") {
            self.earlier.git.unstage();
        }
    }

    /// Whether the command takes only some of what its paths name.
    fn is_partial(&self) -> bool {
        self.usage.has_any("-p --patch --pathspec-from-file")
            || self.usage.operands().iter().any(|path| matches(":{!,^,(}*", &path.text))
    }

    fn note_stash(&mut self, paths: &[Word]) {
        self.earlier.git.has_stashed = true;
        self.earlier.git.applied_stash = None;
        let furthest = if self.usage.has_any("-a --all") {
            State::Ignored
        } else if self.usage.has_any("-u --include-untracked") {
            State::Untracked
        } else if self.usage.has_any("-S --staged") {
            State::Staged
        } else {
            State::Edited
        };
        self.save(paths, furthest);
    }

    fn note_commit(&mut self) {
        let usage = self.usage;
        let git = &mut self.earlier.git;
        let head = git.head().to_owned();
        git.kept.retain(|revision| *revision != head);
        git.has_committed = true;
        match usage.operands() {
            _ if usage.has_any("-a --all") => self.save(&[], State::Edited),
            [] => self.save(&[], State::Staged),
            paths => self.save(paths, State::Edited),
        }
    }

    /// Notes a stash or a commit of `paths`, or of the whole tree with its index.
    fn save(&mut self, paths: &[Word], furthest: State) {
        if self.step.context.conditional || self.is_partial() {
            return;
        }
        let places = self.places(paths);
        let git = &mut self.earlier.git;
        if furthest > State::Staged || !git.has_unstaged {
            git.saved.add(places, furthest);
        }
        if paths.is_empty() {
            git.saved.take(&mut git.staged);
            git.unwound_to = None;
        }
        if git.saved.covers(&self.tree, State::Edited) {
            git.has_unstashed = false;
        }
    }

    /// A patch of the edits keeps them as the index would, or as a commit would if it is against one.
    fn note_patch(&mut self) {
        match self.usage.operands() {
            [first, paths @ ..] if first.text == "HEAD" => self.save(paths, State::Edited),
            paths if !self.step.context.conditional && paths.iter().all(|it| self.is_path(it)) => {
                let places = self.places(paths);
                self.earlier.git.staged.add(places, State::Edited);
            }
            _ => {}
        }
    }

    fn note_add(&mut self) {
        let usage = self.usage;
        let adds_something = !usage.operands().is_empty() || usage.has_any("-A --all -u --update");
        if adds_something && !self.is_partial() && !usage.has_any("-n -i -N --intent-to-add") {
            let furthest =
                if usage.has_any("-u --update") { State::Edited } else { State::Untracked };
            let places = self.places(usage.operands());
            self.earlier.git.staged.add(places, furthest);
        }
    }

    fn note_switch(&mut self) {
        let usage = self.usage;
        if self.step.context.conditional || usage.after_separator().is_some() {
            return;
        }
        if let Some(new) = self.usage.value("-b -c --create").map(|new| new.text.clone()) {
            let git = &mut self.earlier.git;
            git.keep(usage.operands().first().map_or("HEAD", |start| &start.text));
            git.keep(&new);
            git.branch = Some(new);
        } else if let [branch] = usage.operands()
            && !self.is_path(branch)
        {
            let is_named = branch.is_literal() && !matches("{-,@*,HEAD*}", &branch.text);
            self.earlier.git.branch = is_named.then(|| branch.text.clone());
        }
    }

    /// The revisions that a merge, a push, or a new branch or tag holds from now on.
    fn kept_revisions(&self) -> Vec<String> {
        let usage = self.usage;
        let names: Vec<&str> = usage.operands().iter().map(|word| word.text.as_str()).collect();
        let only_creates = !usage.has_any("-d -D --delete -l --list -r --contains --merged --no-merged --points-at --verify -v -u");
        let revisions = match (self.name.as_str(), names.as_slice()) {
            ("merge", _) if !usage.has("--squash") => names,
            ("push", _) if usage.has_any("-n -d --delete") => Vec::new(),
            ("push", [] | [_]) if !usage.has("--tags") => vec!["HEAD"],
            ("push", [_, refspecs @ ..]) => {
                refspecs.iter().filter_map(|refspec| refspec.split(':').next()).collect()
            }
            ("branch", _) if usage.has_any("-m -M --move -c -C --copy") => Vec::new(),
            ("branch" | "tag", [_]) if only_creates => vec!["HEAD"],
            ("branch" | "tag", [_, start]) if only_creates => vec![*start],
            _ => Vec::new(),
        };
        revisions.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }
}
