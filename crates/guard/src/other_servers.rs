//! The shell text in a call to another MCP server's tool.

use handrail_core::{Dialect, ShellCall, Tool, ToolCall};
use serde_json::Value;

/// A tool with one of these in its name runs what it is given. Any other only stores or searches it.
const RUNS: [&str; 9] =
    ["bash", "command", "exec", "powershell", "process", "run", "shell", "ssh", "terminal"];
/// A tool with one of these in its name does not wait for the command.
const STARTS: [&str; 5] = ["background", "send", "spawn", "start", "tmux"];
const KEYS: [&str; 4] = ["command", "cmd", "cmdString", "commandLine"];

/// The command line that the tool is given. Where it runs is unknown, so it is judged by its text alone.
pub(crate) fn command_line(call: &ToolCall) -> Option<ShellCall> {
    let Tool::Mcp { server, tool } = &call.tool else { return None };
    let tool = tool.to_lowercase();
    if !RUNS.iter().any(|word| tool.contains(word)) {
        return None;
    }
    let name = format!("{} {tool}", server.to_lowercase());
    let dialect = if name.contains("powershell") { Dialect::PowerShell } else { Dialect::Bash };
    let quoted = |words: &[Value]| {
        let words = words.iter().filter_map(Value::as_str);
        words.map(|word| handrail_shell::quote(word, dialect)).collect::<Vec<_>>().join(" ")
    };
    let mut command = match KEYS.iter().find_map(|key| call.arguments.get(key))? {
        Value::String(text) => text.clone(),
        Value::Array(words) => quoted(words),
        _ => return None,
    };
    if let Some(words) = call.arguments.get("args").and_then(Value::as_array) {
        command = format!("{command} {}", quoted(words));
    }
    let mut keys = call.arguments.as_object()?.keys();
    Some(ShellCall {
        command,
        dialect,
        timeout: keys.any(|key| key.to_lowercase().starts_with("timeout")),
        background: STARTS.iter().any(|word| name.contains(word)),
        ..ShellCall::default()
    })
}
