use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use test_support::{Sandbox, path_with_node, run, tool};

use crate::driver::{items, named_events, text_of};
use crate::{Driver, McpServer, Step};

/// Codex, and the Responses API.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codex {
    /// With a model that calls tools itself.
    Direct,
    /// With a model that sends JavaScript, which calls the tools.
    CodeMode,
}

impl Codex {
    /// The program, kept off the network. Settings go on its command line, so its files stay as they are.
    pub fn program(sandbox: &Sandbox, url: &str) -> Command {
        fs::create_dir_all(sandbox.home().join(".codex")).expect("a writable home");
        let mut command = sandbox.command(tool("codex/node_modules/.bin/codex"));
        command.env("PATH", path_with_node()).env("SHELL", "/bin/bash").env("MOCK_KEY", "dummy");
        let provider = format!(
            r#"model_providers.mock={{name="mock",base_url="{url}/v1",env_key="MOCK_KEY",wire_api="responses"}}"#
        );
        for setting in [
            &provider,
            "model_provider=mock",
            "check_for_update_on_startup=false",
            "analytics.enabled=false",
            "features.plugins=false",
            "features.apps=false",
        ] {
            command.args(["--config", setting]);
        }
        command
    }

    /// Registers `server` as a user would.
    pub fn add_mcp_server(sandbox: &Sandbox, server: &McpServer) {
        let model = crate::Model::start();
        let mut add = Self::program(sandbox, &model.url());
        add.args(["mcp", "add", &server.name]);
        add.args(server.env.iter().map(|(name, value)| format!("--env={name}={value}")));
        let result = run(add.args(["--", &server.command]).args(&server.args), "");
        assert_eq!(result.code, Some(0), "{result:?}");
    }

    /// The command for the terminal UI in code mode, in a trusted project, working on `prompt`.
    pub fn interactive(sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let trust =
            format!("projects={{'{}'={{trust_level='trusted'}}}}", sandbox.project().display());
        let mut command = Self::program(sandbox, url);
        command.args(["--config", &trust, "--dangerously-bypass-approvals-and-sandbox"]);
        command.arg(prompt);
        command
    }

    /// The output item that calls a tool. Arguments that are a string are free-form input.
    fn call(self, namespace: Option<String>, name: &str, arguments: &Value) -> Value {
        match (self, arguments) {
            (Self::Direct, Value::String(input)) => {
                json!({"type": "custom_tool_call", "name": name, "input": input})
            }
            (Self::Direct, _) => json!({
                "type": "function_call", "namespace": namespace, "name": name,
                "arguments": arguments.to_string(),
            }),
            (Self::CodeMode, _) => {
                let prefix = namespace.map(|namespace| namespace + "__").unwrap_or_default();
                let script = format!("text(await tools.{prefix}{name}({arguments}))");
                let pragma = r#"// @exec: {"yield_time_ms": 120000}"#;
                json!({"type": "custom_tool_call", "name": "exec", "input": format!("{pragma}\n{script}")})
            }
        }
    }
}

impl Driver for Codex {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let mut command = Self::program(sandbox, url);
        command.args([
            "exec",
            "--skip-git-repo-check",
            "--dangerously-bypass-approvals-and-sandbox",
        ]);
        if *self == Self::Direct {
            command.args(["--model", "gpt-5.5"]);
        }
        command.arg(prompt);
        command
    }

    fn stream(&self, step: &Step, id: &str) -> String {
        let mut item = match step {
            Step::Say(text) => json!({
                "type": "message", "role": "assistant", "id": format!("msg_{id}"),
                "content": [{"type": "output_text", "text": text}],
            }),
            Step::Shell(command) => {
                let arguments = json!({"cmd": command, "login": false, "yield_time_ms": 30_000});
                self.call(None, "exec_command", &arguments)
            }
            Step::Call { name, arguments } => self.call(None, name, arguments),
            Step::Mcp { server, tool, arguments } => {
                let namespace = format!("mcp__{}", server.replace('-', "_"));
                self.call(Some(namespace), &tool.replace('-', "_"), arguments)
            }
        };
        item["call_id"] = id.into();
        named_events(&[
            json!({"type": "response.created", "response": {"id": id}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": id}}),
        ])
    }

    fn result(&self, request: &Value, id: &str) -> Option<String> {
        let mut outputs = items(&request["input"]).filter(|item| item["call_id"] == id);
        outputs.find_map(|item| item.get("output")).map(text_of)
    }

    fn is_agent_request(&self, request: &Value) -> bool {
        // The request for a title has tools too, but wants its answer in a format.
        let has_tools = items(&request["tools"]).next().is_some()
            || items(&request["input"]).any(|item| item["type"] == "additional_tools");
        has_tools && request["text"]["format"].is_null()
    }
}
