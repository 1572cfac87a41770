//! Handrail's entry in the `mcpServers` object of Claude Code and Gemini CLI.

use serde_json::json;

use crate::error::Flaw;
use crate::json::{Document, Syntax};
use crate::{SERVER_NAME, Setup};

pub const PATH: [&str; 2] = ["mcpServers", SERVER_NAME];

/// Adds the entry. One that is there keeps the flags that the user gave it.
pub fn add(document: &Document, setup: &Setup) -> Result<(), Flaw> {
    let entry = document.get(&PATH);
    if entry.is_null() {
        return document.set(
            &PATH[..1],
            SERVER_NAME,
            &json!({"command": setup.binary, "args": ["mcp"]}),
        );
    }
    ensure_ours(entry["command"].as_str(), setup)?;
    document.set(&PATH, "command", &setup.binary.as_str().into())
}

/// Removes the entry from `text`. A file that does not name the server need not even parse.
pub fn remove(text: &str, syntax: Syntax, setup: &Setup) -> Result<String, Flaw> {
    if !text.contains(SERVER_NAME) {
        return Ok(text.to_owned());
    }
    let document = Document::parse(text, syntax)?;
    if ensure_ours(document.get(&PATH)["command"].as_str(), setup).is_ok() {
        document.remove(&PATH);
    }
    Ok(document.to_string())
}

/// Fails unless the `command` of the server under our name is Handrail.
pub fn ensure_ours(command: Option<&str>, setup: &Setup) -> Result<(), Flaw> {
    if command.is_some_and(|command| setup.is_handrail(command)) {
        return Ok(());
    }
    Err(Flaw(format!("another MCP server is named `{SERVER_NAME}`; rename or remove it")))
}
