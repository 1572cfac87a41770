//! Lays changes over settings: tables key by key, rules by id, and anything else as a whole.
//! A null changes nothing.

use serde_json::Value;

pub(super) const RULES: &str = "rules";

pub(super) fn apply(target: &mut Value, changes: &Value) {
    let (Some(table), Some(changes)) = (target.as_object_mut(), changes.as_object()) else {
        return target.clone_from(&without_nulls(changes));
    };
    for (key, change) in changes.iter().filter(|(_, change)| !change.is_null()) {
        match (table.entry(key).or_insert(Value::Null), change) {
            (Value::Array(rules), Value::Array(given)) if key == RULES => {
                for rule in given {
                    match rules.iter_mut().find(|known| known.get("id") == rule.get("id")) {
                        Some(known) => apply(known, rule),
                        None => rules.push(without_nulls(rule)),
                    }
                }
            }
            (slot, _) => apply(slot, change),
        }
    }
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(entries) => entries
            .iter()
            .filter(|(_, it)| !it.is_null())
            .map(|(key, it)| (key, without_nulls(it)))
            .collect(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

/// Removes the dotted `key`, if it is there.
pub(super) fn remove(target: &mut Value, key: &str) {
    let mut names: Vec<&str> = key.split('.').collect();
    let last = names.pop().unwrap_or_default();
    let table = names.into_iter().try_fold(target, |table, name| table.get_mut(name));
    if let Some(table) = table.and_then(Value::as_object_mut) {
        table.shift_remove(last);
    }
}
