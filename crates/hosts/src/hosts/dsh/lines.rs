//! dsh's `read` and `grep` give a row for each line, so a secret of several lines, such as a private
//! key, would be in no one string. Their rows are folded into one text while the guard looks at it.

use serde_json::{Value, json};

/// Where a tool's value has its rows, and where a row has its text.
fn layout(tool: &str) -> Option<(&'static str, &'static str)> {
    match tool {
        "read" => Some(("lines", "text")),
        "grep" => Some(("matches", "line")),
        _ => None,
    }
}

/// Turns the rows into `{rows, text}`, unless `value` has another shape than the one known.
pub(super) fn fold(tool: &str, value: &mut Value) {
    let Some((list, field)) = layout(tool) else { return };
    let Some(Value::Array(rows)) = value.get_mut(list) else { return };
    let lines: Option<Vec<&str>> = rows.iter().map(|row| row[field].as_str()).collect();
    let Some(text) = lines.map(|lines| lines.join("\n")) else { return };
    for row in rows.iter_mut() {
        row[field].take();
    }
    value[list] = json!({"rows": std::mem::take(rows), "text": text});
}

/// Undoes [`fold`]. Where one mask took several lines, the lines after it keep their numbers.
pub(super) fn unfold(tool: &str, masked: &mut Value, original: &Value) {
    let Some((list, field)) = layout(tool) else { return };
    let (Some(before), Some(after), Some(rows)) = (
        original[list]["text"].as_str(),
        masked[list]["text"].as_str(),
        masked[list]["rows"].as_array(),
    ) else {
        return;
    };
    let mut swallowed = rows.len().saturating_sub(after.split('\n').count());
    let mut originals = before.split('\n').zip(rows);
    let unfolded = after.split('\n').map_while(|line| {
        let mut candidates = originals.clone().take(swallowed + 1);
        let skipped = candidates.position(|(old, _)| old == line).unwrap_or(0);
        swallowed -= skipped;
        let mut row = originals.nth(skipped)?.1.clone();
        row[field] = line.into();
        Some(row)
    });
    masked[list] = unfolded.collect();
}
