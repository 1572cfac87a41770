//! The session files of Claude Code, Codex and Pi, as the events that a hook would have got.

mod claude;
mod codex;
mod pi;

use std::collections::HashMap;
use std::path::PathBuf;

use handrail_core::{Event, Session, Stage, Tool, ToolCall, ToolResult};
use serde::Deserialize;
use serde_json::Value;

use crate::{Host, json};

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
struct Line {
    r#type: Value,
    id: Value,
    session_id: Value,
    agent_id: Value,
    cwd: Value,
    is_meta: Value,
    is_sidechain: Value,
    is_compact_summary: Value,
    message: Value,
    payload: Value,
    attachment: Value,
}

/// Something that happened, in the terms that the three formats share.
enum Entry {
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
        let (host, entries) = match line.r#type.as_str().unwrap_or_default() {
            "user" | "assistant" if line.message.is_object() => {
                (Host::Claude, claude::entries(&mut line))
            }
            "session_meta" | "response_item" | "event_msg" => {
                (Host::Codex, codex::entries(&mut line))
            }
            "session" | "message" => (Host::Pi, pi::entries(&mut line)),
            _ => return Ok(Vec::new()),
        };
        if !entries.is_empty() {
            self.host = Some(host);
        }
        Ok(entries.into_iter().filter_map(|entry| self.event(host, entry)).collect())
    }

    /// The text that a line gave the model, if it is of a kind that can pass no hook.
    pub fn unhooked_text(host: Host, line: &[u8]) -> Option<String> {
        let parse_if = |mark: &[u8]| {
            memchr::memmem::find(line, mark).and_then(|_| json::parse::<Line>(line).ok())
        };
        match host {
            Host::Claude => claude::attached_file(&parse_if(br#""attachment""#)?.attachment),
            Host::Codex => parse_if(b"_call_output")?.payload.get("output").map(json::readable),
            Host::Gemini | Host::Dsh | Host::Pi | Host::OpenCode => None,
        }
    }

    fn event(&mut self, host: Host, entry: Entry) -> Option<Event> {
        let stage = match entry {
            Entry::Opening { session } => {
                self.session.id = session;
                return None;
            }
            Entry::Message { text, from_person } => {
                if from_person {
                    self.open_calls.clear();
                }
                Stage::Input { text, from_person }
            }
            Entry::Call { id, name, arguments } => {
                let mut call = host.tool_call(Some(id.clone()), name, arguments, None);
                // The files are no longer what they were, so a command is judged by its text.
                if let Tool::Shell(shell) = &mut call.tool {
                    shell.cwd = None;
                }
                self.open_calls.insert(id, call.clone());
                Stage::Call(call)
            }
            Entry::Result { id, content, failed } => {
                let result = ToolResult { text: json::readable(&content), content, failed };
                Stage::Result(self.open_calls.remove(&id)?, result)
            }
        };
        let (session, cwd) = (self.session.clone(), self.cwd.clone());
        Some(Event { host: host.name(), session, cwd, abilities: host.abilities(true), stage })
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Moves a field out of an object. Any other value has none.
fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

/// The content blocks of a message. A bare string is one block of text.
fn blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks,
        Value::String(text) => vec![serde_json::json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}

/// The text blocks among `blocks`, joined.
fn spoken(blocks: &[Value]) -> String {
    blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}
