//! DeepSeek Harness.

mod carry_over;
mod lines;
mod patch_file;
mod profiles;

use handrail_core::{
    Action, Consent, Decision, Event, HostFiles, ShellTraits, Stage, Stdin, Tool, ToolCall,
    ToolResult,
};
use serde::Deserialize;
use serde_json::{Value, json};

use self::profiles::{BUNDLE, Profiles};
use crate::host::Adapter;
use crate::install::{Package, Parts, Route, Setup, sources};
use crate::profile::{Fields, PLAIN_SHELL};
use crate::wire::{Occasion, Payload, json, plugin};
use crate::{DecodeError, Host, Mechanism, Moment, Profile, Reply, ToolKind};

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
    fields: Fields {
        session: "payload.agent.id",
        cwd: "payload.agent.session.header.cwd",
        prompt: "payload.messages",
        tool: "payload.name",
        arguments: "payload.arguments",
        call_id: "payload.callId",
        reply: "payload.message.content",
    },
    asks: Some("in the web app"),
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
    files: HostFiles {
        folder: ".dsh",
        moved_by: Some(("DSH_HOME", "")),
        installed: &["handrail", "*/node_modules/handrail"],
        settings: &["*cordis.patch.yml", "settings.yaml", "profiles/*/package.json"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// The plugin sets the variable.
const ROUTE: Route = Route::inherited("DSH_SHELL");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    is_error: bool,
    content: Value,
    #[serde(default)]
    value: Value,
}

struct Dsh;

impl Adapter for Dsh {
    fn parts(&self, setup: &Setup) -> Parts {
        // Every profile finds the packages of this folder, and pnpm leaves it alone.
        let root = HOST.path(setup, "profiles/node_modules").join(BUNDLE);
        let profiles = Profiles { home: HOST.folder(setup), bundle: root.join("dsh") };
        let sources = sources!["dsh/client.js", "dsh/index.js", "dsh/settings.js"];
        Parts::new(Package { host: HOST, root, sources, loader: None }).and(profiles)
    }

    /// A result comes beside its call, which is moved to where it was before it ran.
    fn normalise(&self, payload: &mut Payload) {
        if let call @ Value::Object(_) = payload.take("payload.exec") {
            payload.alias("result", "payload.result");
            payload.set("payload", call);
        }
    }

    fn input(&self, payload: &Payload) -> Result<Stage, DecodeError> {
        let messages = json::items(&payload[PROFILE.fields.prompt]);
        let typed = messages.filter(|message| message["source"]["kind"] == "user");
        let texts: Vec<_> = typed.map(|message| json::spoken(&message["content"])).collect();
        let from_person = !texts.is_empty() && !is_subagent(payload);
        Ok(Stage::Input { text: texts.join("\n"), from_person })
    }

    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        let mut call = payload.call_with(PROFILE.fields.arguments)?;
        if is_persistent_shell(payload)
            && let Tool::Shell(shell) = &mut call.tool
        {
            shell.traits.stdin = Stdin::Pty;
            shell.traits.background_argument = None;
            shell.traits.timeout_argument = None;
            shell.background = false;
            shell.timeout = false;
            // An earlier call may have left it in any folder.
            shell.cwd = None;
        }
        Ok(call)
    }

    /// dsh renders a success anew from its `value`, which is also what scripts get.
    fn result(&self, call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let Outcome { is_error, content, mut value } =
            serde_json::from_value(payload.take("result"))?;
        lines::fold(&call.name, &mut value);
        let text = json::spoken(&content);
        let failed = is_error || value.get("exitCode").is_some_and(|code| *code != 0);
        let kept = if value.is_null() { ("content", content) } else { ("value", value) };
        Ok(ToolResult { content: json::object([kept]), text, failed })
    }

    fn amend(&self, event: &mut Event, payload: &Payload) {
        // A fork that a person made has a parent too, but is a session in its own right.
        if is_subagent(payload) {
            event.session.parent = payload.text("payload.agent.session.header.parentSession");
        }
        // dsh rejects a sub-agent's question without asking anyone.
        let can_ask = payload["payload.policy"] == "ask" && !is_subagent(payload);
        if can_ask && matches!(event.stage, Stage::Call(_)) {
            event.abilities.consent = Consent::Askable;
        }
    }

    /// The profile's settings, and then the card's.
    fn settings(&self, payload: &Payload) -> Vec<Value> {
        let layers = json::items(&payload["settings"]);
        layers.filter(|layer| **layer != json!({})).cloned().collect()
    }

    fn encode(&self, occasion: Occasion<'_>, mut decision: Decision) -> Reply {
        if let Some(event) = occasion.event {
            decision.replacement = decision.replacement.map(|masked| replacement(event, masked));
        }
        if let (Some(Action::Confirm), Some(question)) = (decision.action, &mut decision.to_user) {
            // The approval prompt runs lines together, so a long command, which is indented, goes last.
            let mut lines: Vec<&str> = question.lines().collect();
            lines.sort_by_key(|line| line.starts_with(' '));
            *question = lines.into_iter().map(str::trim).collect::<Vec<_>>().join(" — ");
        }
        plugin::reply(decision)
    }
}

fn is_subagent(payload: &Payload) -> bool {
    payload["payload.agent.session.header.origin"] == "subagent"
}

/// The persistent shells share their names with the plain ones, but declare only a command.
fn is_persistent_shell(payload: &Payload) -> bool {
    match payload["payload.parameters"].as_array() {
        Some(parameters) => parameters == &["command"],
        None => payload["payload.agent.session.header.agentPreset"] == "minimal",
    }
}

/// The decision of `tools/post-execute` that puts `masked` in the place of the event's result.
fn replacement(event: &Event, mut masked: Value) -> Value {
    let Some(value) = masked.get_mut("value") else {
        // Only a block rebuilds the error's message, which scripts and the session log get.
        return json!({"kind": "block", "feedback": masked["content"]});
    };
    if let Stage::Result(call, original) = &event.stage {
        lines::unfold(&call.name, value, &original.content["value"]);
    }
    json!({"kind": "accept", "value": value})
}
