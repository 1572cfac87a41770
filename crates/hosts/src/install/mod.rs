//! Wires Handrail into a host and takes it out again.
//!
//! [`Host::install`] and [`Host::uninstall`] only read: they give a [`Plan`], which can be shown or
//! applied. A settings file that cannot be parsed is never written. [`Host::examine`] finds what
//! would silently turn an installed guard off.

mod diagnosis;
mod document;
mod error;
pub(crate) mod file;
pub(crate) mod hooks;
mod lasting_copy;
mod line;
mod own_files;
mod package;
mod part;
mod plan;
mod receipt;
mod route;
pub(crate) mod servers;
mod setup;
mod trial;

use std::path::PathBuf;

pub use self::diagnosis::{Diagnosis, Examination};
pub(crate) use self::document::{Document, Syntax, Toml};
pub use self::error::Error;
pub(crate) use self::error::Flaw;
pub(crate) use self::hooks::{HookFile, IfMissing, Layout};
pub use self::lasting_copy::LastingCopy;
pub(crate) use self::own_files::OwnFiles;
pub(crate) use self::package::{Package, sources};
pub(crate) use self::part::{Part, Parts};
pub use self::plan::{Change, Plan};
pub(crate) use self::route::{BASH_SCRIPT, Format, Setting, Wrapping};
pub use self::route::{Route, RouteState};
pub(crate) use self::servers::{CALL_LIMIT, Servers};
pub use self::setup::Setup;
use crate::Host;

const SKILL_PATH: &str = "skills/handrail-ssh/SKILL.md";
const SKILL: &str = include_str!("../../../../skills/handrail-ssh/SKILL.md");

/// Reads JSON settings as leniently as any host does.
pub fn parse_settings(text: &str) -> Option<serde_json::Value> {
    let lenient = || Some(Syntax::TrailingCommas.parse(text).ok()?.get(&[]));
    serde_json::from_str(text).ok().or_else(lenient)
}

impl Host {
    /// The folder of the user's settings for this host.
    pub fn folder(self, setup: &Setup) -> PathBuf {
        let files = &self.profile.files;
        let moved = files.moved_folder(|name| setup.folder_from(name));
        moved.unwrap_or_else(|| setup.home.join(files.folder))
    }

    /// The path of `name` in the host's folder.
    pub(crate) fn path(self, setup: &Setup, name: &str) -> PathBuf {
        self.folder(setup).join(name)
    }

    /// Whether the host is on this machine: its program is on `PATH`, or its folder exists.
    pub fn is_present(self, setup: &Setup) -> bool {
        self.folder(setup).is_dir() || setup.find_program(self.name()).is_some()
    }

    /// The changes that make the host consult Handrail. There are none if it does already.
    pub fn install(self, setup: &Setup) -> Result<Plan, Error> {
        let mut plan = Plan::installing(setup);
        for part in self.adapter.parts(setup).0 {
            part.install(setup, &mut plan)?;
        }
        plan.notes.extend(self.adapter.notes(setup)?);
        self.add_route(setup, &mut plan)?;
        let skill = self.path(setup, SKILL_PATH);
        if setup.adds_server || skill.exists() {
            plan.put(&skill, SKILL)?;
        }
        Ok(plan)
    }

    /// The changes that take Handrail out of the host, its MCP server and skill included.
    pub fn uninstall(self, setup: &Setup) -> Result<Plan, Error> {
        let mut plan = Plan::uninstalling(setup);
        for part in self.adapter.parts(setup).0.iter().rev() {
            part.uninstall(setup, &mut plan)?;
        }
        self.remove_route(setup, &mut plan)?;
        plan.remove(&self.path(setup, SKILL_PATH))?;
        Ok(plan)
    }

    /// Reads the host's settings as the host would. `None` means that Handrail is not in them.
    pub fn examine(self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let mut found = Examination { probe: diagnosis::probe(self, setup), ..Default::default() };
        self.adapter.parts(setup).0[0].examine(setup, &mut found)?;
        let Some(program) = found.hook.first() else { return Ok(None) };
        // The hook may start another copy than the one that is running, and so do the other parts.
        let installed = Setup { binary: program.clone(), ..setup.clone() };
        for part in &self.adapter.parts(&installed).0[1..] {
            part.examine(setup, &mut found)?;
        }
        found.problems.splice(..0, self.obstacles(setup)?);
        Ok(Some(found))
    }

    /// The host's own settings that keep it from running Handrail's hooks.
    pub fn obstacles(self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        self.adapter.obstacles(setup)
    }

    /// The folder of the host's session files, if it exists and Handrail can read them.
    pub fn transcript_folder(self, setup: &Setup) -> Option<PathBuf> {
        let folder = self.path(setup, self.profile.transcripts?.folder);
        folder.is_dir().then_some(folder)
    }
}
