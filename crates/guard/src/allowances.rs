//! A person's standing yes to a command in one project.

use std::path::{Path, PathBuf};

use handrail_core::{Action, Finding, Invocation, Kind, Subject, Tool, ToolCall};
use serde::{Deserialize, Serialize};

use crate::Guard;
use crate::tools::resolve;

/// The rule that keeps an agent from loosening the guard. Neither an allowance nor a pause lifts it.
pub const GUARD_TAMPER: &str = "guard-tamper";

/// A command or a file that a person has allowed in one project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Allowance {
    /// The project's root.
    pub project: PathBuf,
    /// The command, or the file's path, whole or within the project.
    pub text: String,
    /// Each `*` in it stands for any text.
    pub is_pattern: bool,
}

impl Guard<'_> {
    /// Whether the person has allowed `finding`, which was found at `call` in `cwd`.
    pub(crate) fn allows(&self, finding: &Finding, call: &ToolCall, cwd: Option<&Path>) -> bool {
        can_be_allowed(finding.kind, finding.action, &finding.rule)
            && self.config.local.allowances.iter().any(|it| it.covers(&finding.subject, call, cwd))
    }
}

impl Allowance {
    fn covers(&self, subject: &Subject, call: &ToolCall, cwd: Option<&Path>) -> bool {
        match (&call.tool, subject) {
            (Tool::Shell(shell), _) if shell.command.trim() == self.text => true,
            (Tool::Shell(_), Subject::Command(invocation)) if invocation.span.is_some() => {
                // After a `cd`, the same words can mean another project's files.
                let folder = invocation.folder.as_ref();
                let is_here = folder.is_some_and(|folder| folder.starts_with(&self.project));
                is_here && names(invocation, |text| self.matches(text))
            }
            (Tool::Shell(_), Subject::Command(invocation)) => self.matches(invocation.typed()),
            (
                Tool::Read { .. } | Tool::Grep { .. } | Tool::Write(_) | Tool::Edit(_),
                Subject::File(path),
            ) => {
                let path = resolve(cwd, path);
                let within = path.strip_prefix(&self.project).unwrap_or(&path);
                [within, &path].iter().any(|form| self.matches(&form.to_string_lossy()))
            }
            _ => false,
        }
    }

    fn matches(&self, text: &str) -> bool {
        let (own, text) = (without_stream_redirects(&self.text), without_stream_redirects(text));
        if self.is_pattern { handrail_wildcard::matches(own, text) } else { own == text }
    }
}

/// Agents add these to any command, and they change nothing that it does.
fn without_stream_redirects(mut command: &str) -> &str {
    const REDIRECTS: [&str; 5] =
        [" 2>&1", " >/dev/null", " > /dev/null", " 2>/dev/null", " 2> /dev/null"];
    while let Some(rest) = REDIRECTS.iter().find_map(|redirect| command.strip_suffix(redirect)) {
        command = rest;
    }
    command
}

/// Whether an allowance can lift such a finding: a hold or a hang, but no limit, failure or rule that forbids.
pub fn can_be_allowed(kind: Kind, action: Action, rule: &str) -> bool {
    match kind {
        Kind::Hang => true,
        Kind::Destructive | Kind::Secret | Kind::Custom => {
            action == Action::Confirm && rule != GUARD_TAMPER
        }
        Kind::Loop | Kind::Budget | Kind::Host | Kind::Error => false,
    }
}

/// Whether a pattern names the command at fault, or the one that runs it.
///
/// One that spells out a chain, as `bash -c 'a; b'` does, does not count: a pattern for `a` must not clear `b`.
pub(crate) fn names(invocation: &Invocation, matches: impl Fn(&str) -> bool) -> bool {
    let typed = invocation.typed();
    let is_chain = without_stream_redirects(typed).contains([';', '&', '|', '`', '(', '\n']);
    match &invocation.nested {
        None => matches(typed),
        Some(nested) => matches(nested) || (!is_chain && matches(typed)),
    }
}
