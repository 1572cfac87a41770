//! Hosts' session files, as the events that a hook would have got.

use std::collections::HashMap;
use std::path::PathBuf;

use handrail_core::{Consent, Event, Session, Stage, Tool, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::Value;

use crate::Host;
use crate::wire::json;

/// Finds in a line the text that it gave the model, if that is of a kind that can pass no hook.
pub type UnhookedText = fn(&[u8]) -> Option<String>;

/// How to read one host's session files.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Format {
    /// Where they are, below the host's folder.
    pub folder: &'static str,
    /// What a line holds. `None` means that it is not in this format.
    pub items: fn(&mut Line) -> Option<Vec<Item>>,
    pub unhooked_text: Option<UnhookedText>,
}

impl Host {
    /// How to find texts that passed no hook in the host's session files, if there can be any.
    pub fn unhooked_text(self) -> Option<UnhookedText> {
        self.profile.transcripts?.unhooked_text
    }
}

/// The reader of one file of JSON lines, which tells from them whose format it is.
#[derive(Debug, Default)]
pub struct Transcript {
    host: Option<Host>,
    session: Session,
    cwd: Option<PathBuf>,
    /// The calls that have no result yet, by id.
    open_calls: HashMap<String, ToolCall>,
}

/// The fields that are used of any line. The others, most of a file, are never built.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Line {
    pub r#type: Value,
    pub id: Value,
    pub session_id: Value,
    pub agent_id: Value,
    pub cwd: Value,
    pub is_meta: Value,
    pub is_sidechain: Value,
    pub is_compact_summary: Value,
    pub message: Value,
    pub payload: Value,
    pub attachment: Value,
}

impl Line {
    /// Parses a line, unless a quick search shows that it lacks `mark`.
    pub fn with_mark(bytes: &[u8], mark: &str) -> Option<Self> {
        memchr::memmem::find(bytes, mark.as_bytes())?;
        json::parse(bytes).ok()
    }
}

/// Something that happened, in the terms that the formats share.
pub(crate) enum Item {
    Opening { session: String },
    Message { text: String, from_person: bool },
    Call { id: String, name: String, arguments: Value },
    Result { id: String, content: Value, failed: bool },
}

impl Transcript {
    /// The host that wrote the lines read so far, if they show it.
    pub fn host(&self) -> Option<Host> {
        self.host
    }

    /// The host's id for the session.
    pub fn session_id(&self) -> &str {
        &self.session.id
    }

    /// Reads the next line, and gives the events in it.
    pub fn read_line(&mut self, bytes: &[u8]) -> serde_json::Result<Vec<Event>> {
        let mut line: Line = json::parse(bytes)?;
        if let Some(cwd) = line.cwd.as_str().or(line.payload["cwd"].as_str()) {
            self.cwd = Some(cwd.into());
        }
        let mut formats =
            Host::ALL.iter().filter_map(|&host| Some((host, host.profile.transcripts?)));
        let read = formats.find_map(|(host, format)| Some((host, (format.items)(&mut line)?)));
        let Some((host, items)) = read else { return Ok(Vec::new()) };
        if !items.is_empty() {
            self.host = Some(host);
        }
        Ok(items.into_iter().filter_map(|item| self.event(host, item)).collect())
    }

    fn event(&mut self, host: Host, item: Item) -> Option<Event> {
        let stage = match item {
            Item::Opening { session } => {
                self.session.id = session;
                return None;
            }
            Item::Message { text, from_person } => {
                if from_person {
                    self.open_calls.clear();
                }
                Stage::Input { text, from_person }
            }
            Item::Call { id, name, arguments } => {
                let mut call = host.tool_call(Some(id.clone()), name, arguments, None);
                // The files are no longer what they were, so a command is judged by its text.
                if let Tool::Shell(shell) = &mut call.tool {
                    shell.cwd = None;
                }
                self.open_calls.insert(id, call.clone());
                Stage::Call(call)
            }
            Item::Result { id, content, failed } => {
                let result = ToolResult { text: json::readable(&content), content, failed };
                Stage::Result(self.open_calls.remove(&id)?, result)
            }
        };
        let mut event = host.event(self.session.clone(), self.cwd.clone(), stage);
        if host.profile.asks.is_some() {
            event.abilities.consent = Consent::Askable;
        }
        Some(event)
    }
}

pub(crate) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Moves a field out of an object. Any other value has none.
pub(crate) fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

/// The content blocks of a message. A bare string is one block of text.
pub(crate) fn blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks,
        Value::String(text) => vec![serde_json::json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}
