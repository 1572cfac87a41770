//! Wires Handrail into agent hosts and takes it out again.
//!
//! [`install`] and [`uninstall`] only read: they give a [`Plan`], which can be shown or applied.
//! A settings file that cannot be parsed is never written. [`examine`] finds what would silently
//! turn an installed guard off.

mod command;
mod diagnosis;
mod error;
mod file;
mod json;
mod plan;
pub mod plugin;
mod receipt;
mod setup;

use std::path::PathBuf;

use handrail_hosts::{Host, Mechanism};

pub use diagnosis::{Diagnosis, Examination};
pub use error::Error;
pub use plan::{Change, Plan};
pub use setup::Setup;

/// The name of Handrail's MCP server in a host's settings.
const SERVER_NAME: &str = "handrail";
/// Where the SSH skill goes, below a host's folder of skills.
const SKILL_PATH: &str = "handrail-ssh/SKILL.md";
const SKILL: &str = include_str!("../../../skills/handrail-ssh/SKILL.md");

/// Whether `host` is on this machine: its program is on `PATH`, or its settings folder exists.
pub fn is_present(host: Host, setup: &Setup) -> bool {
    let folder = match host.profile().mechanism {
        Mechanism::Command => command::folder(host, setup),
        Mechanism::Plugin => plugin::folder(host, setup),
    };
    folder.is_dir() || setup.find_program(host.name()).is_some()
}

/// The changes that make `host` consult Handrail. There are none if it does already.
pub fn install(host: Host, setup: &Setup) -> Result<Plan, Error> {
    let mut plan = Plan::installing(setup);
    match host.profile().mechanism {
        Mechanism::Command => command::install(host, setup, &mut plan)?,
        Mechanism::Plugin => plugin::install(host, setup, &mut plan)?,
    }
    Ok(plan)
}

/// The changes that take Handrail out of `host`, its MCP server and skill included.
pub fn uninstall(host: Host, setup: &Setup) -> Result<Plan, Error> {
    let mut plan = Plan::uninstalling(setup);
    match host.profile().mechanism {
        Mechanism::Command => command::uninstall(host, setup, &mut plan)?,
        Mechanism::Plugin => plugin::uninstall(host, setup, &mut plan)?,
    }
    Ok(plan)
}

/// Reads the settings of `host` as the host would. `None` means that Handrail is not in them.
pub fn examine(host: Host, setup: &Setup) -> Result<Option<Examination>, Error> {
    match host.profile().mechanism {
        Mechanism::Command => command::examine(host, setup),
        Mechanism::Plugin => plugin::examine(host, setup),
    }
}

/// The folders on this machine in which Claude Code, Codex and Pi keep their sessions.
pub fn transcript_folders(setup: &Setup) -> Vec<PathBuf> {
    let folders = [
        command::folder(Host::Claude, setup).join("projects"),
        command::folder(Host::Codex, setup).join("sessions"),
        plugin::pi_folder(setup).join("sessions"),
    ];
    folders.into_iter().filter(|folder| folder.is_dir()).collect()
}
