use std::ops::Index;
use std::path::{Path, PathBuf};

use handrail_core::{Event, Session, Stage, ToolCall};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::reply::is_typed;
use crate::profile::FAILURE;
use crate::{DecodeError, Host};

/// The fields of an event. The methods read those that most command hooks name as Claude Code does.
#[derive(Debug, Deserialize)]
pub struct Payload(Map<String, Value>);

impl Payload {
    /// The fields in which hosts and plugins name an event.
    pub const NAME_KEYS: [&str; 3] = ["hook_event_name", "event", "hook"];

    pub fn event_name(&self) -> Option<&str> {
        Self::NAME_KEYS.iter().find_map(|key| self[key].as_str())
    }

    pub fn rename_event(&mut self, name: &str) {
        self.set(Self::NAME_KEYS[0], name);
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    /// Moves the field `other` to `key`, unless that is there.
    pub fn alias(&mut self, key: &str, other: &str) {
        if self[key].is_null() {
            let value = self.take(other);
            self.set(key, value);
        }
    }

    /// Moves a field out. A missing one is null.
    pub fn take(&mut self, key: &str) -> Value {
        self.0.get_mut(key).map(Value::take).unwrap_or_default()
    }

    /// Moves out the first of `keys` that holds a string.
    pub fn take_text(&mut self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| match self.take(key) {
            Value::String(text) => Some(text),
            _ => None,
        })
    }

    /// Reads all the fields as one type.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, DecodeError> {
        Ok(serde_json::from_value(self.0.into())?)
    }

    /// Whether it brings the result of a failed call.
    pub fn is_failure(&self) -> bool {
        self.event_name() == Some(FAILURE)
    }

    pub fn is_from_subagent(&self) -> bool {
        self["agent_id"].is_string()
    }

    pub fn prompt(&mut self) -> Result<String, DecodeError> {
        self.take_text(&["prompt"]).ok_or(DecodeError::Missing("prompt"))
    }

    /// A message, which is a person's unless it is for a sub-agent or begins as one of `machine_made`.
    pub fn input(&mut self, machine_made: &[&str]) -> Result<Stage, DecodeError> {
        let text = self.prompt()?;
        Ok(Stage::Input {
            from_person: !self.is_from_subagent() && is_typed(&text, machine_made),
            text,
        })
    }

    pub fn call(&mut self, host: Host) -> Result<ToolCall, DecodeError> {
        let name = self.take_text(&["tool_name"]).ok_or(DecodeError::Missing("tool_name"))?;
        let arguments = self.take("tool_input");
        if arguments.is_null() {
            return Err(DecodeError::Missing("tool_input"));
        }
        // Codex reports a patch sent through its shell twice, but it is one call.
        let id = self.take_text(&["parent_tool_use_id", "tool_use_id"]);
        Ok(host.tool_call(id, name, arguments, self["cwd"].as_str().map(Path::new)))
    }

    /// The end of a turn, whose last message is in the field `key`.
    pub fn turn_end(&mut self, key: &str) -> Stage {
        Stage::TurnEnd { reply: self.take_text(&[key]).unwrap_or_default() }
    }

    pub fn into_event(mut self, host: Host, attended: bool, stage: Stage) -> Event {
        let id = self.take_text(&["session_id"]).unwrap_or_default();
        let session = Session { id, parent: None, agent: self.take_text(&["agent_id"]) };
        host.event(session, self.take_text(&["cwd"]).map(PathBuf::from), attended, stage)
    }
}

impl Index<&str> for Payload {
    type Output = Value;

    /// A missing field is null.
    fn index(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }
}
