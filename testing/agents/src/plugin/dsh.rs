use std::process::Command;

use test_support::{Sandbox, path_with_node, tool};

use crate::Driver;

/// DeepSeek Harness.
#[derive(Debug, Clone, Copy)]
pub struct Dsh;

impl Dsh {
    /// `dsh` with no arguments yet, pointed at the model at `url`.
    pub fn program(sandbox: &Sandbox, url: &str) -> Command {
        let pnpm = tool("pnpm/node_modules/.bin");
        let mut command = sandbox.command(tool("dsh/node_modules/.bin/dsh"));
        command
            .env("PATH", format!("{}:{}", pnpm.display(), path_with_node()))
            .env("DEEPSEEK_BASE_URL", url)
            .env("DEEPSEEK_API_KEY", "dummy")
            .env("DSH_TELEMETRY_DISABLED", "1");
        command
    }
}

impl Driver for Dsh {
    fn command(&self, sandbox: &Sandbox, url: &str, prompt: &str) -> Command {
        let mut command = Self::program(sandbox, url);
        command.args(["--profile", "headless", prompt]);
        command
    }
}
