//! Cursor, from its documentation: it needs an account, so no test runs it.
//!
//! It is never told `ask`, which it does not enforce before a tool. The hooks do not set
//! `failClosed`, under which it would refuse every call that is not answered with "allow".

use handrail_core::{Decision, Event, ShellTraits, Stage, Tool, ToolCall, ToolResult};
use serde_json::json;

use crate::host::Adapter;
use crate::install::hooks::{HookFile, TIME_LIMIT};
use crate::install::json::{Document, Syntax};
use crate::install::servers::JsonServers;
use crate::install::{Error, Examination, Plan, Setup, line};
use crate::profile::PLAIN_SHELL;
use crate::wire::reply::{self, Builder};
use crate::wire::{Occasion, Payload, json};
use crate::{DecodeError, Files, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Cursor };

const CALL: &str = "preToolUse";
const FAILURE: &str = "postToolUseFailure";

const PROFILE: Profile = Profile {
    name: "cursor",
    title: "Cursor",
    events: &[
        ("sessionStart", Moment::Start),
        ("beforeSubmitPrompt", Moment::Input),
        (CALL, Moment::Call),
        ("postToolUse", Moment::Result),
        (FAILURE, Moment::Result),
        ("stop", Moment::TurnEnd),
    ],
    loads_hooks_of: &["claude"],
    replaces: Replacing::McpOnly,
    shell: ShellTraits { background_argument: Some("is_background: true"), ..PLAIN_SHELL },
    tools: &[
        ("Shell", ToolKind::NATIVE_SHELL),
        ("Read", ToolKind::Read),
        ("Grep", ToolKind::Grep),
        ("Glob", ToolKind::List),
        ("Write", ToolKind::Write),
        ("StrReplace", ToolKind::Edit),
        ("ApplyPatch", ToolKind::Patch),
        ("Delete", ToolKind::Delete),
        ("Task", ToolKind::Agent),
    ],
    files: Files {
        folder: ".cursor",
        settings: &["hooks.json"],
        other_variables: &[".cursor/mcp.json"],
        ..Files::NONE
    },
    ..Profile::USUAL
};

struct Cursor;

impl Adapter for Cursor {
    fn is_sender(&self, payload: &Payload) -> bool {
        payload["cursor_version"].is_string() || payload["workspace_roots"].is_array()
    }

    fn normalise(&self, payload: &mut Payload) {
        if let Some(id) = payload.take_text(&["conversation_id"]) {
            payload.set("session_id", id);
        }
        if payload["cwd"].as_str().is_none_or(str::is_empty) {
            let root = payload["workspace_roots"][0].clone();
            payload.set("cwd", root);
        }
        match payload.event_name() {
            // Handrail does not ask for this event, but a hook that was set up by hand may get it.
            Some("beforeShellExecution") => {
                let arguments = json!({"command": payload["command"]});
                payload.rename_event(CALL);
                payload.set("tool_name", "Shell");
                payload.set("tool_input", arguments);
            }
            Some("stop") if matches!(payload["status"].as_str(), Some("aborted" | "error")) => {
                payload.rename_event("abort")
            }
            _ => {}
        }
    }

    fn decode(&self, moment: Moment, mut payload: Payload) -> Result<Event, DecodeError> {
        let failed = payload.event_name() == Some(FAILURE);
        let stage = match moment {
            Moment::Start => Stage::Start,
            Moment::Input => payload.input(&[])?,
            Moment::Call => Stage::Call(call(&mut payload)?),
            Moment::Result => {
                let output = payload.take(if failed { "error_message" } else { "tool_output" });
                // A result is JSON inside a string.
                let content = output
                    .as_str()
                    .and_then(|text| json::parse(text.as_bytes()).ok())
                    .unwrap_or(output);
                Stage::Result(
                    call(&mut payload)?,
                    ToolResult { text: json::readable(&content), content, failed },
                )
            }
            Moment::TurnEnd => Stage::TurnEnd { reply: String::new() },
        };
        let is_mcp =
            matches!(&stage, Stage::Result(call, _) if matches!(call.tool, Tool::Mcp { .. }));
        let mut event = payload.into_event(HOST, false, stage);
        event.abilities.replace_result = is_mcp && !failed;
        Ok(event)
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let advice = decision.to_agent.as_deref();
        let builder = Builder::new(None);
        let builder = match (occasion.moment, reply::refusal(&decision)) {
            (Moment::Call, Some(reason)) => builder
                .with("permission", "deny")
                .with("agent_message", reason)
                .with("user_message", reason),
            (Moment::Input, Some(reason)) => {
                builder.with("continue", false).with("user_message", reason)
            }
            (Moment::TurnEnd, Some(reason)) => {
                builder.with("followup_message", reply::continuation(reason))
            }
            (Moment::Result, Some(reason)) if occasion.replaceable_result().is_some() => builder
                .with(
                    "updated_mcp_tool_output",
                    json!({"content": [{"type": "text", "text": reason}]}),
                ),
            (Moment::Start | Moment::Result, _) => builder
                .with("updated_mcp_tool_output", occasion.replacement(&decision).cloned())
                .with("additional_context", advice),
            // A reply before a tool that has no `permission` counts as a refusal.
            (Moment::Input | Moment::Call | Moment::TurnEnd, None) => builder,
        };
        builder.finish(occasion.name)
    }

    /// Only a result can carry advice.
    fn carry_over(&self, event: &Event, decision: &mut Decision, notes: &dyn Notes) {
        let key = format!("advice {}", event.session.id);
        match &event.stage {
            Stage::Input { .. } | Stage::Call(_) => reply::keep_advice(decision, notes, &key),
            Stage::Result(_, result) if !result.failed => {
                reply::add_kept_advice(decision, notes, &key)
            }
            _ => {}
        }
    }

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let hooks = hooks(setup);
        Document::edit(plan, &hooks.path, hooks.syntax, |it| it.fill(&[], &json!({"version": 1})))?;
        hooks.add(plan)?;
        servers(setup).register(setup, plan, &json!({}))
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        hooks(setup).remove(plan)?;
        servers(setup).unregister(setup, plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        hooks(setup).examine(|_| Ok(Vec::new()))
    }
}

fn call(payload: &mut Payload) -> Result<ToolCall, DecodeError> {
    let mut call = payload.call(HOST)?;
    // The event does not name the server.
    if let Some(tool) = call.name.strip_prefix("MCP:") {
        call.tool = Tool::Mcp { server: String::new(), tool: tool.to_owned() };
    }
    Ok(call)
}

fn hooks(setup: &Setup) -> HookFile<'_> {
    let handler =
        json!({"command": line::hook(&setup.binary, HOST), "timeout": TIME_LIMIT.as_secs()});
    let usual = HookFile::new(HOST, setup, HOST.folder(setup).join("hooks.json"));
    HookFile { has_groups: false, handler, ..usual }
}

fn servers(setup: &Setup) -> JsonServers {
    JsonServers::new(HOST.folder(setup).join("mcp.json"), Syntax::TrailingCommas)
}
