//! Moves that lose what they move.

use std::path::PathBuf;

use handrail_core::{Effect, Span};
use handrail_programs::{Rule, matches};

use super::earlier::Earlier;
use super::survey::{Doomed, Survey};
use super::work::Loss;
use super::{LEAVE_IT, deletion};
use crate::disk::{Disk, file_name};
use crate::line::{CommandLine, Step, Verb};
use crate::location::{Anchor, Location};
use crate::objection::Objection;
use crate::target::Zone;
use crate::{Reach, names};

/// A file that a move has brought to a new path.
#[derive(Debug)]
pub(super) struct Arrival {
    /// Where it was before the line began.
    origin: PathBuf,
    /// The move, if it stands in a branch or a loop. Another branch's move may never meet it.
    branch: Option<Span>,
}

/// The objection to a step's moves. Also notes where their files arrive.
pub(super) fn check(
    line: &CommandLine<'_>,
    step: &Step,
    earlier: &mut Earlier,
) -> Option<Objection> {
    let mut overwritten = Doomed::new();
    let mut shared_name = None;
    for effect in &step.effects {
        let Verb::Move(landing) = &effect.verb else { continue };
        let source = &effect.target;
        if is_whole_system(source) {
            let does = format!("moves {source} away, with everything in it");
            let objection = Objection::new(Rule::DeleteFiles, does, LEAVE_IT);
            return Some(objection.with([Effect::Deletes(source.on(None).at_stake())]));
        }
        let Some(disk) = line.disk(&step.context) else { continue };
        if let Some(objection) = into_temporary_folder(line, disk, earlier, source, landing) {
            return Some(objection);
        }
        let branch = step.context.conditional.then_some(step.context.span);
        for (from, to) in disk.landings(source, landing) {
            let origin = earlier.arrivals.remove(&from).map_or(from, |arrival| arrival.origin);
            if !disk.is_file(&origin) {
                continue;
            }
            let previous =
                earlier.arrivals.insert(to.clone(), Arrival { origin: origin.clone(), branch });
            if let Some(previous) = previous
                && step.overwrites(landing)
                && (previous.branch.is_none() || previous.branch == branch)
                && !disk.machine.have_same_content(&previous.origin, &origin)
            {
                overwritten.insert(previous.origin, Reach::Swept);
                shared_name = Some(file_name(&to));
            }
        }
    }
    let name = shared_name?;
    let disk = line.disk(&step.context)?;
    let loss = Loss::of(Survey::deleting(disk, &disk.project()?, earlier, &overwritten))?;
    let does = format!("moves several files onto the one name {name}, which loses {loss}");
    let instead = "Give each file a name of its own. To move files into a folder, make it first and keep what is there: `mkdir -p FOLDER && mv -n FILE FOLDER/`.";
    Some(
        Objection::new(Rule::OverwriteFile, does, instead)
            .with(overwritten.into_keys().map(Effect::Deletes)),
    )
}

/// Whether `location` is the root, the home folder, all that is in one of them, or a folder of the system.
fn is_whole_system(location: &Location) -> bool {
    let spelled = location.to_string();
    matches!(spelled.as_str(), "/" | "/*" | "~/" | "~/*")
        || (location.anchor == Anchor::Root
            && matches("/{bin,boot,etc,home,lib,sbin,usr,var,Users}", &spelled))
}

/// The objection to moving data to where the system will delete it.
fn into_temporary_folder(
    line: &CommandLine<'_>,
    disk: Disk<'_>,
    earlier: &Earlier,
    source: &Location,
    landing: &Location,
) -> Option<Objection> {
    if disk.target(landing)?.zone() != Zone::Disposable {
        return None;
    }
    let mut effects = line.steps.iter().flat_map(|step| &step.effects);
    let comes_back = effects.any(|effect| {
        matches!(effect.verb, Verb::Move(_) | Verb::Copy(_)) && effect.target.contains(landing)
    });
    if comes_back || earlier.is_copied(source) {
        return None;
    }
    let doomed: Doomed = disk.paths(source).into_iter().map(|path| (path, Reach::Named)).collect();
    let target = disk.target(source)?;
    let loss = match target.zone() {
        Zone::Project(root) => {
            let mut work = Survey::deleting(disk, &root, earlier, &doomed).ok()?;
            // Source files are often set aside for a moment, to see whether a test fails without them.
            work.files.retain(|file| names::is_irreplaceable(&file_name(&file.path)));
            Loss::of(Ok(work))?
        }
        Zone::Elsewhere if doomed.keys().any(|path| disk.exists(path)) => {
            deletion::outside(&target)?
        }
        Zone::Elsewhere | Zone::Disposable => return None,
    };
    let moved = match &loss {
        Loss::Outside(location) => location.to_string(),
        work => work.to_string(),
    };
    let does = format!("moves {moved} to a temporary folder, which the system empties");
    Some(Objection { does, ..loss.by_deletion(Rule::DeleteFiles, LEAVE_IT, doomed.into_keys()) })
}
