//! Claude Code's events, and the replies that it obeys.

use std::env;
use std::path::Path;

use handrail_core::{Action, Consent, Decision, Event, Stage, Tool, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::HOST;
use crate::profile::FAILURE;
use crate::wire::reply::{self, Builder};
use crate::wire::{Occasion, Payload, json};
use crate::{DecodeError, Moment, Reply};

/// The last event before the model reads a batch of results.
pub const BATCH: &str = "PostToolBatch";

/// How the messages begin that the host itself submits as prompts.
const MACHINE_MADE: [&str; 6] = [
    "<task-notification",
    "<system-reminder",
    "<teammate-message",
    "<cross-session-message",
    "<channel ",
    "Stop hook feedback:",
];

pub fn unreplaceable() -> String {
    reply::unreplaceable(HOST, "/rewind or /clear")
}

pub fn decode(moment: Moment, mut payload: Payload) -> Result<Event, DecodeError> {
    let failed = payload.is_failure();
    let stage = match moment {
        Moment::Start => Stage::Start,
        Moment::Input => {
            let text = payload.prompt()?;
            let from_person = !payload.is_from_subagent()
                && matches!(payload["source"].as_str(), None | Some("user" | "sdk"))
                && is_typed(&text);
            Stage::Input { text, from_person }
        }
        Moment::Call => Stage::Call(call(&mut payload)?),
        Moment::Result => {
            let call = call(&mut payload)?;
            let content = payload.take(if failed { "error" } else { "tool_response" });
            let text = readable(&call, &content);
            Stage::Result(call, ToolResult { content, text, failed })
        }
        Moment::TurnEnd => payload.turn_end("last_assistant_message"),
    };
    // Headless, and in the mode that never asks, a question is a refusal that nobody can lift.
    let attended =
        moment == Moment::Call && payload["permission_mode"] != "dontAsk" && is_attended();
    Ok(payload.into_event(HOST, attended, stage))
}

/// Whether the host that started this process is showing its terminal UI.
pub fn is_attended() -> bool {
    env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "1")
}

/// Whether a prompt's text can be a person's.
pub fn is_typed(prompt: &str) -> bool {
    reply::is_typed(prompt, &MACHINE_MADE)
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

pub fn encode(Occasion { name, moment, event }: Occasion<'_>, decision: &Decision) -> Reply {
    let advice = decision.to_agent.as_deref();
    let builder = Builder::new(reply::notice(decision));
    let builder = match (moment, reply::refusal(decision)) {
        (Moment::Input | Moment::TurnEnd, Some(reason)) => builder.refusing("block", reason),
        (Moment::Call, Some(reason)) => {
            let askable = event.is_some_and(|event| event.abilities.consent == Consent::Askable);
            if askable && decision.action == Some(Action::Confirm) {
                let question = decision.to_user.as_deref().unwrap_or(reason);
                Builder::new(None).with_permission("ask", question)
            } else {
                // The terminal UI shows only the first line of a refusal, which holds no reason.
                let why = decision
                    .findings
                    .first()
                    .map(|it| format!("Handrail: {} (rule: {})", it.why, it.rule));
                let notice =
                    reply::notice(decision).or(if askable { why.as_deref() } else { None });
                // Ending the turn does not stop the call by itself.
                Builder::new(notice)
                    .with_permission("deny", reason)
                    .ending_turn(decision.end_turn.then_some(reason))
            }
        }
        (Moment::Result, Some(reason)) => match event.map(|event| &event.stage) {
            Some(Stage::Result(call, result)) if !result.failed => {
                builder.with_specific("updatedToolOutput", withheld(call, &result.content, reason))
            }
            _ if name == FAILURE => builder.with_context(Some(reason)),
            _ => builder.ending_turn(Some(&format!("{reason}\n\n{}", unreplaceable()))),
        },
        (Moment::Result, None) => builder
            .with_specific("updatedToolOutput", decision.replacement.clone())
            .with_context(advice),
        (Moment::Start, _) | (Moment::Input | Moment::Call, None) => builder.with_context(advice),
        (Moment::TurnEnd, None) => builder,
    };
    builder.finish(name)
}

/// `message` in the shape of `response`. The host checks the shape, and on a mismatch passes the
/// original on.
fn withheld(call: &ToolCall, response: &Value, message: &str) -> Value {
    match (&call.tool, response) {
        (_, Value::String(_)) => message.into(),
        (_, Value::Array(_)) => json!([{"type": "text", "text": message}]),
        (Tool::Shell(_), _) if response.get("stdout").is_some() => {
            json!({"stdout": message, "stderr": "", "interrupted": false, "isImage": false})
        }
        (Tool::Read { path }, _) => {
            let lines = message.lines().count();
            let file = json!({
                "filePath": path, "content": message, "numLines": lines, "startLine": 1, "totalLines": lines,
            });
            json!({"type": "text", "file": file})
        }
        _ => reply::emptied(response, &["content", "text", "result", "output"], message),
    }
}

/// `ExitWorktree` can remove the work tree that the agent is in, with all that is not committed.
/// It is judged as the command that does the same.
fn call(payload: &mut Payload) -> Result<ToolCall, DecodeError> {
    let mut call = payload.call(HOST)?;
    if call.name == "ExitWorktree"
        && call.arguments["action"] == "remove"
        && call.arguments["discard_changes"] == true
    {
        let arguments = json!({"command": "git worktree remove --force ."});
        call.tool = HOST
            .tool_call(None, "Bash".into(), arguments, payload["cwd"].as_str().map(Path::new))
            .tool;
    }
    Ok(call)
}
