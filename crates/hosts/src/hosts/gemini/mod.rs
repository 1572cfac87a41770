//! Gemini CLI.
//!
//! It drops the hooks in the user's settings in a folder that is not trusted, and those of an
//! extension when it is started with a list of other extensions. So Handrail's are put in both
//! places. The host runs equal handlers once.

mod events;

use std::path::PathBuf;

use handrail_core::{Decision, Event, ShellTraits};
use serde_json::{Value, json};

use crate::host::Adapter;
use crate::install::hooks::{Handler, HookFile, TIME_LIMIT};
use crate::install::json::{Document, Syntax};
use crate::install::route::{BASH_SCRIPT, Route, Setting, Wrapping};
use crate::install::servers::{CALL_LIMIT, JsonServers};
use crate::install::{Diagnosis, Error, Examination, FileState, Plan, Setup};
use crate::profile::PLAIN_SHELL;
use crate::wire::json::items;
use crate::wire::{Mask, Occasion, Payload, reply};
use crate::{DecodeError, Files, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Gemini };

const PROFILE: Profile = Profile {
    name: "gemini",
    title: "Gemini CLI",
    events: &[
        ("SessionStart", Moment::Start),
        ("BeforeAgent", Moment::Input),
        ("BeforeTool", Moment::Call),
        ("AfterTool", Moment::Result),
        ("AfterAgent", Moment::TurnEnd),
    ],
    side_events: &[(events::REQUEST, "masks attached files and the output of your `!` commands")],
    // Its terminal UI can ask, but no event tells that from a headless run, which would wait for ever.
    asks: None,
    replaces: Replacing::AsError,
    ends_turn: true,
    shell: ShellTraits {
        git_editor_disabled: true,
        pager_disabled: true,
        background_argument: Some("is_background: true"),
        ..PLAIN_SHELL
    },
    tools: &[
        ("run_shell_command", ToolKind::NATIVE_SHELL),
        ("read_file", ToolKind::Read),
        ("read_many_files", ToolKind::Grep),
        ("grep_search", ToolKind::Grep),
        ("glob", ToolKind::List),
        ("list_directory", ToolKind::List),
        ("write_file", ToolKind::Write),
        ("replace", ToolKind::Edit),
        ("invoke_agent", ToolKind::Agent),
        ("read_background_output", ToolKind::Job),
        ("list_background_processes", ToolKind::Job),
    ],
    files: Files {
        folder: ".gemini",
        moved_by: Some(("GEMINI_CLI_HOME", ".gemini")),
        installed: &["handrail", "extensions/handrail", "extensions/extension-enablement.json"],
        settings: &["settings.json", ".env"],
        switches: &["hooksConfig"],
        hook_variables: &[".gemini/.env"],
        other_variables: &[".gemini/settings.json"],
        ..Files::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// The name of Handrail's handlers, and of its extension.
const NAME: &str = "handrail";
const MANIFEST: &str = "extensions/handrail/gemini-extension.json";
const EXTENSION_HOOKS: &str = "extensions/handrail/hooks/hooks.json";

/// Hooks and MCP servers inherit the variable too. Only a call starts by resetting bash's options.
const ROUTE: Route = Route {
    is_call: "[[ $handrail_text == 'shopt -u promptvars '* ]]",
    frame: ("shopt -u promptvars ; ", ""),
    unwrap: enclosed_command,
    limit: route_limit,
    ..Route::new(Wrapping::BashEnv, |setup| {
        // It loads only the first that exists, so a new file must not hide the user's.
        let mut files = vec![HOST.folder(setup).join(".env")];
        files.extend(Some(setup.home.join(".env")).filter(|file| file.is_file()));
        files.into_iter().map(|file| Setting::dotenv(file, "BASH_ENV")).collect()
    })
};

struct Gemini;

impl Adapter for Gemini {
    fn decode(&self, moment: Moment, payload: Payload) -> Result<Event, DecodeError> {
        events::decode(moment, payload)
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        events::encode(occasion, &decision)
    }

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let folder = HOST.folder(setup);
        hooks(setup, settings(setup)).add(plan)?;
        let (path, text) = manifest(setup);
        plan.put(&path, &text)?;
        hooks(setup, folder.join(EXTENSION_HOOKS)).put(plan, json!({}))?;
        plan.note(Plan::missing_program_note(HOST));

        // It hides variables with secret-looking names from a server unless the entry names them.
        let env: Value =
            setup.server_variables.iter().map(|name| (name, format!("${name}"))).collect();
        servers(setup).register(
            setup,
            plan,
            &json!({"timeout": CALL_LIMIT.as_millis(), "env": env}),
        )
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        let folder = HOST.folder(setup);
        hooks(setup, settings(setup)).remove(plan)?;
        plan.remove(&folder.join(EXTENSION_HOOKS))?;
        plan.remove(&folder.join(MANIFEST))?;
        servers(setup).unregister(setup, plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let hooks = hooks(setup, settings(setup));
        let Some(mut examination) = hooks.examine(|ours| switches(setup, ours))? else {
            return Ok(None);
        };
        if FileState::of(setup, &[manifest(setup)])? == FileState::NeverWritten {
            let addition = "the extension, without which Gemini CLI runs no hooks in a folder that is not trusted";
            examination.additions.push(addition.into());
        } else {
            examination.problems.extend(extension_problem(setup)?);
        }
        Ok(Some(examination))
    }

    fn follow_up(&self, payload: &Payload, _notes: &dyn Notes, mask: Mask<'_>) -> Reply {
        events::mask_request(payload, mask).unwrap_or(Reply::Silent)
    }

    fn carry_over(&self, event: &Event, decision: &mut Decision, notes: &dyn Notes) {
        reply::postpone_advice(event, decision, notes);
    }
}

fn settings(setup: &Setup) -> PathBuf {
    HOST.folder(setup).join("settings.json")
}

/// The path and the text of the extension's manifest.
fn manifest(setup: &Setup) -> (PathBuf, String) {
    let manifest = json!({"name": NAME, "version": env!("CARGO_PKG_VERSION")});
    (HOST.folder(setup).join(MANIFEST), format!("{manifest:#}\n"))
}

fn hooks(setup: &Setup, path: PathBuf) -> HookFile<'_> {
    let mut hooks = HookFile::new(HOST, setup, path);
    hooks.syntax = Syntax::Comments;
    hooks.handler["name"] = json!(NAME);
    hooks.handler["timeout"] = json!(TIME_LIMIT.as_millis());
    hooks
}

fn servers(setup: &Setup) -> JsonServers {
    JsonServers::new(settings(setup), Syntax::Comments)
}

/// The user's and the project's settings that turn off the handlers `ours`.
fn switches(setup: &Setup, ours: &[Handler]) -> Result<Vec<Diagnosis>, Error> {
    let mut files = vec![settings(setup), setup.cwd.join(".gemini/settings.json")];
    files.dedup();
    let mut problems = Vec::new();
    for path in files {
        let config = &Document::read(&path, Syntax::Comments)?["hooksConfig"];
        let mut disabled = items(&config["disabled"]);
        let names_ours = disabled
            .any(|name| ours.iter().any(|it| it.fields["name"] == *name || it.command() == name));
        if names_ours || config["enabled"] == false {
            problems.push(Diagnosis::switched_off("hooksConfig", &path));
        }
    }
    Ok(problems)
}

fn extension_problem(setup: &Setup) -> Result<Option<Diagnosis>, Error> {
    const UNGUARDED: &str =
        "Gemini CLI runs no hooks in a folder that is not trusted, since Handrail's extension";
    let folder = HOST.folder(setup);
    let extension = hooks(setup, folder.join(EXTENSION_HOOKS)).examine(|_| Ok(Vec::new()))?;
    let has_hooks = extension.is_some_and(|it| it.problems.is_empty());
    if !has_hooks || !folder.join(MANIFEST).exists() {
        return Ok(Some(Diagnosis::reinstall(HOST, format!("{UNGUARDED} is missing or changed."))));
    }
    // Each rule is a folder, with `!` in front if it disables. The last that applies decides.
    let enablement =
        Document::read(&folder.join("extensions/extension-enablement.json"), Syntax::Strict)?;
    let mut rules = items(&enablement[NAME]["overrides"]).filter_map(|it| it.as_str());
    // The rules write `C:\Users` as `/C:/Users`.
    let cwd = setup.cwd.to_string_lossy().replace('\\', "/");
    let cwd = format!("/{}/", cwd.trim_matches('/'));
    let rule =
        rules.rfind(|rule| cwd.starts_with(rule.trim_start_matches('!').trim_end_matches('*')));
    let is_disabled = rule.is_some_and(|rule| rule.starts_with('!'));
    Ok(is_disabled.then(|| {
        Diagnosis::new(
            format!("{UNGUARDED} is disabled."),
            "Run `gemini extensions enable handrail`.",
        )
    }))
}

/// A call runs in a subshell, on the lines after a `trap`.
fn enclosed_command(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("' EXIT\n")?;
    Some(rest.rsplit_once("\n)\n")?.0.to_owned())
}

fn route_limit(setup: &Setup) -> Option<String> {
    let script = HOST.folder(setup).join(BASH_SCRIPT);
    let export = format!("export BASH_ENV={}", shell_words::quote(&script.to_string_lossy()));
    let cause = match setup.variable("BASH_ENV") {
        Some(value) if value == script => return None,
        Some(_) => "keeps the BASH_ENV of your environment".to_owned(),
        None => {
            let folders = setup.cwd.ancestors().take_while(|folder| *folder != setup.home);
            let mut files =
                folders.flat_map(|folder| [".gemini/.env", ".env"].map(|name| folder.join(name)));
            format!(
                "loads {} in place of your own file",
                files.find(|file| file.exists())?.display()
            )
        }
    };
    Some(format!("Gemini CLI {cause}. Start it after `{export}`."))
}
