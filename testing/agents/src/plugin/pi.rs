use std::process::Command;

use serde_json::json;
use test_support::{Sandbox, path_with_node, tool};

use crate::Driver;

/// The Pi coding agent.
#[derive(Debug, Clone, Copy)]
pub struct Pi;

impl Pi {
    /// `pi` with no arguments yet.
    pub fn program(sandbox: &Sandbox) -> Command {
        let mut command = sandbox.command(tool("pi/node_modules/.bin/pi"));
        command.env("PATH", path_with_node()).env("PI_OFFLINE", "1");
        command
    }

    /// Pi's terminal UI, pointed at the model at `url`.
    pub fn interactive(sandbox: &Sandbox, url: &str) -> Command {
        let provider = json!({
            "baseUrl": format!("{url}/v1"),
            "api": "openai-completions",
            "apiKey": "dummy",
            "models": [{"id": "m"}],
        });
        let models = json!({"providers": {"mock": provider}});
        sandbox.write(sandbox.home().join(".pi/agent/models.json"), models.to_string());
        let mut command = Self::program(sandbox);
        command.args(["--model", "mock/m"]);
        command
    }
}

impl Driver for Pi {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let mut command = Self::interactive(sandbox, url);
        command.args(["--print", prompt]);
        command
    }
}
