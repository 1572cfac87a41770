//! Settings of pi-jev-guard that do nothing here. They are dropped before the rest is read.

use serde_json::Value;

const IDLE_MOMENTS: [&str; 5] = [
    "turn_start",
    "tool_execution_start",
    "tool_execution_update",
    "tool_execution_end",
    "agent_end",
];

/// Removes such settings, and names those that were switched on.
pub(super) fn strip(settings: &mut Value) -> Vec<String> {
    let mut ignored = Vec::new();
    if let Some(rules) = settings.get_mut("rules").and_then(Value::as_array_mut) {
        rules.retain(|rule| {
            let Some(when) = IDLE_MOMENTS.iter().find(|when| rule["when"] == **when) else {
                return true;
            };
            if rule["enabled"] != false {
                ignored.push(format!(
                    "rule `{}` (moment {when})",
                    rule["id"].as_str().unwrap_or_default()
                ));
            }
            false
        });
    }
    if remove(settings.get_mut("builtins"), "task-frame").is_some_and(|switch| switch == true) {
        ignored.push("`builtins.task-frame`".into());
    }
    if remove(Some(settings), "recovery").is_some_and(|recovery| recovery["enabled"] == true) {
        ignored.push("`recovery`".into());
    }
    ignored
}

fn remove(table: Option<&mut Value>, key: &str) -> Option<Value> {
    table?.as_object_mut()?.shift_remove(key)
}
