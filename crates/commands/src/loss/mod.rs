//! The loss policy: weighs what a command deletes, replaces or discards against what is there.

mod deletion;
mod git;
mod inventory;
mod ledger;
mod notes;
mod overwrite;

use handrail_programs::Check;

use crate::disk::Disk;
use crate::line::{CommandLine, FileEffect, Step, Verb, join};
use crate::location::Location;
use crate::objection::Objection;
use ledger::Ledger;

/// Checks the steps of one line, which must be given in order.
#[derive(Debug, Default)]
pub(crate) struct LossCheck {
    ledger: Ledger,
}

impl LossCheck {
    pub fn step(&mut self, line: &CommandLine<'_>, step: &Step) -> Vec<Objection> {
        let disk = line.disk(&step.context);
        let ledger = &mut self.ledger;
        let mut objections = Vec::new();
        if !step.is_dry_run() && step.cases.iter().any(|case| case.check == Some(Check::Git)) {
            objections.extend(git::assess(step, disk, ledger));
        }
        let mut deletions = Vec::new();
        for effect in &step.effects {
            let disk = if effect.elsewhere { None } else { disk };
            match effect.verb {
                Verb::Overwrite | Verb::Edit => {
                    objections.extend(overwrite::writing(disk, step, effect, ledger));
                }
                Verb::ChangePermissions if effect.recursive => {
                    let setting = join(step.operands().get(..1).unwrap_or_default());
                    objections.extend(overwrite::changing_permissions(
                        disk,
                        &effect.target,
                        &setting,
                    ));
                }
                Verb::Delete => deletions.push(effect),
                _ => {}
            }
        }
        for batch in deletions.chunks(Ledger::MAX_ENTRIES) {
            objections.extend(deletion::deleting(
                disk,
                batch,
                ledger,
                step.context.source.is_some(),
            ));
        }
        notes::note(line, step, ledger);
        objections
    }
}

/// The objection to a tool that replaces a whole file.
pub(crate) fn replacing_file(disk: Option<Disk<'_>>, location: &Location) -> Option<Objection> {
    overwrite::replacing(disk, location, &Ledger::default())
}

/// The objection to a download, before which nothing is saved.
pub(crate) fn downloading_file(disk: Option<Disk<'_>>, location: &Location) -> Option<Objection> {
    replacing_file(disk, location).or_else(|| overwrite::downloading(disk?, location))
}

/// The objection to a tool that deletes one file.
pub(crate) fn deleting_file(disk: Option<Disk<'_>>, location: &Location) -> Option<Objection> {
    let effect = FileEffect {
        verb: Verb::Delete,
        target: location.clone(),
        recursive: false,
        elsewhere: false,
    };
    deletion::deleting(disk, &[&effect], &Ledger::default(), false)
}
