//! A command to judge, and the verdict on it.

use std::path::PathBuf;

use handrail_core::{Dialect, Explanation, ShellCall, Stdin, Tool, ToolCall};
use handrail_hosts::Host;
use handrail_runtime::Runtime;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Deserialize)]
pub struct Query {
    pub command: String,
    pub shell: Option<Dialect>,
    pub stdin: Option<Stdin>,
    #[serde(default)]
    pub timeout: Switch,
    #[serde(default)]
    pub background: Switch,
    pub cwd: Option<PathBuf>,
    pub host: Option<Host>,
}

/// On or off. Hosts give a timeout as a number, so one above zero is on.
#[derive(Debug, Default, Deserialize)]
#[serde(untagged, expecting = "expected true, false or a number")]
pub enum Switch {
    #[default]
    Unset,
    Flag(bool),
    Amount(f64),
}

impl Switch {
    fn is_on(&self) -> bool {
        match *self {
            Self::Unset => false,
            Self::Flag(flag) => flag,
            Self::Amount(amount) => amount > 0.0,
        }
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
            arguments: serde_json::json!({ "command": self.command }),
            tool: Tool::Shell(ShellCall {
                command: self.command,
                dialect,
                cwd: cwd.clone(),
                timeout: self.timeout.is_on(),
                background: self.background.is_on(),
                traits,
                ..ShellCall::default()
            }),
        };
        Verdict::new(runtime.check(&call, cwd.as_deref()).findings)
    }
}
