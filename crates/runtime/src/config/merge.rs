//! Lays changes over settings: tables key by key, rules by id, and anything else as a whole.
//! A null changes nothing.

use serde_json::{Map, Value};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::parse::Fault;

const RULES: &str = "rules";

pub(super) fn into_json(target: &mut Value, changes: &Value) {
    let (Some(table), Some(changes)) = (target.as_object_mut(), changes.as_object()) else {
        return target.clone_from(&without_nulls(changes));
    };
    for (key, change) in changes.iter().filter(|(_, change)| !change.is_null()) {
        match (table.entry(key).or_insert(Value::Null), change) {
            (Value::Array(rules), Value::Array(given)) if key == RULES => {
                for rule in given {
                    match rules.iter_mut().find(|known| known.get("id") == rule.get("id")) {
                        Some(known) => into_json(known, rule),
                        None => rules.push(without_nulls(rule)),
                    }
                }
            }
            (slot, _) => into_json(slot, change),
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

pub(super) fn into_toml(text: &str, changes: &Value) -> Result<String, Fault> {
    let mut document = text.parse::<DocumentMut>().map_err(|error| Fault::new(error.message()))?;
    let changes = changes.as_object().ok_or_else(|| Fault::new("expected a table of settings"))?;
    for (key, change) in changes {
        match change {
            Value::Array(rules) if key == RULES => {
                let known = document.entry(key).or_insert_with(|| ArrayOfTables::new().into());
                rules.iter().filter_map(Value::as_object).for_each(|rule| merge_rule(known, rule));
            }
            _ => merge_entry(document.as_table_mut(), key, change),
        }
    }
    Ok(document.to_string())
}

/// Removes the dotted `key`, if it is there.
pub(super) fn remove_from_json(target: &mut Value, key: &str) {
    let mut names: Vec<&str> = key.split('.').collect();
    let last = names.pop().unwrap_or_default();
    let table = names.into_iter().try_fold(target, |table, name| table.get_mut(name));
    if let Some(table) = table.and_then(Value::as_object_mut) {
        table.shift_remove(last);
    }
}

/// `text` without the dotted `key`.
pub(super) fn remove_from_toml(text: &str, key: &str) -> Result<String, Fault> {
    let mut document = text.parse::<DocumentMut>().map_err(|error| Fault::new(error.message()))?;
    let mut names: Vec<&str> = key.split('.').collect();
    let last = names.pop().unwrap_or_default();
    let root: &mut dyn TableLike = document.as_table_mut();
    let table =
        names.into_iter().try_fold(root, |table, name| table.get_mut(name)?.as_table_like_mut());
    if let Some(table) = table {
        table.remove(last);
    }
    Ok(document.to_string())
}

/// Rules may be written as `[[rules]]` tables or as one inline list.
fn merge_rule(rules: &mut Item, rule: &Map<String, Value>) {
    let id = rule.get("id").and_then(Value::as_str);
    let mut known = (0_usize..).map_while(|index| rules.get(index));
    let index = known.position(|known| known.get("id").and_then(Item::as_str) == id);
    if let Some(known) = index.and_then(|index| rules.get_mut(index)?.as_table_like_mut()) {
        merge_table(known, rule);
    } else if let Some(tables) = rules.as_array_of_tables_mut() {
        tables.push(table_of(rule));
    } else if let Some(list) = rules.as_array_mut() {
        list.push(table_of(rule).into_inline_table());
    }
}

fn merge_table(table: &mut dyn TableLike, changes: &Map<String, Value>) {
    for (key, change) in changes {
        merge_entry(table, key, change);
    }
}

fn merge_entry(table: &mut dyn TableLike, key: &str, change: &Value) {
    // A new table gets a heading of its own, since nothing can be added to an inline one.
    if change.is_object() && !table.contains_key(key) {
        let mut section = Table::new();
        section.set_implicit(true);
        table.insert(key, Item::Table(section));
    }
    if let (Some(inner), Some(changes)) =
        (table.get_mut(key).and_then(Item::as_table_like_mut), change.as_object())
    {
        return merge_table(inner, changes);
    }
    let Some(mut new) = toml_of(change) else { return };
    match (table.get_mut(key).and_then(Item::as_value_mut), &mut new) {
        (Some(toml_edit::Value::Array(old)), toml_edit::Value::Array(new))
            if new.iter().all(toml_edit::Value::is_str) =>
        {
            merge_names(old, new);
        }
        (Some(old), _) => {
            new.decor_mut().clone_from(old.decor());
            *old = new;
        }
        (None, _) => drop(table.insert(key, new.into())),
    }
}

/// Makes `old` hold the names in `new`, leaving those that stay, and every comment, where they are.
fn merge_names(old: &mut Array, new: &Array) {
    let holds = |list: &Array, name: &toml_edit::Value| {
        list.iter().any(|known| known.as_str() == name.as_str())
    };
    for index in (0..old.len()).rev() {
        if old.get(index).is_some_and(|name| !holds(new, name)) {
            remove_keeping_comments(old, index);
        }
    }
    let added: Vec<_> =
        new.iter().filter(|name| !holds(old, name)).filter_map(toml_edit::Value::as_str).collect();
    for name in added {
        old.push(name);
    }
}

/// The comment at the end of one line is stored in front of the next item.
fn remove_keeping_comments(list: &mut Array, index: usize) {
    let text = |raw: Option<&toml_edit::RawString>| {
        raw.and_then(toml_edit::RawString::as_str).unwrap_or_default().to_owned()
    };
    let before = text(list.remove(index).decor().prefix());
    let comments = if before.contains('#') { before.trim_end_matches(' ') } else { "" };
    let in_front_of = |after: String| {
        let line_end = if after.starts_with('\n') { comments.trim_end() } else { comments };
        format!("{line_end}{after}")
    };
    match list.get_mut(index).map(toml_edit::Value::decor_mut) {
        Some(next) if comments.is_empty() && !text(next.prefix()).contains('#') => {
            next.set_prefix(before);
        }
        Some(next) => next.set_prefix(in_front_of(text(next.prefix()))),
        None => list.set_trailing(in_front_of(text(Some(list.trailing())))),
    }
}

fn table_of(entries: &Map<String, Value>) -> Table {
    entries.iter().filter_map(|(key, value)| Some((key, toml_of(value)?))).collect()
}

/// TOML has no null, so a null is left out.
fn toml_of(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map(Into::into).or_else(|| number.as_f64().map(Into::into))?
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().filter_map(toml_of).collect::<Array>().into(),
        Value::Object(entries) => table_of(entries).into_inline_table().into(),
    })
}
