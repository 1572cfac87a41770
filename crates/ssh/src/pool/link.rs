//! One connection, and what it has shown of the server's channel limit.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use russh::client::Msg;
use russh::{ChannelId, ChannelStream, Disconnect};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Lease;
use crate::dial::{Connection, ServerKind};
use crate::sync::lock;
use crate::{RemoteShell, Target, Transport};

/// OpenSSH's default for `MaxSessions`.
const ASSUMED_LIMIT: usize = 10;
/// How long after a channel's close the server may still count it.
const CLOSE_LAG: Duration = Duration::from_millis(500);
/// How late an answer may be before the link is no longer trusted with new work.
const REPLY_GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Link {
    connection: Connection,
    /// Whether the account's shell takes POSIX text.
    pub posix: bool,
    /// Gateways and appliances may hang up when asked for a second channel.
    pub(super) opens_ahead: bool,
    keepalive_interval: Duration,
    keepalive_count_max: u32,
    channels: Mutex<Channels>,
}

#[derive(Default)]
struct Channels {
    open: usize,
    limit: usize,
    last_close: Option<Instant>,
}

/// A TCP connection that the host has made for us. It closes when it is dropped.
pub(crate) struct Tunnel {
    pub stream: ChannelStream<Msg>,
    /// Set when the host has closed it or the link is lost.
    pub closed: DropGuard,
    pub link: Arc<Link>,
}

/// Why a link gave no channel.
pub(super) enum NoChannel {
    /// The server's limit is reached.
    Full,
    /// The server gives none at all.
    Forbidden,
    Lost,
}

impl Link {
    pub(super) fn new(connection: Connection, target: &Target) -> Arc<Self> {
        let posix = match target.remote_shell {
            RemoteShell::Auto => connection.peer.server() != ServerKind::Other,
            RemoteShell::Posix => true,
            RemoteShell::Other => false,
        };
        // Whenever a program ends, Dropbear closes the channels that have none yet. It may still
        // run a command that crosses that close, so sending it again is no way out.
        let keeps_unused = connection.peer.server() != ServerKind::Dropbear;
        Arc::new(Self {
            connection,
            posix,
            opens_ahead: posix && keeps_unused && target.transport == Transport::Exec,
            keepalive_interval: target.keepalive_interval,
            keepalive_count_max: target.keepalive_count_max,
            channels: Mutex::new(Channels { limit: ASSUMED_LIMIT, ..Channels::default() }),
        })
    }

    pub fn lost(&self) -> &CancellationToken {
        &self.connection.peer.lost
    }

    pub fn is_alive(&self) -> bool {
        !self.lost().is_cancelled() && !self.connection.handle.is_closed()
    }

    /// Whether the host owes an answer, so that the link has probably stalled.
    pub(super) fn is_overdue(&self) -> bool {
        let peer = &self.connection.peer;
        let misses_keepalive = !self.keepalive_interval.is_zero()
            && peer.silence() > self.keepalive_interval.saturating_add(REPLY_GRACE);
        misses_keepalive || self.is_channel_overdue()
    }

    /// Whether a request for a channel has gone unanswered for so long that another link should be
    /// dialled. That is never so if the login took a one-time code.
    fn is_channel_overdue(&self) -> bool {
        // A first channel can be slow while the host sets up the login.
        let channels = lock(&self.channels);
        let has_opened = channels.open > 0 || channels.last_close.is_some();
        has_opened && !self.needed_code() && self.connection.peer.unanswered_for() > REPLY_GRACE
    }

    pub(super) async fn until_channel_is_overdue(&self) {
        while !self.is_channel_overdue() {
            sleep(REPLY_GRACE / 10).await;
        }
    }

    /// The longest command that the server takes.
    pub fn max_command_bytes(&self) -> usize {
        if self.connection.peer.server() == ServerKind::Dropbear { 8 << 10 } else { 24 << 10 }
    }

    pub(super) fn needed_code(&self) -> bool {
        self.connection.needed_code
    }

    pub(super) fn limit(&self) -> usize {
        lock(&self.channels).limit
    }

    /// A stream to another host. It does not count towards the channel limit.
    pub async fn tunnel(self: &Arc<Self>, host: &str, port: u16) -> Result<Tunnel, russh::Error> {
        let handle = &self.connection.handle;
        let channel = handle.channel_open_direct_tcpip(host, port.into(), "127.0.0.1", 0).await?;
        let closed = self.connection.peer.watch(channel.id()).drop_guard();
        Ok(Tunnel { stream: channel.into_stream(), closed, link: Arc::clone(self) })
    }

    /// Opens a session channel. A refusal soon after a close is retried; any other sets the limit.
    pub(super) async fn open(self: Arc<Self>) -> Result<Lease, NoChannel> {
        let start = Instant::now();
        let mut pause = Duration::from_millis(1);
        loop {
            let asked = Instant::now();
            self.connection.peer.expect_answer();
            match self.connection.handle.channel_open_session().await {
                Ok(channel) => return Ok(Lease::new(channel, self)),
                Err(russh::Error::ChannelOpenFailure(_)) => {}
                Err(_) => {
                    self.lost().cancel();
                    return Err(NoChannel::Lost);
                }
            }
            if let Some(refusal) = self.explain_refusal(asked, start.elapsed() > CLOSE_LAG) {
                return Err(refusal);
            }
            sleep(pause).await;
            pause = (pause * 2).min(CLOSE_LAG / 8);
        }
    }

    /// Counts a session channel. The token is set when it is closed or the link is lost.
    pub(super) fn note_open(&self, channel: ChannelId) -> CancellationToken {
        lock(&self.channels).open += 1;
        self.connection.peer.watch(channel)
    }

    pub(super) fn note_close(&self) {
        let mut channels = lock(&self.channels);
        channels.open -= 1;
        channels.last_close = Some(Instant::now());
    }

    /// What a refusal means, or `None` if the server may still be counting a closed channel.
    fn explain_refusal(&self, asked: Instant, tried_long: bool) -> Option<NoChannel> {
        let mut channels = lock(&self.channels);
        let settled = channels.last_close.is_some_and(|close| close + CLOSE_LAG < asked);
        if channels.open > 0 && (settled || tried_long || channels.last_close.is_none()) {
            channels.limit = channels.open;
            Some(NoChannel::Full)
        } else if !tried_long {
            None
        } else if channels.last_close.is_none() {
            Some(NoChannel::Forbidden)
        } else if settled {
            // Programs that outlive their channels fill every slot, so only a new link helps.
            self.lost().cancel();
            Some(NoChannel::Lost)
        } else {
            None
        }
    }

    /// Asks a silent host for signs of life, and returns when too many went unanswered.
    pub(super) async fn keep_alive(&self) {
        let interval = self.keepalive_interval;
        if interval.is_zero() {
            return std::future::pending().await;
        }
        let peer = &self.connection.peer;
        let mut unanswered = 0;
        while unanswered < self.keepalive_count_max.max(1) {
            let silence = peer.silence();
            if silence < interval {
                unanswered = 0;
                sleep(interval.saturating_sub(silence)).await;
                continue;
            }
            let asked = Instant::now();
            let _ = timeout(interval, self.connection.handle.send_keepalive(true)).await;
            sleep(interval.saturating_sub(asked.elapsed())).await;
            unanswered = if peer.silence() < asked.elapsed() { 0 } else { unanswered + 1 };
        }
    }

    /// Ends the connection, and tells the server first if that can be done quickly.
    pub(super) async fn close(&self) {
        let goodbye = async {
            let _ = self.connection.handle.disconnect(Disconnect::ByApplication, "", "").await;
            self.lost().cancelled().await;
        };
        let _ = timeout(Duration::from_millis(250), goodbye).await;
        self.lost().cancel();
    }
}
