//! The loss policy: weighs what a command deletes, replaces or discards against what is there.

mod copies;
mod database;
mod deletion;
mod earlier;
mod git;
mod moves;
mod permissions;
mod replacement;
mod survey;
mod transfer;
mod work;

use handrail_programs::Rule;

use crate::line::{CommandLine, Step};
use crate::location::Location;
use crate::objection::{ASK_FOR_CHANGE, Objection};
pub(crate) use deletion::deleting_file;
use earlier::Earlier;
pub(crate) use git::cleaned_paths;
pub(crate) use replacement::replacing_file;
pub(crate) use transfer::changing_on_host;

/// For a loss that no other command avoids. It offers no way to the same end, since the user may
/// have said no to that.
const LEAVE_IT: &str =
    "Leave that as it is, and do only the rest. If it has to go, the user must agree.";

/// Checks the steps of one line, which must be given in order.
#[derive(Debug, Default)]
pub(crate) struct LossCheck {
    earlier: Earlier,
}

impl LossCheck {
    /// Whether a look shows that a step, which falls under `rule` by its text, loses nothing.
    pub fn clears(&self, line: &CommandLine<'_>, step: &Step, rule: Rule) -> bool {
        match rule {
            Rule::SqlDestroy => database::is_scratch(line, step, &self.earlier),
            Rule::GitForcePush => git::deletes_only_spare_branches(line, step),
            _ => false,
        }
    }

    pub fn step(&mut self, line: &CommandLine<'_>, step: &Step) -> Vec<Objection> {
        let disk = line.disk(&step.context);
        let mut objections = Vec::new();
        objections.extend(git::check(line, step, &mut self.earlier));
        objections.extend(replacement::check(line, step, &self.earlier));
        objections.extend(permissions::check(step, disk));
        objections.extend(moves::check(line, step, &mut self.earlier));
        objections.extend(deletion::check(step, disk, &self.earlier));
        self.earlier.note(step, disk);
        with_missed_folder(step, objections)
    }
}

/// Tells of a failed `cd`, without which the objections would make no sense.
fn with_missed_folder(step: &Step, mut objections: Vec<Objection>) -> Vec<Objection> {
    let Some(folder) = &step.context.missed_folder else { return objections };
    for objection in &mut objections {
        objection.does = format!(
            "{}, since there is no {folder} to enter and the line carries on where it was",
            objection.does
        );
        objection.instead =
            "Join the commands with `&&`, so that the rest runs only if the `cd` succeeds.".into();
    }
    objections
}

fn changing_logins(location: &Location) -> Objection {
    let does = format!("changes who may log in, through {location}");
    Objection::new(Rule::UserAccounts, does, ASK_FOR_CHANGE)
}
