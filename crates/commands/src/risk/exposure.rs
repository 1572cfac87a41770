//! Whether a credential file would reach the model or leave the machine.

use std::path::Path;

use handrail_core::Effect;
use handrail_programs::{Rule, Trait, matches};
use handrail_shell::HoleKind;

use super::harmless;
use crate::disk::Disk;
use crate::line::{CommandLine, FileEffect, Sink, Step, Verb};
use crate::location::{ANY, Location};
use crate::objection::Objection;

const SAVED_WORK: &str = "*/{state/handrail,handrail/state}/undo{,/*}";

/// Whether `location` holds credentials. A look can clear the files that often hold none.
pub(super) fn is_secret(disk: Option<Disk<'_>>, location: &Location, recursive: bool) -> bool {
    if reaches_saved_work(disk, location, recursive) {
        return true;
    }
    if !location.is_credential() {
        let is_linked =
            |behind: Location| behind.is_credential() && is_secret(disk, &behind, recursive);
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
    let content = disk.and_then(|disk| disk.machine.read(&disk.path(location)?));
    content.is_none_or(|content| {
        content.lines().any(|line| {
            marks.iter().any(|mark| matches(&format!("*{mark}*"), line)) && !line.contains("${")
        })
    })
}

/// Whether `location` reaches the undo store, which holds copies of credential files under other names.
fn reaches_saved_work(disk: Option<Disk<'_>>, location: &Location, recursive: bool) -> bool {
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
    let instead = if reaches_saved_work(None, location, false) {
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
pub(super) enum Fate {
    Shown,
    Sent,
    Copied,
}

/// The objection to an effect of the step at `index`, if its target holds credentials.
pub(super) fn exposing(
    line: &CommandLine<'_>,
    index: usize,
    effect: &FileEffect,
    disk: Option<Disk<'_>>,
) -> Option<Objection> {
    let location = &effect.target;
    let is_reading = matches!(effect.verb, Verb::Show | Verb::Send | Verb::Copy(_) | Verb::Move(_));
    if !is_reading || !is_secret(disk, location, effect.recursive) {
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
        _ => match fate_of_output(line, index)? {
            Fate::Shown if harmless::is_read(line, index, disk, location) => return None,
            Fate::Shown => shown(location),
            Fate::Sent => sent(location),
            Fate::Copied => copied(location),
        },
    };
    Some(objection.with([Effect::Exposes(location.at_stake(disk))]))
}

/// Follows a secret that a step prints to wherever it ends up.
pub(super) fn fate_of_output(line: &CommandLine<'_>, index: usize) -> Option<Fate> {
    let step = &line.steps[index];
    if harmless::prints_only_names(step) {
        return None;
    }
    let mut last = step;
    for reader in line.downstream(step) {
        if reader.is(Trait::Networked) || reader.context.place != step.context.place {
            return Some(Fate::Sent);
        }
        // Any other program uses the secret, as `docker login --password-stdin` does.
        if !reader.passes_input_on() || harmless::prints_only_names(reader) {
            return None;
        }
        last = reader;
    }
    match last.context.output {
        Sink::Call => Some(Fate::Shown),
        Sink::File => last.redirected_to().any(|it| !it.is_credential()).then_some(Fate::Copied),
        Sink::Captured => match substitution_user(line, index)? {
            user if user.is(Trait::Echoes) && matches!(user.context.output, Sink::Call) => {
                Some(Fate::Shown)
            }
            // One value picked out for a header is a use; the whole file is not.
            user if user.is(Trait::Networked)
                && std::ptr::eq(last, step)
                && step.name != "grep" =>
            {
                Some(Fate::Sent)
            }
            _ => None,
        },
        Sink::Null | Sink::Step(_) => None,
    }
}

/// The step that gets the output of the step at `index` as an argument.
fn substitution_user<'a>(line: &'a CommandLine<'_>, index: usize) -> Option<&'a Step> {
    const REACH: usize = 32;
    let is_ours = |kind: &HoleKind| matches!(kind, HoleKind::Output(words) if *words == line.steps[index].words);
    let uses = |step: &&Step| {
        step.words.iter().flat_map(|word| &word.holes).any(|hole| is_ours(&hole.kind))
    };
    line.steps[index + 1..].iter().take(REACH).find(uses)
}
