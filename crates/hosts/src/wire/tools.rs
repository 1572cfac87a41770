//! Reads what a tool call does from its name and arguments.

use std::path::Path;

use handrail_core::{Dialect, FileChange, ShellCall, ShellTraits, Tool, ToolCall};
use serde_json::Value;

use super::{json, patch};
use crate::profile::PLAIN_SHELL;
use crate::{Host, ToolKind};

// The hosts' tools take the same arguments under different spellings.
const PATH: &[&str] = &[
    "file_path",
    "filePath",
    "path",
    "notebook_path",
    "dir_path",
    "target_file",
    "target_directory",
];
const FOLDER: &[&str] = &["workdir", "dir_path", "directory", "cwd", "working_directory"];
const CONTENT: &[&str] = &["content", "contents", "file_text"];
const NEW_TEXT: &[&str] = &["new_string", "newString", "newText", "new_str", "new_source", "code"];
const OLD_TEXT: &[&str] = &["old_string", "oldString", "oldText", "old_str"];
const PATCH: &[&str] = &["command", "patchText", "patch", "input"];
const FILTER: &[&str] = &["glob", "include", "include_pattern", "includePattern", "paths"];
const COMMAND: &[&str] =
    &["command", "cmd", "commands", "command_line", "commandLine", "CommandLine"];

impl Host {
    /// A call of the tool that this host names `name`, made in the folder `cwd`.
    ///
    /// Without the argument that says what it acts on, a call is [`Tool::Other`]: the host
    /// rejects it with a better message than ours would be.
    pub fn tool_call(
        self,
        id: Option<String>,
        name: String,
        arguments: Value,
        cwd: Option<&Path>,
    ) -> ToolCall {
        let tool = match self.profile.tools.iter().find(|(known, _)| *known == name) {
            Some(&(_, kind)) => self.tool(kind, &arguments, cwd),
            None => self.mcp_tool(&name).or_else(|| unknown_shell(&arguments, cwd)),
        };
        ToolCall { id, name, arguments, tool: tool.unwrap_or(Tool::Other) }
    }

    fn mcp_tool(self, name: &str) -> Option<Tool> {
        let usual = || name.strip_prefix("mcp__")?.split_once("__");
        let (server, tool) = (self.profile.split_mcp_name)(name).or_else(usual)?;
        Some(Tool::Mcp { server: server.to_owned(), tool: tool.to_owned() })
    }

    fn tool(self, kind: ToolKind, arguments: &Value, cwd: Option<&Path>) -> Option<Tool> {
        let path = || text(arguments, PATH).map(str::to_owned);
        let shell = |dialect| {
            let command = arguments["command"].as_str()?.to_owned();
            Some(shell_call(command, arguments, dialect, self.shell_traits(), cwd))
        };
        Some(match kind {
            ToolKind::Shell(dialect) => Tool::Shell(shell(dialect)?),
            ToolKind::BackgroundShell => {
                Tool::Shell(ShellCall { background: true, ..shell(Dialect::Bash)? })
            }
            ToolKind::Read => Tool::Read { path: path()? },
            ToolKind::Grep => Tool::Grep { path: searched(arguments) },
            ToolKind::List => Tool::List { path: path() },
            ToolKind::Write => Tool::Write(FileChange {
                path: path()?,
                added: text(arguments, CONTENT).unwrap_or_default().to_owned(),
                ..FileChange::default()
            }),
            // A tool without parameters of its own gets a patch as bare text.
            ToolKind::Edit | ToolKind::Patch if arguments.is_string() => {
                Tool::Edit(patch::changes(arguments.as_str()?))
            }
            ToolKind::Edit => Tool::Edit(edits(arguments)?),
            ToolKind::Delete => Tool::Edit(vec![FileChange {
                path: path()?,
                deletes: true,
                ..FileChange::default()
            }]),
            ToolKind::Patch => Tool::Edit(patch::changes(text(arguments, PATCH)?)),
            ToolKind::Editor => {
                let kind = match arguments["command"].as_str()? {
                    "view" => ToolKind::Read,
                    "create" => ToolKind::Write,
                    _ => ToolKind::Edit,
                };
                self.tool(kind, arguments, cwd)?
            }
            ToolKind::Agent => Tool::Agent,
            ToolKind::Job => Tool::Job,
        })
    }
}

fn text<'a>(arguments: &'a Value, spellings: &[&str]) -> Option<&'a str> {
    spellings.iter().find_map(|key| arguments[key].as_str())
}

/// The files that a search shows lines of. A filter such as `.env*` says which they are.
fn searched(arguments: &Value) -> Option<String> {
    let folder = text(arguments, PATH);
    let mut filters: Vec<_> = FILTER.iter().flat_map(|key| texts(&arguments[key])).collect();
    filters.retain(|filter| !filter.starts_with('!'));
    let filter = match filters[..] {
        [] => return folder.map(str::to_owned),
        [only] => only.to_owned(),
        _ => format!("{{{}}}", filters.join(",")),
    };
    Some(if Path::new(&filter).has_root() {
        filter
    } else {
        format!("{}/{filter}", folder.unwrap_or("."))
    })
}

/// A string, or the strings of a list.
fn texts(value: &Value) -> Vec<&str> {
    json::one_or_many(value).filter_map(Value::as_str).collect()
}

/// A tool that we do not know is taken for a shell if it is given a command. Hosts add and rename
/// tools, and some run the hooks of others.
fn unknown_shell(arguments: &Value, cwd: Option<&Path>) -> Option<Tool> {
    let key = COMMAND.iter().find(|key| !texts(&arguments[key]).is_empty())?;
    let parts = texts(&arguments[key]);
    let command = match (*key, &arguments[key]) {
        ("commands", _) => parts.join("\n"),
        (_, Value::Array(_)) => shell_words::join(parts),
        _ => parts.concat(),
    };
    // Editors have a `command` too: one word such as `view`, beside a path.
    if !command.contains(char::is_whitespace) && text(arguments, PATH).is_some() {
        return None;
    }
    let dialect = if cfg!(windows) { Dialect::PowerShell } else { Dialect::Bash };
    let traits = ShellTraits { timeout_argument: Some("timeout"), ..PLAIN_SHELL };
    let mut fields = arguments.as_object().into_iter().flatten();
    let background = fields
        .any(|(key, value)| key.to_lowercase().ends_with("background") && has_value(value, "true"));
    let mut shell = shell_call(command, arguments, dialect, traits, cwd);
    // The advice must not name an argument that the tool may not have.
    shell.traits = PLAIN_SHELL;
    shell.background = background;
    Some(Tool::Shell(shell))
}

fn shell_call(
    command: String,
    arguments: &Value,
    dialect: Dialect,
    traits: ShellTraits,
    cwd: Option<&Path>,
) -> ShellCall {
    let cwd = match text(arguments, FOLDER).map(Path::new) {
        Some(folder) if folder.is_absolute() => Some(folder.to_owned()),
        Some(folder) => cwd.map(|cwd| cwd.join(folder)),
        None => cwd.map(Path::to_owned),
    };
    let background = traits.background_argument.and_then(|argument| argument.split_once(": "));
    ShellCall {
        command,
        dialect,
        cwd,
        timeout: traits.timeout_argument.is_some_and(|key| is_positive(&arguments[key])),
        background: background.is_some_and(|(key, wanted)| has_value(&arguments[key], wanted)),
        traits,
        ..ShellCall::default()
    }
}

// Models sometimes quote a number or a flag, and hosts accept that.
fn is_positive(value: &Value) -> bool {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).is_some_and(|number| number > 0.0)
}

fn has_value(value: &Value, wanted: &str) -> bool {
    value.to_string().trim_matches('"') == wanted.trim_matches('"')
}

fn edits(arguments: &Value) -> Option<Vec<FileChange>> {
    let change = |edit: &Value| {
        Some(FileChange {
            path: text(edit, PATH).or(text(arguments, PATH))?.to_owned(),
            added: text(edit, NEW_TEXT).unwrap_or_default().to_owned(),
            removed: text(edit, OLD_TEXT).unwrap_or_default().to_owned(),
            deletes: false,
        })
    };
    match arguments["edits"].as_array().or(arguments["replacements"].as_array()) {
        Some(edits) if !edits.is_empty() => edits.iter().map(change).collect(),
        _ => Some(vec![change(arguments)?]),
    }
}
