//! Kimi Code. It is never told `ask`, on which it runs the call.

mod masking;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use handrail_core::{Decision, Event, ShellTraits, Stage, Tool, ToolCall, ToolResult};
use serde_json::{Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use crate::host::Adapter;
use crate::install::hooks::{self, Handler, TIME_LIMIT};
use crate::install::json::Syntax;
use crate::install::route::Route;
use crate::install::servers::{CALL_LIMIT, JsonServers};
use crate::install::{Error, Examination, Flaw, Plan, Setup, line, toml};
use crate::profile::PLAIN_SHELL;
use crate::wire::reply::{self, Builder};
use crate::wire::{Occasion, Payload, json};
use crate::{DecodeError, Files, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Kimi };

const CALL: &str = "PreToolUse";
/// How much of a result a hook is shown, in UTF-16 units. The model gets all of it.
const SHOWN: usize = 2000;
const MAX_REREAD_BYTES: u64 = 16 << 20;
/// What `Read` gives unless it is asked for more.
const MAX_READ_RESULT_BYTES: usize = 100_000;
const CUT: &str = "Handrail masked a secret here, and the host does not show it all of a long \
    result. If the end is missing, ask for it in smaller parts.";

const PROFILE: Profile = Profile {
    name: "kimi",
    title: "Kimi Code",
    replaces: Replacing::Successes,
    // Its `timeout` ends nothing: the command goes on in the background.
    shell: ShellTraits { background_argument: Some("run_in_background: true"), ..PLAIN_SHELL },
    tools: &[
        ("Bash", ToolKind::BASH),
        ("Read", ToolKind::Read),
        ("Grep", ToolKind::Grep),
        ("Glob", ToolKind::List),
        ("Write", ToolKind::Write),
        ("Edit", ToolKind::Edit),
        ("Agent", ToolKind::Agent),
        ("AgentSwarm", ToolKind::Agent),
        ("TaskOutput", ToolKind::Job),
        ("TaskList", ToolKind::Job),
        ("TaskStop", ToolKind::Job),
    ],
    files: Files {
        folder: ".kimi-code",
        moved_by: Some(("KIMI_CODE_HOME", "")),
        installed: &["handrail"],
        settings: &["config.toml"],
        other_variables: &[".kimi-code/mcp.json"],
        ..Files::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// No setting reaches its shell. Unless it is started with the script, only the calls that [`masking`] changes use it.
const ROUTE: Route = Route {
    launcher: Some("kimi"),
    // A call is `cd 'FOLDER' && COMMAND`.
    unwrap: |text| Some(masking::original_command(text.split_once("' && ")?.1).to_owned()),
    ..Route::inherited("KIMI_CODE_SESSION_ID")
};

struct Kimi;

impl Adapter for Kimi {
    fn normalise(&self, payload: &mut Payload) {
        payload.alias("tool_use_id", "tool_call_id");
        if payload["agent_id"] == "main" {
            payload.take("agent_id");
        }
        if payload["prompt"].is_array() {
            let text = json::spoken(&payload["prompt"]);
            payload.set("prompt", text);
        }
        // A result comes with the command that ran, and is paired with its call by the one that was judged.
        if payload.event_name() != Some(CALL)
            && let Some(command) = payload["tool_input"]["command"].as_str()
        {
            let original = masking::original_command(command).to_owned();
            let mut arguments = payload.take("tool_input");
            arguments["command"] = original.into();
            payload.set("tool_input", arguments);
        }
    }

    fn decode(&self, moment: Moment, mut payload: Payload) -> Result<Event, DecodeError> {
        let failed = payload.is_failure();
        let stage = match moment {
            Moment::Start => Stage::Start,
            Moment::Input => payload.input(&[])?,
            Moment::Call => Stage::Call(payload.call(HOST)?),
            Moment::Result => {
                let call = payload.call(HOST)?;
                let mut content = if failed {
                    payload["error"]["message"].clone()
                } else {
                    payload.take("tool_output")
                };
                let text = json::readable(&content);
                if !is_whole(&text)
                    && let Some(lines) = read_again(&call, payload["cwd"].as_str())
                {
                    content = lines.into();
                }
                Stage::Result(call, ToolResult { content, text, failed })
            }
            Moment::TurnEnd => payload.turn_end("response_text"),
        };
        let mut event = payload.into_event(HOST, false, stage);
        event.abilities.replace_result = moment == Moment::Result && !failed;
        Ok(event)
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let builder = Builder::new(None);
        let builder = match (occasion.moment, reply::refusal(&decision)) {
            (Moment::Input, Some(reason)) => return Reply::Failure(reason.to_owned()),
            (Moment::Call | Moment::TurnEnd, Some(reason)) => {
                builder.with_permission("deny", reason)
            }
            (Moment::Result, Some(reason)) => builder.with_specific("updatedToolOutput", reason),
            (Moment::Result, None) => {
                builder.with_specific("updatedToolOutput", amended(occasion, &decision))
            }
            (Moment::Start, _) | (Moment::Input, None) => {
                builder.with_context(decision.to_agent.as_deref())
            }
            (Moment::Call, None) => {
                let arguments = match occasion.event.map(|event| &event.stage) {
                    Some(Stage::Call(call)) => masking::arguments(call, decision.secret_output),
                    _ => None,
                };
                builder.with_specific("updatedInput", arguments)
            }
            (Moment::TurnEnd, None) => builder,
        };
        builder.finish(occasion.name)
    }

    /// Advice reaches the model only inside a result that can be replaced without loss, so it waits for one.
    fn carry_over(&self, event: &Event, decision: &mut Decision, notes: &dyn Notes) {
        let key = format!("advice {} {:?}", event.session.id, event.session.agent);
        match &event.stage {
            Stage::Result(_, result) if !result.failed && is_whole(&result.text) => {
                reply::add_kept_advice(decision, notes, &key)
            }
            Stage::Call(_) | Stage::Result(..) => reply::keep_advice(decision, notes, &key),
            _ => {}
        }
    }

    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        toml::edit(plan, &config(setup), |config| add_hooks(config, setup))?;
        servers(setup).register(setup, plan, &json!({"toolTimeoutMs": CALL_LIMIT.as_millis()}))
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        toml::edit(plan, &config(setup), |config| {
            if let Some(tables) = config.get_mut("hooks").and_then(Item::as_array_of_tables_mut) {
                tables.retain(|table| !handler(table, setup).is_ours);
            }
            Ok(())
        })?;
        servers(setup).unregister(setup, plan)
    }

    fn examine(&self, setup: &Setup) -> Result<Option<Examination>, Error> {
        let config = toml::read(&config(setup))?;
        let tables = config.get("hooks").and_then(Item::as_array_of_tables).into_iter().flatten();
        let ours: Vec<_> =
            tables.map(|table| handler(table, setup)).filter(|it| it.is_ours).collect();
        Ok(hooks::examine(HOST, setup, &ours))
    }
}

fn is_whole(shown: &str) -> bool {
    shown.encode_utf16().count() < SHOWN
}

/// The lines that a call of `Read` gave the model, so that secrets past the part shown are masked too.
fn read_again(call: &ToolCall, cwd: Option<&str>) -> Option<String> {
    let Tool::Read { path } = &call.tool else { return None };
    let path = Path::new(cwd?).join(path);
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_REREAD_BYTES) {
        return None;
    }
    let text = fs::read_to_string(path).ok()?;
    let offset = call.arguments["line_offset"].as_i64().unwrap_or(1);
    let distance = usize::try_from(offset.unsigned_abs()).ok()?;
    let skipped = if offset < 0 {
        text.lines().count().saturating_sub(distance)
    } else {
        distance.saturating_sub(1)
    };
    let wanted = call.arguments["n_lines"]
        .as_u64()
        .and_then(|count| count.try_into().ok())
        .unwrap_or(usize::MAX);
    let mut shown = String::new();
    for (index, line) in text.lines().enumerate().skip(skipped).take(wanted) {
        if shown.len() > MAX_READ_RESULT_BYTES {
            break;
        }
        writeln!(shown, "{}\t{line}", index + 1).ok()?;
    }
    Some(shown)
}

/// The result with its secrets masked and the advice added, unless it is to stay as it is.
fn amended(occasion: Occasion<'_>, decision: &Decision) -> Option<String> {
    let (_, result) = occasion.replaceable_result()?;
    let (text, addition) =
        match (decision.replacement.as_ref().and_then(Value::as_str), is_whole(&result.text)) {
            (Some(masked), true) => (masked, decision.to_agent.as_deref()),
            (Some(masked), false) => (masked, Some(CUT)),
            (None, true) => (result.text.as_str(), Some(decision.to_agent.as_deref()?)),
            (None, false) => return None,
        };
    Some(addition.map_or_else(|| text.to_owned(), |addition| format!("{text}\n\n{addition}")))
}

fn config(setup: &Setup) -> PathBuf {
    HOST.folder(setup).join("config.toml")
}

fn servers(setup: &Setup) -> JsonServers {
    JsonServers::new(HOST.folder(setup).join("mcp.json"), Syntax::Strict)
}

fn handler(table: &Table, setup: &Setup) -> Handler {
    let field = |key| table.get(key).and_then(Item::as_str);
    let fields = json!({"command": field("command"), "matcher": field("matcher")});
    Handler::ungrouped(HOST, setup, field("event").unwrap_or_default(), fields)
}

/// Gives each event a `[[hooks]]` table of ours. One with a key that the host does not know would
/// make it drop the whole file.
fn add_hooks(config: &mut DocumentMut, setup: &Setup) -> Result<(), Flaw> {
    let command = line::hook(&setup.binary, HOST);
    let hooks = config.entry("hooks").or_insert(Item::None);
    if hooks.is_none() || hooks.as_array().is_some_and(toml_edit::Array::is_empty) {
        *hooks = Item::ArrayOfTables(ArrayOfTables::new());
    }
    let tables = hooks
        .as_array_of_tables_mut()
        .ok_or_else(|| Flaw("`hooks` is not written as `[[hooks]]` tables".into()))?;
    let mut missing: Vec<_> = HOST.hook_events().collect();
    for table in tables.iter_mut() {
        let known = handler(table, setup);
        if known.is_ours && known.command() != command {
            table["command"] = value(&command);
        }
        if known.is_ours && known.sees_everything() {
            missing.retain(|event| *event != known.event);
        }
    }
    for event in missing {
        let timeout = TIME_LIMIT.as_secs().cast_signed();
        tables.push(Table::from_iter([
            ("event", value(event)),
            ("command", value(&command)),
            ("timeout", value(timeout)),
        ]));
    }
    Ok(())
}
