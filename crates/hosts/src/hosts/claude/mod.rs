//! Claude Code.

mod events;
mod failures;
mod headless;
mod masking_mod;
mod transcript;

use std::path::PathBuf;

use handrail_core::{Decision, Event, ShellTraits};
use serde_json::json;

use crate::host::Adapter;
use crate::install::hooks::HookFile;
use crate::install::json::Syntax;
use crate::install::route::{Route, Setting, Wrapping};
use crate::install::servers::JsonServers;
use crate::install::{Diagnosis, Error, Examination, Plan, Setup};
use crate::profile::PLAIN_SHELL;
use crate::wire::{Mask, Occasion, Payload};
use crate::{DecodeError, Files, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Claude };

const PROFILE: Profile = Profile {
    name: "claude",
    title: "Claude Code",
    side_events: &[
        (events::BATCH, "keeps a secret in a failed call from the model if the mod does not run"),
        (headless::SESSION_END, "tells you why a run of `claude -p` was stopped"),
    ],
    asks: Some("in the terminal UI"),
    replaces: Replacing::Always,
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
    files: Files {
        folder: ".claude",
        moved_by: Some((FOLDER_VARIABLE, "")),
        installed: &["handrail", masking_mod::FOLDER],
        settings: &["settings*.json"],
        switches: &["disableAllHooks"],
        hook_variables: &[".claude/settings.json", ".claude/settings.local.json"],
        other_variables: &[".mcp.json"],
        ..Files::NONE
    },
    route: Some(ROUTE),
    transcripts: Some(transcript::FORMAT),
    ..Profile::USUAL
};

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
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
        let file = HOST.folder(setup).join("settings.json");
        vec![Setting::json(file, Syntax::Strict, &["env"], "CLAUDE_CODE_SHELL_PREFIX")]
    })
};

struct Claude;

impl Adapter for Claude {
    fn decode(&self, moment: Moment, payload: Payload) -> Result<Event, DecodeError> {
        events::decode(moment, payload)
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        events::encode(occasion, &decision)
    }

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        hooks(setup).add(plan)?;
        masking_mod::put(setup, plan)?;
        plan.note(Plan::missing_program_note(HOST));
        // Its servers inherit the whole environment, and it waits more than a day for a call.
        servers(setup).register(setup, plan, &json!({}))
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        hooks(setup).remove(plan)?;
        masking_mod::remove(setup, plan)?;
        servers(setup).unregister(setup, plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let Some(mut examination) = hooks(setup).examine(|_| Ok(obstacles(setup)))? else {
            return Ok(None);
        };
        masking_mod::examine(setup, &mut examination)?;
        Ok(Some(examination))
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

fn hooks(setup: &Setup) -> HookFile<'_> {
    let mut hooks = HookFile::new(HOST, setup, HOST.folder(setup).join("settings.json"));
    // With `args` no shell is started, so none can misread the path.
    hooks.handler["command"] = json!(setup.binary);
    hooks.handler["args"] = json!(["hook", HOST]);
    hooks.fails_closed = true;
    hooks
}

fn servers(setup: &Setup) -> JsonServers {
    let folder = setup.folder_from(FOLDER_VARIABLE).unwrap_or_else(|| setup.home.clone());
    JsonServers::new(folder.join(".claude.json"), Syntax::Strict)
}

fn obstacles(setup: &Setup) -> Vec<Diagnosis> {
    let project = setup.cwd.join(".claude");
    let managed = [PathBuf::from(MANAGED_SETTINGS)];
    let strongest_first = [
        managed[0].clone(),
        project.join("settings.local.json"),
        project.join("settings.json"),
        hooks(setup).path,
    ];
    let switches = [
        Diagnosis::of_switch("disableAllHooks", &strongest_first, Syntax::Strict),
        Diagnosis::of_switch("allowManagedHooksOnly", &managed, Syntax::Strict),
    ];
    switches.into_iter().flatten().collect()
}

/// A call is `PREAMBLE && eval 'COMMAND' [< /dev/null] && pwd -P >| FILE`.
fn evaluated_command(text: &str) -> Option<String> {
    let (_, call) = text.split_once("&& eval ")?;
    shell_words::split(call).ok()?.into_iter().next()
}
