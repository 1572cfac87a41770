use std::process::Command;

use serde_json::{Value, json};
use test_support::{Sandbox, path_with_node, run, tool};

use crate::driver::{items, named_events, text_of};
use crate::{Driver, McpServer, Step};

/// Claude Code, and Anthropic's Messages API.
#[derive(Debug, Clone, Copy)]
pub struct Claude;

impl Claude {
    /// The program, kept off the network.
    pub fn program(sandbox: &Sandbox) -> Command {
        let mut command = sandbox.command(tool("claude/node_modules/.bin/claude"));
        command.env("PATH", path_with_node()).env("SHELL", "/bin/bash");
        for switch in
            ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
        {
            command.env(switch, "1");
        }
        command
    }

    /// Registers `server` as a user would.
    pub fn add_mcp_server(sandbox: &Sandbox, server: &McpServer) {
        let mut add = Self::program(sandbox);
        add.args(["mcp", "add", "--scope", "user", &server.name]);
        add.args(server.env.iter().map(|(name, value)| format!("--env={name}={value}")));
        let result = run(add.args(["--", &server.command]).args(&server.args), "");
        assert_eq!(result.code, Some(0), "{result:?}");
    }

    /// The command for the terminal UI, past its first-run questions, working on `prompt`.
    pub fn interactive(sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let state = json!({
            "hasCompletedOnboarding": true,
            "theme": "dark",
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {sandbox.project().to_string_lossy(): {"hasTrustDialogAccepted": true}},
        });
        sandbox.write(sandbox.home().join(".claude.json"), state.to_string());
        Self::session(sandbox, url, prompt)
    }

    /// A session in which the usual tools, and those of registered servers, need no permission.
    fn session(sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let state = std::fs::read(sandbox.home().join(".claude.json")).unwrap_or_default();
        let state: Value = serde_json::from_slice(&state).unwrap_or_default();
        let servers = state["mcpServers"].as_object().into_iter().flatten();
        let mut command = Self::program(sandbox);
        command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", "dummy");
        command.args([prompt, "--permission-mode", "default"]);
        command.args(["--allowedTools", "Bash", "Read", "Write", "Edit", "Agent"]);
        command.args(servers.map(|(name, _)| format!("mcp__{name}")));
        command
    }
}

impl Driver for Claude {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let mut command = Self::session(sandbox, url, prompt);
        command.arg("--print");
        command
    }

    fn stream(&self, step: &Step, id: &str) -> String {
        let call = |name: &str, arguments: &Value| {
            let block = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
            let delta = json!({"type": "input_json_delta", "partial_json": arguments.to_string()});
            (block, delta, "tool_use")
        };
        let (block, delta, stop_reason) = match step {
            Step::Say(text) => {
                let delta = json!({"type": "text_delta", "text": text});
                (json!({"type": "text", "text": ""}), delta, "end_turn")
            }
            Step::Shell(command) => call("Bash", &json!({"command": command})),
            Step::Call { name, arguments } => call(name, arguments),
            Step::Mcp { server, tool, arguments } => {
                call(&format!("mcp__{server}__{tool}"), arguments)
            }
        };
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        let message = json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted",
            "content": [], "usage": usage,
        });
        named_events(&[
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ])
    }

    fn result(&self, request: &Value, id: &str) -> Option<String> {
        let mut blocks = items(&request["messages"]).flat_map(|message| items(&message["content"]));
        blocks.find(|block| block["tool_use_id"] == id).map(|block| text_of(&block["content"]))
    }
}
