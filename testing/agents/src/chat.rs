//! The chat completions API, which most hosts speak.

use serde_json::{Value, json};

use crate::Step;
use crate::driver::{items, text_of};

/// The stream that answers with `step`. `shell` is the model's name for the shell tool, and
/// `mcp_name` spells an MCP tool as the host does.
pub(crate) fn stream(
    step: &Step,
    id: &str,
    shell: &str,
    mcp_name: fn(&str, &str) -> String,
) -> String {
    let call = |name: &str, arguments: &Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        let call = json!({"index": 0, "id": id, "type": "function", "function": function});
        (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
    };
    let (delta, reason) = match step {
        Step::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        // Some hosts require the description, and the others ignore it.
        Step::Shell(command) => call(shell, &json!({"command": command, "description": "Run"})),
        Step::Call { name, arguments } => call(name, arguments),
        Step::Mcp { server, tool, arguments } => call(&mcp_name(server, tool), arguments),
    };
    let usage = json!({"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2});
    let chunk = |choice: Value| json!({"id": id, "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": [choice]});
    let first = chunk(json!({"index": 0, "delta": delta}));
    let mut last = chunk(json!({"index": 0, "delta": {}, "finish_reason": reason}));
    last["usage"] = usage;
    format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n")
}

pub(crate) fn result(request: &Value, id: &str) -> Option<String> {
    let message = items(&request["messages"]).rfind(|message| message["tool_call_id"] == id)?;
    Some(text_of(&message["content"]))
}

pub(crate) fn prefixed_mcp_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}

/// Whether `request` offers more tools than the requests for titles and summaries do.
pub(crate) fn offers_all_tools(request: &Value) -> bool {
    items(&request["tools"]).count() > 2
}
