//! Pi, which loads every package in its `extensions` folder.

mod events;
mod transcript;

use handrail_core::{Decision, Event, ShellTraits};
use serde_json::json;

use crate::host::Adapter;
use crate::install::json::{Document, Syntax};
use crate::install::package::{Package, sources};
use crate::install::route::{Route, Setting, Wrapping};
use crate::install::servers::{CALL_LIMIT, JsonServers};
use crate::install::{Diagnosis, Error, Examination, Plan, Setup};
use crate::profile::PLAIN_SHELL;
use crate::wire::json::items;
use crate::wire::{Occasion, Payload, plugin};
use crate::{DecodeError, Files, Host, Mechanism, Moment, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Pi };

const PROFILE: Profile = Profile {
    name: "pi",
    title: "Pi",
    mechanism: Mechanism::Plugin,
    events: &[
        ("session_start", Moment::Start),
        ("input", Moment::Input),
        ("tool_call", Moment::Call),
        ("tool_result", Moment::Result),
        ("agent_before_settle", Moment::TurnEnd),
    ],
    asks: Some("in the terminal UI and over RPC"),
    replaces: Replacing::Always,
    ends_turn: true,
    shell: ShellTraits { job_holds_output: true, timeout_argument: Some("timeout"), ..PLAIN_SHELL },
    tools: &[
        ("bash", ToolKind::BASH),
        ("powershell", ToolKind::POWERSHELL),
        ("read", ToolKind::Read),
        ("grep", ToolKind::Grep),
        ("find", ToolKind::List),
        ("ls", ToolKind::List),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
    ],
    files: Files {
        folder: ".pi/agent",
        moved_by: Some(("PI_CODING_AGENT_DIR", "")),
        installed: &["handrail", "extensions/handrail"],
        settings: &["settings.json"],
        other_variables: &[".pi/mcp.json"],
        ..Files::NONE
    },
    route: Some(ROUTE),
    transcripts: Some(transcript::FORMAT),
    ..Profile::USUAL
};

const ROUTE: Route = Route::new(Wrapping::Shell { follows_login: false }, |setup| {
    let file = HOST.folder(setup).join("settings.json");
    vec![Setting::json(file, Syntax::TrailingCommas, &[], "shellPath")]
});

struct Pi;

impl Adapter for Pi {
    fn decode(&self, moment: Moment, payload: Payload) -> Result<Event, DecodeError> {
        events::decode(moment, payload.read()?)
    }

    fn encode(&self, _occasion: Occasion<'_>, decision: Decision) -> Reply {
        plugin::reply(decision)
    }

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        package(setup).put(setup, plan)?;
        for source in listed(setup, "packages")? {
            if source.to_lowercase().contains("pi-jev-gu") {
                plan.note(format!(
                    "Handrail does the work of pi-jev-guard; remove that with `pi remove {source}`."
                ));
            }
        }
        // Without `direct`, the tools can be reached only from code mode.
        servers(setup).register(
            setup,
            plan,
            &json!({"exposure": "direct", "timeout": CALL_LIMIT.as_secs()}),
        )
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        servers(setup).unregister(setup, plan)?;
        package(setup).remove(plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let call_event = |session, arguments| {
            let payload = json!({"toolName": "bash", "input": arguments});
            json!({"event": "tool_call", "payload": payload, "ctx": {"sessionId": session}})
        };
        package(setup).examine(setup, call_event, || obstacles(setup))
    }
}

fn package(setup: &Setup) -> Package {
    let sources = sources!["pi/command.js", "pi/display.js", "pi/handrail.js"];
    Package { host: HOST, root: HOST.folder(setup).join("extensions/handrail"), sources }
}

fn servers(setup: &Setup) -> JsonServers {
    JsonServers::new(HOST.folder(setup).join("mcp.json"), Syntax::Strict)
}

fn obstacles(setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
    let entries = listed(setup, "extensions")?.into_iter();
    let exclusions = entries.filter(|it| it.starts_with(['-', '!']) && it.contains("handrail"));
    let diagnose = |entry| {
        let problem = format!("`{entry}` in Pi's settings turns the extension off.");
        Diagnosis::new(problem, "Turn it on again with `pi config`.")
    };
    Ok(exclusions.map(diagnose).collect())
}

/// The entries of a list in Pi's settings, which are strings or objects with a `source`.
fn listed(setup: &Setup, key: &str) -> Result<Vec<String>, Error> {
    let settings =
        Document::read(&HOST.folder(setup).join("settings.json"), Syntax::TrailingCommas)?;
    let entries = items(&settings[key]);
    Ok(entries.filter_map(|it| it.as_str().or(it["source"].as_str())).map(str::to_owned).collect())
}
