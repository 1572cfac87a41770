//! Writes changed settings into their TOML text, leaving every other line and comment as it is.

use serde_json::{Map, Value};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::merge::RULES;

/// `text`, which says `old`, changed to say `new`.
pub(super) fn toml(text: &str, old: &Value, new: &Value) -> Result<String, String> {
    let mut document = text.parse::<DocumentMut>().map_err(|error| error.message().to_owned())?;
    let new = new.as_object().ok_or("expected a table of settings")?;
    update_table(document.as_table_mut(), old, new);
    Ok(document.to_string())
}

fn update_table(table: &mut dyn TableLike, old: &Value, new: &Map<String, Value>) {
    for key in old.as_object().into_iter().flat_map(Map::keys) {
        if !new.contains_key(key) {
            table.remove(key);
        }
    }
    for (key, value) in new.iter().filter(|(key, value)| old[key] != **value) {
        match value {
            Value::Array(rules) if key == RULES => {
                let written = table.entry(key).or_insert_with(|| ArrayOfTables::new().into());
                update_rules(written, &old[key], rules);
            }
            _ => update_entry(table, key, &old[key], value),
        }
    }
}

/// Rules may be written as `[[rules]]` tables or as one inline list. New ones come last.
fn update_rules(written: &mut Item, old: &Value, new: &[Value]) {
    for (index, rule) in new.iter().filter_map(Value::as_object).enumerate() {
        if let Some(table) = written.get_mut(index).and_then(Item::as_table_like_mut) {
            update_table(table, &old[index], rule);
        } else if let Some(tables) = written.as_array_of_tables_mut() {
            tables.push(table_of(rule));
        } else if let Some(list) = written.as_array_mut() {
            list.push(table_of(rule).into_inline_table());
        }
    }
}

fn update_entry(table: &mut dyn TableLike, key: &str, old: &Value, new: &Value) {
    // A new table gets a heading of its own, since nothing can be added to an inline one.
    if new.is_object() && !table.contains_key(key) {
        let mut section = Table::new();
        section.set_implicit(true);
        table.insert(key, Item::Table(section));
    }
    if let (Some(inner), Some(new)) =
        (table.get_mut(key).and_then(Item::as_table_like_mut), new.as_object())
    {
        return update_table(inner, old, new);
    }
    let Some(mut new) = toml_of(new) else { return };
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
