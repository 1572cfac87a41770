//! Day-to-day control: approvals, rules, settings, the judge's key and the audit log.

mod add;
mod approve;
mod config;
mod log;
mod login;
mod rules;
mod status;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use handrail_runtime::{ConfigFile, Paths};
use serde_json::Value;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Let a held call run once; with no code, list what is held
    Approve {
        /// The code from the refusal
        code: Option<String>,
    },
    /// Show the mode, the limits, the judge and a session's counts
    Status(status::Arguments),
    /// List every check and rule, and whether it is on
    Rules {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Add a rule of your own; with no flags, ask for each part
    Add(Box<add::Arguments>),
    /// Switch a check or rule on
    Enable {
        /// An id from `handrail rules`
        id: String,
    },
    /// Switch a check or rule off
    Disable {
        /// An id from `handrail rules`
        id: String,
    },
    /// Edit, show, check or import the configuration
    Config(config::Arguments),
    /// Show the mode, or switch between guarding and only observing
    Mode {
        /// The new mode
        #[arg(value_parser = ["guard", "observe"])]
        mode: Option<String>,
    },
    /// Show the last decisions: rule ids and actions, never arguments or results
    Trace(log::Trace),
    /// Save a key for the Jev judge, which turns it on
    Login(login::Arguments),
    /// Delete the saved key
    Logout,
    /// Work with the audit log
    #[command(subcommand)]
    Audit(log::AuditCommand),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let output = match self {
            Self::Approve { code: Some(code) } => return approve::approve(&code),
            Self::Approve { code: None } => approve::list(),
            Self::Status(arguments) => arguments.run(),
            Self::Rules { json } => rules::list(json),
            Self::Add(arguments) => arguments.run(),
            Self::Enable { id } => rules::switch(&id, true),
            Self::Disable { id } => rules::switch(&id, false),
            Self::Config(arguments) => arguments.run(),
            Self::Mode { mode } => config::mode(mode.as_deref()),
            Self::Trace(arguments) => arguments.run(),
            Self::Login(arguments) => arguments.run(),
            Self::Logout => login::logout(),
            Self::Audit(command) => command.run(),
        }?;
        match writeln!(io::stdout(), "{}", output.trim_end()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(ExitCode::SUCCESS),
        }
    }
}

fn config_file() -> anyhow::Result<ConfigFile> {
    Ok(ConfigFile::read(&Paths::from_env()?.config)?)
}

/// Lays `changes` over the config file, unless that would make it invalid.
fn change_config(changes: &Value) -> anyhow::Result<()> {
    let file = config_file()?;
    file.parse()?;
    match file.merged(changes) {
        // The position would be in a text that the user never sees.
        Err(handrail_runtime::Error::Config { fault, .. }) => {
            anyhow::bail!("nothing was saved: {fault}")
        }
        merged => Ok(merged?.save()?),
    }
}

pub(crate) fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks on the terminal. Anything but a typed yes is a no.
pub(crate) fn agrees(question: &str) -> io::Result<bool> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Lines up rows in columns.
pub(crate) fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
