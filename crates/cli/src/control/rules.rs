//! `handrail rules`, `enable` and `disable`.

use anyhow::bail;
use handrail_core::Kind;
use handrail_guard::config::{Config, Rule, When, likely_spelling};
use handrail_guard::text::escaped;
use handrail_runtime::Runtime;
use serde::Serialize;
use serde_json::{Value, json};

use super::{change_config, config_file, table};

/// Something that can be switched on and off.
#[derive(Debug, Serialize)]
pub struct Switchable {
    pub id: String,
    kind: &'static str,
    pub enabled: bool,
    when: When,
    description: String,
}

/// The user's rules come first, so that one of theirs wins over ours of the same id.
pub fn entries(config: &Config) -> Vec<Switchable> {
    let entry = |id: &str, kind, enabled, when, description: &str| Switchable {
        id: id.into(),
        kind,
        enabled,
        when,
        description: description.into(),
    };
    let rules = config.rules.iter();
    let custom = rules.map(|it| entry(&it.id, "custom", it.enabled, it.when, &describe(it)));
    let builtins =
        config.builtins.list().map(|it| entry(it.id, "builtin", it.enabled, it.when, it.summary));
    let limit = |id, enabled, summary| entry(id, "limit", enabled, When::ToolCall, summary);
    let limits = [
        limit("budget", config.budget.enabled, "refuses calls past the budget"),
        limit("repeat", config.repeat.enabled, "refuses calls that go in circles"),
    ];
    let commands = handrail_commands::Rule::ALL.iter().map(|&rule| {
        let kind = match handrail_commands::kind_of(rule) {
            Kind::Hang => "hang",
            Kind::Secret => "secret",
            _ => "destructive",
        };
        entry(rule.id(), kind, config.enables(rule), When::ToolCall, rule.summary())
    });
    custom.chain(builtins).chain(limits).chain(commands).collect()
}

fn describe(rule: &Rule) -> String {
    let manner = if rule.question.is_some() { "judged" } else { "local" };
    format!("{} ({manner}): {}", rule.action, rule.message.as_str())
}

pub fn list(json: bool) -> anyhow::Result<String> {
    let entries = entries(Runtime::open()?.config());
    if json {
        return Ok(serde_json::to_string_pretty(&entries)?);
    }
    Ok(table(entries.into_iter().map(|Switchable { id, kind, enabled, when, description }| {
        [on_or_off(enabled).into(), id, kind.into(), when.to_string(), escaped(&description).into()]
    })))
}

pub fn switch(id: &str, on: bool) -> anyhow::Result<String> {
    let config = config_file()?.parse()?;
    let entries = entries(&config);
    let Some(entry) = entries.iter().find(|entry| entry.id == id) else {
        match likely_spelling(id, entries.iter().map(|entry| entry.id.as_str())) {
            Some(likely) => bail!("there is no rule `{}`; did you mean `{likely}`?", escaped(id)),
            None => bail!("there is no rule `{}`; `handrail rules` lists them", escaped(id)),
        }
    };
    change_config(&match entry.kind {
        "custom" => json!({ "rules": [{ "id": id, "enabled": on }] }),
        "builtin" => json!({ "builtins": { id: on } }),
        "limit" => json!({ id: { "enabled": on } }),
        _ if on => disabled_lists(&config, id, None),
        "hang" => disabled_lists(&config, id, Some("hanging")),
        _ => disabled_lists(&config, id, Some("risk")),
    })?;
    let overruled =
        on && matches!(entry.kind, "secret" | "destructive") && !config.builtins.local_risk;
    let proviso = if overruled { ", once `local-risk` is too" } else { "" };
    Ok(format!("`{id}` is {}{proviso}.", on_or_off(on)))
}

/// The changes after which `id` is listed as disabled in that section only, or in none.
fn disabled_lists(config: &Config, id: &str, listed_in: Option<&str>) -> Value {
    let changed = |(section, old): (&'static str, Vec<&str>)| {
        let mut new: Vec<_> = old.iter().copied().filter(|known| *known != id).collect();
        new.extend((listed_in == Some(section)).then_some(id));
        (new != old).then(|| (section, json!({ "disabledRules": new })))
    };
    ["hanging", "risk"].into_iter().zip(config.disabled_rules()).filter_map(changed).collect()
}

fn on_or_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}
