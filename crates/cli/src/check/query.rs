//! A command to judge, and the verdict on it.

use std::path::PathBuf;

use handrail_core::{Dialect, Explanation, ShellCall, Stdin, Tool, ToolCall};
use handrail_hosts::Host;
use handrail_runtime::Runtime;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Value, json};

#[derive(Debug, Default, Deserialize)]
pub struct Query {
    pub command: String,
    pub shell: Option<Dialect>,
    pub stdin: Option<Stdin>,
    #[serde(default, deserialize_with = "is_on")]
    pub timeout: bool,
    #[serde(default, deserialize_with = "is_on")]
    pub background: bool,
    pub cwd: Option<PathBuf>,
    pub host: Option<Host>,
}

/// Reads on or off. Hosts give a timeout as a number, so one above zero is on.
fn is_on<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(false),
        Value::Bool(flag) => Ok(flag),
        Value::Number(amount) => Ok(amount.as_f64() > Some(0.0)),
        _ => Err(de::Error::custom("expected true, false or a number")),
    }
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    decision: handrail_runtime::Verdict,
    pub findings: Vec<Explanation>,
}

impl Verdict {
    pub fn new(findings: Vec<Explanation>) -> Self {
        let strictest = findings.iter().map(|finding| finding.action).max();
        Self { decision: strictest.map_or(handrail_runtime::Verdict::Pass, Into::into), findings }
    }
}

impl Query {
    pub fn judge(self, runtime: &Runtime) -> Verdict {
        let mut traits = self.host.map(Host::shell_traits).unwrap_or_default();
        traits.stdin = self.stdin.unwrap_or(traits.stdin);
        let dialect = self.shell.unwrap_or_default();
        let cwd = self.cwd.and_then(|cwd| std::path::absolute(cwd).ok());
        let call = ToolCall {
            id: None,
            name: if dialect == Dialect::Bash { "bash" } else { "pwsh" }.to_owned(),
            arguments: json!({ "command": self.command }),
            tool: Tool::Shell(ShellCall {
                command: self.command,
                dialect,
                cwd: cwd.clone(),
                timeout: self.timeout,
                background: self.background,
                traits,
                ..ShellCall::default()
            }),
        };
        Verdict::new(runtime.check(&call, cwd.as_deref()).findings)
    }
}
