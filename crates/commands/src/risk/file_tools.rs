//! The same policy for tools that name a file outright.

use std::path::Path;

use handrail_core::{Dialect, Effect, FileChange, Finding, Subject, TargetChange};
use handrail_programs::Rule;
use handrail_shell::Word;

use super::{exposure, harmless, mask, tamper};
use crate::disk::Disk;
use crate::location::{Location, with_wildcards};
use crate::loss;
use crate::objection::Objection;
use crate::{Machine, Platform};

const MAX_ALTERNATIVES: usize = 256;

/// What a tool other than the shell does to a file.
#[derive(Debug, Clone, Copy)]
pub enum FileAccess<'a> {
    /// Shows its content.
    Read(&'a str),
    /// Copies it to another machine.
    Send(&'a str),
    /// Creates or replaces it.
    Write(&'a FileChange),
    /// Changes part of it, or deletes it.
    Edit(&'a FileChange),
    /// Replaces it with a download, which must not land on uncommitted work.
    Download(&'a str),
    /// Changes it on an SSH host, where only its name tells what would be lost.
    OnHost(&'a FileChange, &'a TargetChange),
}

/// As [`crate::risks`], for a file tool or a transfer. Without a `cwd`, the path's text decides.
pub fn file_risks(
    access: FileAccess<'_>,
    cwd: Option<&Path>,
    machine: &dyn Machine,
) -> Vec<Finding> {
    let (path, content) = match access {
        FileAccess::Read(path) | FileAccess::Send(path) | FileAccess::Download(path) => (path, ""),
        FileAccess::Write(change) | FileAccess::Edit(change) | FileAccess::OnHost(change, _) => {
            (change.path.as_str(), change.added.as_str())
        }
    };
    let disk = cwd.map(|cwd| Disk { machine, cwd });
    // A path with no working folder may be on another machine.
    let platform = if cwd.is_some() { machine.platform() } else { Platform::Unix };
    let location = Location::of_tool_path(path, platform);
    let mut objections = Vec::new();
    if let FileAccess::Read(_) = access {
        let read = |path: &String| reading(disk, path, &Location::of_tool_path(path, platform));
        objections.extend(alternatives(path).iter().find_map(read));
    } else if let FileAccess::Send(_) = access {
        objections.extend(sending(disk, &location));
    } else {
        objections.extend(match access {
            // Of a file that replaces another, only the lines that hide one of its values are given.
            FileAccess::OnHost(_, TargetChange::Replace) if !content.is_empty() => {
                Some(mask::over_secret(disk, &location))
            }
            _ => mask::writing(disk, &location, content),
        });
        if let FileAccess::Edit(change) = access {
            objections.extend(mask::replacing(disk, &location, change));
        }
        objections.extend(tamper::changing(machine, disk, &location, content));
        objections.extend(losing(disk, access, &location));
    }
    objections.into_iter().map(|it| it.about(Subject::File(path.to_owned()))).collect()
}

/// `path`, and what it stands for if it is a search tool's filter such as `*.{env,pem}`.
fn alternatives(path: &str) -> Vec<String> {
    let mut paths = vec![path.to_owned()];
    if let Some((before, rest)) = path.split_once('{')
        && let Some((choices, after)) = rest.rsplit_once('}')
    {
        for choice in choices.split(',').take(MAX_ALTERNATIVES) {
            paths.push(format!("{before}{choice}{after}"));
        }
    }
    paths
}

fn reading(disk: Option<Disk<'_>>, path: &str, location: &Location) -> Option<Objection> {
    // A search tool takes a pattern where others take a path.
    let files = Location::new(&with_wildcards(Word::literal(path)), None, Dialect::Bash);
    let is_secret = (files.is_pattern() && files.is_credential())
        || (exposure::is_secret(disk, location, true) && !harmless::is_whole_file(disk, location));
    is_secret.then(|| exposure::shown(location).with([Effect::Exposes(location.at_stake(disk))]))
}

/// Even harmless settings are one machine's own, so the file's content is no excuse here.
fn sending(disk: Option<Disk<'_>>, location: &Location) -> Option<Objection> {
    let does = format!("copies the credentials in {location} to another machine");
    let instead = "Leave that file out, or ask the user to copy it.";
    let objection = Objection::new(Rule::CredentialRead, does, instead);
    exposure::is_secret(disk, location, true)
        .then(|| objection.with([Effect::Exposes(location.at_stake(disk))]))
}

fn losing(
    disk: Option<Disk<'_>>,
    access: FileAccess<'_>,
    location: &Location,
) -> Option<Objection> {
    match access {
        FileAccess::Write(_) => loss::replacing_file(disk, location),
        FileAccess::Download(_) => loss::downloading_file(disk, location),
        FileAccess::Edit(change) if change.deletes => loss::deleting_file(disk, location),
        FileAccess::OnHost(_, change) => loss::changing_on_host(location, change),
        FileAccess::Edit(_) | FileAccess::Read(_) | FileAccess::Send(_) => None,
    }
}
