use std::ops::Index;
use std::path::{Path, PathBuf};

use handrail_core::{Event, Session, Stage, ToolCall};
use serde_json::{Map, Value};

use super::json;
use super::reply::is_typed;
use crate::profile::FAILURE;
use crate::{DecodeError, Host, Moment};

/// The most JSON values in one event, which bounds the memory that reading it takes.
pub const MAX_VALUES: usize = 1_000_000;

/// The fields of an event. In the path of a field, a dot leads into an object.
#[derive(Debug)]
pub struct Payload {
    pub host: Host,
    object: Value,
}

impl Payload {
    /// The fields in which hosts and plugins name an event.
    pub const NAME_KEYS: [&str; 3] = ["hook_event_name", "event", "hook"];

    /// Reads `bytes` as an event of `host`.
    pub fn parse(host: Host, bytes: &[u8]) -> Result<Self, DecodeError> {
        if json::has_more_values_than(bytes, MAX_VALUES) {
            return Err(DecodeError::TooManyValues);
        }
        Ok(Self { host, object: json::parse::<Map<_, _>>(bytes)?.into() })
    }

    pub fn event_name(&self) -> Option<&str> {
        Self::NAME_KEYS.iter().find_map(|key| self[key].as_str())
    }

    pub fn rename_event(&mut self, name: &str) {
        self.set(Self::NAME_KEYS[0], name);
    }

    /// Sets a field at the top.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.object[key] = value.into();
    }

    /// Moves the field at `path` to `key`, unless that is there.
    pub fn alias(&mut self, key: &str, path: &str) {
        if self[key].is_null() {
            self.object[key] = self.take(path);
        }
    }

    pub fn get_mut(&mut self, path: &str) -> Option<&mut Value> {
        path.split('.').try_fold(&mut self.object, |value, key| value.get_mut(key))
    }

    /// Moves a field out. A missing one is null.
    pub fn take(&mut self, path: &str) -> Value {
        self.get_mut(path).map(Value::take).unwrap_or_default()
    }

    /// A copy of a field that holds a string.
    pub fn text(&self, path: &str) -> Option<String> {
        self[path].as_str().map(str::to_owned)
    }

    pub fn cwd(&self) -> Option<&Path> {
        self[self.host.profile.fields.cwd].as_str().map(Path::new)
    }

    /// Whether it brings the result of a failed call.
    pub fn is_failure(&self) -> bool {
        self.event_name() == Some(FAILURE)
    }

    /// Moves out the result of a call, or the error of a failed one.
    pub fn take_response(&mut self) -> Value {
        self.take(if self.is_failure() { "error" } else { "tool_response" })
    }

    /// The text of a message, which may come as content blocks.
    pub fn prompt(&self) -> Result<String, DecodeError> {
        let path = self.host.profile.fields.prompt;
        match &self[path] {
            prompt @ (Value::String(_) | Value::Array(_)) => Ok(json::spoken(prompt)),
            _ => Err(missing(path)),
        }
    }

    /// A message, which is a person's unless it is for a sub-agent or begins as one of `machine_made`.
    pub fn input(&self, machine_made: &[&str]) -> Result<Stage, DecodeError> {
        let text = self.prompt()?;
        let from_person = !self["agent_id"].is_string() && is_typed(&text, machine_made);
        Ok(Stage::Input { text, from_person })
    }

    /// A call, which must have arguments.
    pub fn call(&mut self) -> Result<ToolCall, DecodeError> {
        let path = self.host.profile.fields.arguments;
        let call = self.call_with(path)?;
        if call.arguments.is_null() { Err(missing(path)) } else { Ok(call) }
    }

    /// A call whose arguments, if it has any, are at `path`.
    pub fn call_with(&mut self, path: &str) -> Result<ToolCall, DecodeError> {
        let fields = &self.host.profile.fields;
        let name = self.text(fields.tool).ok_or_else(|| missing(fields.tool))?;
        // Codex reports a patch sent through its shell twice, but it is one call.
        let id = self.text("parent_tool_use_id").or_else(|| self.text(fields.call_id));
        let arguments = self.take(path);
        Ok(self.host.tool_call(id, name, arguments, self.cwd()))
    }

    /// Reads it as the event that stands for `moment`.
    pub fn into_event(mut self, moment: Moment) -> Result<Event, DecodeError> {
        let Host { profile, adapter } = self.host;
        let stage = match moment {
            Moment::Start => Stage::Start,
            Moment::Input => adapter.input(&self)?,
            Moment::Call => Stage::Call(adapter.call(&mut self)?),
            Moment::Result => {
                let call = adapter.call(&mut self)?;
                let result = adapter.result(&call, &mut self)?;
                Stage::Result(call, result)
            }
            Moment::TurnEnd => Stage::TurnEnd { reply: json::spoken(&self[profile.fields.reply]) },
        };
        let id = self.text(profile.fields.session).unwrap_or_default();
        let session = Session { id, parent: None, agent: self.text("agent_id") };
        let mut event = self.host.event(session, self.cwd().map(PathBuf::from), stage);
        adapter.amend(&mut event, &self);
        Ok(event)
    }
}

fn missing(path: &'static str) -> DecodeError {
    DecodeError::Missing(path.rsplit('.').next().unwrap_or(path))
}

impl Index<&str> for Payload {
    type Output = Value;

    /// A missing field is null.
    fn index(&self, path: &str) -> &Value {
        path.split('.').fold(&self.object, |value, key| &value[key])
    }
}
