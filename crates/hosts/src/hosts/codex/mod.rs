//! Codex. It runs the call on any reply that it does not accept, `ask` and `continue` among them.

mod transcript;
mod trust;

use std::path::PathBuf;

use handrail_core::{Decision, HostFiles, ShellTraits, Tool, ToolCall, ToolResult};

use self::trust::TrustedHooks;
use crate::host::Adapter;
use crate::install::{
    Diagnosis, Error, Format, HookFile, IfMissing, Parts, Route, Servers, Setting, Setup, Syntax,
    Wrapping,
};
use crate::profile::PLAIN_SHELL;
use crate::wire::{Builder, Occasion, Payload, json, reply};
use crate::{DecodeError, Host, Moment, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Codex };

const PROFILE: Profile = Profile {
    name: "codex",
    title: "Codex",
    events: &[
        ("SessionStart", Moment::Start),
        ("UserPromptSubmit", Moment::Input),
        ("PreToolUse", Moment::Call),
        ("PostToolUse", Moment::Result),
        ("Stop", Moment::TurnEnd),
    ],
    machine_made: &[
        "<hook_prompt",
        "<subagent_notification",
        "<turn_aborted",
        "<environment_context",
        "<codex_internal_context",
        "# AGENTS.md instructions",
    ],
    replaces: Replacing::AsError,
    shell: ShellTraits { pager_disabled: true, returns_while_running: true, ..PLAIN_SHELL },
    tools: &[
        ("Bash", ToolKind::NATIVE_SHELL),
        ("view_image", ToolKind::Read),
        ("apply_patch", ToolKind::Patch),
        ("spawn_agent", ToolKind::Agent),
        ("wait_agent", ToolKind::Job),
        ("list_agents", ToolKind::Job),
        ("close_agent", ToolKind::Job),
    ],
    files: HostFiles {
        folder: ".codex",
        moved_by: Some((FOLDER_VARIABLE, "")),
        installed: &["handrail"],
        settings: &["hooks.json", "config.toml"],
        marks: &["hooks.state"],
        switches: &["hooks = false", "hooks=false"],
        other_variables: &[".codex/config.toml"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    transcripts: Some(transcript::FORMAT),
    ..Profile::USUAL
};

const FOLDER_VARIABLE: &str = "CODEX_HOME";
const HOOKS: &str = "hooks.json";

/// When the user's shell is not bash, a bash that a command starts is the first to read the script.
const ROUTE: Route = Route {
    callers: &["codex", "bwrap"],
    ..Route::new(Wrapping::BashEnv, |setup| {
        let format = Format::Nested(Syntax::Toml, &["shell_environment_policy", "set"]);
        vec![Setting { file: config(setup), format, key: "BASH_ENV" }]
    })
};

struct Codex;

impl Adapter for Codex {
    fn parts(&self, setup: &Setup) -> Parts {
        let mut servers = Servers::in_toml(setup, config(setup));
        // A server gets only a short list of variables, and those that its entry names.
        servers.variables_key = Some("env_vars");
        Parts::new(hooks(setup)).and(servers)
    }

    fn notes(&self, setup: &Setup) -> Result<Vec<String>, Error> {
        let note = "Codex asks before each remote call, and `codex exec` cancels it. To leave the asking to Handrail, set `default_tools_approval_mode = \"approve\"` under [mcp_servers.handrail].";
        Ok(if setup.adds_server { vec![note.into()] } else { Vec::new() })
    }

    fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        hooks(setup).obstacles(setup)
    }

    fn result(&self, call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let content = payload.take("tool_response");
        let mut text = json::readable(&content);
        if matches!(call.tool, Tool::Edit(_)) {
            text = without_heading(&text).to_owned();
        }
        // A command's exit code is not passed on.
        Ok(ToolResult { failed: content["isError"] == true, content, text })
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let builder = Builder::new(reply::notice(&decision));
        let builder = match (occasion.moment, reply::refusal(&decision), &decision.replacement) {
            (Moment::TurnEnd, Some(reason), _) => builder.refusing("block", reason),
            // The only replacement that code mode honours too.
            (Moment::Result, None, Some(masked)) => {
                let result = masked.get("structuredContent").filter(|data| !data.is_null());
                let result = result.map_or_else(|| json::readable(masked), ToString::to_string);
                builder.refusing("block", &reply::masked_as_error(&result, &decision))
            }
            _ => builder.usual(occasion.moment, &decision),
        };
        builder.finish(occasion.name)
    }
}

/// A result without its heading, whose times would make equal results differ.
fn without_heading(result: &str) -> &str {
    result.split_once("\nOutput:\n").map_or(result, |(_, text)| text)
}

/// Codex files its trust under the path of hooks.json. If the variable names the folder, that path
/// has its links resolved, and on Windows it has no `\\?\` in front.
fn folder(setup: &Setup) -> PathBuf {
    match setup.folder_from(FOLDER_VARIABLE) {
        Some(named) => dunce::canonicalize(&named).unwrap_or(named),
        None => HOST.folder(setup),
    }
}

fn config(setup: &Setup) -> PathBuf {
    folder(setup).join("config.toml")
}

fn hooks(setup: &Setup) -> TrustedHooks {
    let usual = HookFile::new(HOST, setup, HOOKS);
    let path = folder(setup).join(HOOKS);
    let file = HookFile { path, if_missing: IfMissing::RefusesOnRequest, ..usual };
    TrustedHooks { file, config: config(setup) }
}
