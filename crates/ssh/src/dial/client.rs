//! What russh calls back on a connection.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use russh::client::{Handler, Session};
use russh::keys::PublicKeyOrCertificate;
use russh::{ChannelId, Names};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::known_hosts::KnownHosts;
use crate::Error;
use crate::sync::lock;

/// What is known of the other end of a connection.
pub(crate) struct Peer {
    /// Set when the connection is gone. Setting it ends the connection.
    pub lost: CancellationToken,
    last_heard: Mutex<Instant>,
    unix: AtomicBool,
    channels: Mutex<HashMap<ChannelId, CancellationToken>>,
}

impl Peer {
    pub(super) fn new() -> Self {
        Self {
            lost: CancellationToken::new(),
            last_heard: Mutex::new(Instant::now()),
            unix: AtomicBool::new(false),
            channels: Mutex::default(),
        }
    }

    pub(super) fn heard(&self) {
        *lock(&self.last_heard) = Instant::now();
    }

    /// The time since the last byte arrived.
    pub fn silence(&self) -> Duration {
        lock(&self.last_heard).elapsed()
    }

    /// Whether the server's name suggests a Unix shell behind it.
    pub fn is_unix(&self) -> bool {
        self.unix.load(Ordering::Relaxed)
    }

    /// A token that is set when the server closes the channel or the connection is lost.
    pub fn watch(&self, channel: ChannelId) -> CancellationToken {
        let closed = self.lost.child_token();
        lock(&self.channels).insert(channel, closed.clone());
        closed
    }

    pub fn forget(&self, channel: ChannelId) {
        lock(&self.channels).remove(&channel);
    }
}

#[derive(Debug)]
pub(crate) enum Failure {
    HostKey(Error),
    Protocol(russh::Error),
}

impl From<russh::Error> for Failure {
    fn from(error: russh::Error) -> Self {
        Self::Protocol(error)
    }
}

pub(crate) struct Client {
    known_hosts: KnownHosts,
    peer: Arc<Peer>,
}

impl Client {
    pub(super) fn new(known_hosts: KnownHosts, peer: Arc<Peer>) -> Self {
        Self { known_hosts, peer }
    }
}

impl Handler for Client {
    type Error = Failure;

    async fn check_server_key(&mut self, key: &PublicKeyOrCertificate) -> Result<bool, Failure> {
        self.known_hosts.verify(key).map(|()| true).map_err(Failure::HostKey)
    }

    async fn kex_done(
        &mut self,
        _: Option<&[u8]>,
        _: &Names,
        session: &mut Session,
    ) -> Result<(), Failure> {
        let unix = names_unix_server(&String::from_utf8_lossy(session.remote_sshid()));
        self.peer.unix.store(unix, Ordering::Relaxed);
        Ok(())
    }

    async fn channel_close(&mut self, channel: ChannelId, _: &mut Session) -> Result<(), Failure> {
        if let Some(closed) = lock(&self.peer.channels).remove(&channel) {
            closed.cancel();
        }
        Ok(())
    }
}

fn names_unix_server(banner: &str) -> bool {
    ["OpenSSH", "dropbear", "Tailscale"].iter().any(|name| banner.contains(name))
        && !banner.contains("Windows")
}

#[cfg(test)]
mod tests {
    use super::names_unix_server;

    #[test]
    fn only_servers_known_to_run_on_unix_get_posix_text() {
        let banners =
            ["OpenSSH_9.2p1 Debian-2", "dropbear_2022.83", "OpenSSH_for_Windows_9.5", "Cisco-1.25"];
        assert_eq!(banners.map(names_unix_server), [true, true, false, false]);
    }
}
