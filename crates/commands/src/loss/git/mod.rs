//! What a git command would lose, given the work tree and the branches.

mod commits;
mod discard;
mod earlier;
mod neighbours;
mod pathspecs;
mod push;
mod removal;
mod stash;

use std::path::PathBuf;

use handrail_programs::{Check, Usage, matches};
use handrail_shell::Word;

pub(super) use earlier::EarlierGit;
pub(super) use push::deletes_only_spare_branches;

use super::earlier::Earlier;
use crate::disk::{Disk, Zone, located};
use crate::line::{CommandLine, Sink, Step};
use crate::location::Location;
use crate::objection::Objection;
use discard::Source;

/// One git command, and what can be known of its repository.
struct GitCommand<'a> {
    line: &'a CommandLine<'a>,
    step: &'a Step,
    usage: &'a Usage,
    /// The subcommand, such as `stash drop`.
    name: String,
    earlier: &'a mut Earlier,
    /// The root of the work tree, or else the folder that the command runs in.
    tree: Location,
    repository: Option<Repository<'a>>,
}

/// A repository that can be looked at.
struct Repository<'a> {
    disk: Disk<'a>,
    /// The root of its work tree.
    root: PathBuf,
    /// The folder that the command runs in.
    folder: PathBuf,
}

/// The objection to a step, if it is a git command. Also notes what the command saves.
pub(super) fn check(
    line: &CommandLine<'_>,
    step: &Step,
    earlier: &mut Earlier,
) -> Option<Objection> {
    let is_checked = step.cases.iter().any(|case| case.check == Some(Check::Git));
    if !(is_checked || writes_patch(step)) || step.is_dry_run() {
        return None;
    }
    let usage = step.usage.as_ref()?;
    let folder = step.context.folder();
    let repository = Repository::around(line, step, &folder);
    let name = crate::line::join(usage.subcommand());
    let is_missing = repository.as_ref().is_some_and(|it| !it.disk.is_folder(&it.folder));
    let is_new = earlier.is_created(&folder);
    // A new folder holds nothing of the person's, but a reset there reaches the work tree around it.
    let resets_outer_tree =
        is_new && name == "reset" && repository.is_some() && !earlier.has_made_repository;
    let is_scratch = ((is_missing || is_new) && !resets_outer_tree)
        || is_disposable(line.disk(&step.context), &folder);
    earlier.has_made_repository |= matches!(name.as_str(), "init" | "clone");

    let tree = repository.as_ref().map_or(folder, |repository| located(&repository.root));
    earlier.enter_work_tree(&tree);
    let mut command = GitCommand { line, step, usage, name, earlier, tree, repository };
    let objection = if is_scratch { None } else { command.objection() };
    command.note();
    objection
}

/// What a step would remove, if it is a `git clean` in a repository that can be looked at.
pub(crate) fn cleaned_paths(line: &CommandLine<'_>, step: &Step) -> Option<Vec<PathBuf>> {
    if !neighbours::is_git(step, "clean") || step.is_dry_run() || step.has_any("-n") {
        return None;
    }
    let repository = Repository::around(line, step, &step.context.folder())?;
    let command = GitCommand {
        line,
        step,
        usage: step.usage.as_ref()?,
        name: "clean".to_owned(),
        earlier: &mut Earlier::default(),
        tree: located(&repository.root),
        repository: Some(repository),
    };
    let doomed = command.cleaned(command.repository.as_ref()?, step.operands()).ok()?;
    Some(doomed.into_keys().collect())
}

/// Whether a step writes the uncommitted edits to a file.
fn writes_patch(step: &Step) -> bool {
    let is_plain = |word: &Word| !word.text.starts_with('-') || matches("--{,binary}", &word.text);
    neighbours::is_git(step, "diff")
        && matches!(step.context.output, Sink::File)
        && step.words.iter().all(is_plain)
}

fn is_disposable(disk: Option<Disk<'_>>, folder: &Location) -> bool {
    let Some((disk, target)) = disk.and_then(|disk| Some((disk, disk.target(folder)?))) else {
        return folder.is_temporary();
    };
    match disk.zone(folder, &target) {
        Zone::Disposable => true,
        Zone::Project(_) => false,
        Zone::Elsewhere => disk.machine.is_agents_own(&target.base, crate::Reach::Swept),
    }
}

impl<'a> Repository<'a> {
    fn around(line: &CommandLine<'a>, step: &Step, folder: &Location) -> Option<Self> {
        let disk = line.disk(&step.context)?;
        let is_set = |variable: &&str| step.context.scope.exported(variable).is_some();
        if step.value("--git-dir --work-tree").is_some()
            || ["GIT_DIR", "GIT_WORK_TREE"].iter().any(is_set)
            || folder.is_pattern()
        {
            return None;
        }
        let folder = disk.path_of(folder)?;
        Some(Self { disk, root: disk.work_tree(&folder)?, folder })
    }

    /// The folder with this work tree's `HEAD`.
    fn git_folder(&self) -> PathBuf {
        self.disk.borrowed_git_folder(&self.root).unwrap_or_else(|| self.root.join(".git"))
    }
}

impl GitCommand<'_> {
    fn objection(&self) -> Option<Objection> {
        let usage = self.usage;
        let is_forced = usage.has_any("-f --force");
        let gives_up = usage.has_any("--abort --skip") && self.may_be_under_way();
        match self.name.as_str() {
            "reset" if usage.has("--hard") => {
                self.resetting(Source::Commit(usage.operands().first()))
            }
            "reset" if usage.has("--merge") => self.resetting(Source::BeforeMerge),
            "reset" if usage.has("--keep") => self.going_back_to(usage.operands().first()?),
            "read-tree" if usage.has("--reset") && usage.has("-u") => {
                self.resetting(Source::Commit(usage.operands().first()))
            }
            "rebase" if gives_up => self.discarding(&[], Source::Commit(None)),
            "merge" | "cherry-pick" | "revert" | "am" if gives_up => {
                self.discarding(&[], Source::BeforeMerge)
            }
            "checkout" | "switch" => self
                .checking_out()
                .or_else(|| self.recreating_branch())
                .or_else(|| self.leaving_detached_head()),
            "restore" => self.restoring(),
            "checkout-index" if is_forced && !usage.has("--prefix") => {
                self.discarding(&self.path_operands(usage.operands()), Source::Index)
            }
            "apply" if usage.has_any("-R --reverse") && !usage.has_any("--cached --check") => {
                self.reversing_diff()
            }
            "rm" if is_forced && !usage.has_any("--cached -n") => {
                self.discarding(&self.path_operands(usage.operands()), Source::Nothing)
            }
            "submodule update" if is_forced => self.resetting_submodules(),
            "submodule deinit" if is_forced => self.removing_submodules(),
            "clean" if !usage.has_any("-n -i --interactive") => self.cleaning(),
            "worktree remove" => self.removing_work_tree(is_forced),
            "worktree add" => self.recreating_branch(),
            "stash drop" | "stash clear" => self.dropping_stash(),
            "branch" => self.changing_branches(is_forced),
            "update-ref" => self.updating_refs(),
            "fetch" | "pull" => self.fetching(is_forced),
            _ => None,
        }
    }

    /// Whether the merge, rebase or the like that the command names is under way. One that the line
    /// starts itself refuses to touch the person's edits.
    fn may_be_under_way(&self) -> bool {
        let Some(repository) = &self.repository else { return true };
        let folder = repository.git_folder();
        let signs: &[&str] = match self.name.as_str() {
            "merge" => &["MERGE_HEAD"],
            "rebase" | "am" => &["rebase-merge", "rebase-apply"],
            // A repository with a reftable keeps these two heads in it.
            _ => &["CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer", "reftable"],
        };
        signs.iter().any(|sign| repository.disk.exists(&folder.join(sign)))
    }
}
