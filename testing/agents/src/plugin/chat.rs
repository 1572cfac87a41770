//! The chat completions API, which all three hosts speak.

use serde_json::{Value, json};

use crate::Step;
use crate::driver::{items, text_of};

/// The stream that answers with `step`. `mcp_name` spells an MCP tool as the host does.
pub(super) fn stream(step: &Step, id: &str, mcp_name: fn(&str, &str) -> String) -> String {
    let call = |name: &str, arguments: &Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        let call = json!({"index": 0, "id": id, "type": "function", "function": function});
        (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
    };
    let (delta, reason) = match step {
        Step::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        // dsh requires the description, and the others ignore it.
        Step::Shell(command) => call("bash", &json!({"command": command, "description": "Run"})),
        Step::Call { name, arguments } => call(name, arguments),
        Step::Mcp { server, tool, arguments } => call(&mcp_name(server, tool), arguments),
    };
    let first = json!({"choices": [{"index": 0, "delta": delta}]});
    let last = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]});
    format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n")
}

pub(super) fn result(request: &Value, id: &str) -> Option<String> {
    let message = items(&request["messages"]).rfind(|message| message["tool_call_id"] == id)?;
    Some(text_of(&message["content"]))
}

pub(super) fn prefixed_mcp_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}
