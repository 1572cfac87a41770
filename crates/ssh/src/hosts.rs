//! Every configured host.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::task::JoinSet;

use crate::{Error, Host, Result, Sessions, Target};

/// Every configured host, and their sessions. Cheap to clone.
#[derive(Clone)]
pub struct Hosts {
    by_name: Arc<BTreeMap<String, Host>>,
    sessions: Arc<Sessions>,
}

impl Hosts {
    /// Checks the settings. Connects nowhere, and needs no runtime.
    ///
    /// `job_records` is a private local folder that remembers which host each job is on, so that
    /// a later process finds it by its name alone.
    pub fn new(targets: Vec<Target>, job_records: Option<PathBuf>) -> Result<Self> {
        Self { by_name: Arc::default(), sessions: Sessions::new(job_records) }.with_targets(targets)
    }

    /// The hosts under new settings, with the same sessions. One whose settings are unchanged keeps its connections.
    pub fn with_targets(&self, mut targets: Vec<Target>) -> Result<Self> {
        let sessions = self.sessions.clone();
        let mut by_name = BTreeMap::<String, Host>::new();
        // Jump hosts come before those behind them.
        while let Some(ready) =
            targets.iter().position(|it| it.via.iter().all(|via| by_name.contains_key(via)))
        {
            let target = targets.remove(ready);
            let name = target.name.clone();
            let via = target.via.as_ref().and_then(|via| by_name.get(via));
            let has_same_route = via.is_none_or(|via| self.holds(via));
            let host = match self.get(&name) {
                Some(host) if has_same_route && *host.target() == target => host,
                _ => Host::assemble(target, via, Arc::downgrade(&sessions))?,
            };
            if by_name.insert(name.clone(), host).is_some() {
                return Err(Error::Settings(format!("two connections are called {name:?}")));
            }
        }
        if let Some(error) = unreachable_jump(&targets) {
            return Err(error);
        }
        let by_name = Arc::new(by_name);
        for host in by_name.values().filter(|host| !self.holds(host)) {
            sessions.restore(host);
        }
        Ok(Self { by_name, sessions })
    }

    /// The host with this connection name.
    pub fn get(&self, name: &str) -> Option<Host> {
        self.by_name.get(name).cloned()
    }

    fn holds(&self, host: &Host) -> bool {
        self.by_name.get(&host.target().name).is_some_and(|own| own.is_same(host))
    }

    /// The sessions of all hosts.
    pub fn sessions(&self) -> &Arc<Sessions> {
        &self.sessions
    }

    /// Stops continued commands and closes shells and connections. Jobs run on.
    pub async fn shut_down(&self) {
        self.sessions.shut_down().await;
        let disconnect = |host: Host| async move { host.pool.disconnect().await };
        self.by_name.values().cloned().map(disconnect).collect::<JoinSet<_>>().join_all().await;
    }
}

/// Explains why these targets' jump hosts cannot be set up.
fn unreachable_jump(left: &[Target]) -> Option<Error> {
    let hops = || left.iter().filter_map(|target| Some((&target.name, target.via.as_ref()?)));
    let unknown = hops().find(|(_, via)| left.iter().all(|target| target.name != **via));
    let ((name, via), fault) = match unknown {
        Some(hop) => (hop, "is not the name of a connection"),
        None => (hops().next()?, "leads in a circle"),
    };
    Some(Error::Settings(format!("connection {name:?}: via {via:?} {fault}")))
}
