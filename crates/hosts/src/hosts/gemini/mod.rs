//! Gemini CLI. It is never told `ask`, on which a headless run waits for ever.
//!
//! It drops the hooks in the user's settings in a folder that is not trusted, and those of an
//! extension when it is started with a list of other extensions. So Handrail's are put in both
//! places. The host runs equal handlers once.

mod attachments;
mod extension;

use handrail_core::{Decision, Event, HostFiles, ShellTraits, Stage, Tool, ToolCall, ToolResult};
use serde_json::{Value, json};

use crate::host::Adapter;
use crate::install::hooks::TIME_LIMIT;
use crate::install::{
    BASH_SCRIPT, CALL_LIMIT, Diagnosis, Error, Format, HookFile, IfMissing, Parts, Route, Servers,
    Setting, Setup, Syntax, Wrapping,
};
use crate::profile::{Fields, PLAIN_SHELL};
use crate::wire::{Builder, Mask, Occasion, Payload, json, reply};
use crate::{DecodeError, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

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
    side_events: &[attachments::REQUEST],
    fields: Fields { reply: "prompt_response", ..Fields::USUAL },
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
    files: HostFiles {
        folder: ".gemini",
        moved_by: Some(("GEMINI_CLI_HOME", ".gemini")),
        installed: &["handrail", "extensions/handrail", "extensions/extension-enablement.json"],
        settings: &["settings.json", ".env"],
        switches: &["hooksConfig"],
        hook_variables: &[".gemini/.env"],
        other_variables: &[".gemini/settings.json"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// The name of Handrail's handlers, and of its extension.
const NAME: &str = "handrail";
const SETTINGS: &str = "settings.json";

/// Hooks and MCP servers inherit the variable too. Only a call starts by resetting bash's options.
const ROUTE: Route = Route {
    is_call: "[[ $handrail_text == 'shopt -u promptvars '* ]]",
    frame: ("shopt -u promptvars ; ", ""),
    unwrap: enclosed_command,
    limit: route_limit,
    ..Route::new(Wrapping::BashEnv, |setup| {
        // It loads only the first that exists, so a new file must not hide the user's.
        let mut files = vec![HOST.path(setup, ".env")];
        files.extend(Some(setup.home.join(".env")).filter(|file| file.is_file()));
        let setting = |file| Setting { file, format: Format::Dotenv, key: "BASH_ENV" };
        files.into_iter().map(setting).collect()
    })
};

struct Gemini;

impl Adapter for Gemini {
    fn parts(&self, setup: &Setup) -> Parts {
        // It hides variables with secret-looking names from a server unless the entry names them.
        let env: Value =
            setup.server_variables.iter().map(|name| (name, format!("${name}"))).collect();
        let extra = json!({"timeout": CALL_LIMIT.as_millis(), "env": env});
        let servers = Servers::new(setup, HOST.path(setup, SETTINGS), Syntax::Comments, &extra);
        Parts::new(hooks(setup, SETTINGS)).and(extension::files(setup)).and(servers)
    }

    fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        let ours = hooks(setup, SETTINGS).read_ours(setup)?;
        let is_ours =
            |name: &Value| ours.iter().any(|it| it.fields["name"] == *name || it.command() == name);
        let mut files = vec![HOST.path(setup, SETTINGS), setup.cwd.join(".gemini/settings.json")];
        files.dedup();
        let mut problems = Vec::new();
        for path in files {
            let config = &Syntax::Comments.read(&path)?["hooksConfig"];
            if config["enabled"] == false || json::items(&config["disabled"]).any(is_ours) {
                problems.push(Diagnosis::switched_off("hooksConfig", &path));
            }
        }
        problems.extend(extension::obstacle(setup)?);
        Ok(problems)
    }

    fn input(&self, payload: &Payload) -> Result<Stage, DecodeError> {
        let text = without_hook_context(&payload.prompt()?).to_owned();
        Ok(Stage::Input { from_person: reply::is_typed(&text, &["System: "]), text })
    }

    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        let mut call = payload.call()?;
        // `mcp_a_b_c` does not say where the server's name ends.
        if let Some(server) = payload.text("mcp_context.server_name")
            && let Some(tool) = payload.text("mcp_context.tool_name")
        {
            call.tool = Tool::Mcp { server, tool };
        }
        Ok(call)
    }

    fn result(&self, call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let mut content = payload.take("tool_response");
        // Only the person sees this, and a secret in it alone is no reason to turn a result into an error.
        if let Some(fields) = content.as_object_mut() {
            fields.shift_remove("returnDisplay");
        }
        let whole = readable(&content);
        let mut text = whole.strip_prefix("<untrusted_context>\n").unwrap_or(&whole);
        text = text.strip_suffix("\n</untrusted_context>").unwrap_or(text);
        let mut failed = !content["error"].is_null();
        if matches!(call.tool, Tool::Shell(_)) {
            text = without_last_line(text, "Process Group PGID: ");
            text = without_last_line(text, "Background PIDs: ");
            let last_line = text.rsplit('\n').next().unwrap_or_default();
            failed |= ["Exit Code: ", "Signal: "].iter().any(|label| last_line.starts_with(label));
            text = text.strip_prefix("Output: ").unwrap_or(text);
        }
        Ok(ToolResult { text: text.to_owned(), content, failed })
    }

    /// The request that chooses a model passes no hook, and is sent the prompt with its files.
    fn amend(&self, event: &mut Event, _payload: &Payload) {
        if let Stage::Input { text, .. } = &event.stage {
            event.abilities.attaches_unmasked = text.contains(attachments::FILES);
        }
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let builder = Builder::new(reply::notice(&decision));
        let builder = match (occasion.moment, reply::refusal(&decision), &decision.replacement) {
            (Moment::Call, Some(reason), _) => {
                builder.refusing("deny", reason).ending_turn(decision.end_turn.then_some(reason))
            }
            (Moment::Input | Moment::Result, Some(reason), _) => builder.refusing("deny", reason),
            (Moment::TurnEnd, Some(reason), _) => {
                builder.refusing("deny", &reply::continuation(reason))
            }
            (Moment::Result, None, Some(masked)) => {
                builder.refusing("deny", &reply::masked_as_error(&readable(masked), &decision))
            }
            (Moment::Call, None, _) => builder,
            _ => builder.usual(occasion.moment, &decision),
        };
        builder.finish(occasion.name)
    }

    fn follow_up(&self, payload: &Payload, _notes: &dyn Notes, mask: Mask<'_>) -> Reply {
        attachments::mask_request(payload, mask).unwrap_or(Reply::Silent)
    }

    fn carry_over(&self, event: &Event, decision: &mut Decision, notes: &dyn Notes) {
        reply::postpone_advice(event, decision, notes);
    }
}

fn hooks(setup: &Setup, name: &str) -> HookFile {
    let mut hooks = HookFile::new(HOST, setup, name);
    hooks.syntax = Syntax::Comments;
    hooks.handler["name"] = json!(NAME);
    hooks.handler["timeout"] = json!(TIME_LIMIT.as_millis());
    hooks.if_missing = IfMissing::Refuses;
    hooks
}

/// Headless, what hooks said at the start of the session stands in front of the first prompt.
fn without_hook_context(prompt: &str) -> &str {
    let rest =
        prompt.strip_prefix("<hook_context>").and_then(|it| it.split_once("</hook_context>"));
    rest.map_or(prompt, |(_, typed)| typed.trim_start())
}

fn readable(response: &Value) -> String {
    json::readable(response.get("llmContent").unwrap_or(response))
}

fn without_last_line<'a>(text: &'a str, label: &str) -> &'a str {
    text.rsplit_once('\n')
        .filter(|(_, last)| last.starts_with(label))
        .map_or(text, |(rest, _)| rest)
}

/// A call runs in a subshell, on the lines after a `trap`.
fn enclosed_command(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("' EXIT\n")?;
    Some(rest.rsplit_once("\n)\n")?.0.to_owned())
}

fn route_limit(setup: &Setup) -> Option<String> {
    let script = HOST.path(setup, BASH_SCRIPT);
    let export = format!("export BASH_ENV={}", shell_words::quote(&script.to_string_lossy()));
    let cause = match setup.variable("BASH_ENV") {
        Some(value) if value == script => return None,
        Some(_) => "keeps the BASH_ENV of your environment".to_owned(),
        None => {
            let folders = setup.cwd.ancestors().take_while(|folder| *folder != setup.home);
            let mut files =
                folders.flat_map(|folder| [".gemini/.env", ".env"].map(|name| folder.join(name)));
            let hiding = files.find(|file| file.exists())?;
            format!("loads {} in place of your own file", hiding.display())
        }
    };
    Some(format!("Gemini CLI {cause}. Start it after `{export}`."))
}
