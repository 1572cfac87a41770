use std::process::Command;

use serde_json::json;
use test_support::Sandbox;

use crate::driver::host_command;
use crate::{Driver, Step, chat};

/// OpenCode.
#[derive(Debug, Clone, Copy)]
pub struct OpenCode;

impl Driver for OpenCode {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{url}/v1"), "apiKey": "dummy"},
            "models": {"m": {}},
        });
        // In a variable, so that the user's own file stays as it is.
        let config =
            json!({"model": "mock/m", "share": "disabled", "provider": {"mock": provider}});
        let switches = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"];
        let mut command = host_command(sandbox, "opencode/node_modules/.bin/opencode");
        command
            .env("OPENCODE_CONFIG_CONTENT", config.to_string())
            .envs(switches.map(|switch| (format!("OPENCODE_DISABLE_{switch}"), "1")))
            .env("npm_config_offline", "true")
            .args(["run", prompt]);
        command
    }

    fn stream(&self, step: &Step, id: &str) -> String {
        chat::stream(step, id, "bash", |server, tool| format!("{server}_{tool}"))
    }
}
