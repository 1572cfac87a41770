//! Grok Build. It is never told `ask`, which `--always-approve` approves unseen.

mod byte_lists;

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use handrail_core::{Decision, Event, ShellTraits, Stage, Tool, ToolCall, ToolResult};
use serde_json::{Value, json};

use self::byte_lists::BYTES;
use crate::host::Adapter;
use crate::install::hooks::HookFile;
use crate::install::route::{Route, Setting, Wrapping};
use crate::install::servers::TomlServers;
use crate::install::{Diagnosis, Error, Examination, Plan, Setup};
use crate::profile::PLAIN_SHELL;
use crate::wire::reply::{self, Builder};
use crate::wire::{Occasion, Payload, json};
use crate::{DecodeError, Files, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Grok };

/// How many characters of the reason for refusing a call reach the model.
const MAX_REASON: usize = 256;

const PROFILE: Profile = Profile {
    name: "grok",
    title: "Grok Build",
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
    files: Files {
        folder: ".grok",
        moved_by: Some(("GROK_HOME", "")),
        installed: &["handrail", "hooks/handrail.json", "disabled-hooks"],
        settings: &["config.toml"],
        switches: &["compat.claude"],
        other_variables: &[".grok/config.toml"],
        ..Files::NONE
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
        vec![Setting::toml(config(setup), &["shell_environment_policy", "set"], "BASH_ENV")]
    })
};

struct Grok;

impl Adapter for Grok {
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

    fn decode(&self, moment: Moment, mut payload: Payload) -> Result<Event, DecodeError> {
        let is_error = payload.is_failure();
        let mut is_replaceable = !is_error;
        let stage = match moment {
            Moment::Start => Stage::Start,
            Moment::Input => payload.input(&["<system-reminder"])?,
            Moment::Call if payload["toolInputTruncated"] == true => return Err(DecodeError::Cut),
            Moment::Call => Stage::Call(call(&mut payload)?),
            Moment::Result => {
                let call = call(&mut payload)?;
                let content = payload.take(if is_error { "error" } else { "tool_response" });
                // A result that was too long comes as a cut text, and only an MCP tool's may be replaced by one.
                is_replaceable &= content.is_object() || matches!(call.tool, Tool::Mcp { .. });
                Stage::Result(call, result(content, is_error))
            }
            Moment::TurnEnd => payload.turn_end("lastAssistantMessage"),
        };
        let mut event = payload.into_event(HOST, false, stage);
        event.abilities.replace_result = is_replaceable;
        event.abilities.attaches_unmasked = true;
        Ok(event)
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let builder = Builder::new(reply::notice(&decision));
        let builder = match (occasion.moment, reply::refusal(&decision)) {
            (Moment::Call, Some(reason)) => builder.with_permission("deny", &shortened(reason)),
            (Moment::Input, Some(reason)) => builder.refusing("block", reason),
            (Moment::TurnEnd, Some(reason)) => {
                builder.refusing("block", &reply::continuation(reason))
            }
            (Moment::Result, Some(reason)) => match occasion.replaceable_result() {
                Some((call, result)) => builder
                    .with_specific("updatedToolOutput", withheld(call, &result.content, reason)),
                None => builder.with_context(Some(reason)),
            },
            (Moment::Call | Moment::Result, None) => builder
                .with_specific(
                    "updatedToolOutput",
                    occasion.replacement(&decision).cloned().map(byte_lists::restored),
                )
                .with_context(decision.to_agent.as_deref()),
            (Moment::Start, _) | (Moment::Input | Moment::TurnEnd, None) => builder,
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

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        hooks(setup).put(plan, json!({}))?;
        TomlServers(&config(setup)).register(setup, plan, |_| Ok(()))
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        plan.remove(&hooks(setup).path)?;
        TomlServers(&config(setup)).unregister(setup, plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let list = HOST.folder(setup).join("disabled-hooks");
        let is_disabled = fs::read_to_string(&list).is_ok_and(|names| names.contains("handrail"));
        let problem = format!("{} turns a hook of Handrail off.", list.display());
        let problem =
            is_disabled.then(|| Diagnosis::new(problem, "Turn it on again with `/hooks`."));
        hooks(setup).examine(|_| Ok(Vec::from_iter(problem)))
    }
}

fn config(setup: &Setup) -> PathBuf {
    HOST.folder(setup).join("config.toml")
}

fn hooks(setup: &Setup) -> HookFile<'_> {
    HookFile::new(HOST, setup, HOST.folder(setup).join("hooks/handrail.json"))
}

/// A refusal in the space that the host gives it. The rule and the way to approve the call are kept
/// whole, and the cause and the advice share the rest.
fn shortened(reason: &str) -> String {
    let line = |label: &str| reason.lines().find(|line| line.starts_with(label));
    let (Some(why), Some(instead), Some(rule)) = (line("Why: "), line("Instead: "), line("Rule: "))
    else {
        return reason.to_owned();
    };
    let head = match reason.split('`').find(|part| part.starts_with("handrail approve ")) {
        Some(approval) => format!("Handrail held this: only the user may run `{approval}`. {rule}"),
        None => format!("Handrail refused this (see `handrail why`). {rule}"),
    };
    let length = |text: &str| text.chars().count();
    let room = MAX_REASON.saturating_sub(length(&head) + "\n\n".len());
    let why = cut(why, room.saturating_sub(length(instead)).max(room * 2 / 5));
    let instead = cut(instead, room.saturating_sub(length(&why)));
    format!("{head}\n{why}\n{instead}")
}

fn cut(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

fn call(payload: &mut Payload) -> Result<ToolCall, DecodeError> {
    let mut call = payload.call(HOST)?;
    if let Some((server, tool)) = call.name.split_once("__") {
        call.tool = Tool::Mcp { server: server.to_owned(), tool: tool.to_owned() };
        // The arguments are those of `use_tool`, through which every MCP call is made.
        if let Some(inner) = call.arguments.get_mut("tool_input") {
            call.arguments = inner.take();
        }
    }
    Ok(call)
}

fn result(content: Value, is_error: bool) -> ToolResult {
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
    ToolResult { content, text, failed: is_error || has_failed }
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
