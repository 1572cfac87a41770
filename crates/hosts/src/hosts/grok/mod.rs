//! Grok Build. It is never told `ask`, which `--always-approve` approves unseen.

mod byte_lists;

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use handrail_core::{
    Decision, Event, HostFiles, Kind, ShellTraits, Stage, Tool, ToolCall, ToolResult,
};
use handrail_guard::text::{escaped, one_line};
use serde_json::Value;

use self::byte_lists::BYTES;
use crate::host::Adapter;
use crate::install::{
    Diagnosis, Error, Format, HookFile, Parts, Route, Servers, Setting, Setup, Syntax, Wrapping,
};
use crate::profile::{Fields, PLAIN_SHELL};
use crate::wire::{Builder, Occasion, Payload, json, reply};
use crate::{DecodeError, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Grok };

const CONFIG: &str = "config.toml";
/// How many characters of the reason for refusing a call reach the model.
const MAX_REASON: usize = 256;

const PROFILE: Profile = Profile {
    name: "grok",
    title: "Grok Build",
    fields: Fields { reply: "lastAssistantMessage", ..Fields::USUAL },
    machine_made: &["<system-reminder"],
    loads_hooks_of: &["claude", "cursor"],
    replaces: Replacing::ExceptToolErrors,
    shell: ShellTraits {
        git_editor_disabled: true,
        pager_disabled: true,
        // Its `timeout` ends nothing: the command goes on in the background.
        background_argument: Some("background: true"),
        ..PLAIN_SHELL
    },
    tools: &[
        ("run_terminal_command", ToolKind::NATIVE_SHELL),
        ("monitor", ToolKind::BackgroundShell),
        ("read_file", ToolKind::Read),
        ("grep", ToolKind::Grep),
        ("list_dir", ToolKind::List),
        ("write", ToolKind::Write),
        ("search_replace", ToolKind::Edit),
        ("spawn_subagent", ToolKind::Agent),
        ("get_command_or_subagent_output", ToolKind::Job),
        ("kill_command_or_subagent", ToolKind::Job),
    ],
    split_mcp_name: |name| name.split_once("__"),
    files: HostFiles {
        folder: ".grok",
        moved_by: Some(("GROK_HOME", "")),
        installed: &["handrail", "hooks/handrail.json", "disabled-hooks"],
        settings: &["config.toml"],
        switches: &["compat.claude"],
        hook_variables: &[".claude/settings.json", ".claude/settings.local.json"],
        other_variables: &[".grok/config.toml"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// It also starts bash to capture the user's settings. Only a call's preamble has this variable.
const ROUTE: Route = Route {
    is_call: "[[ $BASH_EXECUTION_STRING == *__grok_user_cmd=* ]]",
    frame: ("__grok_user_cmd=; ", ""),
    limit: |setup| {
        let is_zsh = setup.variable("SHELL").is_some_and(|shell| Path::new(shell).ends_with("zsh"));
        is_zsh.then(|| "Grok Build runs commands in your zsh, which it cannot be made to wrap. Start it with `SHELL=/bin/bash`.".into())
    },
    ..Route::new(Wrapping::BashEnvWithPreamble, |setup| {
        let format = Format::Nested(Syntax::Toml, &["shell_environment_policy", "set"]);
        vec![Setting { file: HOST.path(setup, CONFIG), format, key: "BASH_ENV" }]
    })
};

struct Grok;

impl Adapter for Grok {
    fn parts(&self, setup: &Setup) -> Parts {
        let hooks = HookFile { is_ours: true, ..HookFile::new(HOST, setup, "hooks/handrail.json") };
        Parts::new(hooks).and(Servers::in_toml(setup, HOST.path(setup, CONFIG)))
    }

    fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        let list = HOST.path(setup, "disabled-hooks");
        if !fs::read_to_string(&list).is_ok_and(|names| names.contains("handrail")) {
            return Ok(Vec::new());
        }
        let problem = format!("{} turns a hook of Handrail off.", list.display());
        Ok(vec![Diagnosis::new(problem, "Turn it on again with `/hooks`.")])
    }

    /// VS Code has the same field, but writes the names in it as Claude Code does.
    fn is_sender(&self, payload: &Payload) -> bool {
        payload["hookEventName"].as_str().is_some_and(|name| name.starts_with(char::is_lowercase))
    }

    fn prepare<'a>(&self, event: &'a [u8]) -> Cow<'a, [u8]> {
        byte_lists::into_texts(event)
    }

    fn normalise(&self, payload: &mut Payload) {
        // Earlier builds send only their own spellings, with names such as `pre_tool_use`.
        let own_name = payload["hookEventName"].as_str().unwrap_or_default().replace('_', "");
        if let Some(name) = HOST.hook_events().find(|name| name.eq_ignore_ascii_case(&own_name)) {
            payload.rename_event(name);
        }
        payload.alias("hook_event_name", "hookEventName");
        payload.alias("session_id", "sessionId");
        payload.alias("agent_id", "subagentType");
        payload.alias("tool_name", "toolName");
        payload.alias("tool_input", "toolInput");
        payload.alias("tool_use_id", "toolUseId");
        payload.alias("tool_response", "toolResult");
        // One more stop comes as the program exits, when no turn can go on.
        if payload["reason"] == "shutdown" {
            payload.rename_event("SessionEnd");
        }
    }

    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        if payload["toolInputTruncated"] == true
            && payload.event_name() == HOST.hook_event(Moment::Call)
        {
            return Err(DecodeError::Cut);
        }
        let mut call = payload.call()?;
        // The arguments are those of `use_tool`, through which every MCP call is made.
        if matches!(call.tool, Tool::Mcp { .. })
            && let Some(inner) = call.arguments.get_mut("tool_input")
        {
            call.arguments = inner.take();
        }
        Ok(call)
    }

    fn result(&self, _call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let content = payload.take_response();
        let shown = [
            "/output_for_prompt",
            "/stdout/$bytes",
            "/FileContent/content",
            "/output/OkayOutput",
            "/output",
        ];
        let text =
            json::readable(shown.iter().find_map(|path| content.pointer(path)).unwrap_or(&content));
        let has_failed = content["type"] == "Bash" && content["exit_code"] != 0;
        Ok(ToolResult { content, text, failed: payload.is_failure() || has_failed })
    }

    fn amend(&self, event: &mut Event, payload: &Payload) {
        event.abilities.attaches_unmasked = true;
        if let Stage::Result(call, result) = &event.stage {
            // A result that was too long comes as a cut text, and only an MCP tool's may be replaced by one.
            let has_shape = result.content.is_object() || matches!(call.tool, Tool::Mcp { .. });
            event.abilities.replace_result = has_shape && !payload.is_failure();
        }
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let builder = Builder::new(reply::notice(&decision));
        let builder = match (occasion.moment, reply::refusal(&decision)) {
            (Moment::Call, Some(reason)) => {
                builder.with_permission("deny", &shortened(reason, &decision))
            }
            (Moment::Result, Some(reason)) => match occasion.replaceable_result() {
                Some((call, result)) => builder
                    .with_specific("updatedToolOutput", withheld(call, &result.content, reason)),
                None => builder.with_context(Some(reason)),
            },
            (Moment::Result, None) => {
                let masked = occasion.replacement(&decision).cloned().map(byte_lists::restored);
                builder.with_specific("updatedToolOutput", masked).usual(Moment::Result, &decision)
            }
            (Moment::Start, _) | (Moment::Input, None) => builder,
            _ => builder.usual(occasion.moment, &decision),
        };
        builder.finish(occasion.name)
    }

    /// Advice given with a message is dropped, so it comes with the next call.
    fn carry_over(&self, event: &Event, decision: &mut Decision, notes: &dyn Notes) {
        let key = format!("input {}", event.session.id);
        match event.stage {
            Stage::Input { .. } => reply::keep_advice(decision, notes, &key),
            Stage::Call(_) => reply::add_kept_advice(decision, notes, &key),
            _ => {}
        }
    }
}

/// The `reason` of `decision` in the space that the host gives it. The rule and the way to approve the
/// call are kept whole, and the cause and the advice share the rest.
fn shortened(reason: &str, decision: &Decision) -> String {
    let length = |text: &str| text.chars().count();
    let finding = match decision.findings.first() {
        Some(finding) if length(reason) > MAX_REASON => finding,
        _ => return reason.to_owned(),
    };
    let opening = match &decision.code {
        Some(code) => {
            format!("Handrail held this: only the user may run `handrail approve {code}`.")
        }
        None => "Handrail refused this (see `handrail why`).".to_owned(),
    };
    let head = format!("{opening} Rule: {}", finding.rule);
    let why = format!("Why: {}", escaped(&finding.why));
    let instead = match finding.kind {
        _ if finding.instead.is_empty() => String::new(),
        Kind::Error => format!("To mend it: {}", escaped(&finding.instead)),
        _ => format!("Instead: {}", escaped(&finding.instead)),
    };
    // Each of the two takes a line break, and a mark if it is cut.
    let room = MAX_REASON.saturating_sub(length(&head) + 2 * length("\n…"));
    let why = one_line(&why, room.saturating_sub(length(&instead)).max(room * 2 / 5));
    let instead = one_line(&instead, room.saturating_sub(length(&why)));
    format!("{head}\n{why}\n{instead}")
}

/// `message` in the shape of `content`. On a mismatch the host passes the original on.
fn withheld(call: &ToolCall, content: &Value, message: &str) -> Value {
    const TEXTS: [&str; 7] = [
        BYTES,
        "content",
        "content_concise",
        "output",
        "output_for_prompt",
        "tool_output_for_prompt",
        "tool_output_for_prompt_concise",
    ];
    if matches!(call.tool, Tool::Mcp { .. }) {
        return message.into();
    }
    byte_lists::restored(reply::emptied(content, &TEXTS, message))
}
