//! `~/.claude/projects/*/*.jsonl`

use serde_json::Value;

use super::{Entry, Line, blocks, spoken, string, take};
use crate::command::claude::is_typed;

/// How the lines begin that the host writes in the user's name, without sending them to a hook.
const ASIDES: [&str; 3] = ["<local-command-", "<bash-", "[Request interrupted"];

pub fn entries(line: &mut Line) -> Vec<Entry> {
    let mut entries = vec![Entry::Opening { session: string(&line.session_id) }];
    let mut blocks = blocks(take(&mut line.message, "content"));
    entries.extend(blocks.iter_mut().filter_map(|block| match block["type"].as_str()? {
        "tool_use" => Some(Entry::Call {
            id: string(&block["id"]),
            name: string(&block["name"]),
            arguments: take(block, "input"),
        }),
        "tool_result" => Some(Entry::Result {
            id: string(&block["tool_use_id"]),
            failed: block["is_error"] == true,
            content: take(block, "content"),
        }),
        _ => None,
    }));
    if line.r#type == "user"
        && entries.len() == 1
        && line.is_meta != true
        && line.is_compact_summary != true
    {
        let text = spoken(&blocks);
        if !ASIDES.iter().any(|opening| text.starts_with(opening)) {
            let from_person =
                line.is_sidechain != true && line.agent_id.is_null() && is_typed(&text);
            entries.push(Entry::Message { text, from_person });
        }
    }
    entries
}

/// The text of a file that the host showed the model unasked: one that a message mentions, or one
/// that changed after the agent read it.
pub fn attached_file(attachment: &Value) -> Option<String> {
    let text = match attachment["type"].as_str()? {
        "edited_text_file" => &attachment["snippet"],
        "file" => &attachment["content"]["file"]["content"],
        _ => return None,
    };
    text.as_str().map(str::to_owned)
}
