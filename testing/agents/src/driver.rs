use std::fmt::Write;
use std::process::Command;

use serde_json::Value;
use test_support::{Sandbox, path_with_node, tool};

use crate::chat;

/// One answer of the model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// Says something, and so ends the turn.
    Say(String),
    /// Runs a command line with the host's shell tool.
    Shell(String),
    /// Calls any tool by the host's name for it.
    Call {
        /// The tool.
        name: String,
        /// Its arguments.
        arguments: Value,
    },
    /// Calls a tool of an MCP server.
    Mcp {
        /// The server's name in the host's settings.
        server: String,
        /// The server's name for the tool.
        tool: String,
        /// Its arguments.
        arguments: Value,
    },
}

/// How to start one host, and how its model's API looks on the wire. The default is the chat completions API.
pub trait Driver {
    /// The command for a headless run on `prompt` against the model at `url`.
    /// It first writes the settings that such a run needs, keeping any that are there.
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command;

    /// The event stream that answers a request with `step`, whose call id is `id`.
    fn stream(&self, step: &Step, id: &str) -> String {
        chat::stream(step, id, "bash", chat::prefixed_mcp_name)
    }

    /// What `request` tells the model about the call `id`.
    fn result(&self, request: &Value, id: &str) -> Option<String> {
        chat::result(request, id)
    }

    /// Whether `request` is the agent's own. The others ask for titles and the like.
    fn is_agent_request(&self, request: &Value) -> bool {
        request["tools"].as_array().is_some_and(|tools| !tools.is_empty())
    }
}

/// An MCP server that a host starts and talks to over its standard streams.
#[derive(Debug, Clone, Default)]
pub struct McpServer {
    /// Its name in the host's settings.
    pub name: String,
    /// The program.
    pub command: String,
    /// The program's arguments.
    pub args: Vec<String>,
    /// Variables to set for it.
    pub env: Vec<(String, String)>,
}

/// The command that starts the installed `program` of a host, for a user whose shell is bash.
pub(crate) fn host_command(sandbox: &Sandbox, program: &str) -> Command {
    let mut command = sandbox.command(tool(program));
    command.env("PATH", path_with_node()).env("SHELL", "/bin/bash");
    command
}

/// Server-sent events, each named by its `type`.
pub(crate) fn named_events(events: &[Value]) -> String {
    events.iter().fold(String::new(), |mut stream, event| {
        let name = event["type"].as_str().expect("a typed event");
        write!(stream, "event: {name}\ndata: {event}\n\n").expect("a string takes any text");
        stream
    })
}

/// The elements of an array; any other value has none.
pub(crate) fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A string, or the joined `text` of a list of content blocks.
pub(crate) fn text_of(content: &Value) -> String {
    let blocks = || items(content).filter_map(|block| block["text"].as_str()).collect::<Vec<_>>();
    content.as_str().map_or_else(|| blocks().join("\n"), str::to_owned)
}
