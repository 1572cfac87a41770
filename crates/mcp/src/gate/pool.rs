//! The connections that outlive a call, kept in step with the settings.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use handrail_ssh::{Hosts, SessionInfo, SessionKind, lock};
use handrail_transfer::Transfers;

use super::recent::RecentCommands;
use super::secrets::HostSecrets;
use super::{Gate, Remote};
use crate::config::{Config, Connection};
use crate::flags::Flags;

/// Every connection and session of the server.
pub struct Pool {
    flags: Flags,
    open: Mutex<Open>,
    recent: Arc<RecentCommands>,
    secrets: Arc<HostSecrets>,
}

struct Open {
    hosts: Hosts,
    /// By connection name.
    transfers: HashMap<String, Arc<Transfers>>,
}

impl Pool {
    /// Checks the hosts' settings. Connects nowhere.
    pub fn new(flags: &Flags, config: &Config) -> Result<Self> {
        let targets = config.connections.iter().map(|it| it.target.clone()).collect();
        let hosts = Hosts::new(targets, Some(crate::state_folder()?.join("jobs")))?;
        let open = Mutex::new(Open { hosts, transfers: HashMap::new() });
        Ok(Self { flags: flags.clone(), open, recent: Arc::default(), secrets: Arc::default() })
    }

    /// The gate for one call, under the settings as they are now.
    pub fn gate(&self) -> Result<Gate> {
        // The warnings were logged at the start.
        let Config { runtime, connections, format } = Config::current(&self.flags, &mut |_| {})?;
        let mut open = lock(&self.open);
        open.update_hosts(&connections)?;
        let remotes = connections.into_iter().filter_map(|config| open.remote(config)).collect();
        let sessions = open.hosts.sessions().clone();
        let (recent, secrets) = (Arc::clone(&self.recent), Arc::clone(&self.secrets));
        Ok(Gate { runtime, sessions, remotes, recent, secrets, format })
    }

    pub async fn close(&self) {
        let hosts = lock(&self.open).hosts.clone();
        hosts.shut_down().await;
    }
}

/// Whether `session` keeps the connection `name` on its old settings.
pub(super) fn keeps_settings(session: &SessionInfo, name: &str) -> bool {
    session.connection == name && (session.running || session.kind == SessionKind::Interactive)
}

impl Open {
    /// A host with live sessions keeps its old settings, so that a name never leads to two places at once.
    fn update_hosts(&mut self, connections: &[Connection]) -> Result<()> {
        self.hosts.sessions().retain_forwards(|name, destination| {
            connections
                .iter()
                .any(|it| it.name() == name && it.settings.allows_forward(destination))
        });
        let sessions = self.hosts.sessions().list();
        let target = |connection: &Connection| {
            let is_in_use = sessions.iter().any(|it| keeps_settings(it, connection.name()));
            match self.hosts.get(connection.name()) {
                Some(host) if is_in_use => host.target().clone(),
                _ => connection.target.clone(),
            }
        };
        self.hosts = self.hosts.with_targets(connections.iter().map(target).collect())?;
        Ok(())
    }

    fn remote(&mut self, config: Connection) -> Option<Remote> {
        let host = self.hosts.get(config.name())?;
        let fresh = || Arc::new(Transfers::new(host.clone(), config.transfer.clone()));
        let transfers = self.transfers.entry(config.name().to_owned()).or_insert_with(fresh);
        if !transfers.is_for(&host, &config.transfer) {
            *transfers = fresh();
        }
        let transfers = Arc::clone(transfers);
        Some(Remote { config, host, transfers })
    }
}
