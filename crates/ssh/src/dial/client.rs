//! What russh calls back on a connection.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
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
    /// When the oldest request since then was sent.
    asked: Mutex<Option<Instant>>,
    server: OnceLock<ServerKind>,
    channels: Mutex<HashMap<ChannelId, CancellationToken>>,
}

impl Peer {
    pub(super) fn new() -> Self {
        Self {
            lost: CancellationToken::new(),
            last_heard: Mutex::new(Instant::now()),
            asked: Mutex::default(),
            server: OnceLock::new(),
            channels: Mutex::default(),
        }
    }

    pub(super) fn heard(&self) {
        *lock(&self.last_heard) = Instant::now();
        *lock(&self.asked) = None;
    }

    /// Notes a request that the server answers at once.
    pub fn expect_answer(&self) {
        lock(&self.asked).get_or_insert_with(Instant::now);
    }

    /// How long the server has been silent since such a request.
    pub fn unanswered_for(&self) -> Duration {
        lock(&self.asked).map_or(Duration::ZERO, |asked| asked.elapsed())
    }

    /// The time since the last byte arrived.
    pub fn silence(&self) -> Duration {
        lock(&self.last_heard).elapsed()
    }

    pub fn server(&self) -> ServerKind {
        self.server.get().copied().unwrap_or(ServerKind::Other)
    }

    /// A token that is set when the server closes the channel or the connection is lost. Whoever
    /// closes the channel from this side sets it too, so that it is forgotten here.
    pub fn watch(&self, channel: ChannelId) -> CancellationToken {
        let closed = self.lost.child_token();
        let mut channels = lock(&self.channels);
        channels.retain(|_, closed| !closed.is_cancelled());
        channels.insert(channel, closed.clone());
        closed
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) enum HandshakeError {
    HostKey(Error),
    Protocol(#[from] russh::Error),
}

pub(crate) struct Client {
    pub(super) known_hosts: KnownHosts,
    pub(super) peer: Arc<Peer>,
}

impl Handler for Client {
    type Error = HandshakeError;

    async fn check_server_key(
        &mut self,
        key: &PublicKeyOrCertificate,
    ) -> Result<bool, HandshakeError> {
        self.known_hosts.verify(key).await.map(|()| true).map_err(HandshakeError::HostKey)
    }

    async fn kex_done(
        &mut self,
        _: Option<&[u8]>,
        _: &Names,
        session: &mut Session,
    ) -> Result<(), HandshakeError> {
        let banner = String::from_utf8_lossy(session.remote_sshid());
        self.peer.server.get_or_init(|| ServerKind::named(&banner));
        Ok(())
    }

    async fn channel_close(
        &mut self,
        channel: ChannelId,
        _: &mut Session,
    ) -> Result<(), HandshakeError> {
        if let Some(closed) = lock(&self.peer.channels).remove(&channel) {
            closed.cancel();
        }
        Ok(())
    }
}

/// What a server's banner says of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ServerKind {
    /// OpenSSH or Tailscale on Unix.
    Unix,
    /// Also on Unix, with smaller limits.
    Dropbear,
    Other,
}

impl ServerKind {
    fn named(banner: &str) -> Self {
        if banner.contains("Windows") {
            Self::Other
        } else if banner.contains("dropbear") {
            Self::Dropbear
        } else if banner.contains("OpenSSH") || banner.contains("Tailscale") {
            Self::Unix
        } else {
            Self::Other
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ServerKind::{self, Dropbear, Other, Unix};

    #[test]
    fn only_servers_known_to_run_on_unix_get_posix_text() {
        let banners =
            ["OpenSSH_9.2p1 Debian-2", "dropbear_2022.83", "OpenSSH_for_Windows_9.5", "Cisco-1.25"];
        assert_eq!(banners.map(ServerKind::named), [Unix, Dropbear, Other, Other]);
    }
}
