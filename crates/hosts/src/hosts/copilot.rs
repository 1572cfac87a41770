//! GitHub Copilot: the CLI, and the agents of VS Code, which load the same folder of hooks.
//!
//! VS Code's local agent has tools of its own and cannot replace a result. No event tells a
//! terminal UI from a headless run, in which a question is a refusal that nobody can lift.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::thread;
use std::time::Duration;

use handrail_core::{
    Decision, Event, HostFiles, ShellTraits, Stage, Stdin, Tool, ToolCall, ToolResult,
};
use serde_json::{Value, json};

use crate::host::Adapter;
use crate::install::{
    CALL_LIMIT, Diagnosis, Error, HookFile, IfMissing, Parts, Route, Servers, Setup, Syntax,
};
use crate::profile::{FAILURE, PLAIN_SHELL};
use crate::wire::{Builder, Occasion, Payload, json, reply};
use crate::{DecodeError, Host, Moment, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Copilot };

const VS_CODE_SHELL: &str = "run_in_terminal";

/// How much of the end of a session file is searched for the last reply.
const TAIL_BYTES: u64 = 256 << 10;
/// The CLI writes that file about a tenth of a second late.
const TRANSCRIPT_PAUSE: Duration = Duration::from_millis(25);
const TRANSCRIPT_TRIES: usize = 40;

const PROFILE: Profile = Profile {
    name: "copilot",
    title: "Copilot CLI",
    machine_made: &["<system_notification"],
    loads_hooks_of: &["claude"],
    replaces: Replacing::ExceptToolErrors,
    shell: ShellTraits { background_argument: Some(r#"mode: "async""#), ..PLAIN_SHELL },
    tools: &[
        ("Bash", ToolKind::NATIVE_SHELL),
        ("powershell", ToolKind::POWERSHELL),
        ("Read", ToolKind::Read),
        ("Grep", ToolKind::Grep),
        ("Glob", ToolKind::List),
        ("Write", ToolKind::Write),
        ("Edit", ToolKind::Edit),
        ("apply_patch", ToolKind::Patch),
        ("Agent", ToolKind::Agent),
        ("list_bash", ToolKind::Job),
        ("read_bash", ToolKind::Job),
        ("stop_bash", ToolKind::Job),
        // Those of VS Code.
        (VS_CODE_SHELL, ToolKind::NATIVE_SHELL),
        ("read_file", ToolKind::Read),
        ("grep_search", ToolKind::Grep),
        ("file_search", ToolKind::List),
        ("list_dir", ToolKind::List),
        ("create_file", ToolKind::Write),
        ("replace_string_in_file", ToolKind::Edit),
        ("multi_replace_string_in_file", ToolKind::Edit),
        ("insert_edit_into_file", ToolKind::Edit),
        ("runSubagent", ToolKind::Agent),
        ("get_terminal_output", ToolKind::Job),
    ],
    // No tool of the host's own has a dash in its name.
    split_mcp_name: |name| name.split_once('-'),
    files: HostFiles {
        folder: ".copilot",
        moved_by: Some(("COPILOT_HOME", "")),
        installed: &["handrail", "hooks/handrail.json"],
        settings: &["config.json", "settings.json"],
        switches: &["disableAllHooks"],
        other_variables: &[".github/mcp.json", ".vscode/mcp.json"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// No setting gives its shell a variable, and it drops `BASH_ENV` unless it is told to keep it.
const ROUTE: Route =
    Route { launcher: Some("copilot --bash-env"), ..Route::inherited("COPILOT_AGENT_SESSION_ID") };

struct Copilot;

impl Adapter for Copilot {
    fn parts(&self, setup: &Setup) -> Parts {
        let mut hooks = HookFile::new(HOST, setup, "hooks/handrail.json");
        hooks.is_ours = true;
        hooks.header = json!({"version": 1});
        hooks.if_missing = IfMissing::Refuses;
        let extra = json!({"type": "local", "tools": ["*"], "timeout": CALL_LIMIT.as_millis()});
        let file = HOST.path(setup, "mcp-config.json");
        Parts::new(hooks).and(Servers::new(setup, file, Syntax::Strict, &extra))
    }

    fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        let strongest_first = [
            setup.cwd.join(".github/copilot/settings.local.json"),
            setup.cwd.join(".github/copilot/settings.json"),
            HOST.path(setup, "settings.json"),
            HOST.path(setup, "config.json"),
        ];
        let switch =
            Diagnosis::of_switch("disableAllHooks", &strongest_first, Syntax::TrailingCommas);
        Ok(Vec::from_iter(switch))
    }

    /// Claude Code sends no time, and the other hosts that do send a permission mode.
    fn is_sender(&self, payload: &Payload) -> bool {
        payload["timestamp"].is_string() && payload["permission_mode"].is_null()
    }

    /// Earlier builds of VS Code spell two fields their own way.
    fn normalise(&self, payload: &mut Payload) {
        payload.alias("hook_event_name", "hookEventName");
        payload.alias("session_id", "sessionId");
    }

    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        let mut call = payload.call()?;
        if call.name == VS_CODE_SHELL
            && let Tool::Shell(shell) = &mut call.tool
        {
            shell.traits.stdin = Stdin::Pty;
            shell.background |= call.arguments["isBackground"] == true;
            if call.arguments.get("isBackground").is_some() {
                shell.traits.background_argument = Some("isBackground: true");
            }
        }
        Ok(call)
    }

    fn result(&self, _call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let content = match payload.get_mut("tool_result.text_result_for_llm") {
            Some(text) => text.take(),
            None => payload.take_response(),
        };
        // A command's output ends in `<shellId: 2 completed with exit code 3>`, with a new id each time.
        let whole = json::readable(&content);
        let (text, status) = whole.rsplit_once("\n<shellId: ").unwrap_or((&whole, ""));
        let exit_code = status.split_once("exit code ").map(|(_, code)| code.trim_end_matches('>'));
        let failed = payload.is_failure() || exit_code.is_some_and(|code| code != "0");
        Ok(ToolResult { content, text: text.to_owned(), failed })
    }

    fn amend(&self, event: &mut Event, payload: &Payload) {
        event.abilities.replace_result = payload["tool_result"].is_object();
        if let Some(parent) = payload.text("parent_agent_id") {
            event.session.parent = Some(parent);
            event.session.agent = None;
        }
        if let Stage::TurnEnd { reply } = &mut event.stage {
            *reply = last_reply(payload).unwrap_or_default();
        }
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let advice = decision.to_agent.as_deref();
        let builder = Builder::new(reply::notice(&decision));
        // The CLI reads these fields at the top, and VS Code in `hookSpecificOutput`.
        let with_context =
            |builder: Builder, text| builder.with("additionalContext", text).with_context(text);
        let builder = match (occasion.moment, reply::refusal(&decision)) {
            (Moment::Result, Some(reason)) if occasion.name == FAILURE => {
                with_context(builder, Some(reason))
            }
            (Moment::TurnEnd, Some(reason)) => {
                let reason = reply::continuation(reason);
                builder
                    .refusing("block", &reason)
                    .with_specific("decision", "block")
                    .with_specific("reason", reason)
            }
            (Moment::Result, None) => {
                let masked = occasion.replacement(&decision);
                let result =
                    masked.map(|text| json!({"resultType": "success", "textResultForLlm": text}));
                with_context(builder.with("modifiedResult", result), advice)
            }
            (Moment::Start, _) | (Moment::Input, None) => with_context(builder, advice),
            _ => builder.usual(occasion.moment, &decision),
        };
        builder.finish(occasion.name)
    }
}

/// The event at a stop does not hold the agent's reply. The session file does, once the CLI has
/// written it up to the time of the event.
fn last_reply(payload: &Payload) -> Option<String> {
    let path = payload["transcript_path"].as_str()?;
    let is_current = |lines: &[Value]| {
        lines.last().is_some_and(|line| line["timestamp"].as_str() >= payload["timestamp"].as_str())
    };
    let mut lines = last_lines(path).unwrap_or_default();
    for _ in 0..TRANSCRIPT_TRIES {
        // Only the CLI gives a reason.
        if is_current(&lines) || payload["stop_reason"].is_null() {
            break;
        }
        thread::sleep(TRANSCRIPT_PAUSE);
        lines = last_lines(path).unwrap_or_default();
    }
    let message = lines.iter().rfind(|line| line["type"] == "assistant.message")?;
    message["data"]["content"].as_str().map(str::to_owned)
}

fn last_lines(path: &str) -> io::Result<Vec<Value>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail.split(|byte| *byte == b'\n').filter_map(|line| json::parse(line).ok()).collect())
}
