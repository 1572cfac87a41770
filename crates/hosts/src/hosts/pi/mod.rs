//! Pi, which loads every package in its `extensions` folder.

mod transcript;

use handrail_core::{
    Consent, Decision, Event, HostFiles, ShellTraits, Stage, ToolCall, ToolResult,
};
use serde_json::json;

use crate::host::Adapter;
use crate::install::{
    CALL_LIMIT, Diagnosis, Error, Format, Package, Parts, Route, Servers, Setting, Setup, Syntax,
    Wrapping, sources,
};
use crate::profile::{Fields, PLAIN_SHELL};
use crate::wire::{Occasion, Payload, json, plugin};
use crate::{DecodeError, Host, Mechanism, Moment, Profile, Reply, ToolKind};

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
    fields: Fields {
        session: "ctx.sessionId",
        cwd: "ctx.cwd",
        prompt: "payload.text",
        tool: "payload.toolName",
        arguments: "payload.input",
        call_id: "payload.toolCallId",
        reply: "payload.message.content",
    },
    asks: Some("in the terminal UI and over RPC"),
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
    files: HostFiles {
        folder: ".pi/agent",
        moved_by: Some(("PI_CODING_AGENT_DIR", "")),
        installed: &["handrail", "extensions/handrail"],
        settings: &["settings.json"],
        other_variables: &[".pi/mcp.json"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    transcripts: Some(transcript::FORMAT),
    ..Profile::USUAL
};

const ROUTE: Route = Route::new(Wrapping::Shell { follows_login: false }, |setup| {
    let format = Format::Nested(Syntax::TrailingCommas, &[]);
    vec![Setting { file: HOST.path(setup, "settings.json"), format, key: "shellPath" }]
});

struct Pi;

impl Adapter for Pi {
    fn parts(&self, setup: &Setup) -> Parts {
        let root = HOST.path(setup, "extensions/handrail");
        let sources = sources!["pi/command.js", "pi/display.js", "pi/handrail.js"];
        // Without `direct`, the tools can be reached only from code mode.
        let extra = json!({"exposure": "direct", "timeout": CALL_LIMIT.as_secs()});
        let servers = Servers::new(setup, HOST.path(setup, "mcp.json"), Syntax::Strict, &extra);
        Parts::new(Package { host: HOST, root, sources, loader: None }).and(servers)
    }

    fn notes(&self, setup: &Setup) -> Result<Vec<String>, Error> {
        let packages = listed(setup, "packages")?.into_iter();
        let replaced = packages.filter(|source| source.to_lowercase().contains("pi-jev-gu"));
        let note = |source| {
            format!(
                "Handrail does the work of pi-jev-guard; remove that with `pi remove {source}`."
            )
        };
        Ok(replaced.map(note).collect())
    }

    fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        let entries = listed(setup, "extensions")?.into_iter();
        let exclusions = entries.filter(|it| it.starts_with(['-', '!']) && it.contains("handrail"));
        let diagnose = |entry| {
            let problem = format!("`{entry}` in Pi's settings turns the extension off.");
            Diagnosis::new(problem, "Turn it on again with `pi config`.")
        };
        Ok(exclusions.map(diagnose).collect())
    }

    fn input(&self, payload: &Payload) -> Result<Stage, DecodeError> {
        let from_person = payload["payload.source"] != "extension";
        Ok(Stage::Input { text: payload.prompt()?, from_person })
    }

    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        payload.call_with(PROFILE.fields.arguments)
    }

    /// The session file keeps `details`, and scripts get `structuredContent`.
    fn result(&self, _call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let kept = ["content", "details", "structuredContent"];
        let content = json::object(kept.map(|key| (key, payload.take(&format!("payload.{key}")))));
        let failed = payload["payload.isError"] == true;
        Ok(ToolResult { text: json::spoken(&content["content"]), content, failed })
    }

    fn amend(&self, event: &mut Event, payload: &Payload) {
        if payload["ctx.hasUI"] == true {
            event.abilities.consent = Consent::Askable;
        }
    }

    fn encode(&self, _occasion: Occasion<'_>, decision: Decision) -> Reply {
        plugin::reply(decision)
    }
}

/// The entries of a list in Pi's settings, which are strings or objects with a `source`.
fn listed(setup: &Setup, key: &str) -> Result<Vec<String>, Error> {
    let settings = Syntax::TrailingCommas.read(&HOST.path(setup, "settings.json"))?;
    let entries = json::items(&settings[key]);
    Ok(entries.filter_map(|it| it.as_str().or(it["source"].as_str())).map(str::to_owned).collect())
}
