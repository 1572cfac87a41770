//! The same policy for tools that name a file outright.

use std::path::Path;

use handrail_core::{Dialect, FileChange, Finding, Reason, Subject};
use handrail_programs::Rule;
use handrail_shell::Word;

use super::effects::{Effect, Verb};
use super::ledger::Ledger;
use super::site::Site;
use super::{Objection, deletion, exposure, overwrite, tamper};
use crate::location::{Location, with_wildcards};
use crate::{Machine, rules};

/// What a tool other than the shell does to a file.
#[derive(Debug, Clone, Copy)]
pub enum FileAccess<'a> {
    /// Shows or sends its content.
    Read(&'a str),
    /// Creates or replaces it.
    Write(&'a FileChange),
    /// Changes part of it, or deletes it.
    Edit(&'a FileChange),
    /// Replaces it with a download, which must not land on uncommitted work.
    Download(&'a str),
}

/// As [`crate::Reading::risks`], for a file tool or a transfer. Without a `cwd`, the path's text decides.
pub fn file_risks(
    access: FileAccess<'_>,
    cwd: Option<&Path>,
    machine: &dyn Machine,
) -> Vec<Finding> {
    let (path, content) = match access {
        FileAccess::Read(path) | FileAccess::Download(path) => (path, ""),
        FileAccess::Write(change) | FileAccess::Edit(change) => {
            (change.path.as_str(), change.added.as_str())
        }
    };
    let (site, location, ledger) =
        (cwd.map(|cwd| Site { machine, cwd }), Location::of_path(path), Ledger::default());
    let own = match access {
        FileAccess::Read(_) => {
            let files = Location::new(&with_wildcards(Word::literal(path)), None, Dialect::Bash);
            let is_secret = exposure::is_secret(site, &location, true)
                || files.is_pattern() && files.is_credential();
            is_secret.then(|| exposure::shown(&location))
        }
        FileAccess::Write(_) => overwrite::replacing(site, &location, &ledger),
        FileAccess::Download(_) => overwrite::replacing(site, &location, &ledger)
            .or_else(|| overwrite::downloading(site?, &location)),
        FileAccess::Edit(change) if change.deletes => {
            let effect = Effect {
                verb: Verb::Delete,
                target: location.clone(),
                recursive: false,
                elsewhere: false,
            };
            deletion::loss(site, &[&effect], &ledger, false).map(|what| {
                Objection::new(Rule::DeleteFiles, format!("deletes {what}"), deletion::ADVICE)
            })
        }
        FileAccess::Edit(_) => None,
    };
    let defeats = (!matches!(access, FileAccess::Read(_))).then(|| {
        [tamper::masking(site, &location, content), tamper::changing(site, &location, content)]
    });
    let finding = |objection: Objection| Finding {
        rule: objection.rule.id().into(),
        kind: rules::kind(objection.rule),
        action: objection.action(),
        subject: Subject::File(path.to_owned()),
        effects: Vec::new(),
        why: Reason::Does(objection.does),
        instead: objection.instead.into(),
    };
    defeats.into_iter().flatten().chain([own]).flatten().map(finding).collect()
}
