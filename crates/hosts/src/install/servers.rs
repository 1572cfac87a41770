//! Handrail's entry among a host's MCP servers.
//!
//! An entry that is already there keeps what the user gave it. It gets the program's present path,
//! and the fields that it lacks.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use toml_edit::{Array, Item, TableLike, value};

use super::json::{Document, Syntax};
use super::{Error, Flaw, Plan, Setup, file, toml};

/// The name of Handrail's MCP server in a host's settings.
pub const NAME: &str = "handrail";
/// How long a host should wait for a call. The server keeps its own limits, and a transfer or a
/// question to the person can take longer than any host's default.
pub const CALL_LIMIT: Duration = Duration::from_hours(24);

/// A JSON file with an object of servers.
pub struct JsonServers {
    pub file: PathBuf,
    pub syntax: Syntax,
    pub key: &'static str,
}

impl JsonServers {
    /// The usual layout, with the servers under `mcpServers`.
    pub fn new(file: PathBuf, syntax: Syntax) -> Self {
        Self { file, syntax, key: "mcpServers" }
    }

    /// Registers the server with `command` and `args`, and the `extra` fields.
    pub fn register(&self, setup: &Setup, plan: &mut Plan, extra: &Value) -> Result<(), Error> {
        let mut entry = json!({"command": setup.binary, "args": ["mcp"]});
        for (key, field) in extra.as_object().into_iter().flatten() {
            entry[key] = field.clone();
        }
        self.register_entry(setup, plan, &entry)
    }

    /// Adds `entry` if the server is wanted, and renews one that is there.
    pub fn register_entry(
        &self,
        setup: &Setup,
        plan: &mut Plan,
        entry: &Value,
    ) -> Result<(), Error> {
        if !setup.adds_server && !self.mentions_handrail()? {
            return Ok(());
        }
        let path = [self.key, NAME];
        Document::edit(plan, &self.file, self.syntax, |settings| {
            let mut known = settings.get(&path);
            match program(&mut known) {
                Some(program) if is_ours(program, setup) => *program = json!(setup.binary),
                _ if !setup.adds_server => return Ok(()),
                _ if settings.get(&path).is_null() => return settings.set(&path[..1], NAME, entry),
                _ => return Err(name_is_taken()),
            }
            settings.set(&path, "command", &known["command"])?;
            settings.fill(&path, entry)
        })
    }

    pub fn unregister(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        if !self.mentions_handrail()? {
            return Ok(());
        }
        let path = [self.key, NAME];
        Document::edit(plan, &self.file, self.syntax, |settings| {
            if program(&mut settings.get(&path)).is_some_and(|program| is_ours(program, setup)) {
                settings.remove(&path);
            }
            Ok(())
        })
    }

    /// A file that Handrail has no part in need not even parse.
    pub fn mentions_handrail(&self) -> Result<bool, Error> {
        Ok(file::read(&self.file)?.is_some_and(|text| text.contains(&format!("\"{NAME}\""))))
    }
}

/// An entry's `command` is the program, or a list that begins with it.
fn program(entry: &mut Value) -> Option<&mut Value> {
    let command = entry.get_mut("command")?;
    if command.is_array() { command.get_mut(0) } else { Some(command) }
}

fn is_ours(program: &Value, setup: &Setup) -> bool {
    program.as_str().is_some_and(|program| setup.is_handrail(program))
}

fn name_is_taken() -> Flaw {
    Flaw(format!("another MCP server is named `{NAME}`; rename or remove it"))
}

/// A TOML file with a table for each server under `mcp_servers`.
pub struct TomlServers<'a>(pub &'a Path);

impl TomlServers<'_> {
    const TABLE: [&'static str; 2] = ["mcp_servers", NAME];

    /// Adds the entry if the server is wanted, or renews the one that is there, and lets `amend` add to it.
    pub fn register(
        &self,
        setup: &Setup,
        plan: &mut Plan,
        amend: impl FnOnce(&mut dyn TableLike) -> Result<(), Flaw>,
    ) -> Result<(), Error> {
        toml::edit(plan, self.0, |config| {
            let known = toml::get(config, &Self::TABLE);
            let is_ours = known.is_some_and(|entry| Self::is_ours(entry, setup));
            if !is_ours && !setup.adds_server {
                return Ok(());
            }
            if !is_ours && known.is_some() {
                return Err(name_is_taken());
            }
            let entry = toml::table(config, &Self::TABLE)?;
            if entry.get("command").and_then(Item::as_str) != Some(&setup.binary) {
                entry.insert("command", value(&setup.binary));
            }
            entry.entry("args").or_insert(value(Array::from_iter(["mcp"])));
            entry.entry("tool_timeout_sec").or_insert(value(CALL_LIMIT.as_secs().cast_signed()));
            amend(entry)
        })
    }

    pub fn unregister(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        toml::edit(plan, self.0, |config| {
            if toml::get(config, &Self::TABLE).is_some_and(|entry| Self::is_ours(entry, setup)) {
                toml::table(config, &Self::TABLE[..1])?.remove(NAME);
            }
            Ok(())
        })
    }

    fn is_ours(entry: &Item, setup: &Setup) -> bool {
        entry.get("command").and_then(Item::as_str).is_some_and(|it| setup.is_handrail(it))
    }
}
