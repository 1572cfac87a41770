//! Gemini CLI's events. It is never told `ask`, on which a headless run waits for ever.

use std::path::Path;

use handrail_core::{Decision, Event, Stage, Tool, ToolCall, ToolResult};
use serde_json::{Value, json};

use super::HOST;
use crate::wire::reply::{self, Builder};
use crate::wire::{Mask, Occasion, Payload, json};
use crate::{DecodeError, Moment, Reply};

/// Sent before each request to the model, with the texts of the conversation.
pub const REQUEST: &str = "BeforeModel";
/// What precedes the files of an `@` mention in a prompt.
const FILES: &str = "--- Content from referenced files ---";
/// What precedes those files, and the output of the person's own `!` command.
const ATTACHED: [&str; 2] = [FILES, "I ran the following shell command:"];

pub fn decode(moment: Moment, mut payload: Payload) -> Result<Event, DecodeError> {
    let stage = match moment {
        Moment::Start => Stage::Start,
        Moment::Input => {
            let text = without_hook_context(&payload.prompt()?).to_owned();
            Stage::Input { from_person: reply::is_typed(&text, &["System: "]), text }
        }
        Moment::Call => Stage::Call(call(&mut payload)?),
        Moment::Result => {
            let call = call(&mut payload)?;
            let result = result(&call, payload.take("tool_response"));
            Stage::Result(call, result)
        }
        Moment::TurnEnd => payload.turn_end("prompt_response"),
    };
    // The request that chooses a model passes no hook, and is sent the prompt with its files.
    let has_files = matches!(&stage, Stage::Input { text, .. } if text.contains(FILES));
    let mut event = payload.into_event(HOST, false, stage);
    event.abilities.attaches_unmasked = has_files;
    Ok(event)
}

/// Headless, what hooks said at the start of the session stands in front of the first prompt.
fn without_hook_context(prompt: &str) -> &str {
    let rest =
        prompt.strip_prefix("<hook_context>").and_then(|it| it.split_once("</hook_context>"));
    rest.map_or(prompt, |(_, typed)| typed.trim_start())
}

fn call(payload: &mut Payload) -> Result<ToolCall, DecodeError> {
    let mut call = payload.call(HOST)?;
    // `mcp_a_b_c` does not say where the server's name ends.
    let part = |key: &str| payload["mcp_context"][key].as_str().map(str::to_owned);
    if let (Some(server), Some(tool)) = (part("server_name"), part("tool_name")) {
        call.tool = Tool::Mcp { server, tool };
    }
    Ok(call)
}

fn result(call: &ToolCall, mut content: Value) -> ToolResult {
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
    ToolResult { text: text.to_owned(), content, failed }
}

fn readable(response: &Value) -> String {
    json::readable(response.get("llmContent").unwrap_or(response))
}

fn without_last_line<'a>(text: &'a str, label: &str) -> &'a str {
    text.rsplit_once('\n')
        .filter(|(_, last)| last.starts_with(label))
        .map_or(text, |(rest, _)| rest)
}

pub fn encode(Occasion { name, moment, .. }: Occasion<'_>, decision: &Decision) -> Reply {
    let advice = decision.to_agent.as_deref();
    let builder = Builder::new(reply::notice(decision));
    let builder = match (moment, reply::refusal(decision), &decision.replacement) {
        (Moment::Call, Some(reason), _) => {
            builder.refusing("deny", reason).ending_turn(decision.end_turn.then_some(reason))
        }
        (Moment::Input | Moment::Result, Some(reason), _) => builder.refusing("deny", reason),
        (Moment::TurnEnd, Some(reason), _) => {
            builder.refusing("deny", &reply::continuation(reason))
        }
        (Moment::Result, None, Some(masked)) => {
            builder.refusing("deny", &reply::masked_as_error(&readable(masked), advice))
        }
        (Moment::Call | Moment::TurnEnd, None, _) => builder,
        (Moment::Start, ..) | (_, None, _) => builder.with_context(advice),
    };
    builder.finish(name)
}

/// The conversation keeps the originals, so they are masked again in each request. What the person typed stays.
pub fn mask_request(payload: &Payload, mask: Mask<'_>) -> Option<Reply> {
    let cwd = payload["cwd"].as_str().map(Path::new);
    let masked = |message: &Value| {
        let text = message["content"].as_str()?;
        let start = ATTACHED.iter().filter_map(|mark| text.find(mark)).min()?;
        Some(format!("{}{}", &text[..start], mask(cwd, &text[start..])?))
    };
    let mut messages = payload["llm_request"]["messages"].as_array()?.clone();
    let mut is_changed = false;
    for message in messages.iter_mut().filter(|message| message["role"] == "user") {
        if let Some(text) = masked(message) {
            message["content"] = text.into();
            is_changed = true;
        }
    }
    is_changed.then(|| {
        Builder::new(None)
            .with_specific("llm_request", json!({"messages": messages}))
            .finish(REQUEST)
    })
}
