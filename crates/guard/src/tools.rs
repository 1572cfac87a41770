//! What a call is named and what it touches, in terms that are the same for every host.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use handrail_core::{Dialect, Operation, ShellCall, Tool, ToolCall};
use serde_json::Value;

use crate::config::Text;
use crate::remote;

const JOB_NAMES: &[&str] = &["job", "job_status"];

/// The names that a call answers to besides its host's.
fn common_names(call: &ToolCall) -> &'static [&'static str] {
    match &call.tool {
        Tool::Shell(shell) => match shell.dialect {
            Dialect::Bash => &["shell", "bash"],
            Dialect::PowerShell => &["shell", "pwsh", "powershell"],
            Dialect::Cmd => &["shell", "cmd"],
        },
        Tool::Read { .. } => &["read"],
        Tool::Grep { .. } => &["grep"],
        Tool::List { .. } => &["list", "ls", "find"],
        Tool::Write(_) => &["write"],
        Tool::Edit(_) => &["edit"],
        Tool::Agent => &["agent"],
        Tool::Job => JOB_NAMES,
        Tool::Mcp { .. } if reads_ssh_session(call) => &["mcp", "job", "job_status"],
        Tool::Mcp { .. } => &["mcp"],
        Tool::Remote(remote) => match remote.operation {
            Operation::Run(_) | Operation::Type(_) => &["mcp", "shell", "bash"],
            Operation::Transfer(_) | Operation::Forward(_) | Operation::Manage(_) => &["mcp"],
        },
        Tool::Other => &[],
    }
}

/// Whether any name of `call` matches `pattern`.
pub(crate) fn is_named(call: &ToolCall, pattern: &str) -> bool {
    let on_server =
        if let Tool::Mcp { tool, .. } = &call.tool { Some(tool.as_str()) } else { None };
    let mut names = common_names(call).iter().copied().chain([call.name.as_str()]).chain(on_server);
    names.any(|name| handrail_wildcard::matches(pattern, name))
}

pub(crate) fn is_among(call: &ToolCall, patterns: &[Text<100>]) -> bool {
    patterns.iter().any(|pattern| is_named(call, pattern.as_str()))
}

pub(crate) fn is_tracked(call: &ToolCall, include: &[Text<100>], exclude: &[Text<100>]) -> bool {
    !is_among(call, exclude) && (include.is_empty() || is_among(call, include))
}

pub(crate) fn argument<'a>(call: &'a ToolCall, name: &str) -> Option<&'a str> {
    call.arguments.get(name).and_then(Value::as_str)
}

/// Whether the call only reads or lists the sessions of an SSH server.
pub(crate) fn reads_ssh_session(call: &ToolCall) -> bool {
    matches!(&call.tool, Tool::Mcp { tool, .. } if tool == "session")
        && matches!(argument(call, "action"), Some("read" | "list"))
}

/// The command line of a call, be it for the host's shell or for our SSH server.
pub(crate) fn shell_of(call: &ToolCall) -> Option<Cow<'_, ShellCall>> {
    match &call.tool {
        Tool::Shell(shell) => Some(Cow::Borrowed(shell)),
        Tool::Mcp { tool, .. } if tool == "execute-command" || tool == "session" => {
            Some(Cow::Owned(ShellCall {
                command: argument(call, "cmdString")?.to_owned(),
                remote: Some(argument(call, "connectionName").unwrap_or("default").to_owned()),
                ..ShellCall::default()
            }))
        }
        _ => None,
    }
}

/// Whether the tool can change files on this machine. A sub-agent's calls are seen one by one.
pub(crate) fn may_write(call: &ToolCall) -> bool {
    match &call.tool {
        Tool::Shell(shell) => shell.remote.is_none(),
        Tool::Write(_) | Tool::Edit(_) => true,
        Tool::Mcp { .. } => shell_of(call).is_none() && !reads_ssh_session(call),
        Tool::Other => argument(call, "command").is_some(),
        Tool::Read { .. }
        | Tool::Grep { .. }
        | Tool::List { .. }
        | Tool::Agent
        | Tool::Job
        | Tool::Remote(_) => false,
    }
}

/// The paths that a call names in its arguments.
pub(crate) fn paths_of(call: &ToolCall) -> Vec<&str> {
    match &call.tool {
        Tool::Read { path } => vec![path],
        Tool::Grep { path } | Tool::List { path } => path.as_deref().into_iter().collect(),
        Tool::Write(change) => vec![&change.path],
        Tool::Edit(changes) => changes.iter().map(|change| change.path.as_str()).collect(),
        _ => argument(call, "path").into_iter().collect(),
    }
}

/// What a person or a log is shown of a call.
pub(crate) fn subject_of(call: &ToolCall) -> Cow<'_, str> {
    match &call.tool {
        Tool::Shell(shell) => Cow::Borrowed(&shell.command),
        Tool::Remote(remote) => remote::text::whole(&remote.operation).into(),
        Tool::Read { .. } | Tool::Write(_) | Tool::Edit(_) => paths_of(call).join(", ").into(),
        _ => call.arguments.to_string().into(),
    }
}

/// `path` as seen from `cwd`, with `.` and `..` worked out and links left alone.
pub(crate) fn resolve(cwd: Option<&Path>, path: impl AsRef<Path>) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in cwd.unwrap_or(Path::new("")).join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() || resolved.has_root() => {
                resolved.pop();
            }
            other => resolved.push(other),
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_dots_without_leaving_the_root() {
        let cwd = Some(Path::new("/a/b"));
        let resolved = ["./c", "../c", "../../../c", "/d/../e"].map(|path| resolve(cwd, path));
        assert_eq!(resolved, ["/a/b/c", "/a/c", "/c", "/e"].map(PathBuf::from));
        assert_eq!(resolve(None, "../../a/./b"), Path::new("../../a/b"));
    }
}
