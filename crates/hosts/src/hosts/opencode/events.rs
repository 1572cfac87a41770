//! The events that OpenCode's plugin forwards.

use std::env;
use std::path::{Path, PathBuf};

use handrail_core::{Dialect, Event, Session, Stage, Tool, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::Value;

use super::HOST;
use crate::wire::json::{items, spoken};
use crate::{DecodeError, Moment};

/// OpenCode's own tools whose names look like an MCP tool's `<server>_<tool>`.
const NOT_MCP: &[&str] = &[
    "apply_patch",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "plan_enter",
    "plan_exit",
    "read_mcp_resource",
];

/// A hook's two arguments.
#[derive(Deserialize)]
pub(super) struct Envelope {
    input: Input,
    #[serde(default)]
    output: Value,
    directory: Option<PathBuf>,
    #[serde(rename = "parentID")]
    parent: Option<String>,
}

#[derive(Deserialize)]
struct Input {
    #[serde(rename = "sessionID")]
    session: String,
    #[serde(rename = "callID")]
    call: Option<String>,
    tool: Option<String>,
    #[serde(default)]
    args: Value,
}

pub(super) fn decode(moment: Moment, envelope: Envelope) -> Result<Event, DecodeError> {
    let Envelope { input, mut output, directory, parent } = envelope;
    let call = |arguments| tool_call(input.call, input.tool, arguments, directory.as_deref());
    let stage = match moment {
        Moment::Start => Stage::Start,
        Moment::Input => {
            let mut parts = items(&output["parts"]);
            let from_person = parent.is_none() && parts.any(|part| part["synthetic"] != true);
            Stage::Input { text: spoken(&output["parts"]), from_person }
        }
        Moment::Call => {
            Stage::Call(call(output.get_mut("args").ok_or(DecodeError::Missing("args"))?.take())?)
        }
        Moment::Result => Stage::Result(call(input.args)?, result(output)),
        Moment::TurnEnd => {
            Stage::TurnEnd { reply: output["text"].as_str().unwrap_or_default().to_owned() }
        }
    };
    Ok(HOST.event(Session { id: input.session, parent, agent: None }, directory, false, stage))
}

fn tool_call(
    id: Option<String>,
    name: Option<String>,
    arguments: Value,
    cwd: Option<&Path>,
) -> Result<ToolCall, DecodeError> {
    let name = name.ok_or(DecodeError::Missing("tool"))?;
    let mut call = HOST.tool_call(id, name, arguments, cwd);
    if let Some((server, tool)) = call.name.split_once('_')
        && !NOT_MCP.contains(&call.name.as_str())
    {
        call.tool = Tool::Mcp { server: server.to_owned(), tool: tool.to_owned() };
    }
    if cfg!(windows)
        && let Tool::Shell(shell) = &mut call.tool
    {
        shell.dialect = windows_dialect(env::var("SHELL").ok().as_deref());
    }
    Ok(call)
}

/// On Windows the `bash` tool runs the program that `SHELL` names, and without one PowerShell.
fn windows_dialect(shell: Option<&str>) -> Dialect {
    let name = shell.and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
    match name.to_ascii_lowercase().trim_end_matches(".exe") {
        "bash" | "sh" | "zsh" | "dash" | "ksh" => Dialect::Bash,
        "cmd" => Dialect::Cmd,
        _ => Dialect::PowerShell,
    }
}

/// A built-in tool gives `output`, an MCP tool `content`, and a failed call of either `error`.
fn result(output: Value) -> ToolResult {
    let text = output["output"].as_str().or(output["error"].as_str());
    let text = text.map_or_else(|| spoken(&output["content"]), str::to_owned);
    let failed = output["error"].is_string()
        || output["isError"] == true
        || output["metadata"].get("exit").is_some_and(|code| *code != 0);
    ToolResult { content: output, text, failed }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_the_shell_is_powershell_unless_another_is_named() {
        for (shell, dialect) in [
            (None, Dialect::PowerShell),
            (Some(r"C:\Program Files\PowerShell\7\pwsh.exe"), Dialect::PowerShell),
            (Some(r"C:\Program Files\Git\bin\Bash.EXE"), Dialect::Bash),
            (Some("/usr/bin/bash"), Dialect::Bash),
            (Some("cmd.exe"), Dialect::Cmd),
        ] {
            assert_eq!(windows_dialect(shell), dialect, "{shell:?}");
        }
    }
}
