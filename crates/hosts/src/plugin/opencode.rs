//! OpenCode.

use std::path::{Path, PathBuf};

use handrail_core::{Event, Session, Stage, Tool, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::Value;

use super::spoken;
use crate::{DecodeError, Host};

/// OpenCode's own tools whose names look like an MCP tool's `<server>_<tool>`.
const NOT_MCP: &[&str] = &[
    "apply_patch",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "plan_enter",
    "plan_exit",
    "read_mcp_resource",
];

/// A hook's name and its two arguments.
#[derive(Deserialize)]
pub(super) struct Envelope {
    hook: String,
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

pub(super) fn decode(envelope: Envelope) -> Result<Event, DecodeError> {
    let Envelope { hook, input, mut output, directory, parent } = envelope;
    let call = |arguments| tool_call(input.call, input.tool, arguments, directory.as_deref());
    let stage = match hook.as_str() {
        "session.created" => Stage::Start,
        "chat.message" => {
            let mut parts = output["parts"].as_array().into_iter().flatten();
            let from_person = parent.is_none() && parts.any(|part| part["synthetic"] != true);
            Stage::Input { text: spoken(&output["parts"]), from_person }
        }
        "tool.execute.before" => {
            Stage::Call(call(output.get_mut("args").ok_or(DecodeError::Missing("args"))?.take())?)
        }
        "tool.execute.after" => Stage::Result(call(input.args)?, result(output)),
        "session.idle" => {
            Stage::TurnEnd { reply: output["text"].as_str().unwrap_or_default().to_owned() }
        }
        _ => return Err(DecodeError::Foreign(hook)),
    };
    Ok(Event {
        host: Host::OpenCode.name(),
        session: Session { id: input.session, parent, agent: None },
        cwd: directory,
        abilities: Host::OpenCode.abilities(false),
        stage,
    })
}

fn tool_call(
    id: Option<String>,
    name: Option<String>,
    arguments: Value,
    cwd: Option<&Path>,
) -> Result<ToolCall, DecodeError> {
    let name = name.ok_or(DecodeError::Missing("tool"))?;
    let mut call = Host::OpenCode.tool_call(id, name, arguments, cwd);
    if let Some((server, tool)) = call.name.split_once('_')
        && !NOT_MCP.contains(&call.name.as_str())
    {
        call.tool = Tool::Mcp { server: server.to_owned(), tool: tool.to_owned() };
    }
    Ok(call)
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
