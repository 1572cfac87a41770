//! What deleting some paths would lose.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::objection::Objection;
use handrail_programs::{Rule, matches};

use super::inventory::{Counter, UNSEEN, describe};
use super::ledger::Ledger;
use crate::FileKind;
use crate::disk::{Disk, Zone};
use crate::line::FileEffect;
use crate::location::{Anchor, Location};
use crate::names;

pub(crate) const ADVICE: &str =
    "Commit or stash what matters first, or move it aside instead: `mv PATH /tmp/`.";

/// The objection to the `deletions` of one step.
pub(crate) fn deleting(
    disk: Option<Disk<'_>>,
    deletions: &[&FileEffect],
    ledger: &Ledger,
    in_script: bool,
) -> Option<Objection> {
    let what = loss(disk, deletions, ledger, in_script)?;
    Some(Objection::new(Rule::DeleteFiles, format!("deletes {what}"), ADVICE))
}

/// What the `deletions` of one step would lose, as a noun phrase.
///
/// Without a `disk` they are judged by their text. In a script that the agent did not write,
/// a bare variable is taken to hold what the author meant.
fn loss(
    disk: Option<Disk<'_>>,
    deletions: &[&FileEffect],
    ledger: &Ledger,
    in_script: bool,
) -> Option<String> {
    let mut by_root = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for (location, recursive, elsewhere) in with_moved_in(deletions, ledger) {
        let is_harmless_in_git =
            !location.is_git_data() && location.parts.iter().any(|part| part == ".git");
        if is_harmless_in_git || location.is_sure_product() || ledger.is_created(location) {
            continue;
        }
        if let Some(folder) = ledger
            .missed_folder
            .as_ref()
            .filter(|folder| folder.contains(location) && !location.is_product())
        {
            return Some(format!("files in the wrong folder, since there is no {folder} to enter"));
        }
        let seen =
            disk.filter(|_| !elsewhere).and_then(|disk| Some((disk, disk.target(location)?)));
        let Some((disk, target)) = seen else {
            match by_text(location, recursive, in_script) {
                Some(loss) => return Some(loss),
                None => continue,
            }
        };
        match disk.zone(location, &target) {
            Zone::Disposable => {}
            Zone::Elsewhere => return Some(format!("{location}, which is outside the project")),
            Zone::Project(_)
                if !recursive
                    && target.pattern.is_empty()
                    && disk.machine.kind(&target.base) == Some(FileKind::Folder) => {}
            Zone::Project(_) if ledger.git.restored && !location.is_product() => {
                return Some(format!(
                    "{location}, with the edits that the line brings back from the stash"
                ));
            }
            Zone::Project(root) => {
                let Ok(paths) = disk.expand(&target) else { return Some(UNSEEN.to_owned()) };
                // A submodule or a nested clone knows its own files.
                let folder = if target.pattern.is_empty() {
                    target.base.parent()
                } else {
                    Some(target.base.as_path())
                };
                let nested = folder
                    .and_then(|folder| disk.work_tree(folder))
                    .filter(|nested| nested.starts_with(&root));
                by_root.entry(nested.unwrap_or(root)).or_default().extend(paths);
            }
        }
    }
    by_root.into_iter().find_map(|(root, mut paths)| {
        paths.sort();
        describe(Counter { disk: disk?, root: &root, git: &ledger.git }.deleting(&paths))
    })
}

/// Each deleted place, and the origin of everything that the line has moved into one.
fn with_moved_in<'a>(
    deletions: &[&'a FileEffect],
    ledger: &'a Ledger,
) -> Vec<(&'a Location, bool, bool)> {
    let mut places: Vec<_> = deletions
        .iter()
        .map(|effect| (&effect.target, effect.recursive, effect.elsewhere))
        .collect();
    for (from, to) in ledger.moved.iter().rev() {
        if places.iter().any(|(place, ..)| place.contains(to) || to.contains(place)) {
            places.push((from, true, false));
        }
    }
    // What has been moved away is no longer there to be lost.
    let is_gone = |place: &Location| ledger.moved.iter().any(|(from, _)| from == place);
    let own = deletions.len();
    places
        .into_iter()
        .enumerate()
        .filter(|(index, (place, ..))| *index >= own || !is_gone(place))
        .map(|(_, place)| place)
        .collect()
}

/// What deleting `location` may lose, when only its spelling is known.
pub(crate) fn by_text(location: &Location, recursive: bool, in_script: bool) -> Option<String> {
    if location.is_temporary() || location.is_cache() || location.is_sure_product() {
        return None;
    }
    let name = location.name();
    if location.is_git_data() {
        return Some(format!("{location}, which holds git history"));
    }
    if location.is_credential() || names::is_lasting_data(name) && !location.is_product() {
        return Some(format!("{location}, which holds data or credentials"));
    }
    let is_one_file = !location.is_pattern() && (!recursive || names::is_source_file(name));
    let passes = match location.anchor {
        Anchor::Start | Anchor::WorkTree => is_one_file || location.is_product(),
        // Were the variable empty, these would name folders of the system.
        Anchor::Unknown
            if location.parts.iter().any(|part| matches("{bin,lib,tmp,log,cache}", part)) =>
        {
            is_one_file
        }
        Anchor::Unknown => {
            is_one_file || location.is_product() || in_script && !location.is_pattern()
        }
        Anchor::Root | Anchor::Home | Anchor::Temp => false,
    };
    match location.anchor {
        _ if passes => None,
        Anchor::Unknown => Some(
            "whatever a variable or a command's output names, which may be more than intended"
                .to_owned(),
        ),
        _ if recursive => Some(format!("{location} and everything in it")),
        _ => Some(location.to_string()),
    }
}
