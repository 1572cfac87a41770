//! The same policy for tools that name a file outright.

use std::path::Path;

use handrail_core::{Dialect, FileChange, Finding, Subject, TargetChange};
use handrail_programs::Rule;
use handrail_shell::Word;

use super::{exposure, harmless, mask, tamper};
use crate::disk::{Disk, NamedPath};
use crate::location::{Location, with_wildcards};
use crate::objection::Objection;
use crate::{Machine, Platform, loss};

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
    let file = location.on(disk);
    let tampering = || tamper::changing(machine, file, content);
    let masking = || mask::writing(file, content);
    let objections = match access {
        FileAccess::Read(_) => {
            vec![alternatives(path).iter().find_map(|path| reading(disk, platform, path))]
        }
        FileAccess::Send(_) => vec![sending(file)],
        FileAccess::Write(_) => vec![masking(), tampering(), loss::replacing_file(file, true)],
        FileAccess::Download(_) => vec![tampering(), loss::replacing_file(file, false)],
        FileAccess::Edit(change) => {
            let deleting = if change.deletes { loss::deleting_file(file) } else { None };
            vec![masking(), mask::replacing(file, change), tampering(), deleting]
        }
        FileAccess::OnHost(_, change) => {
            // Of a file that replaces another, only the lines that hide one of its values are given.
            let hides_value = matches!(change, TargetChange::Replace) && !content.is_empty();
            let masking = if hides_value { Some(mask::over_secret(file)) } else { masking() };
            vec![masking, tampering(), loss::changing_on_host(&location, change)]
        }
    };
    objections.into_iter().flatten().map(|it| it.about(Subject::File(path.to_owned()))).collect()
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

fn reading(disk: Option<Disk<'_>>, platform: Platform, path: &str) -> Option<Objection> {
    let location = Location::of_tool_path(path, platform);
    let file = location.on(disk);
    // A search tool takes a pattern where others take a path.
    let pattern = Location::new(&with_wildcards(Word::literal(path)), None, Dialect::Bash);
    let is_secret = (pattern.is_pattern() && pattern.is_credential())
        || (exposure::is_secret(file, true) && !harmless::is_whole_file(file));
    is_secret.then(|| exposure::shown(&location).exposing(file))
}

/// Even harmless settings are one machine's own, so the file's content is no excuse here.
fn sending(file: NamedPath<'_>) -> Option<Objection> {
    let does = format!("copies the credentials in {} to another machine", file.location);
    let instead = "Leave that file out, or ask the user to copy it.";
    exposure::is_secret(file, true)
        .then(|| Objection::new(Rule::CredentialRead, does, instead).exposing(file))
}
