//! Kimi Code's hooks, which are `[[hooks]]` tables in its config.toml.

use std::path::PathBuf;

use serde_json::json;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::HOST;
use crate::install::hooks::{self, Handler, TIME_LIMIT};
use crate::install::{Error, Examination, Flaw, Part, Plan, Setup, line, toml};

/// The tables in the file at this path.
pub struct HookTables(pub PathBuf);

impl Part for HookTables {
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        toml::edit(plan, &self.0, |config| add_hooks(config, setup))
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        toml::edit(plan, &self.0, |config| {
            if let Some(tables) = config.get_mut("hooks").and_then(Item::as_array_of_tables_mut) {
                tables.retain(|table| !handler(table, setup).is_ours);
            }
            Ok(())
        })
    }

    fn examine(&self, setup: &Setup, found: &mut Examination) -> Result<(), Error> {
        let config = toml::read(&self.0)?;
        let tables = config.get("hooks").and_then(Item::as_array_of_tables).into_iter().flatten();
        let ours = tables.map(|table| handler(table, setup)).filter(|it| it.is_ours);
        hooks::examine(HOST, &ours.collect::<Vec<_>>(), found);
        Ok(())
    }
}

fn handler(table: &Table, setup: &Setup) -> Handler {
    let field = |key| table.get(key).and_then(Item::as_str);
    let fields = json!({"command": field("command"), "matcher": field("matcher")});
    Handler::ungrouped(HOST, setup, field("event").unwrap_or_default(), fields)
}

/// Gives each event a `[[hooks]]` table of ours. One with a key that the host does not know would
/// make it drop the whole file.
fn add_hooks(config: &mut DocumentMut, setup: &Setup) -> Result<(), Flaw> {
    let command = line::hook(&setup.binary, HOST);
    let hooks = config.entry("hooks").or_insert(Item::None);
    if hooks.is_none() || hooks.as_array().is_some_and(toml_edit::Array::is_empty) {
        *hooks = Item::ArrayOfTables(ArrayOfTables::new());
    }
    let tables = hooks
        .as_array_of_tables_mut()
        .ok_or_else(|| Flaw("`hooks` is not written as `[[hooks]]` tables".into()))?;
    let mut missing: Vec<_> = HOST.hook_events().collect();
    for table in tables.iter_mut() {
        let known = handler(table, setup);
        if known.is_ours && known.command() != command {
            table["command"] = value(&command);
        }
        if known.is_ours && known.sees_everything() {
            missing.retain(|event| *event != known.event);
        }
    }
    for event in missing {
        let timeout = TIME_LIMIT.as_secs().cast_signed();
        tables.push(Table::from_iter([
            ("event", value(event)),
            ("command", value(&command)),
            ("timeout", value(timeout)),
        ]));
    }
    Ok(())
}
