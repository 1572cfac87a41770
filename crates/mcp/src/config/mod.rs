//! The hosts to serve. Server files, `--ssh`, the single-host flags and `config.toml` all read into one type.

mod connection;
mod fields;
mod source;

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;

pub use self::connection::{Connection, Format};
use self::fields::Fields;
pub use self::fields::{duration, expand_home};
use self::source::Source;
use crate::flags::Flags;

/// The connection that a call without `connectionName` goes to.
pub const DEFAULT_CONNECTION: &str = "default";

/// Settings that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(
        "no SSH host is configured: add [ssh.hosts.NAME] to config.toml, or pass --config-file, --ssh or --host"
    )]
    NoHosts,
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("{0}")]
    Invalid(String),
}

/// Everything that the server is told at start.
#[derive(Debug)]
pub struct Config {
    /// Sorted by name.
    pub connections: Vec<Connection>,
    /// The form of results that concern no single connection.
    pub format: Format,
    pub http_addr: Option<String>,
    pub http_token: Option<String>,
    /// The server file, with links resolved.
    pub file: Option<PathBuf>,
}

impl Config {
    /// Reads the first source that names a host. `ssh_table` is the `ssh` table of Handrail's own config.
    pub fn load(
        flags: &Flags,
        ssh_table: Option<&Value>,
        warn: &mut dyn FnMut(&str),
    ) -> Result<Self, ConfigError> {
        let source = Source::choose(flags, ssh_table, warn)?;
        let defaults = [&flags.defaults, &source.global];
        let mut global = Fields::new(source.global_place.to_owned(), &source.global, &[]);
        let mut unknown_global = Vec::new();
        let mut connections = Vec::new();
        for (name, table) in &source.connections {
            let mut fields = Fields::new(format!("connection {name:?}"), table, &defaults);
            let connection = Connection::read(name, &mut fields);
            fields.warnings.iter().for_each(|warning| warn(warning));
            connections.push(connection?);
            source.complain(&fields, &fields.unknown_keys(table), warn)?;
            unknown_global = fields.unknown_keys(&source.global);
        }
        connections.sort_by(|a, b| a.name().cmp(b.name()));
        check_names(&connections)?;

        let default = connections.iter().find(|connection| connection.name() == DEFAULT_CONNECTION);
        let format = default
            .map_or_else(|| Format::read(&mut global), |connection| Ok(connection.format))?;
        let (http_addr, http_token) = (global.text("httpAddr")?, global.expanded("httpToken")?);
        let any_permissions =
            global.switch("allowInsecureConfigPerms", false)? || flags.allow_insecure_config_perms;
        if let Some(file) = source.file.as_ref().filter(|_| !any_permissions) {
            source::require_private(file)?;
        }
        global.warnings.iter().for_each(|warning| warn(warning));
        let not_process_keys = global.unknown_keys(&source.global);
        unknown_global.retain(|key| not_process_keys.contains(key));
        source.complain(&global, &unknown_global, warn)?;
        Ok(Self { connections, format, http_addr, http_token, file: source.file.clone() })
    }
}

/// Each name and alias must lead to one connection.
fn check_names(connections: &[Connection]) -> Result<(), ConfigError> {
    let mut owners = HashMap::new();
    for (index, connection) in connections.iter().enumerate() {
        for name in connection.names() {
            if let Some(other) = owners.insert(name, index).filter(|other| *other != index) {
                let (first, second) = (connections[other].name(), connection.name());
                return Err(ConfigError::Invalid(format!(
                    "{name:?} names both {first:?} and {second:?}"
                )));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
