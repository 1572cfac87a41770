//! Reads what a tool call does from its name and arguments.

use std::path::Path;

use handrail_core::{Dialect, FileChange, ShellCall, ShellTraits, Tool, ToolCall};
use serde_json::Value;

use super::patch;
use crate::{Host, ToolKind};

// The hosts' tools take the same arguments under different spellings.
const PATH: &[&str] = &["file_path", "filePath", "path", "notebook_path", "dir_path"];
const FOLDER: &[&str] = &["workdir", "dir_path"];
const CONTENT: &[&str] = &["content", "file_text"];
const NEW_TEXT: &[&str] = &["new_string", "newString", "newText", "new_str", "new_source"];
const OLD_TEXT: &[&str] = &["old_string", "oldString", "oldText", "old_str"];
const PATCH: &[&str] = &["command", "patchText"];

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
        let tool = match self.profile().tools.iter().find(|(known, _)| *known == name) {
            Some(&(_, kind)) => self.tool(kind, &arguments, cwd),
            None => mcp_tool(&name),
        };
        ToolCall { id, name, arguments, tool: tool.unwrap_or(Tool::Other) }
    }

    fn tool(self, kind: ToolKind, arguments: &Value, cwd: Option<&Path>) -> Option<Tool> {
        let path = || text(arguments, PATH).map(str::to_owned);
        let shell = |dialect| shell_call(arguments, dialect, self.shell_traits(), cwd);
        Some(match kind {
            ToolKind::Shell(dialect) => Tool::Shell(shell(dialect)?),
            ToolKind::BackgroundShell => {
                Tool::Shell(ShellCall { background: true, ..shell(Dialect::Bash)? })
            }
            ToolKind::Read => Tool::Read { path: path()? },
            ToolKind::Grep => Tool::Grep {
                // A filter such as `.env*` says which files the lines come from.
                path: match text(arguments, &["glob", "include", "include_pattern"]) {
                    Some(glob) if !glob.starts_with('!') => {
                        Some(format!("{}/{glob}", path().as_deref().unwrap_or(".")))
                    }
                    _ => path(),
                },
            },
            ToolKind::List => Tool::List { path: path() },
            ToolKind::Write => Tool::Write(FileChange {
                path: path()?,
                added: text(arguments, CONTENT).unwrap_or_default().to_owned(),
                ..FileChange::default()
            }),
            ToolKind::Edit => Tool::Edit(edits(&path()?, arguments)),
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

fn mcp_tool(name: &str) -> Option<Tool> {
    let (server, tool) = name.strip_prefix("mcp__")?.split_once("__")?;
    Some(Tool::Mcp { server: server.to_owned(), tool: tool.to_owned() })
}

fn shell_call(
    arguments: &Value,
    dialect: Dialect,
    traits: ShellTraits,
    cwd: Option<&Path>,
) -> Option<ShellCall> {
    let cwd = match text(arguments, FOLDER).map(Path::new) {
        Some(folder) if folder.is_absolute() => Some(folder.to_owned()),
        Some(folder) => cwd.map(|cwd| cwd.join(folder)),
        None => cwd.map(Path::to_owned),
    };
    let background_key = traits.background_argument.and_then(|argument| argument.split(':').next());
    Some(ShellCall {
        command: arguments["command"].as_str()?.to_owned(),
        dialect,
        cwd,
        remote: None,
        timeout: traits.timeout_argument.is_some_and(|key| is_positive(&arguments[key])),
        background: background_key.is_some_and(|key| is_true(&arguments[key])),
        traits,
    })
}

// Models sometimes quote a number or a flag, and hosts accept that.
fn is_positive(value: &Value) -> bool {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).is_some_and(|number| number > 0.0)
}

fn is_true(value: &Value) -> bool {
    *value == true || *value == "true"
}

fn edits(path: &str, arguments: &Value) -> Vec<FileChange> {
    let change = |edit: &Value| FileChange {
        path: path.to_owned(),
        added: text(edit, NEW_TEXT).unwrap_or_default().to_owned(),
        removed: text(edit, OLD_TEXT).unwrap_or_default().to_owned(),
        deletes: false,
    };
    match arguments["edits"].as_array() {
        Some(edits) if !edits.is_empty() => edits.iter().map(change).collect(),
        _ => vec![change(arguments)],
    }
}
