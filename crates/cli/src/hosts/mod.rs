//! The commands that deal with agent hosts.

mod doctor;
pub mod hook;
mod import;
mod install;
mod replay;
mod ssh_aliases;

use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use handrail_hosts::Host;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Wire Handrail into an agent host
    Install(install::Install),
    /// Take Handrail out of an agent host
    Uninstall(install::Target),
    /// Prove that the installed hooks work
    Doctor(doctor::Doctor),
    /// Show what the guard would have done in recorded sessions
    Replay(replay::Replay),
    /// Answer one event of an agent host, from standard input
    Hook {
        /// The host that sends the event
        #[arg(value_parser = host_parser(), ignore_case = true)]
        host: Host,
        /// Answer each line of standard input with a line, as the plugins need
        #[arg(long)]
        lines: bool,
    },
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Install(command) => command.run(),
            Self::Uninstall(target) => target.uninstall(),
            Self::Doctor(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::Hook { host, lines } => hook::run(host, lines),
        }
    }
}

/// Reads a host's name, and lists the names in the help.
pub fn host_parser() -> impl TypedValueParser<Value = Host> {
    let names = Host::ALL.iter().map(|host| PossibleValue::new(host.name()).help(host.title()));
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Host>())
}
