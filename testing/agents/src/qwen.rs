use std::process::Command;

use serde_json::{Value, json};
use test_support::Sandbox;

use crate::driver::host_command;
use crate::{Driver, Step, chat};

/// Qwen Code.
#[derive(Debug, Clone, Copy)]
pub struct Qwen;

impl Driver for Qwen {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        // As the project's settings, so that the user's own file stays as it is.
        let settings = json!({
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false},
            "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
        });
        sandbox.write(".qwen/settings.json", settings.to_string());
        let mut command = host_command(sandbox, "qwen/node_modules/.bin/qwen");
        command
            .env("OPENAI_BASE_URL", format!("{url}/v1"))
            .env("OPENAI_API_KEY", "dummy")
            .env("OPENAI_MODEL", "m")
            .args(["--yolo", prompt]);
        command
    }

    fn stream(&self, step: &Step, id: &str) -> String {
        // It reads no more of a command's output once the shell has exited, so under load it can miss all of it.
        let step = match step {
            Step::Shell(command) => &Step::Shell(format!("trap 'sleep 0.3' EXIT; {command}")),
            other => other,
        };
        chat::stream(step, id, "run_shell_command", chat::prefixed_mcp_name)
    }

    fn is_agent_request(&self, request: &Value) -> bool {
        chat::offers_all_tools(request)
    }
}
