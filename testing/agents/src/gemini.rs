use std::process::Command;

use serde_json::{Value, json};
use test_support::Sandbox;

use crate::driver::{host_command, items};
use crate::{Driver, Step};

/// Gemini CLI, and the Gemini API.
#[derive(Debug, Clone, Copy)]
pub struct Gemini;

impl Gemini {
    /// The program, pointed at the model at `url`.
    pub fn program(sandbox: &Sandbox, url: &str) -> Command {
        let mut command = host_command(sandbox, "gemini/node_modules/.bin/gemini");
        command
            .env("GEMINI_CLI_NO_RELAUNCH", "true")
            .env("GEMINI_API_KEY", "dummy")
            .env("GOOGLE_GEMINI_BASE_URL", url)
            .args(["--model", "gemini-2.5-flash"]);
        command
    }
}

impl Driver for Gemini {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        // As the project's settings, so that the user's own file stays as it is.
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "telemetry": {"enabled": false},
            "general": {"enableAutoUpdate": false},
            "tools": {"useRipgrep": false},
        });
        sandbox.write(".gemini/settings.json", settings.to_string());
        let mut command = Self::program(sandbox, url);
        command.env("GEMINI_CLI_TRUST_WORKSPACE", "true").args([
            "--approval-mode",
            "yolo",
            "--prompt",
            prompt,
        ]);
        command
    }

    fn stream(&self, step: &Step, id: &str) -> String {
        let call = |name: &str, args: &Value| json!({"functionCall": {"id": id, "name": name, "args": args}});
        let part = match step {
            Step::Say(text) => json!({"text": text}),
            Step::Shell(command) => call("run_shell_command", &json!({"command": command})),
            Step::Call { name, arguments } => call(name, arguments),
            Step::Mcp { server, tool, arguments } => {
                call(&format!("mcp_{server}_{tool}"), arguments)
            }
        };
        let candidate =
            json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
        format!("data: {}\n\n", json!({"candidates": [candidate]}))
    }

    fn result(&self, request: &Value, id: &str) -> Option<String> {
        let parts = items(&request["contents"]).flat_map(|content| items(&content["parts"]));
        let mut responses = parts.map(|part| &part["functionResponse"]);
        let ours = responses
            .rfind(|response| response["id"].as_str().is_some_and(|it| it.ends_with(id)))?;
        let response = &ours["response"];
        response["output"].as_str().or(response["error"].as_str()).map(str::to_owned)
    }
}
