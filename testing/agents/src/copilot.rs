use std::process::Command;

use serde_json::{Value, json};
use test_support::{Sandbox, tool};

use crate::driver::host_command;
use crate::{Driver, Step, chat};

/// GitHub Copilot CLI.
#[derive(Debug, Clone, Copy)]
pub struct Copilot;

impl Driver for Copilot {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let config = json!({"trustedFolders": [sandbox.project()]});
        sandbox.write(sandbox.home().join(".copilot/config.json"), config.to_string());
        let mut command = host_command(sandbox, "copilot/node_modules/.bin/copilot");
        command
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

    fn is_agent_request(&self, request: &Value) -> bool {
        chat::offers_all_tools(request)
    }
}
