//! Qwen Code, which has the tools of Gemini CLI and the events of Claude Code.
//!
//! No event tells its terminal UI from a headless run, in which a question is a refusal that nobody
//! can lift.

use handrail_core::{Decision, Event, HostFiles, ShellTraits, Stage, Tool, ToolCall, ToolResult};
use serde_json::{Value, json};

use crate::host::Adapter;
use crate::install::{
    CALL_LIMIT, Diagnosis, Error, HookFile, Parts, Route, Servers, Setup, Syntax,
};
use crate::profile::{FAILURE, PLAIN_SHELL};
use crate::wire::{Builder, Mask, Occasion, Payload, json, reply};
use crate::{DecodeError, Host, Moment, Notes, Profile, Replacing, Reply, ToolKind};

pub const HOST: Host = Host { profile: &PROFILE, adapter: &Qwen };

const PROMPT: &str = "UserPromptSubmit";
/// Comes after all the calls of one answer, and can replace the last one's result.
const BATCH: &str = "PostToolBatch";
/// Our name for the prompt event without a prompt, which comes before the model reads results.
const MODEL_REQUEST: &str = "ModelRequest";

const PROFILE: Profile = Profile {
    name: "qwen",
    title: "Qwen Code",
    side_events: &[BATCH],
    machine_made: &["<", "Stop hook feedback:", "System: "],
    replaces: Replacing::AsError,
    shell: ShellTraits {
        pager_disabled: true,
        background_argument: Some("is_background: true"),
        timeout_argument: Some("timeout"),
        ..PLAIN_SHELL
    },
    tools: &[
        ("run_shell_command", ToolKind::NATIVE_SHELL),
        ("monitor", ToolKind::BackgroundShell),
        ("read_file", ToolKind::Read),
        ("grep_search", ToolKind::Grep),
        ("glob", ToolKind::List),
        ("list_directory", ToolKind::List),
        ("write_file", ToolKind::Write),
        ("edit", ToolKind::Edit),
        ("notebook_edit", ToolKind::Edit),
        ("agent", ToolKind::Agent),
        ("task_stop", ToolKind::Job),
    ],
    files: HostFiles {
        folder: ".qwen",
        moved_by: Some(("QWEN_HOME", "")),
        installed: &["handrail"],
        settings: &["settings.json"],
        switches: &["disableAllHooks", "QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"],
        hook_variables: &[".qwen/.env", ".qwen/settings.json"],
        ..HostFiles::NONE
    },
    route: Some(ROUTE),
    ..Profile::USUAL
};

/// It refuses to take `BASH_ENV` from its settings or from a `.env` file.
const ROUTE: Route = Route { launcher: Some("qwen"), ..Route::inherited("QWEN_CODE") };

struct Qwen;

impl Adapter for Qwen {
    fn parts(&self, setup: &Setup) -> Parts {
        let hooks =
            HookFile { syntax: Syntax::Comments, ..HookFile::new(HOST, setup, "settings.json") };
        let extra = json!({"timeout": CALL_LIMIT.as_millis()});
        let servers = Servers::new(setup, hooks.path.clone(), hooks.syntax, &extra);
        Parts::new(hooks).and(servers)
    }

    fn obstacles(&self, setup: &Setup) -> Result<Vec<Diagnosis>, Error> {
        let strongest_first =
            [setup.cwd.join(".qwen/settings.json"), HOST.path(setup, "settings.json")];
        let problems = [
            Diagnosis::of_switch("disableAllHooks", &strongest_first, Syntax::Comments),
            Diagnosis::of_variable("QWEN_CODE_SAFE_MODE", setup),
            Diagnosis::of_variable("QWEN_CODE_SIMPLE", setup),
        ];
        Ok(problems.into_iter().flatten().collect())
    }

    fn normalise(&self, payload: &mut Payload) {
        if payload.event_name() == Some(PROMPT)
            && payload["prompt"] == ""
            && payload["submitted_prompt"].is_null()
        {
            payload.rename_event(MODEL_REQUEST);
        }
    }

    fn input(&self, payload: &Payload) -> Result<Stage, DecodeError> {
        // A typed message has this field, except one from the history or in Vim mode.
        let is_typed = payload["submitted_prompt"].is_string();
        payload.input(if is_typed { &[] } else { PROFILE.machine_made })
    }

    /// A call under the model's id for it, which is the only one that the batch gives.
    fn call(&self, payload: &mut Payload) -> Result<ToolCall, DecodeError> {
        let mut call = payload.call()?;
        call.id = payload.text("tool_call_id").or(call.id);
        Ok(call)
    }

    fn result(&self, call: &ToolCall, payload: &mut Payload) -> Result<ToolResult, DecodeError> {
        let mut response = payload.take_response();
        let content = response.get_mut("llmContent").map(Value::take).unwrap_or(response);
        let whole = json::readable(&content);
        let mut text = whole.as_str();
        // A command's result is a form, which repeats the command and ends in a process id.
        if matches!(call.tool, Tool::Shell(_))
            && let Some((_, rest)) = text.split_once("\nOutput: ")
        {
            text = rest.rsplit_once("\nProcess Group PGID: ").map_or(rest, |(output, _)| output);
        }
        Ok(ToolResult { content, text: text.to_owned(), failed: payload.is_failure() })
    }

    fn amend(&self, event: &mut Event, _payload: &Payload) {
        event.abilities.attaches_unmasked = true;
    }

    fn encode(&self, occasion: Occasion<'_>, decision: Decision) -> Reply {
        let builder = Builder::new(reply::notice(&decision));
        let builder = match (occasion.moment, substitute(&decision)) {
            (Moment::Result, Some(_)) if occasion.name == FAILURE => builder,
            // Here this does not end the turn: the model reads the reason in place of the result.
            (Moment::Result, Some(text)) => builder.ending_turn(Some(&text)),
            (Moment::Call, None) => builder,
            _ => builder.usual(occasion.moment, &decision),
        };
        builder.finish(occasion.name)
    }

    /// A failed call's result can be replaced only at the [`BATCH`] event that follows.
    fn carry_over(&self, event: &Event, decision: &mut Decision, notes: &dyn Notes) {
        reply::postpone_advice(event, decision, notes);
        if let Stage::Result(call, result) = &event.stage
            && result.failed
            && let Some(text) = substitute(decision)
        {
            let key = call_key(&event.session.id, call.id.as_deref());
            notes.put(&key, &text);
            if let Some(exposure) = decision.exposure.as_ref().filter(|it| it.ends_turn) {
                notes.put(&exposure_key(&key), &exposure.notice);
            }
        }
    }

    fn follow_up(&self, payload: &Payload, notes: &dyn Notes, _mask: Mask<'_>) -> Reply {
        let session = payload["session_id"].as_str().unwrap_or_default();
        let stop_key = format!("stop {session}");
        let (name, reason) = match payload.event_name() {
            Some(BATCH) => {
                let calls = json::items(&payload["tool_calls"]);
                let mut last = None;
                let mut notices = Vec::new();
                for key in calls.map(|call| call_key(session, call["tool_call_id"].as_str())) {
                    last = notes.take(&key);
                    notices.push(notes.take(&exposure_key(&key)));
                }
                // Only the last call's result can be replaced.
                notices.pop();
                if let Some(notice) = notices.into_iter().flatten().next() {
                    let remedy = reply::unreplaceable(HOST, "/clear");
                    notes.put(&stop_key, &format!("{notice}\n{remedy}"));
                }
                (BATCH, last)
            }
            Some(MODEL_REQUEST) => (PROMPT, notes.take(&stop_key)),
            _ => return Reply::Silent,
        };
        let Some(reason) = reason else { return Reply::Silent };
        Builder::new(None).refusing("block", &reason).finish(name)
    }
}

fn exposure_key(call_key: &str) -> String {
    format!("exposure {call_key}")
}

fn call_key(session: &str, id: Option<&str>) -> String {
    format!("result {session} {}", id.unwrap_or_default())
}

/// What the model must read in place of a result, if anything.
fn substitute(decision: &Decision) -> Option<String> {
    if let Some(reason) = reply::refusal(decision) {
        return Some(reason.to_owned());
    }
    let masked = json::readable(decision.replacement.as_ref()?);
    Some(reply::masked_as_error(&masked, decision))
}
