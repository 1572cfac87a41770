//! The git commands that delete files which git does not hold.

use std::path::{Path, PathBuf};

use handrail_programs::Rule;
use handrail_shell::Word;

use super::GitCommand;
use crate::disk::{Disk, located};
use crate::loss::LEAVE_IT;
use crate::loss::survey::{Doomed, Survey};
use crate::loss::work::Loss;
use crate::objection::Objection;
use crate::repository::Repository;
use crate::{Count, Reach, State, Unknown};

/// Advice spares at most this many paths by name.
const MAX_SPARED: usize = 8;

impl GitCommand<'_> {
    pub fn cleaning(&self) -> Option<Objection> {
        const PREVIEW: &str =
            "Preview it by adding `-n`, and then name only the paths that should go.";
        let here = [Word::literal(".")];
        let operands = self.usage.operands();
        let paths = if operands.is_empty() { &here } else { operands };
        let Some(repository) = &self.repository else {
            let furthest =
                if self.usage.has_any("-x -X") { State::Ignored } else { State::Untracked };
            let is_lost =
                |place| !self.earlier.git.saved.covers(place, furthest) && !place.is_product();
            let is_any_lost = self.places(paths).iter().any(is_lost);
            return is_any_lost.then(|| {
                Objection::new(Rule::GitClean, "deletes the files that git does not track", PREVIEW)
            });
        };
        let doomed = match self.cleaned(repository, paths) {
            Ok(doomed) => doomed,
            Err(unknown) => {
                let does = format!("deletes {}", Loss::Unknown(unknown));
                return Some(Objection::new(Rule::GitClean, does, PREVIEW));
            }
        };
        let loss =
            Loss::of(Survey::deleting(repository.disk, &repository.root, self.earlier, &doomed))?;
        let advice = self.sparing_advice(repository, &doomed, &loss);
        let instead = advice.as_deref().unwrap_or(PREVIEW);
        Some(loss.by_deletion(Rule::GitClean, instead, doomed.into_keys()))
    }

    /// What git says that it would clean away.
    pub fn cleaned(&self, repository: &Repository<'_>, paths: &[Word]) -> Result<Doomed, Unknown> {
        let usage = self.usage;
        let git = repository.git()?;
        let mut arguments: Vec<String> = ["-d", "-x", "-X"]
            .into_iter()
            .filter(|flag| usage.has(flag))
            .map(str::to_owned)
            .collect();
        // A second `-f` takes nested repositories too.
        arguments.extend(std::iter::repeat_n("-f".to_owned(), force_count(usage.words()).min(2)));
        let patterns = usage.values("-e").chain(usage.values("--exclude"));
        arguments.extend(patterns.map(|pattern| format!("--exclude={}", pattern.text)));
        let specs = self.pathspecs(repository, paths);
        // Any pathspec makes git enter folders, so none may be added.
        if !usage.operands().is_empty() {
            arguments.push("--".to_owned());
            arguments.extend_from_slice(&specs);
        }
        let mut cleaned = git.would_clean(&repository.folder, &arguments)?;
        if self.earlier.git.has_unstaged && !usage.has("-X") {
            cleaned.extend(repository.tracked(&specs, |state| state == State::Added)?);
        }
        let spelled: Vec<PathBuf> = specs.iter().map(|spec| repository.folder.join(spec)).collect();
        let with_reach = |path: PathBuf| {
            let reach = if spelled.contains(&path) { Reach::Named } else { Reach::Swept };
            (path, reach)
        };
        Ok(cleaned.into_iter().map(with_reach).collect())
    }

    /// The options that would keep `git clean` from the work in `loss`, if they are few.
    fn sparing_advice(
        &self,
        repository: &Repository<'_>,
        doomed: &Doomed,
        loss: &Loss,
    ) -> Option<String> {
        let at_stake = loss.paths()?;
        let mut options = Vec::new();
        for path in doomed.keys().filter(|path| at_stake.iter().any(|file| file.starts_with(path)))
        {
            let name = path.strip_prefix(&repository.root).ok()?.to_str()?;
            let name = name.replace(std::path::MAIN_SEPARATOR, "/");
            if name.contains(['*', '?', '[', '\\', '!', '#']) {
                return None;
            }
            // With `-X`, a pattern adds to what is ignored, and so only a negated one spares a file.
            let pattern = if self.usage.has("-X") { format!("!{name}") } else { name };
            options.push(format!("-e {}", self.quoted(&pattern)));
        }
        (options.len() <= MAX_SPARED)
            .then(|| format!("Spare that work by adding these options: `{}`.", options.join(" ")))
    }

    pub fn removing_work_tree(&self, is_forced: bool) -> Option<Objection> {
        let operand = self.usage.operands().first()?;
        let Some((disk, tree)) = self.work_tree_named(operand) else {
            let location = self.step.context.locate(operand);
            // Git refuses a path that is no work tree, and without force, one with changes.
            let is_absent = self.repository.is_some() && operand.is_literal();
            let is_harmless = !is_forced || is_absent || location.is_temporary();
            let instead = "Let git check for changes: `git worktree remove PATH`.";
            let does = "deletes whatever is uncommitted in that work tree";
            return (!is_harmless).then(|| Objection::new(Rule::GitDiscard, does, instead));
        };
        let doomed = Doomed::from([(tree.clone(), Reach::Swept)]);
        let mut work = Survey::deleting(disk, &tree, self.earlier, &doomed);
        if !is_forced && let Ok(work) = &mut work {
            work.files.retain(|file| {
                matches!(file.state, State::Ignored | State::AssumedUnchanged | State::Skipped)
            });
        }
        match Loss::of(work) {
            Some(loss) => Some(loss.by_deletion(Rule::GitDiscard, LEAVE_IT, doomed.into_keys())),
            None if self.earlier.has_kept_head_of(&located(&tree)) => None,
            None => {
                let count = self.line.machine.git(&tree).ok()?.count(Count::Detached).ok()?;
                let tree = self.quoted(&tree.to_string_lossy());
                let instead = format!(
                    "Keep them on a new branch first, as with `git -C {tree} branch backup`."
                );
                super::commits::leaving_commits(Some(count), instead)
            }
        }
    }

    /// The linked work tree with that path, or whose path ends in that name.
    fn work_tree_named(&self, word: &Word) -> Option<(Disk<'_>, PathBuf)> {
        let disk = self.repository.as_ref()?.disk;
        let trees = self.git()?.work_trees().ok()?;
        let linked: Vec<PathBuf> =
            trees.iter().skip(1).map(|tree| disk.machine.resolve(tree)).collect();
        let path = disk.path_of(&self.step.context.locate(word));
        let by_name = linked.iter().find(|tree| tree.ends_with(Path::new(&word.text)));
        let tree = linked.iter().find(|tree| Some(*tree) == path.as_ref()).or(by_name)?;
        disk.is_folder(tree).then(|| (disk, tree.clone()))
    }

    /// The objection to `git submodule deinit --force`.
    pub fn removing_submodules(&self) -> Option<Objection> {
        let Some(repository) = &self.repository else {
            let instead = "Let git check for changes: `git submodule deinit PATH`.";
            let does = "deletes whatever is uncommitted in those submodules";
            return Some(Objection::new(Rule::GitDiscard, does, instead));
        };
        let submodules = self.named_submodules(repository);
        let doomed: Doomed =
            submodules.iter().flatten().map(|path| (path.clone(), Reach::Swept)).collect();
        let work = submodules.and_then(|_| {
            Survey::deleting(repository.disk, &repository.root, self.earlier, &doomed)
        });
        Some(Loss::of(work)?.by_deletion(Rule::GitDiscard, LEAVE_IT, doomed.into_keys()))
    }

    /// The checked-out submodules that the operands name, or all of them.
    pub fn named_submodules(&self, repository: &Repository<'_>) -> Result<Vec<PathBuf>, Unknown> {
        let specs = self.pathspecs(repository, self.usage.operands());
        repository.tracked(&specs, |state| state == State::Submodule)
    }
}

fn force_count(words: &[Word]) -> usize {
    let count = |word: &Word| match word.text.strip_prefix('-') {
        Some("-force") => 1,
        // What follows `-e` is its pattern.
        Some(letters) if !letters.starts_with('-') => {
            letters.split('e').next().unwrap_or_default().matches('f').count()
        }
        _ => 0,
    };
    words.iter().map(count).sum()
}
