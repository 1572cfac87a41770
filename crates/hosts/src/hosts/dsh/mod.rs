//! DeepSeek Harness.

mod carry_over;
mod events;
mod lines;
mod patch_file;
mod profiles;

use handrail_core::{Decision, Event, ShellTraits};
use serde_json::{Value, json};

use crate::host::Adapter;
use crate::install::package::{Package, sources};
use crate::install::route::Route;
use crate::install::{Error, Examination, Plan, Setup};
use crate::profile::PLAIN_SHELL;
use crate::wire::{Occasion, Payload};
use crate::{DecodeError, Files, Host, Mechanism, Moment, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Dsh };

const PROFILE: Profile = Profile {
    name: "dsh",
    title: "DeepSeek Harness",
    mechanism: Mechanism::Plugin,
    events: &[
        ("agent/session-start", Moment::Start),
        ("agent/pre-step", Moment::Input),
        ("tools/pre-execute", Moment::Call),
        ("tools/post-execute", Moment::Result),
        ("agent/turn-stopping", Moment::TurnEnd),
    ],
    asks: Some("in the web app"),
    replaces: Replacing::Always,
    ends_turn: true,
    shell: ShellTraits {
        pager_disabled: true,
        background_argument: Some("run_in_background: true"),
        timeout_argument: Some("timeoutMs"),
        ..PLAIN_SHELL
    },
    tools: &[
        ("bash", ToolKind::BASH),
        ("pwsh", ToolKind::POWERSHELL),
        ("read", ToolKind::Read),
        ("read_image", ToolKind::Read),
        ("grep", ToolKind::Grep),
        ("glob", ToolKind::List),
        ("write", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("str_replace_editor", ToolKind::Editor),
        ("subagent", ToolKind::Agent),
        ("subagent_fork", ToolKind::Agent),
        ("job_output", ToolKind::Job),
        ("job_list", ToolKind::Job),
        ("job_kill", ToolKind::Job),
    ],
    files: Files {
        folder: ".dsh",
        moved_by: Some(("DSH_HOME", "")),
        installed: &["handrail", "*/node_modules/handrail"],
        settings: &["*cordis.patch.yml", "settings.yaml", "profiles/*/package.json"],
        ..Files::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// The plugin sets the variable.
const ROUTE: Route = Route::inherited("DSH_SHELL");

struct Dsh;

impl Adapter for Dsh {
    fn decode(&self, moment: Moment, mut payload: Payload) -> Result<Event, DecodeError> {
        events::decode(moment, payload.take("payload"))
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        events::encode(occasion, decision)
    }

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let package = package(setup);
        package.put(setup, plan)?;
        profiles::put_bundle_patch(&package.root.join("dsh"), setup, plan)?;
        profiles::connect(&HOST.folder(setup), plan)
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let package = package(setup);
        profiles::disconnect(&HOST.folder(setup), plan)?;
        plan.remove(&package.root.join("dsh").join(patch_file::NAME))?;
        package.remove(plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let call_event = |session, arguments| {
            let payload = json!({"agent": {"id": session}, "name": "bash", "arguments": arguments});
            json!({"event": "tools/pre-execute", "payload": payload})
        };
        package(setup).examine(setup, call_event, || profiles::obstacles(&HOST.folder(setup)))
    }

    fn take_settings(&self, payload: &mut Payload) -> Option<Value> {
        events::settings(payload.take("settings"))
    }
}

/// Every profile finds the packages of this folder, and pnpm leaves it alone.
fn package(setup: &Setup) -> Package {
    let root = HOST.folder(setup).join("profiles/node_modules").join(profiles::BUNDLE);
    Package {
        host: HOST,
        root,
        sources: sources!["dsh/client.js", "dsh/index.js", "dsh/settings.js"],
    }
}
