//! Kimi Code. It is never told `ask`, on which it runs the call.

mod masking;

use std::fmt::Write;
use std::fs;
use std::path::Path;

use handrail_core::{Decision, Event, HostFiles, ShellTraits, Stage, Tool, ToolCall, ToolResult};
use serde_json::{Value, json};

use crate::host::Adapter;
use crate::install::hooks::TIME_LIMIT;
use crate::install::{CALL_LIMIT, HookFile, Layout, Parts, Route, Servers, Setup, Syntax};
use crate::profile::{Fields, PLAIN_SHELL};
use crate::wire::{Builder, Occasion, Payload, json, reply};
use crate::{DecodeError, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Kimi };

const CALL: &str = "PreToolUse";
/// How much of a result a hook is shown, in UTF-16 units. The model gets all of it.
const SHOWN: usize = 2000;
const MAX_REREAD_BYTES: u64 = 16 << 20;
/// What `Read` gives unless it is asked for more.
const MAX_READ_RESULT_BYTES: usize = 100_000;
const CUT: &str = "Handrail masked a secret here, and the host does not show it all of a long \
    result. If the end is missing, ask for it in smaller parts.";

const PROFILE: Profile = Profile {
    name: "kimi",
    title: "Kimi Code",
    fields: Fields { reply: "response_text", ..Fields::USUAL },
    replaces: Replacing::Successes,
    // Its `timeout` ends nothing: the command goes on in the background.
    shell: ShellTraits { background_argument: Some("run_in_background: true"), ..PLAIN_SHELL },
    tools: &[
        ("Bash", ToolKind::BASH),
        ("Read", ToolKind::Read),
        ("Grep", ToolKind::Grep),
        ("Glob", ToolKind::List),
        ("Write", ToolKind::Write),
        ("Edit", ToolKind::Edit),
        ("Agent", ToolKind::Agent),
        ("AgentSwarm", ToolKind::Agent),
        ("TaskOutput", ToolKind::Job),
        ("TaskList", ToolKind::Job),
        ("TaskStop", ToolKind::Job),
    ],
    files: HostFiles {
        folder: ".kimi-code",
        moved_by: Some(("KIMI_CODE_HOME", "")),
        installed: &["handrail"],
        settings: &["config.toml"],
        other_variables: &[".kimi-code/mcp.json"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// No setting reaches its shell. Unless it is started with the script, only the calls that [`masking`] changes use it.
const ROUTE: Route = Route {
    launcher: Some("kimi"),
    // A call is `cd 'FOLDER' && COMMAND`.
    unwrap: |text| Some(masking::original_command(text.split_once("' && ")?.1).to_owned()),
    ..Route::inherited("KIMI_CODE_SESSION_ID")
};

struct Kimi;

impl Adapter for Kimi {
    fn parts(&self, setup: &Setup) -> Parts {
        let mut hooks = HookFile::new(HOST, setup, "config.toml");
        hooks.syntax = Syntax::Toml;
        hooks.layout = Layout::Flat;
        // A key that the host does not know would make it drop the whole file.
        let command = hooks.handler["command"].take();
        hooks.handler = json!({"event": null, "command": command, "timeout": TIME_LIMIT.as_secs()});
        let extra = json!({"toolTimeoutMs": CALL_LIMIT.as_millis()});
        let servers = Servers::new(setup, HOST.path(setup, "mcp.json"), Syntax::Strict, &extra);
        Parts::new(hooks).and(servers)
    }

    fn normalise(&self, payload: &mut Payload) {
        payload.alias("tool_use_id", "tool_call_id");
        if payload["agent_id"] == "main" {
            payload.take("agent_id");
        }
        // A result comes with the command that ran, and is paired with its call by the one that was judged.
        if payload.event_name() != Some(CALL)
            && let Some(Value::String(command)) = payload.get_mut("tool_input.command")
        {
            *command = masking::original_command(command).to_owned();
        }
    }

    fn result(&self, call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let failed = payload.is_failure();
        let mut content = payload.take(if failed { "error.message" } else { "tool_output" });
        let text = json::readable(&content);
        if !is_whole(&text)
            && let Some(lines) = read_again(call, payload.cwd())
        {
            content = lines.into();
        }
        Ok(ToolResult { content, text, failed })
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let builder = Builder::new(None);
        let builder = match (occasion.moment, reply::refusal(&decision)) {
            (Moment::Input, Some(reason)) => return Reply::Failure(reason.to_owned()),
            (Moment::TurnEnd, Some(reason)) => builder.with_permission("deny", reason),
            (Moment::Result, Some(reason)) => builder.with_specific("updatedToolOutput", reason),
            (Moment::Result, None) => {
                builder.with_specific("updatedToolOutput", amended(occasion, &decision))
            }
            (Moment::Call, None) => {
                let arguments = match occasion.event.map(|event| &event.stage) {
                    Some(Stage::Call(call)) => masking::arguments(call, decision.secret_output),
                    _ => None,
                };
                builder.with_specific("updatedInput", arguments)
            }
            _ => builder.usual(occasion.moment, &decision),
        };
        builder.finish(occasion.name)
    }

    /// Advice reaches the model only inside a result that can be replaced without loss, so it waits for one.
    fn carry_over(&self, event: &Event, decision: &mut Decision, notes: &dyn Notes) {
        let key = format!("advice {} {:?}", event.session.id, event.session.agent);
        match &event.stage {
            Stage::Result(_, result) if !result.failed && is_whole(&result.text) => {
                reply::add_kept_advice(decision, notes, &key)
            }
            Stage::Call(_) | Stage::Result(..) => reply::keep_advice(decision, notes, &key),
            _ => {}
        }
    }
}

fn is_whole(shown: &str) -> bool {
    shown.encode_utf16().count() < SHOWN
}

/// The lines that a call of `Read` gave the model, so that secrets past the part shown are masked too.
fn read_again(call: &ToolCall, cwd: Option<&Path>) -> Option<String> {
    let Tool::Read { path } = &call.tool else { return None };
    let path = cwd?.join(path);
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_REREAD_BYTES) {
        return None;
    }
    let text = fs::read_to_string(path).ok()?;
    let offset = call.arguments["line_offset"].as_i64().unwrap_or(1);
    let distance = usize::try_from(offset.unsigned_abs()).ok()?;
    let skipped = if offset < 0 {
        text.lines().count().saturating_sub(distance)
    } else {
        distance.saturating_sub(1)
    };
    let wanted = call.arguments["n_lines"].as_u64().and_then(|count| count.try_into().ok());
    let wanted = wanted.unwrap_or(usize::MAX);
    let mut shown = String::new();
    for (index, line) in text.lines().enumerate().skip(skipped).take(wanted) {
        if shown.len() > MAX_READ_RESULT_BYTES {
            break;
        }
        writeln!(shown, "{}\t{line}", index + 1).ok()?;
    }
    Some(shown)
}

/// The result with its secrets masked and the advice added, unless it is to stay as it is.
fn amended(occasion: Occasion<'_>, decision: &Decision) -> Option<String> {
    let (_, result) = occasion.replaceable_result()?;
    let (text, addition) =
        match (decision.replacement.as_ref().and_then(Value::as_str), is_whole(&result.text)) {
            (Some(masked), true) => (masked, decision.to_agent.as_deref()),
            (Some(masked), false) => (masked, Some(CUT)),
            (None, true) => (result.text.as_str(), Some(decision.to_agent.as_deref()?)),
            (None, false) => return None,
        };
    Some(addition.map_or_else(|| text.to_owned(), |addition| format!("{text}\n\n{addition}")))
}
