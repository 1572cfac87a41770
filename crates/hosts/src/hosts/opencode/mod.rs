//! OpenCode, which loads every file in its `plugins` folder.

mod events;

use handrail_core::{Decision, Event, ShellTraits};
use serde_json::json;

use crate::host::Adapter;
use crate::install::json::Syntax;
use crate::install::package::{Package, sources};
use crate::install::route::{Route, Setting, Wrapping};
use crate::install::servers::{CALL_LIMIT, JsonServers};
use crate::install::{Diagnosis, Error, Examination, Plan, Setup, file};
use crate::profile::PLAIN_SHELL;
use crate::wire::{Occasion, Payload, plugin};
use crate::{DecodeError, Files, Host, Mechanism, Moment, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &OpenCode };

const PROFILE: Profile = Profile {
    name: "opencode",
    title: "OpenCode",
    mechanism: Mechanism::Plugin,
    events: &[
        ("session.created", Moment::Start),
        ("chat.message", Moment::Input),
        ("tool.execute.before", Moment::Call),
        ("tool.execute.after", Moment::Result),
        ("session.idle", Moment::TurnEnd),
    ],
    replaces: Replacing::Always,
    ends_turn: true,
    forces_continuation: false,
    shell: ShellTraits { job_holds_output: true, timeout_argument: Some("timeout"), ..PLAIN_SHELL },
    tools: &[
        ("bash", ToolKind::BASH),
        ("read", ToolKind::Read),
        ("grep", ToolKind::Grep),
        ("glob", ToolKind::List),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("task", ToolKind::Agent),
    ],
    files: Files {
        folder: ".config/opencode",
        moved_by: Some(("XDG_CONFIG_HOME", "opencode")),
        installed: &["handrail", "plugins/handrail*"],
        settings: &["opencode.json*"],
        hook_variables: &[".env.local", ".env.development", ".env.production"],
        other_variables: &["opencode.json", "opencode.jsonc", ".opencode/opencode.json"],
        ..Files::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

const LOADER_PATH: &str = "plugins/handrail.js";
const LOADER: &str = "export { Handrail } from '../handrail/opencode/index.js'\n";

const ROUTE: Route = Route::new(Wrapping::Shell { follows_login: true }, |setup| {
    servers(setup).map(|servers| Setting::json(servers.file, servers.syntax, &[], "shell")).into()
});

struct OpenCode;

impl Adapter for OpenCode {
    fn decode(&self, moment: Moment, payload: Payload) -> Result<Event, DecodeError> {
        events::decode(moment, payload.read()?)
    }

    fn encode(&self, _occasion: Occasion<'_>, decision: Decision) -> Reply {
        plugin::reply(decision)
    }

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        package(setup).put(setup, plan)?;
        plan.put(&HOST.folder(setup).join(LOADER_PATH), LOADER)?;
        let [json, jsonc] = servers(setup);
        let servers = if json.mentions_handrail()? || !jsonc.file.exists() { json } else { jsonc };
        let entry = json!({"type": "local", "command": [setup.binary, "mcp"], "timeout": CALL_LIMIT.as_millis()});
        servers.register_entry(setup, plan, &entry)
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        plan.remove(&HOST.folder(setup).join(LOADER_PATH))?;
        servers(setup).iter().try_for_each(|servers| servers.unregister(setup, plan))?;
        package(setup).remove(plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let call_event = |session, arguments| {
            let input = json!({"tool": "bash", "sessionID": session});
            json!({"hook": "tool.execute.before", "input": input, "output": {"args": arguments}})
        };
        package(setup).examine(setup, call_event, || obstacles(setup))
    }
}

fn package(setup: &Setup) -> Package {
    Package {
        host: HOST,
        root: HOST.folder(setup).join("handrail"),
        sources: sources!["opencode/index.js"],
    }
}

/// OpenCode reads both files, and allows comments in either.
fn servers(setup: &Setup) -> [JsonServers; 2] {
    ["opencode.json", "opencode.jsonc"].map(|name| JsonServers {
        file: HOST.folder(setup).join(name),
        syntax: Syntax::TrailingCommas,
        key: "mcp",
    })
}

fn obstacles(setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
    let mut problems = Vec::new();
    let loader = HOST.folder(setup).join(LOADER_PATH);
    if file::read(&loader)?.as_deref() != Some(LOADER) {
        problems.push(Diagnosis::damaged(HOST, &loader));
    }
    problems.extend(Diagnosis::of_variable("OPENCODE_PURE", setup));
    Ok(problems)
}
