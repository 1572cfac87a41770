//! The only way to a host: [`HostCall::admit`] puts an operation to the guard, and gives a [`Permit`] or a refusal.

mod admit;
mod files;
mod login;
mod look;
mod permit;
mod pool;
mod recent;
mod secrets;

use std::sync::Arc;

use handrail_core::Destination;
use handrail_guard::config::ssh::ResultFormat;
use handrail_guard::text::excerpt;
use handrail_redact::Redactor;
use handrail_runtime::{Audit, Runtime};
use handrail_ssh::{Host, Probe, SessionInfo, Sessions};
use handrail_transfer::Transfers;
use tokio::task::block_in_place;

pub use self::admit::HostCall;
pub use self::files::Flagged;
pub use self::permit::{Advice, Permit, ending_of};
pub use self::pool::Pool;
pub use self::recent::RecentCommand;
use self::recent::RecentCommands;
use self::secrets::HostSecrets;
use crate::config::{Connection, DEFAULT_CONNECTION};
use crate::error_code::Code;
use crate::tool_error::{Result, ToolError};

const LABEL_CHARACTERS: usize = 200;

/// The hosts and the guard before them, under the settings that hold for one call.
pub struct Gate {
    pub runtime: Runtime,
    sessions: Arc<Sessions>,
    pub remotes: Vec<Remote>,
    recent: Arc<RecentCommands>,
    secrets: Arc<HostSecrets>,
    /// The form of results that concern no single connection.
    pub format: ResultFormat,
}

/// A configured host. Its methods never connect.
pub struct Remote {
    pub config: Connection,
    host: Host,
    transfers: Arc<Transfers>,
}

impl Gate {
    /// The host with this name or alias, or the default one.
    pub fn route(&self, name: Option<&str>) -> Result<&Remote> {
        let is_meant = |remote: &&Remote| match name {
            Some(name) => remote.config.names().any(|own| own == name),
            None => remote.config.name() == DEFAULT_CONNECTION,
        };
        if let Some(remote) = self.remotes.iter().find(is_meant) {
            return Ok(remote);
        }
        let names: Vec<_> = self.remotes.iter().map(|remote| remote.config.name()).collect();
        let names = names.join(", ");
        Err(match name {
            Some(name) => ToolError::new(
                Code::UnknownError,
                format!("no connection is called {name:?}; there are: {names}"),
            ),
            None => ToolError::invalid(format!(
                "`connectionName` is required, since none is called \"default\": {names}"
            )),
        })
    }

    /// The session of this name as it was last seen.
    pub fn session(&self, name: &str) -> Option<SessionInfo> {
        self.sessions.info(name)
    }

    pub fn sessions(&self) -> Vec<SessionInfo> {
        self.sessions.list()
    }

    /// The host's recent commands, oldest first.
    pub fn recent(&self, remote: &Remote, destination: &Destination) -> Vec<RecentCommand> {
        let audit = Audit::new(self.runtime.paths());
        block_in_place(|| self.recent.on(&audit, &remote.config, destination))
    }

    /// Masks the secrets in text that is not a host's output.
    pub fn redact(&self, text: &str) -> String {
        self.runtime.redactor().text(text).value.into_owned()
    }

    /// The start of a session's command, masked.
    pub fn label(&self, command: &str) -> String {
        excerpt(self.runtime.redactor(), command, LABEL_CHARACTERS)
    }

    /// What masks the hosts' output, unless the user has turned that off.
    pub fn output_redactor(&self) -> Option<Redactor> {
        let is_on = self.runtime.config().builtins.redact_output;
        is_on.then(|| self.secrets.added_to(self.runtime.redactor().clone()))
    }

    /// Logs in everywhere, for `--pre-connect`.
    pub async fn connect_all(&self) -> anyhow::Result<()> {
        let dial = |remote: &Remote| {
            let host = remote.host.clone();
            tokio::spawn(async move { host.connect().await })
        };
        let dials: Vec<_> = self.remotes.iter().map(dial).collect();
        for (remote, dial) in self.remotes.iter().zip(dials) {
            if let Err(error) = dial.await? {
                let cause = self.redact(&error.to_string());
                anyhow::bail!("cannot connect to {}: {cause}", remote.config.name());
            }
        }
        Ok(())
    }
}

impl Remote {
    /// Where the host is. If OpenSSH's configuration cannot be read, what our own says.
    pub async fn destination(&self) -> Destination {
        let target = self.host.target();
        self.host.address().await.unwrap_or_else(|_| Destination {
            host: target.host.clone(),
            port: target.port.unwrap_or(22),
            user: target.username.clone().unwrap_or_default(),
        })
    }

    /// Whether open sessions keep it on settings that have since changed.
    fn is_outdated(&self) -> bool {
        *self.host.target() != self.config.target
    }

    pub fn is_connected(&self) -> bool {
        self.host.is_connected()
    }

    pub fn probe(&self) -> Probe {
        self.host.probe()
    }
}
