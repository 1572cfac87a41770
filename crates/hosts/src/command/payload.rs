use std::mem;
use std::path::PathBuf;

use handrail_core::{Event, Session, Stage, ToolCall};
use serde::Deserialize;
use serde_json::Value;

use crate::{DecodeError, Host};

/// The fields that the guard uses of any event. Each host sends some of them.
#[derive(Debug, Deserialize)]
pub struct Payload {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub agent_id: Option<String>,
    pub transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    pub permission_mode: Option<String>,
    #[serde(default)]
    pub source: Value,
    prompt: Option<String>,
    tool_name: Option<String>,
    tool_input: Option<Value>,
    tool_use_id: Option<String>,
    parent_tool_use_id: Option<String>,
    #[serde(default)]
    pub mcp_context: Value,
    #[serde(default)]
    pub tool_response: Value,
    #[serde(default)]
    pub error: Value,
    #[serde(alias = "prompt_response")]
    last_assistant_message: Option<String>,
}

impl Payload {
    pub fn prompt(&mut self) -> Result<String, DecodeError> {
        self.prompt.take().ok_or(DecodeError::Missing("prompt"))
    }

    pub fn call(&mut self, host: Host) -> Result<ToolCall, DecodeError> {
        let name = self.tool_name.take().ok_or(DecodeError::Missing("tool_name"))?;
        let arguments = self.tool_input.take().ok_or(DecodeError::Missing("tool_input"))?;
        // Codex reports a patch sent through its shell twice, but it is one call.
        let id = self.parent_tool_use_id.take().or(self.tool_use_id.take());
        Ok(host.tool_call(id, name, arguments, self.cwd.as_deref()))
    }

    pub fn turn_end(&mut self) -> Stage {
        Stage::TurnEnd { reply: mem::take(&mut self.last_assistant_message).unwrap_or_default() }
    }

    pub fn into_event(self, host: Host, attended: bool, stage: Stage) -> Event {
        let id = self.session_id.unwrap_or_default();
        Event {
            host: host.name(),
            session: Session { id, parent: None, agent: self.agent_id },
            cwd: self.cwd,
            abilities: host.abilities(attended),
            stage,
        }
    }
}
