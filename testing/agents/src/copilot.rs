use std::process::Command;

use serde_json::{Value, json};
use test_support::{Sandbox, path_with_node, tool};

use crate::{Driver, Step, chat};

/// GitHub Copilot CLI.
#[derive(Debug, Clone, Copy)]
pub struct Copilot;

impl Driver for Copilot {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let config = json!({"trustedFolders": [sandbox.project()]});
        sandbox.write(sandbox.home().join(".copilot/config.json"), config.to_string());
        let mut command = sandbox.command(tool("copilot/node_modules/.bin/copilot"));
        command
            .env("PATH", path_with_node())
            .env("SHELL", "/bin/bash")
            // It unpacks itself there, which is too slow to do for each test.
            .env("XDG_CACHE_HOME", tool("copilot").join("cache"))
            .env("COPILOT_OFFLINE", "true")
            .env("COPILOT_AUTO_UPDATE", "false")
            .env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"))
            .env("COPILOT_MODEL", "m")
            .args(["--allow-all", "--prompt", prompt]);
        command
    }

    fn stream(&self, step: &Step, id: &str) -> String {
        chat::stream(step, id, "bash", |server, tool| format!("{server}-{tool}"))
    }

    fn result(&self, request: &Value, id: &str) -> Option<String> {
        chat::result(request, id)
    }

    fn is_agent_request(&self, request: &Value) -> bool {
        chat::offers_all_tools(request)
    }
}
