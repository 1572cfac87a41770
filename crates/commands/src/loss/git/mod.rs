//! What a git command would lose, given the work tree and the branches.

mod commits;
mod notes;
mod work_tree;

use std::path::PathBuf;

use handrail_programs::Usage;
use handrail_shell::Word;

use super::ledger::{GitLedger, Ledger};
use crate::disk::{Disk, Zone, located};
use crate::line::Step;
use crate::location::Location;
use crate::objection::Objection;

/// One git command, and what can be known of its repository.
struct Git<'a> {
    step: &'a Step,
    usage: &'a Usage,
    ledger: &'a mut Ledger,
    /// The root of the work tree, or else the folder that the command runs in.
    tree: Location,
    /// The machine and the root of the work tree, if they can be looked at.
    repository: Option<(Disk<'a>, PathBuf)>,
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
    /// The places that `pathspecs` name, spelled as a look spells them. With none, the whole tree.
    fn places(&self, pathspecs: &[Word]) -> Vec<Location> {
        let place = |word: &Word| {
            let location = self.step.context.locate(word);
            match &self.repository {
                _ if word.text == ":/" => self.tree.clone(),
                Some((disk, _)) if !location.is_pattern() => {
                    base_of(*disk, word, &location).map_or(location, |path| located(&path))
                }
                Some((disk, _)) => disk.path_of(&location).map_or(location, |path| located(&path)),
                None => location,
            }
        };
        if pathspecs.is_empty() {
            vec![self.tree.clone()]
        } else {
            pathspecs.iter().map(place).collect()
        }
    }

    fn objection(&self, loss: Loss) -> Option<Objection> {
        match loss {
            Loss::Reset => self.discarding(&[], true).or_else(|| self.resetting()),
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

/// The path of a pathspec up to its first wildcard. Git follows no final link, but the working
/// folder may have been entered through one.
fn base_of(disk: Disk<'_>, word: &Word, location: &Location) -> Option<PathBuf> {
    let base = disk.target(location)?.base;
    Some(if word.text == "." { disk.machine.resolve(&base) } else { base })
}

/// The objection to a git command. Also notes in the `ledger` what the command saves.
pub(crate) fn assess(
    step: &Step,
    disk: Option<Disk<'_>>,
    ledger: &mut Ledger,
) -> Option<Objection> {
    let usage = step.usage.as_ref()?;
    let folder = step.context.locate(&Word::literal("."));
    let command =
        usage.subcommand().iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    let seen = disk.and_then(|disk| Some((disk, disk.target(&folder)?)));
    let is_redirected = step.value("--git-dir --work-tree").is_some()
        || ["GIT_DIR", "GIT_WORK_TREE"]
            .iter()
            .any(|name| step.context.scope.exported(name).is_some());
    let repository = seen.as_ref().filter(|_| !is_redirected).and_then(|(disk, target)| {
        Some((*disk, disk.work_tree(&disk.machine.resolve(&target.base))?))
    });
    let loss = Loss::of(&command, usage).filter(|_| {
        let is_disposable = seen.as_ref().map_or(folder.is_temporary(), |(disk, target)| {
            disk.zone(&folder, target) == Zone::Disposable
        });
        !is_disposable && !ledger.is_created(&folder)
    });
    let tree = repository.as_ref().map_or(folder, |(_, root)| located(root));
    if ledger.git.tree.as_ref() != Some(&tree) {
        ledger.git = GitLedger { tree: Some(tree.clone()), ..GitLedger::default() };
    }
    let mut git = Git { step, usage, ledger, tree, repository };
    let objection = loss.and_then(|loss| git.objection(loss));
    git.note(&command);
    objection
}
