//! Claude Code.

mod failures;
mod headless;
mod masking_mod;
mod replies;
mod transcript;

use std::env;
use std::path::PathBuf;

use handrail_core::{
    Consent, Decision, Event, HostFiles, ShellTraits, Stage, Tool, ToolCall, ToolResult,
};
use serde_json::{Value, json};

use crate::host::Adapter;
use crate::install::{
    Diagnosis, Error, Format, HookFile, IfMissing, Parts, Route, Servers, Setting, Setup, Syntax,
    Wrapping,
};
use crate::profile::PLAIN_SHELL;
use crate::wire::{Mask, Occasion, Payload, json};
use crate::{DecodeError, Host, Notes, Profile, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Claude };

const PROFILE: Profile = Profile {
    name: "claude",
    title: "Claude Code",
    side_events: &[failures::BATCH, headless::SESSION_END],
    machine_made: &[
        "<task-notification",
        "<system-reminder",
        "<teammate-message",
        "<cross-session-message",
        "<channel ",
        "Stop hook feedback:",
    ],
    asks: Some("in the terminal UI"),
    ends_turn: true,
    shell: ShellTraits {
        redirect_opens_stdin: true,
        git_editor_disabled: true,
        background_argument: Some("run_in_background: true"),
        timeout_argument: Some("timeout"),
        ..PLAIN_SHELL
    },
    tools: &[
        ("Bash", ToolKind::BASH),
        ("PowerShell", ToolKind::POWERSHELL),
        ("Monitor", ToolKind::BackgroundShell),
        ("Read", ToolKind::Read),
        ("Grep", ToolKind::Grep),
        ("Glob", ToolKind::List),
        ("Write", ToolKind::Write),
        ("Edit", ToolKind::Edit),
        ("MultiEdit", ToolKind::Edit),
        ("NotebookEdit", ToolKind::Edit),
        ("Agent", ToolKind::Agent),
        ("Task", ToolKind::Agent),
        ("TaskOutput", ToolKind::Job),
        ("TaskStop", ToolKind::Job),
        ("BashOutput", ToolKind::Job),
        ("KillShell", ToolKind::Job),
    ],
    files: HostFiles {
        folder: ".claude",
        moved_by: Some((FOLDER_VARIABLE, "")),
        installed: &["handrail", masking_mod::FOLDER],
        settings: &["settings*.json"],
        switches: &["disableAllHooks"],
        hook_variables: &[".claude/settings.json", ".claude/settings.local.json"],
        other_variables: &[".mcp.json"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    transcripts: Some(transcript::FORMAT),
    ..Profile::USUAL
};

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const SETTINGS: &str = "settings.json";
const MANAGED_SETTINGS: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

/// Hooks and MCP servers pass through the prefix too. Only a call ends by saving its folder.
const ROUTE: Route = Route {
    is_call: "[[ $handrail_text == *' && pwd -P >| '* ]]",
    frame: ("", " && pwd -P >| /dev/null"),
    unwrap: evaluated_command,
    ..Route::new(Wrapping::Prefix, |setup| {
        let format = Format::Nested(Syntax::Strict, &["env"]);
        vec![Setting { file: HOST.path(setup, SETTINGS), format, key: "CLAUDE_CODE_SHELL_PREFIX" }]
    })
};

struct Claude;

impl Adapter for Claude {
    fn parts(&self, setup: &Setup) -> Parts {
        let mut hooks = HookFile::new(HOST, setup, SETTINGS);
        // With `args` no shell is started, so none can misread the path.
        hooks.handler["command"] = json!(setup.binary);
        hooks.handler["args"] = json!(["hook", HOST]);
        hooks.if_missing = IfMissing::RefusesOnRequest;
        let folder = setup.folder_from(FOLDER_VARIABLE).unwrap_or_else(|| setup.home.clone());
        // Its servers inherit the whole environment, and it waits more than a day for a call.
        let servers = Servers::new(setup, folder.join(".claude.json"), Syntax::Strict, &json!({}));
        Parts::new(hooks).and(masking_mod::files(setup)).and(servers)
    }

    fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        let project = setup.cwd.join(".claude");
        let managed = [PathBuf::from(MANAGED_SETTINGS)];
        let strongest_first = [
            managed[0].clone(),
            project.join("settings.local.json"),
            project.join(SETTINGS),
            HOST.path(setup, SETTINGS),
        ];
        let switches = [
            Diagnosis::of_switch("disableAllHooks", &strongest_first, Syntax::Strict),
            Diagnosis::of_switch("allowManagedHooksOnly", &managed, Syntax::Strict),
        ];
        Ok(switches.into_iter().flatten().collect())
    }

    /// `ExitWorktree` can remove the work tree that the agent is in, with all that is not committed.
    /// It is judged as the command that does the same.
    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        let mut call = payload.call()?;
        if call.name == "ExitWorktree"
            && call.arguments["action"] == "remove"
            && call.arguments["discard_changes"] == true
        {
            let arguments = json!({"command": "git worktree remove --force ."});
            call.tool = HOST.tool_call(None, "Bash".into(), arguments, payload.cwd()).tool;
        }
        Ok(call)
    }

    fn result(&self, call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let content = payload.take_response();
        Ok(ToolResult { text: readable(call, &content), content, failed: payload.is_failure() })
    }

    fn amend(&self, event: &mut Event, payload: &Payload) {
        match &mut event.stage {
            Stage::Input { from_person, .. } => {
                *from_person &= matches!(payload["source"].as_str(), None | Some("user" | "sdk"))
            }
            // Headless, and in the mode that never asks, a question is a refusal that nobody can lift.
            Stage::Call(_) if payload["permission_mode"] != "dontAsk" && is_attended() => {
                event.abilities.consent = Consent::Askable
            }
            _ => {}
        }
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        replies::encode(occasion, &decision)
    }

    fn carry_over(&self, event: &Event, decision: &mut Decision, notes: &dyn Notes) {
        failures::carry_over(event, decision, notes);
        headless::carry_over(event, decision, notes);
    }

    fn follow_up(&self, payload: &Payload, notes: &dyn Notes, _mask: Mask<'_>) -> Reply {
        if payload.event_name() == Some(headless::SESSION_END) {
            headless::follow_up(payload, notes)
        } else {
            failures::follow_up(payload, notes)
        }
    }
}

/// Whether the host that started this process is showing its terminal UI.
fn is_attended() -> bool {
    env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "1")
}

fn readable(call: &ToolCall, response: &Value) -> String {
    match &call.tool {
        Tool::Shell(_) if response.get("stdout").is_some() => {
            let streams = ["stdout", "stderr"].map(|stream| response[stream].as_str());
            streams.into_iter().flatten().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")
        }
        Tool::Read { .. } if response.is_object() => json::readable(&response["file"]["content"]),
        // The response repeats the whole file, but the model is only told that it was written.
        Tool::Write(_) | Tool::Edit(_) if response.is_object() => String::new(),
        _ => json::readable(response),
    }
}

/// A call is `PREAMBLE && eval 'COMMAND' [< /dev/null] && pwd -P >| FILE`.
fn evaluated_command(text: &str) -> Option<String> {
    let (_, call) = text.split_once("&& eval ")?;
    shell_words::split(call).ok()?.into_iter().next()
}
