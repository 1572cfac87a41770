//! Cursor, from its documentation: it needs an account, so no test runs it.
//!
//! It is never told `ask`, which it does not enforce before a tool. The hooks do not set
//! `failClosed`, under which it would refuse every call that is not answered with "allow".

use handrail_core::{Decision, Event, HostFiles, ShellTraits, Stage, ToolCall, ToolResult};
use serde_json::json;

use crate::host::Adapter;
use crate::install::{HookFile, Layout, Parts, Servers, Setup, Syntax};
use crate::profile::PLAIN_SHELL;
use crate::wire::{Builder, Occasion, Payload, json, reply};
use crate::{DecodeError, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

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
    // The name does not hold the server.
    split_mcp_name: |name| Some(("", name.strip_prefix("MCP:")?)),
    files: HostFiles {
        folder: ".cursor",
        settings: &["hooks.json"],
        other_variables: &[".cursor/mcp.json"],
        ..HostFiles::NONE
    },
    ..Profile::USUAL
};

struct Cursor;

impl Adapter for Cursor {
    fn parts(&self, setup: &Setup) -> Parts {
        let mut hooks = HookFile::new(HOST, setup, "hooks.json");
        hooks.header = json!({"version": 1});
        hooks.layout = Layout::ByEvent;
        hooks.handler =
            json!({"command": hooks.handler["command"], "timeout": hooks.handler["timeout"]});
        let file = HOST.path(setup, "mcp.json");
        Parts::new(hooks).and(Servers::new(setup, file, Syntax::TrailingCommas, &json!({})))
    }

    fn is_sender(&self, payload: &Payload) -> bool {
        payload["cursor_version"].is_string() || payload["workspace_roots"].is_array()
    }

    fn normalise(&self, payload: &mut Payload) {
        if let Some(id) = payload.text("conversation_id") {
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

    fn result(&self, _call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let failed = payload.event_name() == Some(FAILURE);
        let output = payload.take(if failed { "error_message" } else { "tool_output" });
        // A result is JSON inside a string.
        let parsed = output.as_str().and_then(|text| json::parse(text.as_bytes()).ok());
        let content = parsed.unwrap_or(output);
        Ok(ToolResult { text: json::readable(&content), content, failed })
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
            (Moment::Result, Some(reason)) if occasion.replaceable_result().is_some() => {
                let output = json!({"content": [{"type": "text", "text": reason}]});
                builder.with("updated_mcp_tool_output", output)
            }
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
}
