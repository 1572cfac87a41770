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
use handrail_shell::{Word, quote};

use super::earlier::Earlier;
use crate::disk::located;
use crate::line::{CommandLine, Sink, Step, join};
use crate::location::Location;
use crate::objection::Objection;
use crate::repository::Repository;
use crate::target::Zone;
use crate::{Git, Reach};
use discard::Source;
pub(super) use earlier::EarlierGit;
pub(super) use push::deletes_only_spare_branches;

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
    let mut command = GitCommand::new(line, step, earlier)?;
    let objection = if command.is_in_scratch_folder() { None } else { command.objection() };
    command.note();
    objection
}

/// What a step would remove, if it is a `git clean` in a repository that can be looked at.
pub(crate) fn cleaned_paths(line: &CommandLine<'_>, step: &Step) -> Option<Vec<PathBuf>> {
    if !step.is_git("clean") || step.is_dry_run() || step.has_any("-n") {
        return None;
    }
    let earlier = &mut Earlier::default();
    let command = GitCommand::new(line, step, earlier)?;
    let doomed = command.cleaned(command.repository.as_ref()?, step.operands()).ok()?;
    Some(doomed.into_keys().collect())
}

/// Whether a step writes the uncommitted edits to a file.
fn writes_patch(step: &Step) -> bool {
    let is_plain = |word: &Word| !word.text.starts_with('-') || matches("--{,binary}", &word.text);
    step.is_git("diff")
        && matches!(step.context.output, Sink::File)
        && step.words.iter().all(is_plain)
}

/// The repository that a step works on, unless it is pointed at another than the one around it.
fn repository_of<'a>(line: &CommandLine<'a>, step: &Step) -> Option<Repository<'a>> {
    let is_set = |variable| step.context.scope.exported(variable).is_some();
    let is_elsewhere = step.value("--git-dir --work-tree").is_some()
        || is_set("GIT_DIR")
        || is_set("GIT_WORK_TREE")
        || step.context.folder().is_pattern();
    if is_elsewhere { None } else { line.repository(&step.context) }
}

impl<'a> GitCommand<'a> {
    /// Also turns the notes in `earlier` to the command's work tree.
    fn new(line: &'a CommandLine<'a>, step: &'a Step, earlier: &'a mut Earlier) -> Option<Self> {
        let usage = step.usage.as_ref()?;
        let repository = repository_of(line, step);
        let tree =
            repository.as_ref().map_or_else(|| step.context.folder(), |it| located(&it.root));
        earlier.enter_work_tree(&tree);
        Some(Self { line, step, usage, name: join(usage.subcommand()), earlier, tree, repository })
    }

    /// Whether it runs where there is nothing of the person's.
    fn is_in_scratch_folder(&self) -> bool {
        let folder = self.step.context.folder();
        let is_missing = self.repository.as_ref().is_some_and(|it| !it.disk.is_folder(&it.folder));
        let is_new = self.earlier.is_created(&folder);
        // A reset in a new folder reaches the work tree around it.
        let resets_outer_tree = is_new
            && self.name == "reset"
            && self.repository.is_some()
            && !self.earlier.has_made_repository;
        if (is_missing || is_new) && !resets_outer_tree {
            return true;
        }
        let Some(target) = folder.on(self.line.disk(&self.step.context)).target() else {
            return folder.is_temporary();
        };
        match target.zone() {
            Zone::Disposable => true,
            Zone::Project(_) => false,
            Zone::Elsewhere => target.is_agents_own(Reach::Swept),
        }
    }

    /// The repository's git, if it can be seen.
    fn git(&self) -> Option<Box<dyn Git + 'a>> {
        self.repository.as_ref()?.git().ok()
    }

    fn quoted(&self, text: &str) -> String {
        quote(text, self.line.call.dialect).into_owned()
    }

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
