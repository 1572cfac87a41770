//! The hosts to serve. Server files, `--ssh`, the single-host flags and `config.toml` all read into the guard's `[ssh]` table.

mod connection;
mod source;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use handrail_guard::config::ssh::ResultFormat;
use handrail_runtime::Runtime;

pub use self::connection::Connection;
use self::connection::give_warnings;
use crate::flags::Flags;
use crate::{state_folder, with_mend};

/// The connection that a call without `connectionName` goes to.
pub const DEFAULT_CONNECTION: &str = "default";

/// All settings, as they stand at one moment.
#[derive(Debug)]
pub struct Config {
    /// The guard, whose `[ssh]` table holds these hosts.
    pub runtime: Runtime,
    /// Sorted by name.
    pub connections: Vec<Connection>,
    /// The form of results that concern no single connection.
    pub format: ResultFormat,
}

impl Config {
    /// The settings as they are now.
    pub fn current(flags: &Flags, warn: &mut dyn FnMut(&str)) -> Result<Self> {
        Self::load(Runtime::open().map_err(with_mend)?, flags, &state_folder()?, warn)
    }

    /// Takes the hosts from the first source that names any. The server keeps its own files in `state`.
    fn load(
        runtime: Runtime,
        flags: &Flags,
        state: &Path,
        warn: &mut dyn FnMut(&str),
    ) -> Result<Self> {
        let mut runtime = source::apply_flags(runtime, flags, warn).map_err(Error::msg)?;
        if let Ok(cwd) = std::env::current_dir() {
            runtime = runtime.knowing_secrets_in(&cwd);
        }
        let ssh = &runtime.config().ssh;
        if ssh.hosts.is_empty() {
            bail!(
                "no SSH host is configured: add [ssh.hosts.NAME] to config.toml, or pass --config-file, --ssh or --host"
            );
        }
        let mut connections = Vec::new();
        for (name, settings) in &ssh.hosts {
            let place = format!("connection {name:?}");
            give_warnings(settings, |problem| warn(&format!("{place}: {problem}")));
            connections.push(Connection::new(name, settings, &flags.recent, state).context(place)?);
        }
        let default = ssh.hosts.get(DEFAULT_CONNECTION).unwrap_or(&ssh.defaults);
        let format = default.result_format.unwrap_or(ResultFormat::Text);
        Ok(Self { runtime, connections, format })
    }
}

/// The value of an environment variable that is not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// `millis` as a duration that can be added to any clock. People write huge numbers to mean "never".
pub fn duration(millis: u64) -> Duration {
    Duration::from_millis(millis).min(Duration::from_hours(24 * 365))
}

/// Replaces a leading `~` with the home folder, and on Windows reads Git Bash's spellings.
pub fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => handrail_transfer::native_path(path).into(),
    }
}

#[cfg(test)]
mod tests;
