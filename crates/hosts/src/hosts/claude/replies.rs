//! The replies that Claude Code obeys.

use handrail_core::{Action, Consent, Decision, Stage, Tool, ToolCall};
use serde_json::{Value, json};

use super::HOST;
use crate::profile::FAILURE;
use crate::wire::{Builder, Occasion, reply};
use crate::{Moment, Reply};

pub fn unreplaceable() -> String {
    reply::unreplaceable(HOST, "/rewind or /clear")
}

pub fn encode(Occasion { name, moment, event }: Occasion<'_>, decision: &Decision) -> Reply {
    let builder = Builder::new(reply::notice(decision));
    let builder = match (moment, reply::refusal(decision)) {
        (Moment::TurnEnd, Some(reason)) => builder.refusing("block", reason),
        (Moment::Call, Some(reason)) => {
            let askable = event.is_some_and(|event| event.abilities.consent == Consent::Askable);
            if askable && decision.action == Some(Action::Confirm) {
                let question = decision.to_user.as_deref().unwrap_or(reason);
                Builder::new(None).with_permission("ask", question)
            } else {
                // The terminal UI shows only the first line of a refusal, which holds no reason.
                let first = decision.findings.first();
                let why = first.map(|it| format!("Handrail: {} (rule: {})", it.why, it.rule));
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
            .usual(moment, decision),
        _ => builder.usual(moment, decision),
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
