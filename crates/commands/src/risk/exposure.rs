//! Whether a credential file would reach the model or leave the machine.

use std::path::Path;

use handrail_programs::{Rule, Trait, matches};
use handrail_shell::HoleKind;

use super::harmless;
use crate::disk::{Disk, NamedPath};
use crate::line::{CommandLine, FileEffect, Sink, Step, Verb};
use crate::location::{ANY, Location};
use crate::objection::Objection;

const SAVED_WORK: &str = "*/{state/handrail,handrail/state}/undo{,/*}";

/// Whether `file` holds credentials. A look can clear the files that often hold none.
pub(super) fn is_secret(file: NamedPath<'_>, recursive: bool) -> bool {
    let NamedPath { location, disk } = file;
    if reaches_saved_work(file, recursive) {
        return true;
    }
    if !location.is_credential() {
        let is_linked =
            |behind: Location| behind.is_credential() && is_secret(behind.on(disk), recursive);
        return (recursive && location.is_credential_folder())
            || disk.and_then(|disk| disk.behind_link(location)).is_some_and(is_linked);
    }
    let is_made_up = |disk: Disk<'_>| {
        disk.path(location).is_some_and(|path| disk.machine.holds_made_up_secrets(&path, disk.cwd))
    };
    if disk.is_some_and(is_made_up) {
        return false;
    }
    let marks: &[&str] = match location.name() {
        ".npmrc" => &["_auth", "_password", "://*@"],
        name if matches("*.pem", name) => &["PRIVATE KEY"],
        _ => return true,
    };
    file.read().is_none_or(|content| {
        content.lines().any(|line| {
            marks.iter().any(|mark| matches(&format!("*{mark}*"), line)) && !line.contains("${")
        })
    })
}

/// Whether `location` reaches the undo store, which holds copies of credential files under other names.
fn reaches_saved_work(NamedPath { location, disk }: NamedPath<'_>, recursive: bool) -> bool {
    if matches(SAVED_WORK, &format!("/{}", location.parts.join("/"))) {
        return true;
    }
    // The state folder may have been moved, and a wildcard or a recursive read may lead into it.
    let Some(disk) = disk else { return false };
    let Some(path) = disk.path(location) else { return false };
    let leads_in = |inner: &Path| match inner.iter().next() {
        Some(first) => first == "undo" || first.to_string_lossy().starts_with(ANY),
        None => recursive && disk.exists(&path.join("undo")),
    };
    disk.machine.own_paths().iter().filter_map(|own| path.strip_prefix(own).ok()).any(leads_in)
}

pub(super) fn shown(location: &Location) -> Objection {
    let instead = if reaches_saved_work(location.on(None), false) {
        "See what was saved with `handrail undo --list` and `handrail undo --diff`."
    } else if location.name().contains("env") {
        "Show it with its secrets masked: `handrail redact < FILE`. To use the values, load the file without printing it."
    } else {
        "Give the path to the program that needs it, without reading it."
    };
    Objection::new(Rule::CredentialRead, format!("shows the credentials in {location}"), instead)
}

fn sent(location: &Location) -> Objection {
    let does = format!("sends or packs up the credentials in {location}");
    Objection::new(Rule::CredentialSend, does, "Leave that file out, or ask the user to send it.")
}

fn copied(location: &Location) -> Objection {
    let does = format!("copies the credentials in {location} to a file that does not look secret");
    let instead = "Give the original's path to the program that needs it.";
    Objection::new(Rule::CredentialRead, does, instead)
}

/// Where a printed secret ends up, if anywhere that matters.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Destination {
    Shown,
    Sent,
    Copied,
}

/// The objection to an effect of a step, if its target holds credentials.
pub(super) fn exposing(
    line: &CommandLine<'_>,
    step: &Step,
    effect: &FileEffect,
) -> Option<Objection> {
    let file = line.file_of(step, effect);
    let location = file.location;
    let is_reading = matches!(effect.verb, Verb::Show | Verb::Send | Verb::Copy(_) | Verb::Move(_));
    if !is_reading || !is_secret(file, effect.recursive) {
        return None;
    }
    let objection = match &effect.verb {
        Verb::Send => sent(location),
        Verb::Copy(to) | Verb::Move(to) => {
            let keeps_name =
                to.name().starts_with(location.name()) && !to.name().contains("example");
            if keeps_name || to.is_credential() || to.is_credential_folder() {
                return None;
            }
            copied(location)
        }
        _ => match destination_of_output(line, step)? {
            Destination::Shown if harmless::is_read(line, step, file) => return None,
            Destination::Shown => shown(location),
            Destination::Sent => sent(location),
            Destination::Copied => copied(location),
        },
    };
    Some(objection.exposing(file))
}

/// Follows a secret that a step prints to wherever it ends up.
pub(super) fn destination_of_output(line: &CommandLine<'_>, step: &Step) -> Option<Destination> {
    if harmless::prints_only_names(step) {
        return None;
    }
    let mut last = step;
    for reader in line.downstream(step) {
        if reader.is(Trait::Networked) || reader.context.place != step.context.place {
            return Some(Destination::Sent);
        }
        // Any other program uses the secret, as `docker login --password-stdin` does.
        if !reader.passes_input_on() || harmless::prints_only_names(reader) {
            return None;
        }
        last = reader;
    }
    match last.context.output {
        Sink::Call => Some(Destination::Shown),
        Sink::File => {
            last.redirected_to().any(|it| !it.is_credential()).then_some(Destination::Copied)
        }
        Sink::Captured => match substitution_user(line, step)? {
            user if user.is(Trait::Echoes) && matches!(user.context.output, Sink::Call) => {
                Some(Destination::Shown)
            }
            // One value picked out for a header is a use; the whole file is not.
            user if user.is(Trait::Networked)
                && std::ptr::eq(last, step)
                && step.name != "grep" =>
            {
                Some(Destination::Sent)
            }
            _ => None,
        },
        Sink::Null | Sink::Step(_) => None,
    }
}

/// The step that gets the output of `step` as an argument.
fn substitution_user<'a>(line: &'a CommandLine<'_>, step: &Step) -> Option<&'a Step> {
    const REACH: usize = 32;
    let is_ours = |kind: &HoleKind| matches!(kind, HoleKind::Output(words) if *words == step.words);
    let (_, later) = line.split_at(step);
    later.iter().take(REACH).find(|user| user.holes().any(is_ours))
}
