//! Masks the attached files and the output of the person's `!` commands, which reach the model by no tool.

use serde_json::{Value, json};

use crate::Reply;
use crate::wire::{Builder, Mask, Payload};

/// Sent before each request to the model, with the texts of the conversation.
pub const REQUEST: &str = "BeforeModel";
/// What precedes the files of an `@` mention in a prompt.
pub const FILES: &str = "--- Content from referenced files ---";
/// What precedes those files, and the output of the person's own `!` command.
const ATTACHED: [&str; 2] = [FILES, "I ran the following shell command:"];

/// The conversation keeps the originals, so they are masked again in each request. What the person typed stays.
pub fn mask_request(payload: &Payload, mask: Mask<'_>) -> Option<Reply> {
    let masked = |message: &Value| {
        let text = message["content"].as_str()?;
        let start = ATTACHED.iter().filter_map(|mark| text.find(mark)).min()?;
        Some(format!("{}{}", &text[..start], mask(payload.cwd(), &text[start..])?))
    };
    let mut messages = payload["llm_request"]["messages"].as_array()?.clone();
    let mut is_changed = false;
    for message in messages.iter_mut().filter(|message| message["role"] == "user") {
        if let Some(text) = masked(message) {
            message["content"] = text.into();
            is_changed = true;
        }
    }
    let builder = Builder::new(None).with_specific("llm_request", json!({"messages": messages}));
    is_changed.then(|| builder.finish(REQUEST))
}
