//! The places that hosts come from, each brought into the shape of a server file.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::fields::{Fields, expand_home};
use super::{ConfigError, DEFAULT_CONNECTION};
use crate::flags::{self, Flags};

type Table = Map<String, Value>;

const GLOBAL: &str = "$global";

/// Connections whose keys have yet to be read.
#[derive(Default)]
pub struct Source {
    pub connections: Vec<(String, Table)>,
    /// Defaults for every connection, and the settings of the process.
    pub global: Table,
    pub global_place: &'static str,
    pub file: Option<PathBuf>,
    /// Unknown keys are errors. Files written for 2native-ssh-mcp may hold any, so there they are warnings.
    strict: bool,
}

impl Source {
    pub fn choose(
        flags: &Flags,
        ssh_table: Option<&Value>,
        warn: &mut dyn FnMut(&str),
    ) -> Result<Self, ConfigError> {
        let mut source =
            flags.config_file.as_deref().map(Self::server_file).transpose()?.unwrap_or_default();
        if source.connections.is_empty() {
            let tables =
                flags.ssh.iter().map(|spec| read_spec(spec)).collect::<Result<Vec<_>, _>>()?;
            source.connections = tables.into_iter().map(|table| (name_of(&table), table)).collect();
        } else if !flags.ssh.is_empty() {
            warn("--ssh is not used, because --config-file names the hosts");
        }
        if source.connections.is_empty() && flags.single_host.contains_key("host") {
            if flags.single_host.contains_key("password")
                || flags.single_host.contains_key("passphrase")
            {
                warn(
                    "other users of this machine can see a password or passphrase that is given as a flag",
                );
            }
            source.connections.push((DEFAULT_CONNECTION.to_owned(), flags.single_host.clone()));
            return Ok(source);
        }
        if source.connections.is_empty() && source.file.is_none() {
            source = Self::own_config(ssh_table.ok_or(ConfigError::NoHosts)?)?;
        }
        if source.connections.is_empty() {
            return Err(ConfigError::NoHosts);
        }
        for key in flags.single_host.keys() {
            let problem =
                format!("--{} applies only to a host given by --host", flags::flag_for(key));
            if flags::LIMITS.contains(&key.as_str()) {
                return Err(ConfigError::Invalid(format!(
                    "{problem}; set `{key}` on the connections instead"
                )));
            }
            warn(&problem);
        }
        Ok(source)
    }

    /// Reports keys that mean nothing.
    pub fn complain(
        &self,
        fields: &Fields<'_>,
        keys: &[String],
        warn: &mut dyn FnMut(&str),
    ) -> Result<(), ConfigError> {
        for problem in keys.iter().map(|key| fields.error(key, "is not a known setting")) {
            if self.strict {
                return Err(problem);
            }
            warn(&problem.to_string());
        }
        Ok(())
    }

    fn server_file(path: &Path) -> Result<Self, ConfigError> {
        let path = path.to_str().map_or_else(|| path.to_owned(), expand_home);
        let unreadable = |cause: &dyn std::fmt::Display| ConfigError::Unreadable {
            path: path.clone(),
            cause: cause.to_string(),
        };
        let text = std::fs::read_to_string(&path).map_err(|error| unreadable(&error))?;
        let document =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
                unreadable(&format_args!(
                    "it is not JSON (no comments, no trailing commas): {error}"
                ))
            })?;
        let file = Some(path.canonicalize().map_err(|error| unreadable(&error))?);
        let mut source = Self { file, global_place: GLOBAL, ..Self::default() };
        match document {
            Value::Object(mut entries) => {
                source.global = entries
                    .remove(GLOBAL)
                    .map(|value| table(GLOBAL, value))
                    .transpose()?
                    .unwrap_or_default();
                source.connections = named_tables(entries)?;
            }
            Value::Array(entries) => {
                for (index, entry) in entries.into_iter().enumerate() {
                    let entry = table(&format!("entry {}", index + 1), entry)?;
                    if !entry.get("name").is_some_and(Value::is_string) {
                        return Err(unreadable(&format_args!("entry {} has no `name`", index + 1)));
                    }
                    source.connections.push((name_of(&entry), entry));
                }
            }
            _ => return Err(unreadable(&"it must hold an object or an array of connections")),
        }
        Ok(source)
    }

    fn own_config(ssh: &Value) -> Result<Self, ConfigError> {
        let mut global = table("[ssh]", ssh.clone())?;
        let hosts = global
            .remove("hosts")
            .map(|hosts| table("[ssh.hosts]", hosts))
            .transpose()?
            .unwrap_or_default();
        Ok(Self {
            connections: named_tables(hosts)?,
            global,
            global_place: "[ssh]",
            file: None,
            strict: true,
        })
    }
}

fn table(place: &str, value: Value) -> Result<Table, ConfigError> {
    match value {
        Value::Object(table) => Ok(table),
        _ => Err(ConfigError::Invalid(format!("{place} must be a table of settings"))),
    }
}

fn named_tables(entries: Table) -> Result<Vec<(String, Table)>, ConfigError> {
    // `"$schema": "..."` and `"_comment": "..."` are no connections.
    let entries = entries
        .into_iter()
        .filter(|(name, value)| value.is_object() || !name.starts_with(['$', '_', '/']));
    entries
        .map(|(name, value)| {
            table(&format!("connection {name:?}"), value).map(|table| (name, table))
        })
        .collect()
}

fn name_of(table: &Table) -> String {
    table.get("name").and_then(Value::as_str).unwrap_or(DEFAULT_CONNECTION).to_owned()
}

/// The value of one `--ssh`. Messages never quote it, since it may hold a password.
fn read_spec(spec: &str) -> Result<Table, ConfigError> {
    if spec.trim_start().starts_with('{') {
        return serde_json::from_str(spec)
            .map_err(|error| ConfigError::Invalid(format!("--ssh is not JSON: {error}")));
    }
    let pair = |part: &str| {
        part.split_once('=').map(|(key, value)| (key.trim().to_owned(), value.trim().into()))
    };
    let pairs: Option<Table> =
        spec.split(',').filter(|part| !part.trim().is_empty()).map(pair).collect();
    pairs.ok_or_else(|| {
        ConfigError::Invalid(
            "--ssh takes key=value pairs; for a value with a comma, pass a JSON object".to_owned(),
        )
    })
}

/// Refuses a server file that other users could read or replace.
pub fn require_private(file: &Path) -> Result<(), ConfigError> {
    let Some(open) = file.ancestors().take(2).find(|path| is_open_to_others(path)) else {
        return Ok(());
    };
    Err(ConfigError::Invalid(format!(
        "other users have access to {0}: run `chmod go-rwx {0}`, or pass --allow-insecure-config-perms",
        open.display()
    )))
}

#[cfg(unix)]
fn is_open_to_others(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|metadata| metadata.mode() & 0o077 != 0)
}

/// Access lists are not examined.
#[cfg(not(unix))]
fn is_open_to_others(_: &Path) -> bool {
    false
}
