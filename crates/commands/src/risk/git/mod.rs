//! What a git command would lose, given the work tree and the branches.

mod commits;
mod work_tree;

use std::path::PathBuf;

use handrail_programs::Usage;
use handrail_shell::Word;

use super::Objection;
use super::ledger::{Edits, GitLedger, Ledger, Untracked};
use super::site::{Site, Zone};
use crate::reading::Step;

/// One git command, and what can be known of its repository.
struct Git<'a> {
    step: &'a Step,
    usage: &'a Usage,
    ledger: &'a Ledger,
    /// The machine and the root of the work tree, if they can be looked at.
    repository: Option<(Site<'a>, PathBuf)>,
}

/// The ways in which a git command can lose work.
#[derive(Clone, Copy)]
enum Loss {
    Reset,
    Checkout,
    Restore,
    Clean,
    Remove,
    Stash,
    Branch,
    WorkTree,
}

impl Loss {
    fn of(command: &str, usage: &Usage) -> Option<Self> {
        let is_forced = usage.has_any("-f --force");
        Some(match command {
            "reset" if usage.has("--hard") => Self::Reset,
            "read-tree" if usage.has("--reset") && usage.has("-u") => Self::Reset,
            "checkout" | "switch" => Self::Checkout,
            "restore" => Self::Restore,
            "checkout-index" if is_forced && !usage.has("--prefix") => Self::Restore,
            "clean" if !usage.has_any("-n -i --interactive") => Self::Clean,
            "rm" if is_forced && !usage.has_any("--cached -n") => Self::Remove,
            "stash drop" | "stash clear" => Self::Stash,
            "branch" if is_forced || usage.has("-D") => Self::Branch,
            "worktree remove" if is_forced => Self::WorkTree,
            _ => return None,
        })
    }
}

impl Git<'_> {
    fn objection(&self, loss: Loss) -> Option<Objection> {
        match loss {
            Loss::Reset => self.discarding_all().or_else(|| self.resetting()),
            Loss::Checkout => {
                self.checking_out().or_else(|| self.moving_branch("-B -C --force-create"))
            }
            Loss::Restore => self.restoring(),
            Loss::Clean => self.cleaning(),
            Loss::Remove => self.discarding(self.usage.operands(), true),
            Loss::Stash => self.dropping_stash(),
            Loss::Branch => self.forcing_branch(),
            Loss::WorkTree => self.removing_work_tree(),
        }
    }
}

/// The objection to a git command. Also notes in the `ledger` what the command saves.
pub(super) fn assess(
    step: &Step,
    site: Option<Site<'_>>,
    ledger: &mut Ledger,
) -> Option<Objection> {
    let usage = step.usage.as_ref()?;
    let folder = step.context.locate(&Word::literal("."));
    if ledger.git.folder.as_ref() != Some(&folder) {
        ledger.git = GitLedger { folder: Some(folder.clone()), ..GitLedger::default() };
    }
    let command =
        usage.subcommand().iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    let objection = Loss::of(&command, usage).and_then(|loss| {
        let seen = site.and_then(|site| Some((site, site.target(&folder)?)));
        let is_disposable = seen.as_ref().map_or(folder.is_temporary(), |(site, target)| {
            site.zone(&folder, target) == Zone::Disposable
        });
        if is_disposable || ledger.is_created(&folder) {
            return None;
        }
        let is_redirected =
            step.holds("--git-dir=* | --work-tree=* | env:GIT_DIR | env:GIT_WORK_TREE");
        let repository = seen.filter(|_| !is_redirected).and_then(|(site, target)| {
            Some((site, site.work_tree(&site.machine.resolve(&target.base))?))
        });
        Git { step, usage, ledger, repository }.objection(loss)
    });
    note(&command, step, usage, ledger);
    objection
}

/// Notes what a command saves or brings back. What may be skipped saves nothing.
fn note(command: &str, step: &Step, usage: &Usage, ledger: &mut Ledger) {
    let (git, operands) = (&mut ledger.git, usage.operands());
    match command {
        "stash pop" | "stash apply" => {
            (git.edits, git.untracked, git.applied_stash) =
                (Edits::Restored, Untracked::AsOnDisk, command == "stash apply");
        }
        "stash" | "stash push" | "stash save" => {
            git.stashed = true;
            if !step.context.conditional
                && (operands.is_empty() || command == "stash save")
                && !usage.has_any("-p --patch -S --staged")
            {
                git.edits = Edits::Saved;
                if git.untracked == Untracked::Staged
                    || usage.has_any("-u --include-untracked -a --all")
                {
                    git.untracked = Untracked::Saved;
                }
                ledger.edited.clear();
            }
        }
        "commit" => {
            (git.committed, git.kept_commits) = (true, false);
            if !step.context.conditional
                && (git.untracked == Untracked::Staged || usage.has_any("-a --all"))
            {
                git.edits = Edits::Saved;
                if git.untracked == Untracked::Staged {
                    git.untracked = Untracked::Saved;
                }
                ledger.edited.clear();
            }
        }
        "add" if usage.has_any("-A --all") && operands.is_empty() || step.holds("operand:.") => {
            git.untracked = Untracked::Staged
        }
        _ if step.context.conditional => {}
        "merge" if !usage.has("--squash") => {
            git.merged.extend(operands.iter().map(|word| word.text.clone()))
        }
        "branch" | "tag" => {
            git.kept_commits |=
                operands.len() == 1 && !usage.has_any("-d -D --delete -l --list -m -M")
        }
        "push" => git.kept_commits |= operands.len() < 2 || step.holds("operand:HEAD*"),
        _ => {}
    }
}
