//! Handrail's entry among a host's MCP servers.
//!
//! An entry that is already there keeps what the user gave it. It gets the program's present path,
//! and the fields that it lacks.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use toml_edit::{Array, Item, TableLike, value};

use super::{Document, Error, Flaw, Part, Plan, Setup, Syntax, file, toml};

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
    /// Handrail's entry.
    pub entry: Value,
}

impl JsonServers {
    /// The usual layout: under `mcpServers`, an entry with `command`, `args` and the `extra` fields.
    pub fn new(setup: &Setup, file: PathBuf, syntax: Syntax, extra: &Value) -> Self {
        let mut entry = json!({"command": setup.binary, "args": ["mcp"]});
        for (key, field) in extra.as_object().into_iter().flatten() {
            entry[key] = field.clone();
        }
        Self { file, syntax, key: "mcpServers", entry }
    }

    /// A file that Handrail has no part in need not even parse.
    pub fn mentions_handrail(&self) -> Result<bool, Error> {
        Ok(file::read(&self.file)?.is_some_and(|text| text.contains(&format!("\"{NAME}\""))))
    }
}

impl Part for JsonServers {
    /// Adds the entry if the server is wanted, and renews one that is there.
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        if !setup.adds_server && !self.mentions_handrail()? {
            return Ok(());
        }
        let path = [self.key, NAME];
        Document::edit(plan, &self.file, self.syntax, |settings| {
            let mut known = settings.get(&path);
            let is_new = known.is_null();
            match program(&mut known) {
                Some(program) if is_ours(program, setup) => *program = json!(setup.binary),
                _ if !setup.adds_server => return Ok(()),
                _ if is_new => return settings.set(&[self.key], NAME, &self.entry),
                _ => return Err(name_is_taken()),
            }
            settings.set(&path, "command", &known["command"])?;
            settings.fill(&path, &self.entry)
        })
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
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
pub struct TomlServers {
    pub file: PathBuf,
    /// Adds the host's own fields to Handrail's entry.
    pub amend: fn(&mut dyn TableLike, &Setup) -> Result<(), Flaw>,
}

const TABLE: [&str; 2] = ["mcp_servers", NAME];

impl Part for TomlServers {
    /// Adds the entry if the server is wanted, and renews one that is there.
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        toml::edit(plan, &self.file, |config| {
            let known = toml::get(config, &TABLE);
            let is_ours = known.is_some_and(|entry| is_our_table(entry, setup));
            if !is_ours && !setup.adds_server {
                return Ok(());
            }
            if !is_ours && known.is_some() {
                return Err(name_is_taken());
            }
            let entry = toml::table(config, &TABLE)?;
            if entry.get("command").and_then(Item::as_str) != Some(&setup.binary) {
                entry.insert("command", value(&setup.binary));
            }
            entry.entry("args").or_insert(value(Array::from_iter(["mcp"])));
            entry.entry("tool_timeout_sec").or_insert(value(CALL_LIMIT.as_secs().cast_signed()));
            (self.amend)(entry, setup)
        })
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        toml::edit(plan, &self.file, |config| {
            if toml::get(config, &TABLE).is_some_and(|entry| is_our_table(entry, setup)) {
                toml::table(config, &TABLE[..1])?.remove(NAME);
            }
            Ok(())
        })
    }
}

fn is_our_table(entry: &Item, setup: &Setup) -> bool {
    entry.get("command").and_then(Item::as_str).is_some_and(|it| setup.is_handrail(it))
}
