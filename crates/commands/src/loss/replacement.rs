//! What replacing the content of a file would lose.

use std::path::Path;

use handrail_core::Effect;
use handrail_programs::{Rule, Trait, matches};
use handrail_shell::Word;

use super::changing_logins;
use super::earlier::{Earlier, MAX_NOTES};
use super::survey::{Doomed, Survey};
use super::work::Loss;
use crate::disk::{Disk, NamedPath, file_name, located};
use crate::line::{CommandLine, Feed, FileEffect, Place, Sink, Step, Verb};
use crate::location::{Anchor, Location};
use crate::objection::Objection;
use crate::target::{Target, Zone};
use crate::{FileKind, GitView, Reach, is_product, names};

const WRITE_ELSEWHERE: &str = "Write to a new path, or change only the part that must change.";
/// How many of the files under a copied folder are looked at.
const MAX_COPIED: usize = 2_000;

/// The objections to what a step writes over.
pub(super) fn check(line: &CommandLine<'_>, step: &Step, earlier: &Earlier) -> Vec<Objection> {
    let mut objections = Vec::new();
    for effect in &step.effects {
        let replacement =
            Replacement { file: line.file_of(step, effect), earlier, saves_first: true };
        objections.extend(match &effect.verb {
            Verb::Overwrite | Verb::Edit => replacement.by_write(line, step, effect),
            Verb::Copy(landing) | Verb::Move(landing) if step.overwrites(landing) => {
                replacement.by_transfer(landing)
            }
            _ => None,
        });
    }
    objections
}

/// The objection to a tool that replaces a whole file. Before a download, nothing is saved.
pub(crate) fn replacing_file(file: NamedPath<'_>, saves_first: bool) -> Option<Objection> {
    Replacement { file, earlier: &Earlier::default(), saves_first }.objection()
}

/// A write to a file, or a copy or a move of one.
struct Replacement<'a> {
    file: NamedPath<'a>,
    earlier: &'a Earlier,
    /// The project's unsaved work is copied before it happens, as far as that can be done.
    saves_first: bool,
}

impl Replacement<'_> {
    fn by_write(
        &self,
        line: &CommandLine<'_>,
        step: &Step,
        effect: &FileEffect,
    ) -> Option<Objection> {
        let NamedPath { location, disk } = self.file;
        let is_remote = effect.elsewhere || step.context.place == Place::Remote;
        if is_remote && location.controls_logins() {
            return Some(changing_logins(location).replacing(self.file));
        }
        if location.is_device() {
            return self.objection();
        }
        if effect.verb == Verb::Edit {
            let rewrites = disk.is_some()
                && matches("{sed,gsed,perl,ruby,yq}", &step.name)
                && step.has_any("-i --in-place");
            return if rewrites { self.objection() } else { None };
        }
        // `[ -f .env ] || cp .env.example .env` only creates.
        let tested = self.earlier.tested.get(location);
        if tested.is_some_and(|&if_missing| if_missing || step.context.conditional) {
            return None;
        }
        if reads_what_it_empties(line, step, location) && may_have_content(self.file) {
            let does = format!(
                "empties {location} before reading it, since it is the input and the output at once"
            );
            let instead = "Write to another file, then move that into place: `COMMAND > FILE.new && mv FILE.new FILE`.";
            return Some(Objection::new(Rule::OverwriteFile, does, instead).replacing(self.file));
        }
        // Nobody creates a database by redirecting nothing into it, and an upload meets the live one.
        let destroys = effect.elsewhere || writes_next_to_nothing(step);
        if disk.is_none() && destroys && location.is_live_database() {
            return Some(plain_objection(self.file));
        }
        self.objection()
    }

    /// The objection to the files that a wildcard or a folder brings down on existing ones.
    fn by_transfer(&self, landing: &Location) -> Option<Objection> {
        let disk = self.file.disk?;
        let mut pending = disk.landings(self.file.location, landing);
        // A single file is judged by the write that the step makes as well.
        pending.retain(|(from, _)| landing.is_pattern() || disk.is_folder(from));
        for _ in 0..MAX_COPIED {
            let (from, to) = pending.pop()?;
            if disk.is_folder(&from) && disk.is_folder(&to) && !located(&to).is_sure_product() {
                for child in disk.machine.list(&from).unwrap_or_default() {
                    let landed = to.join(file_name(&child));
                    pending.push((child, landed));
                }
            } else if let Some(objection) = self.of_path(disk, landing, &to)
                && !disk.machine.have_same_content(&from, &to)
            {
                return Some(objection);
            }
        }
        None
    }

    /// The objection to replacing the whole file.
    fn objection(&self) -> Option<Objection> {
        let NamedPath { location, disk } = self.file;
        if location.is_device() {
            let does = format!("writes over the device {location}");
            let instead = "Write to an image file instead.";
            return Some(Objection::new(Rule::DiskWrite, does, instead).replacing(self.file));
        }
        let earlier = self.earlier;
        if location.is_pattern()
            || earlier.is_created(location)
            || earlier.is_copied(location)
            || earlier.is_moved_away(location)
        {
            return None;
        }
        match disk.and_then(|disk| Some((disk, disk.path(location)?))) {
            Some((disk, path)) => self.of_path(disk, location, &path),
            None => location.is_standing_configuration().then(|| plain_objection(self.file)),
        }
    }

    fn of_path(&self, disk: Disk<'_>, location: &Location, path: &Path) -> Option<Objection> {
        if !matches!(disk.machine.kind(path)?, FileKind::File | FileKind::Link) {
            return None;
        }
        let target = Target::at(disk, location, disk.machine.resolve(path));
        let path = &target.base;
        if !disk.is_file(path) {
            return None;
        }
        let is_saved = || {
            self.saves_first && !located(path).is_git_data() && disk.machine.would_be_saved(path)
        };
        let loss = match target.zone() {
            Zone::Project(root) if !is_saved() => self.unsaved(&root, &target)?,
            Zone::Elsewhere => self.outside(&target)?,
            Zone::Project(_) | Zone::Disposable => return None,
        };
        let does = match &loss {
            Loss::Work(_) => format!("replaces {loss}, of which no copy would be kept"),
            _ => format!("replaces {loss}"),
        };
        let objection = Objection::new(Rule::OverwriteFile, does, WRITE_ELSEWHERE);
        Some(objection.with([Effect::Replaces(target.base)]))
    }

    fn unsaved(&self, root: &Path, target: &Target<'_>) -> Option<Loss> {
        let doomed = Doomed::from([(target.base.clone(), Reach::Named)]);
        Loss::of(Survey::deleting(target.disk, root, self.earlier, &doomed))
    }

    fn outside(&self, target: &Target<'_>) -> Option<Loss> {
        let Target { disk, base: path, .. } = target;
        let spelled = target.spelled();
        let view = GitView::Untracked { top: path };
        let is_harmless = spelled.is_sure_product()
            || spelled.is_agents_notebook()
            || target.is_agents_own(Reach::Named)
            || (!names::is_precious(spelled.name())
                && is_product(disk.machine, path.parent()?, path, FileKind::File, view))
            || disk.work_tree(path).is_some_and(|tree| self.unsaved(&tree, target).is_none());
        (!is_harmless).then_some(Loss::Outside(spelled))
    }
}

fn may_have_content(NamedPath { location, disk }: NamedPath<'_>) -> bool {
    match disk {
        Some(disk) if location.anchor != Anchor::Unknown => {
            disk.paths(location).iter().any(|path| disk.is_file(&disk.machine.resolve(path)))
        }
        _ => !location.to_string().starts_with("/dev/"),
    }
}

fn plain_objection(file: NamedPath<'_>) -> Objection {
    let does = format!("replaces {}", file.location);
    Objection::new(Rule::OverwriteFile, does, WRITE_ELSEWHERE).replacing(file)
}

fn writes_next_to_nothing(step: &Step) -> bool {
    step.words.is_empty()
        || step.is(Trait::Echoes)
        || matches("{:,true}", &step.name)
        || step.operands().first().is_some_and(|source| source.text == "/dev/null")
}

/// Whether `file` is emptied as the pipeline starts, while a command of that pipeline is to read it.
fn reads_what_it_empties(line: &CommandLine<'_>, step: &Step, file: &Location) -> bool {
    let mut emptied: Vec<&Word> = step.truncated().collect();
    if step.name == "tee" {
        emptied.extend(step.operands());
    }
    // Two words with unknown parts name the same file only if they are spelled alike.
    let Some(spelling) = emptied.into_iter().find(|word| step.context.locate(word) == *file) else {
        return false;
    };
    let reads = |reader: &Step| {
        let is_file = |word: &Word| {
            let is_comparable =
                word.text == spelling.text || (word.is_literal() && spelling.is_literal());
            is_comparable
                && reader.context.place == step.context.place
                && reader.context.locate(word) == *file
        };
        let only_names_files = reader.is_wrapper
            || reader.is(Trait::Echoes)
            || reader.is(Trait::Networked)
            || matches(
                "{tee,git,ls,find,stat,basename,dirname,realpath,make,which,man,help,date,docker,kubectl}",
                &reader.name,
            );
        matches!(&reader.context.input, Feed::File(input) if is_file(input))
            || (!only_names_files && reader.operands().iter().any(is_file))
    };
    // The redirection of a group or a loop is listed with its first command only.
    let (_, later) = line.split_at(step);
    let shares_output =
        |next: &&Step| next.redirects.is_empty() && matches!(next.context.output, Sink::File);
    reads(step)
        || line
            .upstream(&step.context)
            .chain(later.iter().take_while(shares_output).take(MAX_NOTES))
            .any(reads)
}
