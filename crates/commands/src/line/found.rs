//! Looks for the very files that a listing command, such as `find`, hands to one that deletes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use handrail_programs::matches;
use handrail_shell::{HoleKind, Word};

use super::expression::{Expression, Handover, Truth, Visited};
use super::listing::{REACH, Search, is_filter, listed_or_searched};
use super::{CommandLine, Grep, Step};
use crate::disk::{Disk, file_name, slashed};
use crate::location::Location;
use crate::repository::Repository;
use crate::target::Zone;
use crate::{FileKind, GitView, State, is_product, names};

/// What a step is handed.
#[derive(Debug)]
pub(crate) struct Found {
    /// The patterns that stand for it among the step's effects.
    pub patterns: Vec<Location>,
    /// The paths that it surely gets.
    pub sure: Vec<PathBuf>,
    /// Those that it may get, or may get a part of.
    pub possible: Vec<PathBuf>,
}

/// A path that a command may list.
struct Listed {
    path: PathBuf,
    /// How the command prints it, if that is known.
    spelled: Option<String>,
    truth: Truth,
}

impl CommandLine<'_> {
    /// What a listing command hands to `step`, if a look in the project can tell.
    pub(crate) fn look_for_listed(&self, step: &Step) -> Option<Found> {
        let (lister, handover) = self.lister_for(step)?;
        let disk = self.disk(&lister.context)?;
        // On another machine, each folder would cost a round trip.
        disk.machine.metadata(disk.cwd)?;
        let words = listed_or_searched(&lister.words)?;
        let patterns: Vec<Location> = words.iter().map(|it| lister.context.locate(it)).collect();
        let is_in_project =
            |pattern| disk.target(pattern).is_some_and(|it| matches!(it.zone(), Zone::Project(_)));
        let folder = lister.context.folder();
        let is_in_place = folder == step.context.folder();
        if !is_in_place || patterns.is_empty() || !patterns.iter().all(is_in_project) {
            return None;
        }
        let folder = disk.path_of(&folder)?;
        let mut files = match lister.name.as_str() {
            "find" => search(disk, lister, handover)?,
            "git" => listed_by_git(&self.repository(&lister.context)?, lister)?,
            "ls" => spelled_from(&folder, patterns.iter().flat_map(|it| disk.paths(it))),
            "grep" | "rg" | "fd" | "fdfind" => possibly_listed(disk, &patterns)?,
            _ => return None,
        };
        if handover == Handover::Print {
            for filter in self.downstream(lister).take_while(|step| is_filter(step)) {
                apply(filter, &mut files);
            }
        }
        let those = |truth| {
            files.iter().filter(|file| file.truth == truth).map(|file| file.path.clone()).collect()
        };
        Some(Found { patterns, sure: those(Truth::Yes), possible: those(Truth::Maybe) })
    }

    /// The step whose list `step` works on, and how it hands the list over.
    pub(crate) fn lister_for<'s>(&'s self, step: &'s Step) -> Option<(&'s Step, Handover<'s>)> {
        if step.name == "find" {
            return Some((step, Handover::Delete));
        }
        if let Some(list) = step.value("--pathspec-from-file") {
            let lister = if list.text == "-" {
                self.lister_before(step)
            } else {
                self.lister_into(list, step)
            };
            return Some((lister?, Handover::Print));
        }
        let printer = step.holes().find_map(|hole| match hole {
            HoleKind::Output(words) => self.before(step, REACH).find(|step| *step.words == **words),
            _ => None,
        });
        if let Some(printer) = printer {
            let lister = if is_filter(printer) { self.lister_before(printer)? } else { printer };
            return Some((lister, Handover::Print));
        }
        let parent =
            self.before(step, REACH).find(|parent| parent.context.depth < step.context.depth)?;
        match parent.name.as_str() {
            "find" => Some((parent, Handover::Run(&step.words.first()?.text))),
            "xargs" => Some((self.lister_before(parent)?, Handover::Print)),
            "fd" | "fdfind" => Some((parent, Handover::Print)),
            _ => None,
        }
    }
}

/// Runs a `find` command, without entering the folders that hold only products.
fn search(disk: Disk<'_>, step: &Step, handover: Handover<'_>) -> Option<Vec<Listed>> {
    let machine = disk.machine;
    let search = Search::parse(&step.words);
    let expression = Expression::parse(search.expression, handover)?;
    let project = disk.project()?;
    let mut pending = Vec::new();
    for root in search.roots() {
        let path = disk.target(&step.context.locate(&root))?.base;
        if !root.is_literal() || search.follows_links || machine.kind(&path) == Some(FileKind::Link)
        {
            return None;
        }
        pending.push((path, root.text, 0, Truth::Yes));
    }
    let mut files = Vec::new();
    while let Some((path, spelled, depth, is_reached)) = pending.pop() {
        let Some(kind) = machine.kind(&path) else { continue };
        let mut is_entered = is_reached;
        if depth >= expression.min_depth {
            let handling =
                expression.handling(&Visited { machine, path: &path, kind, spelled: &spelled });
            is_entered = is_reached.min(!handling.is_pruned);
            let truth = is_reached.min(handling.is_handed_over);
            // `-delete` removes only an empty folder, and `rm` refuses `.`.
            let is_taken =
                (kind != FileKind::Folder || handover != Handover::Delete) && spelled != ".";
            if truth != Truth::No && is_taken {
                files.push(Listed { path: path.clone(), spelled: Some(spelled.clone()), truth });
            }
        }
        if kind != FileKind::Folder || is_entered == Truth::No || depth >= expression.max_depth {
            continue;
        }
        let holds_only_products = names::is_product_folder(&file_name(&path))
            && is_product(machine, &project, &path, kind, GitView::Untracked { top: &path });
        if depth == 0 || !holds_only_products {
            for child in machine.list(&path).ok()? {
                let spelled = format!("{}/{}", spelled.trim_end_matches('/'), file_name(&child));
                pending.push((child, spelled, depth + 1, is_entered));
            }
        }
    }
    Some(files)
}

/// The files of `git ls-files` or `git diff --name-only`, less those that are as committed.
fn listed_by_git(repository: &Repository<'_>, step: &Step) -> Option<Vec<Listed>> {
    let Repository { disk, root, folder } = repository;
    let is_diff = step.words[1].text == "diff";
    // What `git diff` is given may be a revision.
    let is_path =
        |word: &&Word| !is_diff || word.text.contains('*') || disk.exists(&folder.join(&word.text));
    let mut specs: Vec<String> =
        step.operands().iter().filter(is_path).map(|it| it.text.clone()).collect();
    let is_about_index = specs.len() < step.operands().len() || step.has_any("--cached --staged");
    if specs.is_empty() {
        specs.push(".".to_owned());
    }
    let has = |option: &str| step.words.iter().any(|word| word.text == option);
    let lists_others = step.has_any("-o --others");
    let lists_tracked = step.has_any("-c --cached -m --modified")
        || !(lists_others || step.has_any("-d --deleted") || has("--diff-filter=D"));

    let mut paths = Vec::new();
    if lists_tracked {
        let is_listed = |state| match state {
            _ if has("--diff-filter=U") => state == State::Conflicted,
            State::Added | State::Staged => {
                is_about_index || !(is_diff || step.has_any("-m --modified"))
            }
            _ => state != State::Submodule,
        };
        paths = repository.tracked(&specs, is_listed).ok()?;
    }
    if lists_others {
        let only_ignored = step.has_any("-i --ignored");
        let with_ignored = only_ignored || !step.has_any("--exclude-standard");
        let git = repository.git().ok()?;
        let files = repository.files(&specs);
        let unlisted: HashSet<PathBuf> =
            git.would_add(files, only_ignored, false).ok()?.into_iter().collect();
        let others = git.would_add(files, true, with_ignored).ok()?;
        paths.extend(others.into_iter().filter(|path| !unlisted.contains(path)));
    }
    // `git diff` prints paths from the root.
    (!is_diff || folder == root).then(|| spelled_from(folder, paths))
}

/// All that lies where a search looks whose tests are not worked out.
fn possibly_listed(disk: Disk<'_>, patterns: &[Location]) -> Option<Vec<Listed>> {
    let mut paths = Vec::new();
    for pattern in patterns {
        paths.extend(disk.target(pattern)?.expand().ok()?);
    }
    paths.retain(|path| !disk.is_folder(path));
    Some(
        paths.into_iter().map(|path| Listed { path, spelled: None, truth: Truth::Maybe }).collect(),
    )
}

/// The `paths` as a command that runs in `folder` prints them.
fn spelled_from(folder: &Path, paths: impl IntoIterator<Item = PathBuf>) -> Vec<Listed> {
    let listed = |path: PathBuf| {
        let spelled = path.strip_prefix(folder).ok().map(slashed);
        Listed { path, spelled, truth: Truth::Yes }
    };
    paths.into_iter().map(listed).collect()
}

/// Notes which of the `files` get through a filter.
fn apply(filter: &Step, files: &mut [Listed]) {
    if matches("{sort,uniq}", &filter.name) {
        return;
    }
    // Any other option could change which lines it shows.
    let mut options = filter.words.iter().filter_map(|word| word.text.strip_prefix('-'));
    let has_plain_options = options.all(|letters| letters.chars().all(|it| "viEFz".contains(it)));
    // Versions of grep differ in the operators of a basic pattern.
    let is_portable = |pattern: &Word| {
        filter.has_any("-E -F")
            || !pattern.text.replace("\\|", "").contains(['(', '{', '+', '?', '|'])
    };
    let grep = match filter.operands() {
        [pattern] if filter.name == "grep" && has_plain_options && is_portable(pattern) => {
            Grep::of(filter)
        }
        _ => None,
    };
    for file in files {
        let passes = match (&grep, &file.spelled) {
            (Some(grep), Some(spelled)) => grep.selects(spelled).into(),
            _ => Truth::Maybe,
        };
        file.truth = file.truth.min(passes);
    }
}
