//! `~/.pi/agent/sessions/*/*.jsonl`

use super::{Entry, Line, blocks, spoken, string, take};

pub fn entries(line: &mut Line) -> Vec<Entry> {
    if line.r#type == "session" {
        return vec![Entry::Opening { session: string(&line.id) }];
    }
    let content = take(&mut line.message, "content");
    let message = &line.message;
    match message["role"].as_str().unwrap_or_default() {
        "user" => vec![Entry::Message { text: spoken(&blocks(content)), from_person: true }],
        "toolResult" => {
            let (id, failed) = (string(&message["toolCallId"]), message["isError"] == true);
            vec![Entry::Result { id, content, failed }]
        }
        "assistant" => blocks(content)
            .into_iter()
            .filter(|block| block["type"] == "toolCall")
            .map(|mut block| Entry::Call {
                id: string(&block["id"]),
                name: string(&block["name"]),
                arguments: take(&mut block, "arguments"),
            })
            .collect(),
        _ => Vec::new(),
    }
}
