//! `handrail mcp`. The server is a second executable, so that hooks do not pay for loading it.

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitCode};

use anyhow::Context;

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
        hand_over(Command::new(&server).args(self.arguments)).with_context(|| {
            format!("cannot start {}, which must be installed beside `handrail`", server.display())
        })
    }
}

#[cfg(unix)]
fn hand_over(server: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(server))
}

#[cfg(not(unix))]
fn hand_over(server: &mut Command) -> io::Result<ExitCode> {
    Ok(server
        .status()?
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .map_or(ExitCode::FAILURE, ExitCode::from))
}
