//! The settings of the three dsh plugins that Handrail replaces, as one row of its own.

use std::path::Path;

use handrail_guard::config::Config;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::patch_file::{self, EXPRESSION};
use super::profiles::{BUNDLE, profile_name};
use crate::install::{Error, Plan};

/// Each plugin's package, and the section of Handrail's config that takes its settings.
const REPLACED: [(&str, &str); 3] = [
    ("dsh-block-hanging-commands", "hanging"),
    ("dsh-tool-budget", "budget"),
    ("dsh-repeat-stop", "repeat"),
];

/// Gives `profile` a row with the settings that the old plugins had in it, unless it has a row.
///
/// The row goes into the profile even for `shared_rows`, those of dsh's home: there, it would
/// replace each profile's whole row.
pub(super) fn plan(
    profile: &Path,
    bundles: &[&str],
    shared_rows: &[Value],
    plan: &mut Plan,
) -> Result<(), Error> {
    let name = profile_name(profile);
    let is_replaced = |name: &&str| REPLACED.iter().any(|(package, _)| is_package(name, package));
    for old in bundles.iter().copied().filter(is_replaced) {
        plan.note(format!(
            "Handrail does the work of {old}; remove that with `dsh plugin --profile {name} remove {old}`."
        ));
    }
    let rows = [patch_file::entries(profile)?.as_slice(), shared_rows].concat();
    if rows.iter().any(|row| row["id"] == BUNDLE) {
        return Ok(());
    }
    let (config, dropped) = convert(bundles, &rows);
    for setting in dropped {
        plan.note(format!("The profile {name} has a setting that was not carried over: {setting}"));
    }
    if config.is_empty() {
        return Ok(());
    }
    let row = json!({"id": BUNDLE, "config": config});
    plan.edit(&profile.join(patch_file::NAME), |text| patch_file::append(text, &row))
}

/// Whether the guard accepts `settings`. What dsh has yet to evaluate cannot be judged.
pub(super) fn validate(settings: &Value) -> Result<(), String> {
    if has_expression(settings) {
        return Ok(());
    }
    Config::deserialize(settings).map(drop).map_err(|cause| cause.to_string())
}

fn has_expression(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            fields.contains_key(EXPRESSION) || fields.values().any(has_expression)
        }
        Value::Array(items) => items.iter().any(has_expression),
        _ => false,
    }
}

/// Whether `name` is `package`, with or without its npm scope or its `dsh-`.
fn is_package(name: &str, package: &str) -> bool {
    let name = name.rsplit('/').next().unwrap_or(name);
    name == package || package.strip_prefix("dsh-") == Some(name)
}

/// Handrail's settings for a profile, and a line about each setting that had to be left out.
fn convert(bundles: &[&str], rows: &[Value]) -> (Map<String, Value>, Vec<String>) {
    let (mut config, mut dropped) = (Map::new(), Vec::new());
    for (package, section) in REPLACED {
        let is_named = |name: &Value| name.as_str().is_some_and(|name| is_package(name, package));
        let own: Vec<_> =
            rows.iter().filter(|row| is_named(&row["id"]) || is_named(&row["name"])).collect();
        if own.is_empty() && !bundles.iter().any(|name| is_package(name, package)) {
            continue;
        }
        // As in dsh, the last row that has a key replaces it whole.
        let last = |key| own.iter().rev().find_map(|row| row.get(key)).unwrap_or(&Value::Null);
        let mut settings = Map::new();
        for (key, value) in last("config").as_object().into_iter().flatten() {
            let (kept, faults) = valid_part(section, key, value);
            settings.extend(kept.map(|value| (key.clone(), value)));
            dropped.extend(faults.iter().map(|fault| format!("{package} {key} = {fault}")));
        }
        if section == "budget" {
            // The old budget counted every call of the whole session.
            settings.insert("freeFirstUse".into(), json!(false));
            settings.insert("renew".into(), json!("never"));
        }
        if *last("disabled") == true {
            match section {
                "hanging" => settings.insert("tools".into(), json!([])),
                _ => settings.insert("enabled".into(), json!(false)),
            };
        }
        if !settings.is_empty() {
            config.insert(section.into(), settings.into());
        }
    }
    (config, dropped)
}

/// What Handrail accepts of a setting, and each value that it rejects, with the cause.
///
/// The old plugins passed over a bad value or list item, which would make Handrail refuse all calls.
fn valid_part(section: &str, key: &str, value: &Value) -> (Option<Value>, Vec<String>) {
    let fault = |value: &Value| {
        let cause = validate(&json!({section: {key: value}})).err()?;
        Some(format!("{value}: {cause}"))
    };
    let value = match value {
        Value::Array(items) => {
            let kept = items.iter().filter(|item| fault(&json!([item])).is_none()).cloned();
            let faults = items.iter().filter_map(|item| fault(&json!([item])));
            return (Some(kept.collect()), faults.collect());
        }
        Value::String(text) if matches!(key, "maxCalls" | "threshold") => {
            text.trim().parse::<u64>().map_or_else(|_| value.clone(), Value::from)
        }
        _ => value.clone(),
    };
    match fault(&value) {
        Some(fault) => (None, vec![fault]),
        None => (Some(value), Vec::new()),
    }
}
