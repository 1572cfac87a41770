//! The hosts that load a JavaScript plugin: DeepSeek Harness, Pi and OpenCode.
//!
//! Each gets its own copy of the package in `plugins/`, in a place where it looks by itself, so
//! that neither a checkout nor a package manager is needed.

mod carry_over;
mod dsh;
mod opencode;
mod package;
mod patch_file;
mod pi;

use std::path::{Path, PathBuf};

use handrail_hosts::Host;
use serde_json::Value;

use self::package::Package;
use crate::json::{Document, Syntax};
use crate::{Diagnosis, Error, Examination, Plan, SERVER_NAME, SKILL, SKILL_PATH, Setup, file};

/// What differs between the three hosts.
trait Wiring {
    /// The host's own folder of settings.
    fn folder(&self, setup: &Setup) -> PathBuf;
    fn package(&self, folder: &Path) -> Package;
    /// Makes the host load the package.
    fn connect(&self, folder: &Path, setup: &Setup, plan: &mut Plan) -> Result<(), Error>;
    fn disconnect(&self, folder: &Path, plan: &mut Plan) -> Result<(), Error>;
    /// What would keep the host from loading a package that is whole.
    fn problems(&self, folder: &Path, setup: &Setup) -> Result<Vec<Diagnosis>, Error>;
    /// The event that the plugin sends before `bash` runs with `arguments`.
    fn call_event(&self, session: &str, arguments: &Value) -> Value;
}

fn wiring(host: Host) -> &'static dyn Wiring {
    match host {
        Host::Dsh => &dsh::Dsh,
        Host::Pi => &pi::Pi,
        Host::OpenCode => &opencode::OpenCode,
        Host::Claude | Host::Codex | Host::Gemini => unreachable!("{host} has no plugin"),
    }
}

/// The folder that holds the settings of `host`.
pub(crate) fn folder(host: Host, setup: &Setup) -> PathBuf {
    wiring(host).folder(setup)
}

/// Pi's folder of settings, where pi-jev-guard kept its own too.
pub fn pi_folder(setup: &Setup) -> PathBuf {
    setup.folder_from("PI_CODING_AGENT_DIR").unwrap_or_else(|| setup.home.join(".pi/agent"))
}

pub(crate) fn install(host: Host, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    let (wiring, folder) = (wiring(host), folder(host, setup));
    wiring.package(&folder).put(setup, plan)?;
    let skill = skill(&folder);
    if setup.mcp.is_some() || skill.exists() {
        plan.put(&skill, SKILL)?;
    }
    wiring.connect(&folder, setup, plan)
}

pub(crate) fn uninstall(host: Host, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    let (wiring, folder) = (wiring(host), folder(host, setup));
    wiring.disconnect(&folder, plan)?;
    plan.remove(&skill(&folder))?;
    wiring.package(&folder).remove(plan)
}

pub(crate) fn examine(host: Host, setup: &Setup) -> Result<Option<Examination>, Error> {
    let (wiring, folder) = (wiring(host), folder(host, setup));
    let package = wiring.package(&folder);
    let Some(record) = package.record()? else { return Ok(None) };
    let stale = |path: PathBuf| {
        let problem = format!("{} is missing, changed or of another version.", path.display());
        Diagnosis::new(problem, reinstall(host))
    };
    let mut problems: Vec<_> = package.stale_file()?.map(stale).into_iter().collect();
    problems.extend(wiring.problems(&folder, setup)?);
    let session = format!("doctor-{}", std::process::id());
    let probe = wiring.call_event(&session, &serde_json::json!({"command": "vim"})).to_string();
    Ok(Some(Examination {
        hook: vec![record.program, "hook".into(), host.to_string()],
        probe,
        problems,
    }))
}

fn reinstall(host: Host) -> String {
    format!("Run `handrail install {host}`.")
}

fn skill(folder: &Path) -> PathBuf {
    folder.join("skills").join(SKILL_PATH)
}

fn read_json(path: &Path, syntax: Syntax, at: &[&str]) -> Result<Value, Error> {
    file::parse(path, |text| Ok(Document::parse(text, syntax)?.get(at)))
}

/// A host's table of MCP servers.
struct Servers {
    file: PathBuf,
    syntax: Syntax,
    key: &'static str,
}

impl Servers {
    /// Adds `entry` if it is wanted. One that is there keeps the user's changes, and only has the
    /// value of `command` renewed by `relocate`.
    fn register(
        &self,
        setup: &Setup,
        plan: &mut Plan,
        entry: &Value,
        relocate: impl FnOnce(Value) -> Value,
    ) -> Result<(), Error> {
        if setup.mcp.is_none() && !self.mentions_us()? {
            return Ok(());
        }
        plan.edit(&self.file, |text| {
            Document::edit(text, self.syntax, |settings| {
                let ours = [self.key, SERVER_NAME];
                match settings.get(&[self.key, SERVER_NAME, "command"]) {
                    Value::Null if setup.mcp.is_none() => Ok(()),
                    Value::Null => settings.set(&[self.key], SERVER_NAME, entry),
                    command => settings.set(&ours, "command", &relocate(command)),
                }
            })
        })
    }

    fn unregister(&self, plan: &mut Plan) -> Result<(), Error> {
        if !self.mentions_us()? {
            return Ok(());
        }
        plan.edit(&self.file, |text| {
            Document::edit(text, self.syntax, |settings| {
                settings.remove(&[self.key, SERVER_NAME]);
                Ok(())
            })
        })
    }

    /// A file that Handrail has no part in need not be readable as JSON.
    fn mentions_us(&self) -> Result<bool, Error> {
        Ok(file::read(&self.file)?.is_some_and(|text| text.contains(&format!("\"{SERVER_NAME}\""))))
    }
}
