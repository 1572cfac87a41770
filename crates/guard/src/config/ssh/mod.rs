//! The `[ssh]` table. Server files and the server's flags are read into the same types.

mod host;
mod key_check;
mod spelling;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, de};

pub use host::{AlgorithmLists, ApprovalMode, HostSettings, LintMode, LocalPathMode, ResultFormat};
pub use key_check::SshKeyCheck;
use spelling::read;
pub use spelling::{Table, UnknownKeys, set};
pub use values::{Amount, Limit, List, Patterns, Switch, Template, parse_bool};

/// The SSH server and its hosts. Any key of a host may also stand here, as a default for all.
#[derive(Debug, Default)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ssh {
    /// The hosts by connection name.
    #[cfg_attr(test, schemars(default))]
    pub hosts: BTreeMap<String, HostSettings>,
    /// What holds for a host that says nothing else.
    #[cfg_attr(test, schemars(flatten))]
    pub defaults: HostSettings,
    /// The server process.
    #[cfg_attr(test, schemars(flatten))]
    pub server: ServerSettings,
}

/// The settings of the server process.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct ServerSettings {
    /// Where HTTP is served.
    pub http_addr: Option<String>,
    /// The bearer token for HTTP.
    pub http_token: Template,
    /// Accept a server file that other users can reach.
    pub allow_insecure_config_perms: Switch,
}

impl Ssh {
    /// Reads the hosts' tables and the table for all of them, which messages call `place`.
    pub fn from_tables(
        place: &str,
        global: Table,
        hosts: Vec<(String, Table)>,
        unknown: &mut UnknownKeys<'_>,
    ) -> Result<Self, String> {
        let (server, global) = spelling::take_keys_of::<ServerSettings>(global);
        let global = spelling::normalize::<HostSettings>(place, global, unknown)?;
        let mut ssh = Self {
            hosts: BTreeMap::new(),
            defaults: read(place, &global)?,
            server: read(place, &server)?,
        };
        for (name, table) in hosts {
            let place = format!("connection {name:?}");
            let mut merged = global.clone();
            for (key, value) in spelling::normalize::<HostSettings>(&place, table, unknown)? {
                set(&mut merged, &key, value);
            }
            let settings: HostSettings = read(&place, &merged)?;
            settings.validate().map_err(|fault| format!("{place}: {fault}"))?;
            if ssh.hosts.insert(name.clone(), settings).is_some() {
                return Err(format!("two connections are called {name:?}"));
            }
        }
        ssh.check_names()?;
        Ok(ssh)
    }

    /// The names of the variables that the settings use.
    pub fn variables(&self) -> BTreeSet<&str> {
        let templates = self.hosts.values().flat_map(HostSettings::templates);
        templates.chain([&self.server.http_token]).flat_map(Template::variables).collect()
    }

    /// Each name and alias must lead to one connection.
    fn check_names(&self) -> Result<(), String> {
        let mut owners = BTreeMap::new();
        for (connection, settings) in &self.hosts {
            for name in [connection].into_iter().chain(settings.aliases.iter()) {
                if let Some(other) = owners.insert(name, connection)
                    && other != connection
                {
                    return Err(format!("{name:?} names both {other:?} and {connection:?}"));
                }
            }
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Ssh {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut global = Table::deserialize(deserializer)?;
        let hosts = global.remove("hosts").unwrap_or_else(|| Table::new().into());
        let hosts =
            table("[ssh.hosts]", hosts).and_then(named_tables).map_err(de::Error::custom)?;
        Self::from_tables("[ssh]", global, hosts, &mut UnknownKeys::Refuse)
            .map_err(de::Error::custom)
    }
}

/// `value` as a table, which messages call `place`.
pub fn table(place: &str, value: serde_json::Value) -> Result<Table, String> {
    match value {
        serde_json::Value::Object(table) => Ok(table),
        _ => Err(format!("{place} must be a table of settings")),
    }
}

/// The connections in a table of them.
pub fn named_tables(entries: Table) -> Result<Vec<(String, Table)>, String> {
    entries
        .into_iter()
        .filter(|(name, value)| value.is_object() || !spelling::is_comment(name))
        .map(|(name, value)| Ok((name.clone(), table(&format!("connection {name:?}"), value)?)))
        .collect()
}
