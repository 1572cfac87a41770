//! Codex's events. It runs the call on any reply that it does not accept, `ask` and `continue` among them.

use handrail_core::{Decision, Event, Stage, Tool, ToolResult};

use super::HOST;
use crate::wire::reply::{self, Builder};
use crate::wire::{Occasion, Payload, json};
use crate::{DecodeError, Moment, Reply};

/// How the messages begin that the host itself submits as prompts.
const MACHINE_MADE: [&str; 6] = [
    "<hook_prompt",
    "<subagent_notification",
    "<turn_aborted",
    "<environment_context",
    "<codex_internal_context",
    "# AGENTS.md instructions",
];

pub fn decode(moment: Moment, mut payload: Payload) -> Result<Event, DecodeError> {
    let stage = match moment {
        Moment::Start => Stage::Start,
        Moment::Input => payload.input(&MACHINE_MADE)?,
        Moment::Call => Stage::Call(payload.call(HOST)?),
        Moment::Result => {
            let call = payload.call(HOST)?;
            let content = payload.take("tool_response");
            let mut text = json::readable(&content);
            if matches!(call.tool, Tool::Edit(_)) {
                text = without_heading(&text).to_owned();
            }
            // A command's exit code is not passed on.
            let failed = content["isError"] == true;
            Stage::Result(call, ToolResult { content, text, failed })
        }
        Moment::TurnEnd => payload.turn_end("last_assistant_message"),
    };
    Ok(payload.into_event(HOST, false, stage))
}

/// A result without its heading, whose times would make equal results differ.
pub fn without_heading(result: &str) -> &str {
    result.split_once("\nOutput:\n").map_or(result, |(_, text)| text)
}

/// Whether a prompt's text can be a person's.
pub fn is_typed(prompt: &str) -> bool {
    reply::is_typed(prompt, &MACHINE_MADE)
}

pub fn encode(Occasion { name, moment, .. }: Occasion<'_>, decision: &Decision) -> Reply {
    let advice = decision.to_agent.as_deref();
    let builder = Builder::new(reply::notice(decision));
    let builder = match (moment, reply::refusal(decision), &decision.replacement) {
        (Moment::Call, Some(reason), _) => builder.with_permission("deny", reason),
        (Moment::Input | Moment::Result | Moment::TurnEnd, Some(reason), _) => {
            builder.refusing("block", reason)
        }
        // The only replacement that code mode honours too.
        (Moment::Result, None, Some(masked)) => {
            let result = masked.get("structuredContent").filter(|data| !data.is_null());
            let result = result.map_or_else(|| json::readable(masked), ToString::to_string);
            builder.refusing("block", &reply::masked_as_error(&result, advice))
        }
        (Moment::TurnEnd, None, _) => builder,
        (Moment::Start, ..) | (_, None, _) => builder.with_context(advice),
    };
    builder.finish(name)
}
