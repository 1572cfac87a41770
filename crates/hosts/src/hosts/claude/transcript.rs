//! `~/.claude/projects/*/*.jsonl`

use super::PROFILE;
use crate::transcript::{Format, Item, Line, blocks, string, take};
use crate::wire::json::spoken;
use crate::wire::reply::is_typed;

pub const FORMAT: Format = Format { folder: "projects", items, unhooked_text: Some(attached_file) };

/// How the lines begin that the host writes in the user's name, without sending them to a hook.
const ASIDES: [&str; 3] = ["<local-command-", "<bash-", "[Request interrupted"];

fn items(line: &mut Line) -> Option<Vec<Item>> {
    if !matches!(line.r#type.as_str(), Some("user" | "assistant")) || !line.message.is_object() {
        return None;
    }
    let mut items = vec![Item::Opening { session: string(&line.session_id) }];
    let mut blocks = blocks(take(&mut line.message, "content"));
    items.extend(blocks.iter_mut().filter_map(|block| match block["type"].as_str()? {
        "tool_use" => Some(Item::Call {
            id: string(&block["id"]),
            name: string(&block["name"]),
            arguments: take(block, "input"),
        }),
        "tool_result" => Some(Item::Result {
            id: string(&block["tool_use_id"]),
            failed: block["is_error"] == true,
            content: take(block, "content"),
        }),
        _ => None,
    }));
    let is_hidden = line.is_meta == true || line.is_compact_summary == true;
    let has_results = items.len() > 1;
    if line.r#type == "user" && !has_results && !is_hidden {
        let text = spoken(&blocks.into());
        if !ASIDES.iter().any(|opening| text.starts_with(opening)) {
            let is_subagent = line.is_sidechain == true || !line.agent_id.is_null();
            let from_person = !is_subagent && is_typed(&text, PROFILE.machine_made);
            items.push(Item::Message { text, from_person });
        }
    }
    Some(items)
}

/// The text of a file that the host showed the model unasked: one that a message mentions, or one
/// that changed after the agent read it.
fn attached_file(line: &[u8]) -> Option<String> {
    let attachment = Line::with_mark(line, r#""attachment""#)?.attachment;
    let text = match attachment["type"].as_str()? {
        "edited_text_file" => &attachment["snippet"],
        "file" => &attachment["content"]["file"]["content"],
        _ => return None,
    };
    text.as_str().map(str::to_owned)
}
