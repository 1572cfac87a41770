use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use test_support::Sandbox;

use crate::driver::{host_command, items, text_of};
use crate::{Driver, Step, chat};

/// Grok Build.
#[derive(Debug, Clone, Copy)]
pub struct Grok;

impl Driver for Grok {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let path = sandbox.home().join(".grok/config.toml");
        let users = fs::read_to_string(&path).unwrap_or_default();
        let model = format!(
            "[model.m]\nmodel = 'm'\nbase_url = '{url}/v1'\napi_key = 'dummy'\ncontext_window = 200000"
        );
        sandbox.write(
            path,
            format!("{users}\n[cli]\nauto_update = false\n[models]\ndefault = 'm'\n{model}\n"),
        );
        let mut command = host_command(sandbox, "grok/grok");
        command.env("GROK_TELEMETRY_ENABLED", "0").args(["--always-approve", "-p", prompt]);
        command
    }

    fn stream(&self, step: &Step, id: &str) -> String {
        let step = match step {
            Step::Mcp { server, tool, arguments } => &Step::Call {
                name: "use_tool".into(),
                arguments: json!({"tool_name": format!("{server}__{tool}"), "tool_input": arguments}),
            },
            other => other,
        };
        chat::stream(step, id, "run_terminal_command", chat::prefixed_mcp_name)
    }

    fn is_agent_request(&self, request: &Value) -> bool {
        // After its last reply it asks once more, with all its tools, for a summary.
        let last =
            items(&request["messages"]).next_back().map(|message| text_of(&message["content"]));
        chat::offers_all_tools(request)
            && !last.is_some_and(|text| text.contains("ultra-short dashboard line"))
    }
}
