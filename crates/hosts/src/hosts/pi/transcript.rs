//! `~/.pi/agent/sessions/*/*.jsonl`

use crate::transcript::{Format, Item, Line, blocks, string, take};
use crate::wire::json::spoken;

pub const FORMAT: Format = Format { folder: "sessions", items, unhooked_text: None };

fn items(line: &mut Line) -> Option<Vec<Item>> {
    match line.r#type.as_str()? {
        "session" => Some(vec![Item::Opening { session: string(&line.id) }]),
        "message" => Some(message_items(line)),
        _ => None,
    }
}

fn message_items(line: &mut Line) -> Vec<Item> {
    let content = take(&mut line.message, "content");
    let message = &line.message;
    match message["role"].as_str().unwrap_or_default() {
        "user" => vec![Item::Message { text: spoken(&content), from_person: true }],
        "toolResult" => {
            let (id, failed) = (string(&message["toolCallId"]), message["isError"] == true);
            vec![Item::Result { id, content, failed }]
        }
        "assistant" => blocks(content)
            .into_iter()
            .filter(|block| block["type"] == "toolCall")
            .map(|mut block| Item::Call {
                id: string(&block["id"]),
                name: string(&block["name"]),
                arguments: take(&mut block, "arguments"),
            })
            .collect(),
        _ => Vec::new(),
    }
}
