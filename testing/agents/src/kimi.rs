use std::process::Command;

use serde_json::Value;
use test_support::Sandbox;

use crate::driver::host_command;
use crate::{Driver, Step, chat};

/// Kimi Code.
#[derive(Debug, Clone, Copy)]
pub struct Kimi;

impl Driver for Kimi {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let mut command = host_command(sandbox, "kimi/node_modules/.bin/kimi");
        command
            .env("KIMI_MODEL_NAME", "m")
            .env("KIMI_MODEL_API_KEY", "dummy")
            .env("KIMI_MODEL_PROVIDER_TYPE", "openai")
            .env("KIMI_MODEL_BASE_URL", format!("{url}/v1"))
            .env("KIMI_DISABLE_TELEMETRY", "1")
            .env("KIMI_CODE_NO_AUTO_UPDATE", "1")
            .args(["-p", prompt]);
        command
    }

    fn stream(&self, step: &Step, id: &str) -> String {
        chat::stream(step, id, "Bash", chat::prefixed_mcp_name)
    }

    fn is_agent_request(&self, request: &Value) -> bool {
        chat::offers_all_tools(request)
    }
}
