//! Wires Handrail into a host and takes it out again.
//!
//! [`Host::install`] and [`Host::uninstall`] only read: they give a [`Plan`], which can be shown or
//! applied. A settings file that cannot be parsed is never written. [`Host::examine`] finds what
//! would silently turn an installed guard off.

mod diagnosis;
mod error;
pub(crate) mod file;
pub(crate) mod hooks;
pub(crate) mod json;
mod lasting_copy;
pub(crate) mod line;
mod own_files;
pub(crate) mod package;
mod plan;
mod receipt;
pub(crate) mod route;
pub(crate) mod servers;
mod setup;
pub(crate) mod toml;
mod trial;

use std::path::PathBuf;

pub use self::diagnosis::{Diagnosis, Examination};
pub use self::error::Error;
pub(crate) use self::error::Flaw;
pub use self::lasting_copy::LastingCopy;
pub(crate) use self::own_files::FileState;
pub use self::plan::{Change, Plan};
pub use self::route::{Route, RouteState};
pub use self::setup::Setup;
use crate::Host;

const SKILL: &str = include_str!("../../../../skills/handrail-ssh/SKILL.md");

/// Reads JSON settings as leniently as any host does.
pub fn parse_settings(text: &str) -> Option<serde_json::Value> {
    serde_json::from_str(text)
        .ok()
        .or_else(|| Some(json::Document::parse(text, json::Syntax::TrailingCommas).ok()?.get(&[])))
}

impl Host {
    /// The folder of the user's settings for this host.
    pub fn folder(self, setup: &Setup) -> PathBuf {
        let files = &self.profile().files;
        let moved = files.moved_folder(|name| setup.folder_from(name));
        moved.unwrap_or_else(|| setup.home.join(files.folder))
    }

    /// Whether the host is on this machine: its program is on `PATH`, or its folder exists.
    pub fn is_present(self, setup: &Setup) -> bool {
        self.folder(setup).is_dir() || setup.find_program(self.name()).is_some()
    }

    /// The changes that make the host consult Handrail. There are none if it does already.
    pub fn install(self, setup: &Setup) -> Result<Plan, Error> {
        let mut plan = Plan::installing(setup);
        self.adapter.install(setup, &mut plan)?;
        self.add_route(setup, &mut plan)?;
        let skill = self.skill(setup);
        if setup.adds_server || skill.exists() {
            plan.put(&skill, SKILL)?;
        }
        Ok(plan)
    }

    /// The changes that take Handrail out of the host, its MCP server and skill included.
    pub fn uninstall(self, setup: &Setup) -> Result<Plan, Error> {
        let mut plan = Plan::uninstalling(setup);
        self.adapter.uninstall(setup, &mut plan)?;
        self.remove_route(setup, &mut plan)?;
        plan.remove(&self.skill(setup))?;
        Ok(plan)
    }

    /// Reads the host's settings as the host would. `None` means that Handrail is not in them.
    pub fn examine(self, setup: &Setup) -> Result<Option<Examination>, Error> {
        self.adapter.examine(setup)
    }

    /// The folder of the host's session files, if it exists and Handrail can read them.
    pub fn transcript_folder(self, setup: &Setup) -> Option<PathBuf> {
        let folder = self.folder(setup).join(self.profile.transcripts?.folder);
        folder.is_dir().then_some(folder)
    }

    fn skill(self, setup: &Setup) -> PathBuf {
        self.folder(setup).join("skills/handrail-ssh/SKILL.md")
    }
}
