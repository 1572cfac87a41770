//! `~/.codex/sessions/**/rollout-*.jsonl`
//!
//! These hold the calls as the model made them, which are renamed here to what a hook sees.

use serde_json::{Value, json};

use super::{PROFILE, without_heading};
use crate::transcript::{Format, Item, Line, string, take};
use crate::wire::json::{self, spoken};
use crate::wire::reply::is_typed;

pub const FORMAT: Format = Format { folder: "sessions", items, unhooked_text: Some(call_output) };

/// The tools for which no hook runs. `exec` holds a script, whose own calls are recorded apart.
const UNHOOKED: [&str; 3] = ["exec", "wait", "write_stdin"];

fn items(line: &mut Line) -> Option<Vec<Item>> {
    match line.r#type.as_str()? {
        "session_meta" => Some(vec![Item::Opening { session: string(&line.payload["id"]) }]),
        "response_item" | "event_msg" => Some(payload_items(&mut line.payload)),
        _ => None,
    }
}

/// No hook is shown the output of a command that is still running, or an MCP tool's error.
fn call_output(line: &[u8]) -> Option<String> {
    Line::with_mark(line, "_call_output")?.payload.get("output").map(json::readable)
}

fn payload_items(payload: &mut Value) -> Vec<Item> {
    let id = string(&payload["call_id"]);
    match string(&payload["type"]).as_str() {
        "user_message" => vec![message(string(&payload["message"]))],
        "item_completed" => completed(take(payload, "item")),
        "function_call" | "custom_tool_call" => call(id, payload).into_iter().collect(),
        "local_shell_call" => vec![shell(id, &payload["action"]["command"])],
        "function_call_output" | "custom_tool_call_output" => {
            let content = without_heading(&json::readable(&payload["output"])).into();
            vec![Item::Result { id, content, failed: false }]
        }
        _ => Vec::new(),
    }
}

fn message(text: String) -> Item {
    Item::Message { from_person: is_typed(&text, PROFILE.machine_made), text }
}

fn call(id: String, payload: &Value) -> Option<Item> {
    let name = payload["name"].as_str().filter(|name| !UNHOOKED.contains(name))?;
    let arguments = match payload["arguments"].as_str() {
        Some(text) => json::parse(text.as_bytes()).unwrap_or_default(),
        None => json!({"command": payload["input"]}),
    };
    Some(match (name, payload["namespace"].as_str().filter(|it| it.starts_with("mcp__"))) {
        (_, Some(server)) => Item::Call { id, name: format!("{server}__{name}"), arguments },
        ("exec_command", None) => shell(id, &arguments["cmd"]),
        ("shell" | "shell_command", None) => shell(id, &arguments["command"]),
        (_, None) => Item::Call { id, name: name.to_owned(), arguments },
    })
}

/// A call of a command line, or of a program with its arguments.
fn shell(id: String, command: &Value) -> Item {
    let words: Vec<_> = json::items(command).filter_map(Value::as_str).collect();
    let line = match words[..] {
        [] => string(command),
        [_, "-c" | "-lc" | "-Command", script] => script.to_owned(),
        _ => shell_words::join(words),
    };
    Item::Call { id, name: "Bash".into(), arguments: json!({"command": line}) }
}

fn completed(mut item: Value) -> Vec<Item> {
    if item["type"] == "UserMessage" {
        return vec![message(spoken(&item["content"]))];
    }
    // The calls that no script made have been read already.
    let id = string(&item["id"]);
    if !id.starts_with("exec-") {
        return Vec::new();
    }
    let named = |name, arguments| Item::Call { id: id.clone(), name, arguments };
    let (call, output) = match string(&item["type"]).as_str() {
        "CommandExecution" => (shell(id.clone(), &item["command"]), "aggregated_output"),
        "FileChange" => (named("apply_patch".into(), take(&mut item, "changes")), "stdout"),
        "McpToolCall" => {
            let name = format!("mcp__{}__{}", string(&item["server"]), string(&item["tool"]));
            (named(name, take(&mut item, "arguments")), "result")
        }
        _ => return Vec::new(),
    };
    vec![call, Item::Result { id, content: take(&mut item, output), failed: false }]
}
