//! The hosts whose settings name a command for each event: Claude Code, Codex and Gemini CLI.

mod claude;
mod codex;
mod gemini;
mod hooks;
mod line;
mod server;
mod trust;

use std::path::PathBuf;
use std::time::SystemTime;

use handrail_hosts::{Host, Moment};
use serde_json::json;

use self::hooks::{Handler, Hooks};
use crate::{Diagnosis, Error, Examination, Plan, SKILL, SKILL_PATH, Setup};

/// What differs between the three hosts.
trait Layout {
    /// The folder of the user's settings.
    fn folder(&self) -> PathBuf;

    /// The user's file of hooks.
    fn hooks(&self) -> Hooks<'_>;

    /// Does what else the host needs before it runs the `handlers` that are now in its settings.
    fn activate(&self, _handlers: &[Handler], _plan: &mut Plan) -> Result<(), Error> {
        Ok(())
    }

    /// Undoes [`Layout::activate`], given the `handlers` that the settings held.
    fn deactivate(&self, _handlers: &[Handler], _plan: &mut Plan) -> Result<(), Error> {
        Ok(())
    }

    /// Registers the MCP server, which needs `variables`.
    fn add_server(&self, variables: &[String], plan: &mut Plan) -> Result<(), Error>;

    fn remove_server(&self, plan: &mut Plan) -> Result<(), Error>;

    /// What keeps the host from running Handrail's `handlers`.
    fn obstacles(&self, handlers: &[Handler]) -> Result<Vec<Diagnosis>, Error>;

    fn skill(&self) -> PathBuf {
        self.folder().join("skills").join(SKILL_PATH)
    }
}

fn layout(host: Host, setup: &Setup) -> Box<dyn Layout + '_> {
    match host {
        Host::Claude => Box::new(claude::Claude(setup)),
        Host::Codex => Box::new(codex::Codex(setup)),
        Host::Gemini => Box::new(gemini::Gemini(setup)),
        Host::Dsh | Host::Pi | Host::OpenCode => unreachable!("{host} has a plugin"),
    }
}

pub fn folder(host: Host, setup: &Setup) -> PathBuf {
    layout(host, setup).folder()
}

pub fn install(host: Host, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    let layout = layout(host, setup);
    let handlers = layout.hooks().add(plan)?;
    layout.activate(&handlers, plan)?;
    if let Some(variables) = &setup.mcp {
        layout.add_server(variables, plan)?;
        plan.put(&layout.skill(), SKILL)?;
    }
    Ok(())
}

pub fn uninstall(host: Host, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    let layout = layout(host, setup);
    let handlers = layout.hooks().read()?;
    layout.hooks().remove(plan)?;
    layout.deactivate(&handlers, plan)?;
    layout.remove_server(plan)?;
    plan.remove(&layout.skill())
}

pub fn examine(host: Host, setup: &Setup) -> Result<Option<Examination>, Error> {
    let layout = layout(host, setup);
    let mut ours = layout.hooks().read()?;
    ours.retain(|handler| handler.is_ours);
    let Some(any) = ours.first() else { return Ok(None) };

    let mut problems = layout.obstacles(&ours)?;
    let mut examination =
        Examination { hook: line::words(any.command()), ..Examination::default() };
    let call_event = host.hook_event(Moment::Call);
    for event in host.hook_events() {
        match ours.iter().find(|handler| handler.event == event && handler.sees_everything()) {
            Some(handler) if Some(event) == call_event => {
                examination.hook = line::words(handler.command());
            }
            Some(_) => {}
            None => problems.push(Diagnosis::new(
                format!("Handrail does not get every {event} event."),
                format!("Run `handrail install {host}`."),
            )),
        }
    }
    Ok(Some(Examination { probe: probe(host, setup), problems, ..examination }))
}

fn probe(host: Host, setup: &Setup) -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let probe = json!({
        "hook_event_name": host.hook_event(Moment::Call),
        "session_id": format!("doctor-{}", now.as_nanos()),
        "cwd": setup.cwd.to_string_lossy(),
        "tool_name": host.profile().tools.first().map(|(shell, _)| shell),
        "tool_input": {"command": "vim"},
    });
    probe.to_string()
}
