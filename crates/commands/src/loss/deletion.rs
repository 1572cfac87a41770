//! What deleting some paths would lose.

use std::collections::BTreeMap;
use std::path::PathBuf;

use handrail_programs::{Rule, matches};

use super::LEAVE_IT;
use super::earlier::{Earlier, MAX_NOTES};
use super::survey::{Doomed, Survey};
use super::work::Loss;
use crate::disk::{Disk, NamedPath};
use crate::line::{FileEffect, Step, Verb};
use crate::location::{ANY, Anchor, Location, ONE};
use crate::objection::Objection;
use crate::target::{Target, Zone};
use crate::{Reach, names};

/// The objection to what a step deletes.
pub(super) fn check(step: &Step, disk: Option<Disk<'_>>, earlier: &Earlier) -> Option<Objection> {
    let effects: Vec<&FileEffect> =
        step.effects.iter().filter(|effect| effect.verb == Verb::Delete).collect();
    let deletion = Deletion { step, disk, earlier };
    effects.chunks(MAX_NOTES).find_map(|batch| deletion.objection(batch))
}

/// The objection to a tool that deletes one file.
pub(crate) fn deleting_file(file: NamedPath<'_>) -> Option<Objection> {
    let step = Step { effects: vec![deletion_of(file.location, false)], ..Step::default() };
    check(&step, file.disk, &Earlier::default())
}

/// The circumstances of a deletion.
struct Deletion<'a> {
    step: &'a Step,
    disk: Option<Disk<'a>>,
    earlier: &'a Earlier,
}

impl Deletion<'_> {
    fn file<'e>(&'e self, effect: &'e FileEffect) -> NamedPath<'e> {
        effect.target.on(if effect.elsewhere { None } else { self.disk })
    }

    fn objection(&self, effects: &[&FileEffect]) -> Option<Objection> {
        let loss = self.loss(effects)?;
        let named = effects.iter().map(|effect| self.file(effect).at_stake());
        let instead = match loss {
            Loss::Variable => "Spell out the paths that should go.",
            _ => LEAVE_IT,
        };
        Some(loss.by_deletion(Rule::DeleteFiles, instead, named))
    }

    fn loss(&self, effects: &[&FileEffect]) -> Option<Loss> {
        let mut by_project = BTreeMap::<PathBuf, Doomed>::new();
        for effect in self.after_earlier_commands(effects) {
            let loss = match self.file(&effect).target() {
                Some(target) => self.assign_to_projects(&effect, &target, &mut by_project),
                None => by_text(&effect, self.step.context.source.is_some()),
            };
            if loss.is_some() {
                return loss;
            }
        }
        let disk = self.disk?;
        by_project
            .iter()
            .find_map(|(root, doomed)| Loss::of(Survey::deleting(disk, root, self.earlier, doomed)))
            .or_else(|| self.possible_loss(disk, effects))
    }

    /// What is at stake among the files that the step may or may not be handed. Such a step is like
    /// a program that cannot be read, and passes once they are saved, unless all of them are work.
    fn possible_loss(&self, disk: Disk<'_>, effects: &[&FileEffect]) -> Option<Loss> {
        let found = self.step.found.as_ref()?;
        let effect = effects.iter().find(|effect| found.patterns.contains(&effect.target))?;
        let taken = found.possible.iter().filter(|path| effect.recursive || !disk.is_folder(path));
        let doomed: Doomed = taken.map(|path| (path.clone(), Reach::Swept)).collect();
        let loss = Loss::of(Survey::deleting(disk, &disk.project()?, self.earlier, &doomed))?;
        let Loss::Work(work) = &loss else { return Some(loss) };
        let is_at_stake =
            |path: &PathBuf| work.files.iter().any(|file| file.path.starts_with(path));
        let is_saved = !work.is_full()
            && work.histories.is_empty()
            && work.files.iter().all(|file| disk.machine.would_be_saved(&file.path));
        (!is_saved || doomed.keys().all(is_at_stake)).then_some(loss)
    }

    /// What the `effects` take, in terms of where things were before the line began.
    fn after_earlier_commands(&self, effects: &[&FileEffect]) -> Vec<FileEffect> {
        let earlier = self.earlier;
        let mut origins: Vec<&Location> = Vec::new();
        for moved in earlier.moves.iter().rev() {
            let mut places =
                effects.iter().map(|effect| &effect.target).chain(origins.iter().copied());
            if places.any(|place| place.contains(&moved.to) || moved.to.contains(place)) {
                origins.push(&moved.from);
            }
        }
        let is_deleted = |place: &Location| {
            let mut places = effects.iter().map(|effect| &effect.target).chain(&earlier.deleted);
            places.any(|deleted| deleted.contains(place))
        };
        let has_lasting_copy = |place: &Location| {
            earlier
                .copies
                .iter()
                .any(|copy| copy.from == *place && !copy.to.is_temporary() && !is_deleted(&copy.to))
        };
        let still_there = effects
            .iter()
            .filter(|effect| {
                !earlier.is_moved_away(&effect.target) && !has_lasting_copy(&effect.target)
            })
            .map(|&effect| effect.clone());
        let taken = still_there.chain(origins.into_iter().map(|origin| deletion_of(origin, true)));
        taken.filter(|effect| !earlier.is_created(&effect.target)).collect()
    }

    /// Adds the paths of `target` to those of their project. Returns a loss that needs no survey.
    fn assign_to_projects(
        &self,
        effect: &FileEffect,
        target: &Target<'_>,
        by_project: &mut BTreeMap<PathBuf, Doomed>,
    ) -> Option<Loss> {
        let disk = target.disk;
        let location = &effect.target;
        let root = match target.zone() {
            Zone::Project(root) => root,
            Zone::Disposable => return None,
            Zone::Elsewhere => return outside(target),
        };
        if self.earlier.git.has_unstashed && !location.is_product() {
            return Some(Loss::Unstashed(location.clone()));
        }
        let found = self.step.found_for(effect);
        let paths = found.map_or_else(|| target.expand(), |found| Ok(found.sure.clone()));
        let mut paths = match paths {
            Ok(paths) => paths,
            Err(unknown) => return Some(Loss::Unknown(unknown)),
        };
        paths.retain(|path| effect.recursive || !disk.is_folder(path));
        let is_misplaced = self.step.context.missed_folder.is_some();
        if is_misplaced && location.is_pattern() && !location.is_product() && !paths.is_empty() {
            return Some(Loss::Misplaced(location.clone()));
        }
        // `probe_*.py` names its files as good as singly, and so does `*` in the agent's own folder.
        let is_vague = location.name().starts_with([ANY, ONE]) || target.pattern.len() > 1;
        let is_swept = (found.is_some() || is_vague) && !target.is_agents_own(Reach::Named);
        let reach = if is_swept { Reach::Swept } else { Reach::Named };
        for path in paths {
            if path.starts_with(&root) {
                by_project.entry(root.clone()).or_default().insert(path, reach);
                continue;
            }
            // A link has led the wildcard out of the project. That path is judged by itself.
            let anchor = Location { anchor: location.anchor, parts: Vec::new() };
            let reached = deletion_of(&anchor, effect.recursive);
            let deletion = Deletion { step: &Step::default(), ..*self };
            if let Some(loss) =
                deletion.assign_to_projects(&reached, &Target::at(disk, location, path), by_project)
            {
                return Some(loss);
            }
        }
        None
    }
}

fn deletion_of(location: &Location, recursive: bool) -> FileEffect {
    FileEffect { verb: Verb::Delete, target: location.clone(), recursive, elsewhere: false }
}

/// What deleting something outside the project loses, whether or not it exists yet.
pub(super) fn outside(target: &Target<'_>) -> Option<Loss> {
    let spelled = target.spelled();
    let is_harmless = spelled.is_sure_product()
        || spelled.is_expendable_in_git()
        || target.is_agents_own(Reach::Named);
    (!is_harmless).then_some(Loss::Outside(spelled))
}

/// What a deletion may lose, when only the spelling of its target is known.
fn by_text(effect: &FileEffect, in_script: bool) -> Option<Loss> {
    let &FileEffect { target: ref location, recursive, .. } = effect;
    if location.is_temporary()
        || location.is_cache()
        || location.is_sure_product()
        || location.is_expendable_in_git()
    {
        return None;
    }
    let name = location.name();
    if location.is_git_data() {
        return Some(Loss::History(location.clone()));
    }
    if location.is_credential() || (names::is_lasting_data(name) && !location.is_product()) {
        return Some(Loss::Data(location.clone()));
    }
    let is_one_file = !location.is_pattern() && (!recursive || names::is_source_file(name));
    // Were the variable empty, these would name folders of the system.
    let may_be_system = location.parts.iter().any(|part| matches("{bin,lib,tmp,log,cache}", part));
    // In a script that the agent did not write, a bare variable is taken to hold what the author meant.
    let is_meant = location.is_product() || (in_script && !location.is_pattern());
    match location.anchor {
        Anchor::Start | Anchor::WorkTree if is_one_file || location.is_product() => None,
        Anchor::Unknown if is_one_file || (is_meant && !may_be_system) => None,
        Anchor::Unknown => Some(Loss::Variable),
        _ => Some(Loss::Unseen { location: location.clone(), recursive }),
    }
}
