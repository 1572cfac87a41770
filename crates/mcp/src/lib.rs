//! `handrail mcp`: remote machines for an agent, behind the same guard as its local shell.
//!
//! ```text
//! stdio or http -> protocol -> tools -> gate -> handrail-ssh, handrail-transfer
//!                                        |
//!                                    the guard
//! ```
//!
//! The server is an adapter, as a hook is: it holds no rules. The gate turns each operation into an event for the one
//! guard, and `HostCall::admit` is the only way to a connection.

mod caller;
mod config;
mod error_code;
mod flags;
mod gate;
mod http;
mod json;
mod output;
mod protocol;
mod random;
mod schema;
mod serve;
mod tool_error;
mod tools;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use handrail_runtime::{Audit, Paths};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

use crate::flags::{Flags, Subcommand};
use crate::http::daemon::Daemon;

/// The one error that has an exit code of its own.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BrokenAudit(handrail_runtime::Error);

/// Runs `handrail mcp` with the arguments that follow it.
pub fn run(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    start_logging();
    let Err(error) = dispatch(args) else { return ExitCode::SUCCESS };
    tracing::error!("{error:#}");
    ExitCode::from(if error.is::<BrokenAudit>() { 2 } else { 1 })
}

fn dispatch(args: impl IntoIterator<Item = OsString>) -> Result<()> {
    let flags = &Flags::parse(args)?;
    let answer = match flags.subcommand {
        Subcommand::Serve => return serve::serve(flags),
        Subcommand::Start => return serve::start(flags),
        Subcommand::Stop => daemon()?.stop()?,
        Subcommand::Kill => daemon()?.kill()?,
        Subcommand::Status => daemon()?.status()?,
        Subcommand::Token => http::token::generated(&state_folder()?)?,
        Subcommand::Install => http::autostart::install(flags.config_file.as_deref())?,
        Subcommand::Uninstall => http::autostart::uninstall()?,
        Subcommand::AuditVerify => verify_audit(flags)?,
        Subcommand::Version => format!("handrail {}", env!("CARGO_PKG_VERSION")),
        Subcommand::Help => flags::HELP.trim_end().to_owned(),
    };
    Ok(writeln!(std::io::stdout(), "{answer}")?)
}

fn verify_audit(flags: &Flags) -> Result<String> {
    let records = match &flags.file {
        Some(file) => Audit::verify_file(file),
        None => Audit::new(&Paths::from_env().map_err(with_mend)?).verify(),
    };
    Ok(format!("audit chain intact: {} records", records.map_err(BrokenAudit)?))
}

/// Where the server keeps its own files.
fn state_folder() -> Result<PathBuf> {
    Ok(Paths::from_env().map_err(with_mend)?.state.join("mcp"))
}

fn daemon() -> Result<Daemon> {
    Ok(Daemon { folder: state_folder()? })
}

/// An error of the guard's files or settings, followed by what a person can do about it.
#[expect(clippy::needless_pass_by_value, reason = "it is made for `map_err`")]
fn with_mend(error: handrail_runtime::Error) -> anyhow::Error {
    anyhow!("{error}\n{}", error.mend())
}

/// Logs to standard error, since standard output belongs to the protocol. `HANDRAIL_LOG` takes a filter such as `debug`.
fn start_logging() {
    let filter = config::variable("HANDRAIL_LOG").and_then(|filter| filter.parse().ok());
    let filter = filter.unwrap_or_else(|| Targets::new().with_target("handrail", Level::INFO));
    // A closed standard error is no reason to stop.
    let lines =
        fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(filter).init();
}
