//! Day-to-day control: approvals, rules, settings, the judge's key and the audit log.

mod add;
mod allow;
mod approve;
mod config;
mod log;
mod login;
mod pause;
mod report;
mod rules;
mod status;
mod trust;
mod why;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use handrail_runtime::{ConfigFile, Paths};
use serde_json::Value;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Let a held call run once; with no code, list what is held
    Approve(approve::Arguments),
    /// Show the latest stop in this project, and the ways to allow it
    Why(why::Arguments),
    /// Always allow a command in this project
    Allow(allow::Arguments),
    /// Stop nothing for a while; masking and saving go on
    Pause(pause::Arguments),
    /// End a pause early
    Resume,
    /// Accept this project's .handrail.toml as it now is
    Trust(trust::Arguments),
    /// Show what was stopped, saved and masked in the last week
    Report(report::Arguments),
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
    /// Show the last decisions at which something was found
    Trace(log::Trace),
    /// Turn on the optional judge, a hosted model that gives a second opinion, by saving its API key
    Login(login::Arguments),
    /// Delete the judge's saved key
    Logout,
    /// Work with the audit log
    #[command(subcommand)]
    Audit(log::AuditCommand),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let output = match self {
            Self::Approve(arguments) => return arguments.run(),
            Self::Why(arguments) => arguments.run(),
            Self::Allow(arguments) => arguments.run(),
            Self::Pause(arguments) => arguments.run(),
            Self::Resume => pause::resume(),
            Self::Trust(arguments) => arguments.run(),
            Self::Report(arguments) => arguments.run(),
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
        print(&output)
    }
}

fn print(output: &str) -> anyhow::Result<ExitCode> {
    match writeln!(io::stdout(), "{}", output.trim_end()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn current_project() -> anyhow::Result<PathBuf> {
    handrail_runtime::project_of(&std::env::current_dir()?)
        .context("this folder is no project; run the command in one")
}

/// Such as "5 min ago".
pub(crate) fn elapsed(age: Duration) -> String {
    match age.as_secs() {
        ..60 => "just now".into(),
        seconds @ ..7200 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} hours ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

/// A line of someone else's text, marked as such so that it cannot pose as our own words.
fn marked(line: &str) -> String {
    format!("  | {}", handrail_guard::text::escaped(line))
}

fn config_file() -> anyhow::Result<ConfigFile> {
    Ok(ConfigFile::read(&Paths::from_env()?.config)?)
}

/// Lays `changes` over the config file, unless that would make it invalid.
pub(crate) fn change_config(changes: &Value) -> anyhow::Result<()> {
    let _lock = ConfigFile::lock(&Paths::from_env()?);
    let file = config_file()?;
    match file.merged(changes) {
        // The position would be in a text that the user never sees.
        Err(handrail_runtime::Error::Config { fault, .. }) => {
            // A fault that was there before is told with its place in the file.
            file.parse()?;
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
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = Vec::from_iter(rows);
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
