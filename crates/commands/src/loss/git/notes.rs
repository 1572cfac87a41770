//! Notes what a git command saves or brings back, for the later commands on its line.

use handrail_programs::matches;
use handrail_shell::Word;

use super::Git;
use crate::State;
use crate::loss::ledger::Selection;

impl Git<'_> {
    pub fn note(&mut self, command: &str) {
        let usage = self.usage;
        match command {
            "stash pop" | "stash apply" => {
                let applied = (command == "stash apply").then(|| self.stash_entry());
                let git = &mut self.ledger.git;
                (git.saved, git.restored, git.applied_stash) =
                    (Selection::default(), true, applied);
            }
            "stash" | "stash push" | "stash save" => self.note_stash(command != "stash save"),
            "commit" => self.note_commit(),
            "add" => self.note_add(),
            "checkout" | "switch" => self.note_switch(),
            "reset" if !usage.has("--hard") => self.note_reset(),
            "restore" | "rm" if usage.has_any("-S --staged --cached") => self.note_unstaging(),
            // What may be skipped keeps nothing.
            _ if self.step.context.conditional => {}
            _ => {
                for revision in self.kept_revisions(command) {
                    self.ledger.git.keep(&revision);
                }
            }
        }
    }

    /// The stash entry that the command names.
    pub fn stash_entry(&self) -> String {
        self.usage.operands().first().map_or("stash@{0}", |entry| &entry.text).to_owned()
    }

    fn note_reset(&mut self) {
        if let [target] = self.usage.operands()
            && matches("{*~*,*^*,origin/*}", &target.text)
        {
            self.ledger.git.unwound_to = Some(target.clone());
        }
        if !self.usage.has("--soft") {
            self.note_unstaging();
        }
    }

    fn note_unstaging(&mut self) {
        (self.ledger.git.staged, self.ledger.git.unstaged) = (Selection::default(), true);
    }

    /// Whether the command takes only some of what its paths name.
    fn is_partial(&self) -> bool {
        self.usage.has_any("-p --patch")
            || self.usage.operands().iter().any(|path| matches(":{!,^,(}*", &path.text))
    }

    fn note_stash(&mut self, takes_paths: bool) {
        let usage = self.usage;
        (self.ledger.git.stashed, self.ledger.git.applied_stash) = (true, None);
        let furthest = [
            ("-a --all", State::Ignored),
            ("-u --include-untracked", State::Untracked),
            ("-S --staged", State::Staged),
        ]
        .into_iter()
        .find(|(options, _)| usage.has_any(options))
        .map_or(State::Edited, |(_, state)| state);
        self.save(if takes_paths { usage.operands() } else { &[] }, furthest);
    }

    fn note_commit(&mut self) {
        let (usage, git) = (self.usage, &mut self.ledger.git);
        let head = git.head().to_owned();
        git.kept.retain(|revision| *revision != head);
        git.committed = true;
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
        let git = &mut self.ledger.git;
        if furthest > State::Staged || !git.unstaged {
            git.saved.add(&places, furthest);
        }
        if paths.is_empty() {
            git.saved.take(&mut git.staged);
            git.unwound_to = None;
        }
        if git.saved.covers(&self.tree, State::Edited) {
            git.restored = false;
            self.ledger.edited.clear();
        }
    }

    fn note_add(&mut self) {
        let (usage, paths) = (self.usage, self.usage.operands());
        let adds_something = !paths.is_empty() || usage.has_any("-A --all -u --update");
        if adds_something && !self.is_partial() && !usage.has_any("-n -i -N --intent-to-add") {
            let furthest =
                if usage.has_any("-u --update") { State::Edited } else { State::Untracked };
            let places = self.places(paths);
            self.ledger.git.staged.add(&places, furthest);
        }
    }

    fn note_switch(&mut self) {
        let usage = self.usage;
        if self.step.context.conditional || usage.after_separator().is_some() {
            return;
        }
        if let Some(new) = usage.value("-b -c --create") {
            let git = &mut self.ledger.git;
            git.keep(usage.operands().first().map_or("HEAD", |start| &start.text));
            git.keep(&new.text);
            git.branch = Some(new.text.clone());
        } else if let [branch] = usage.operands()
            && !self.is_path(branch)
        {
            let is_named = branch.is_literal() && !matches("{-,@*,HEAD*}", &branch.text);
            self.ledger.git.branch = is_named.then(|| branch.text.clone());
        }
    }

    /// The revisions that a merge, a push, or a new branch or tag holds from now on.
    fn kept_revisions(&self, command: &str) -> Vec<String> {
        let usage = self.usage;
        let names: Vec<&str> = usage.operands().iter().map(|word| word.text.as_str()).collect();
        let only_creates = !usage.has_any(
            "-d -D --delete -l --list -r --contains --merged --no-merged --points-at --verify -v -u",
        );
        let revisions = match (command, names.as_slice()) {
            ("merge", _) if !usage.has("--squash") => names,
            ("push", _) if usage.has_any("-n -d --delete") => Vec::new(),
            ("push", [] | [_]) if !usage.has("--tags") => vec!["HEAD"],
            ("push", [_, refspecs @ ..]) => {
                refspecs.iter().filter_map(|refspec| refspec.split(':').next()).collect()
            }
            ("branch", _) if usage.has_any("-m -M --move") => Vec::new(),
            ("branch" | "tag", [_]) if only_creates => vec!["HEAD"],
            ("branch" | "tag", [_, start]) if only_creates => vec![*start],
            _ => Vec::new(),
        };
        revisions.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }
}
