//! Handrail's entry among a host's MCP servers.
//!
//! An entry that is already there keeps what the user gave it. It gets the program's present path,
//! and the fields that it lacks.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Document, Error, Flaw, Part, Plan, Setup, Syntax, file};
use crate::Host;
use crate::wire::json::items;

/// The name of Handrail's MCP server in a host's settings.
pub const NAME: &str = "handrail";
/// How long a host should wait for a call. The server keeps its own limits, and a transfer or a
/// question to the person can take longer than any host's default.
pub const CALL_LIMIT: Duration = Duration::from_hours(24);

/// A file with an object of servers.
pub struct Servers {
    pub file: PathBuf,
    pub syntax: Syntax,
    pub key: &'static str,
    /// Handrail's entry.
    pub entry: Value,
    /// The entry is added if it is missing. One that is there is renewed in any case.
    pub is_wanted: bool,
    /// The entry's list of the variables that the host passes on, if it needs one.
    pub variables_key: Option<&'static str>,
}

impl Servers {
    /// The usual layout: under `mcpServers`, an entry with `command`, `args` and the `extra` fields.
    pub fn new(setup: &Setup, file: PathBuf, syntax: Syntax, extra: &Value) -> Self {
        let mut entry = json!({"command": setup.binary, "args": ["mcp"]});
        for (key, field) in extra.as_object().into_iter().flatten() {
            entry[key] = field.clone();
        }
        let is_wanted = setup.adds_server;
        Self { file, syntax, key: "mcpServers", entry, is_wanted, variables_key: None }
    }

    /// The usual layout in TOML: a table for each server under `mcp_servers`.
    pub fn in_toml(setup: &Setup, file: PathBuf) -> Self {
        let extra = json!({"tool_timeout_sec": CALL_LIMIT.as_secs()});
        Self { key: "mcp_servers", ..Self::new(setup, file, Syntax::Toml, &extra) }
    }

    /// A file that Handrail has no part in need not even parse.
    pub fn mentions_handrail(&self) -> Result<bool, Error> {
        let key = if self.syntax == Syntax::Toml { NAME.into() } else { json!(NAME).to_string() };
        Ok(file::read(&self.file)?.is_some_and(|text| text.contains(&key)))
    }

    /// Adds the variables that the server needs to those that the user has listed.
    fn pass_variables(&self, settings: &mut dyn Document, setup: &Setup) -> Result<(), Flaw> {
        let Some(key) = self.variables_key else { return Ok(()) };
        for name in &setup.server_variables {
            if !items(&settings.get(&[self.key, NAME, key])).any(|known| known == name) {
                settings.push(&[self.key, NAME], key, &json!(name))?;
            }
        }
        Ok(())
    }
}

impl Part for Servers {
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        if !self.is_wanted && !self.mentions_handrail()? {
            return Ok(());
        }
        let path = [self.key, NAME];
        self.syntax.edit(plan, &self.file, |settings| {
            let mut known = settings.get(&path);
            let is_new = known.is_null();
            match program(&mut known) {
                Some(program) if is_ours(program, setup) => {
                    *program = json!(setup.binary);
                    settings.set(&path, "command", &known["command"])?;
                    settings.fill(&path, &self.entry)?;
                }
                _ if !self.is_wanted => return Ok(()),
                _ if is_new => settings.set(&[self.key], NAME, &self.entry)?,
                _ => {
                    return Err(Flaw(format!(
                        "another MCP server is named `{NAME}`; rename or remove it"
                    )));
                }
            }
            self.pass_variables(settings, setup)
        })
    }

    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        if !self.mentions_handrail()? {
            return Ok(());
        }
        let path = [self.key, NAME];
        self.syntax.edit(plan, &self.file, |settings| {
            if program(&mut settings.get(&path)).is_some_and(|program| is_ours(program, setup)) {
                settings.remove(&path);
            }
            Ok(())
        })
    }

    fn server_list(&self) -> Option<&Path> {
        Some(&self.file)
    }
}

impl Host {
    /// Whether the user's or the project's settings start a program other than Handrail as the MCP server `name`.
    pub fn has_other_server(self, setup: &Setup, name: &str) -> bool {
        let parts = self.adapter.parts(setup).0;
        let of_user = parts.iter().filter_map(|part| part.server_list().map(Path::to_owned));
        let files = &self.profile.files;
        let of_project = setup.cwd.ancestors().flat_map(|folder| {
            files.hook_variables.iter().chain(files.other_variables).map(|file| folder.join(file))
        });
        of_user.chain(of_project).any(|file| {
            let is_toml = file.extension().is_some_and(|extension| extension == "toml");
            let syntax = if is_toml { Syntax::Toml } else { Syntax::TrailingCommas };
            syntax.read(&file).is_ok_and(|settings| starts_other(&settings, name, &setup.cwd))
        })
    }
}

/// Hosts keep their servers at different depths, and some turn the `-` of a name into `_`.
fn starts_other(settings: &Value, name: &str, cwd: &Path) -> bool {
    let is_other_project = |key: &str| Path::new(key).is_absolute() && !cwd.starts_with(key);
    let entries = settings.as_object().into_iter().flatten();
    entries.filter(|(key, _)| !is_other_project(key)).any(|(key, entry)| {
        let is_named = key.replace('-', "_") == name.replace('-', "_");
        let is_other = || !json!([entry["command"], entry["args"]]).to_string().contains(NAME);
        (is_named && entry.get("command").is_some() && is_other()) || starts_other(entry, name, cwd)
    })
}

/// An entry's `command` is the program, or a list that begins with it.
fn program(entry: &mut Value) -> Option<&mut Value> {
    let command = entry.get_mut("command")?;
    if command.is_array() { command.get_mut(0) } else { Some(command) }
}

fn is_ours(program: &Value, setup: &Setup) -> bool {
    program.as_str().is_some_and(|program| setup.is_handrail(program))
}
