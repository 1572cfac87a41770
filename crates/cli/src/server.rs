//! `handrail mcp`. The server is a second executable, so that hooks do not pay for loading it.

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitCode};

use anyhow::Context;
use handrail_runtime::ProjectVariables;

#[derive(Debug, clap::Args)]
#[command(disable_help_flag = true)]
pub struct Mcp {
    /// The server's own subcommand and flags
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Mcp {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let server = handrail_runtime::server_executable()?;
        let mut command = Command::new(&server);
        ProjectVariables::of_server().undo(command.args(self.arguments));
        hand_over(&mut command).map(ExitCode::from).with_context(|| {
            format!("cannot start {}, which must be installed beside `handrail`", server.display())
        })
    }
}

/// Runs `program` in the place of this process, and gives its exit code where that returns.
#[cfg(unix)]
pub fn hand_over(program: &mut Command) -> io::Result<u8> {
    Err(std::os::unix::process::CommandExt::exec(program))
}

/// Runs `program` in the place of this process, and gives its exit code where that returns.
#[cfg(not(unix))]
pub fn hand_over(program: &mut Command) -> io::Result<u8> {
    Ok(program.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
