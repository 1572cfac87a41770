//! A second look at what a command for an SSH host would lose, now with that host's files.
//!
//! By its text alone, `git reset --hard` has to be held. If the host can be looked at, the loss
//! policy weighs such a command again, just as it would a local one.

use std::path::{Path, PathBuf};

use handrail_core::{Finding, Invocation, ShellCall, Subject};
use handrail_programs::{Rule, matches};

use super::risks;
use crate::Machine;
use crate::disk::Disk;
use crate::line::{CommandLine, Step, Verb};
use crate::location::{ANY, Anchor, Location, ONE};
use crate::objection::without_repeats;

/// The rules whose findings depend on what is there.
const LOOKED_AT: [Rule; 7] = [
    Rule::DeleteFiles,
    Rule::OverwriteFile,
    Rule::RecursivePermissions,
    Rule::GitClean,
    Rule::GitDiscard,
    Rule::GitLoseCommits,
    Rule::GitStashDrop,
];
/// Beside the home folder, where a folder that git does not know is taken for a project.
const PROJECT_PLACES: [&str; 3] = ["/home", "/srv", "/var/www"];
/// Even under git, what is here is the system's, and a product there may be in use.
const SYSTEM_PLACES: [&str; 5] = ["/bin", "/boot", "/etc", "/lib", "/sbin"];

/// Replaces the findings that `line` got by its text with those that its host's files lead to.
/// If the look fails, they stay.
pub(super) fn reconsider(line: &CommandLine<'_>, findings: &mut Vec<Finding>) {
    // Another account has another home, and may reach files that the look cannot see.
    let changes_account = |step: &Step| matches("{sudo,doas,su,runuser,pkexec}", &step.name);
    let replacing: Vec<Invocation> =
        line.steps.iter().filter(|it| may_replace_data(it)).map(|it| line.invocation(it)).collect();
    let held = findings.iter().filter(|it| is_looked_at(it)).filter_map(Finding::invocation);
    let Some(place) = held.chain(&replacing).find_map(|command| place(line, command)) else {
        return;
    };
    if line.steps.iter().any(changes_account) {
        return;
    }
    let mut seen = None;
    let look = line.machine.look_at_host(&place, &mut |host| seen = risks_on(host, line, &place));
    let (Ok(()), Some(seen)) = (look, seen) else { return };

    let mut reconsidered = Vec::new();
    for finding in std::mem::take(findings) {
        match finding.invocation() {
            Some(command) if is_looked_at(&finding) => reconsidered.extend(about(command, &seen)),
            _ => reconsidered.push(finding),
        }
    }
    reconsidered.extend(replacing.iter().flat_map(|command| about(command, &seen)));
    *findings = without_repeats(reconsidered);
}

/// Whether a step writes over a database or a credential file, if there is one of that name.
///
/// Other files are replaced too often to be worth a round trip.
fn may_replace_data(step: &Step) -> bool {
    step.effects.iter().any(|effect| {
        effect.verb == Verb::Overwrite
            && !effect.elsewhere
            && (effect.target.is_live_database() || effect.target.is_credential())
    })
}

/// What the look has `seen` of one of the line's commands.
fn about(command: &Invocation, seen: &[Finding]) -> impl Iterator<Item = Finding> {
    seen.iter().filter(|found| is_looked_at(found)).filter_map(|found| {
        let same = found.invocation().filter(|it| it.typed() == command.typed())?;
        let on_line = Invocation { line: command.line.clone(), span: command.span, ..same.clone() };
        Some(Finding { subject: Subject::Command(on_line), ..found.clone() })
    })
}

fn is_looked_at(finding: &Finding) -> bool {
    LOOKED_AT.iter().any(|rule| rule.id() == finding.rule)
}

/// Where the command at fault is at work: the folder that it runs in, or if that is the home
/// folder, the first path that it changes. A relative one starts at the home folder.
fn place(line: &CommandLine<'_>, command: &Invocation) -> Option<PathBuf> {
    let span = command.span?;
    let spelled = |location: &Location| {
        let literal = location.parts.iter().take_while(|part| !part.contains([ANY, ONE]));
        let path: PathBuf = literal.collect();
        match location.anchor {
            _ if path.as_os_str().is_empty() || location.climbs() => None,
            Anchor::Start | Anchor::Home => Some(path),
            Anchor::Root => Some(Path::new("/").join(path)),
            Anchor::WorkTree | Anchor::Temp | Anchor::Unknown => None,
        }
    };
    line.steps.iter().filter(|step| step.context.span == span).find_map(|step| {
        let mut changed = step.effects.iter().filter(|effect| effect.verb.changes_target());
        spelled(&step.context.folder())
            .or_else(|| changed.find_map(|effect| spelled(&effect.target)))
    })
}

/// The findings of `line` as a local command of `host`, in the project around `place`.
fn risks_on(host: &dyn Machine, line: &CommandLine<'_>, place: &Path) -> Option<Vec<Finding>> {
    // The command starts from the home folder, while a local one would start in its project.
    let directory = match line.call.directory.as_deref().unwrap_or("~") {
        whole if whole.starts_with('/') || whole == "~" || whole.starts_with("~/") => {
            whole.to_owned()
        }
        relative => format!("~/{relative}"),
    };
    let call = ShellCall {
        directory: Some(directory),
        cwd: Some(project_folder(host, place)?),
        remote: None,
        ..line.call.clone()
    };
    let findings = risks(&CommandLine::new(&call, host).ok()?);
    // A line that is past a limit has no findings about its commands.
    findings.iter().all(|finding| finding.invocation().is_some()).then_some(findings)
}

/// The nearest folder at or above `place`, if it is part of something like a project.
fn project_folder(host: &dyn Machine, place: &Path) -> Option<PathBuf> {
    let home = host.home()?;
    let path = host.resolve(&home.join(place));
    let folder = path.ancestors().find(|cwd| Disk { machine: host, cwd }.is_folder(cwd))?;
    let disk = Disk { machine: host, cwd: folder };
    let project = disk.project()?;
    let is_under = |places: &[&str]| {
        places.iter().any(|place| project.starts_with(place) && project != Path::new(place))
    };
    let is_project = if disk.work_tree(folder).as_ref() == Some(&project) {
        !SYSTEM_PLACES.iter().any(|place| project.starts_with(place))
    } else {
        project.starts_with(host.resolve(&home)) || is_under(&PROJECT_PLACES)
    };
    is_project.then(|| folder.to_owned())
}
