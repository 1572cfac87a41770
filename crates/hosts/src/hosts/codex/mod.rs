//! Codex.

mod events;
mod transcript;
mod trust;

use std::path::{Path, PathBuf};

use handrail_core::{Decision, Event, ShellTraits};
use toml_edit::{Array, Item, TableLike, value};

use self::trust::Trust;
use crate::host::Adapter;
use crate::install::hooks::{Handler, HookFile};
use crate::install::json::{Document, Syntax};
use crate::install::route::{Route, Setting, Wrapping};
use crate::install::servers::TomlServers;
use crate::install::{Diagnosis, Error, Examination, Flaw, Plan, Setup, file, toml};
use crate::profile::PLAIN_SHELL;
use crate::wire::{Occasion, Payload};
use crate::{DecodeError, Files, Host, Moment, Profile, Replacing, Reply, ToolKind};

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
    files: Files {
        folder: ".codex",
        moved_by: Some((FOLDER_VARIABLE, "")),
        installed: &["handrail"],
        settings: &["hooks.json", "config.toml"],
        marks: &["hooks.state"],
        switches: &["hooks = false", "hooks=false"],
        other_variables: &[".codex/config.toml"],
        ..Files::NONE
    },
    route: Some(ROUTE),
    transcripts: Some(transcript::FORMAT),
    ..Profile::USUAL
};

const FOLDER_VARIABLE: &str = "CODEX_HOME";
/// Any other key at the top of hooks.json makes Codex drop the whole file.
const TOP_LEVEL_KEYS: [&str; 2] = ["description", "hooks"];

/// When the user's shell is not bash, a bash that a command starts is the first to read the script.
const ROUTE: Route = Route {
    callers: &["codex", "bwrap"],
    ..Route::new(Wrapping::BashEnv, |setup| {
        vec![Setting::toml(config(setup), &["shell_environment_policy", "set"], "BASH_ENV")]
    })
};

struct Codex;

impl Adapter for Codex {
    fn decode(&self, moment: Moment, payload: Payload) -> Result<Event, DecodeError> {
        events::decode(moment, payload)
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        events::encode(occasion, &decision)
    }

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let hooks = hooks(setup);
        let handlers = hooks.add(plan)?;
        check_hooks_file(&hooks.path)?;
        toml::edit(plan, &config(setup), |config| Trust(&hooks.path).grant(config, &handlers))?;
        plan.note("Codex skips hooks that it does not trust, so Handrail's own, and no others, are marked as trusted in config.toml.");
        plan.note(Plan::missing_program_note(HOST));
        if setup.adds_server {
            plan.note("Codex asks before each remote call, and `codex exec` cancels it. To leave the asking to Handrail, set `default_tools_approval_mode = \"approve\"` under [mcp_servers.handrail].");
        }
        TomlServers(&config(setup))
            .register(setup, plan, |entry| forward(&setup.server_variables, entry))
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let hooks = hooks(setup);
        let handlers = hooks.read()?;
        hooks.remove(plan)?;
        toml::edit(plan, &config(setup), |config| Trust(&hooks.path).revoke(config, &handlers))?;
        TomlServers(&config(setup)).unregister(setup, plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let hooks = hooks(setup);
        hooks.examine(|ours| obstacles(&hooks.path, &config(setup), ours))
    }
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

fn hooks(setup: &Setup) -> HookFile<'_> {
    let hooks = HookFile::new(HOST, setup, folder(setup).join("hooks.json"));
    HookFile { fails_closed: true, ..hooks }
}

/// A server gets only a short list of variables, and those that its `entry` names.
fn forward(variables: &[String], entry: &mut dyn TableLike) -> Result<(), Flaw> {
    let forwarded = entry.entry("env_vars").or_insert(value(Array::new())).as_array_mut();
    let forwarded = forwarded.ok_or_else(|| Flaw("`env_vars` is not a list".into()))?;
    for name in variables {
        if !forwarded.iter().any(|known| known.as_str() == Some(name)) {
            forwarded.push(name);
        }
    }
    Ok(())
}

/// Fails if Codex would drop hooks.json, though it is JSON.
fn check_hooks_file(path: &Path) -> Result<(), Error> {
    let flawed = |flaw: &str| {
        Err(Flaw(format!("Codex ignores the whole file because of {flaw}")).in_file(path))
    };
    if file::read(path)?.is_some_and(|text| text.starts_with('\u{feff}')) {
        return flawed("its byte order mark; save it as UTF-8 without one");
    }
    let root = Document::read(path, Syntax::Strict)?;
    let mut keys = root.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    match keys.find(|key| !TOP_LEVEL_KEYS.contains(key)) {
        Some(key) => flawed(&format!("its key {key:?}; remove that")),
        None => Ok(()),
    }
}

fn obstacles(
    hooks_path: &Path,
    config_path: &Path,
    ours: &[Handler],
) -> Result<Vec<Diagnosis>, Error> {
    check_hooks_file(hooks_path)?;
    let config = toml::read(config_path)?;
    let mut problems = Vec::new();
    for key in ["hooks", "codex_hooks"] {
        if toml::get(&config, &["features", key]).and_then(Item::as_bool) == Some(false) {
            problems.push(Diagnosis::switched_off(&format!("features.{key}"), config_path));
        }
    }
    let skipped = ours.iter().filter(|handler| !Trust(hooks_path).lets_run(&config, handler));
    let events = skipped.map(|handler| handler.event.as_str()).collect::<Vec<_>>().join(", ");
    if !events.is_empty() {
        let problem = format!(
            "Codex silently skips the hooks for {events}: they are not trusted, or switched off."
        );
        problems.push(Diagnosis::reinstall(HOST, problem));
    }
    Ok(problems)
}
