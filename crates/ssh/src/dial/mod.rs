//! From settings to a connection that is logged in.

mod algorithms;
mod client;
mod credentials;
mod known_hosts;
mod login;
mod proxy;
mod route;
mod ssh_config;
mod trust;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use russh::client::{Config, Handle};
use tokio::time::Instant;

pub(crate) use client::{Client, Peer, ServerKind};
pub(crate) use route::Route;

use crate::{Caller, Error, Result, Target};
use client::HandshakeError;
use credentials::Credentials;
use known_hosts::KnownHosts;
use route::{Path, Resolved};
use trust::Trust;
use wire::Wire;

/// Enough for 80 MB/s on each channel at a round trip of 50 ms. A slow reader costs a few times
/// this much memory.
const WINDOW_BYTES: u32 = 4 << 20;

/// A connection that is logged in.
pub(crate) struct Connection {
    pub handle: Handle<Client>,
    pub peer: Arc<Peer>,
    /// Whether the login took an answer that cannot be used a second time.
    pub needed_code: bool,
}

/// How long a dial may take: the connection, the login and one question to a person.
pub(crate) fn longest_dial(target: &Target) -> Duration {
    let asking = if target.try_keyboard { login::ANSWER_TIME } else { Duration::ZERO };
    target.connect_timeout.saturating_mul(2).saturating_add(asking)
}

/// Dials, checks the host's key and logs in.
pub(crate) async fn dial(route: &Route, caller: &Caller) -> Result<Connection> {
    let target = &route.target;
    let resolved = route.resolve().await?;
    let credentials = Credentials::gather(target, resolved).await?;
    let mut budget = Budget::new(target.connect_timeout, "looking up the host's keys".into());
    let known_hosts = budget.spend(KnownHosts::load(Trust::new(target, resolved))).await??;
    let mut config = Config::default();
    config.preferred =
        algorithms::preferred(&target.algorithms, &resolved.options, &known_hosts.on_record())?;
    config.window_size = WINDOW_BYTES;
    config.maximum_packet_size = u16::MAX.into();
    // The window bounds the data. A full queue would stall every other channel.
    config.channel_buffer_size = usize::MAX;

    let peer = Arc::new(Peer::new());
    // russh's task outlives this future, so a failed dial must break the stream that it reads.
    let abandon = peer.lost.clone().drop_guard();
    let wire = Box::pin(open_wire(resolved, target.connect_timeout, &peer, caller)).await?;

    let address = &resolved.address;
    let mut budget = Budget::new(target.connect_timeout, format!("logging in to {address}"));
    let client = Client { known_hosts, peer: Arc::clone(&peer) };
    let handshake = russh::client::connect_stream(Arc::new(config), wire, client);
    let mut handle = budget.spend(handshake).await?.map_err(|failure| match failure {
        HandshakeError::HostKey(error) => error,
        HandshakeError::Protocol(error) => {
            Error::Connect(format!("the handshake with {address} failed: {error}"))
        }
    })?;
    let login = login::Login::new(&mut handle, target, address, budget, caller);
    let needed_code = Box::pin(login.run(credentials)).await?;
    abandon.disarm();
    Ok(Connection { handle, peer, needed_code })
}

async fn open_wire(
    resolved: &Resolved,
    timeout: Duration,
    peer: &Arc<Peer>,
    caller: &Caller,
) -> Result<Wire> {
    let address = &resolved.address;
    let mut budget = Budget::new(timeout, format!("connecting to {address}"));
    let failed =
        |way: &str, error| Error::Connect(format!("cannot connect to {address}{way}: {error}"));
    match &resolved.path {
        Path::Direct => {
            let stream = budget
                .spend(wire::tcp(&address.host, address.port, &resolved.last_address))
                .await?;
            Ok(Wire::new(stream.map_err(|error| failed("", error))?, (), peer))
        }
        Path::Proxy(proxy) => {
            let stream = budget.spend(proxy.connect(&address.host, address.port)).await?;
            let stream =
                stream.map_err(|error| failed(&format!(" through the proxy {proxy}"), error))?;
            Ok(Wire::new(stream, (), peer))
        }
        Path::Command(command) => {
            let (stream, child) =
                wire::spawn(command).map_err(|error| failed(" by its ProxyCommand", error))?;
            Ok(Wire::new(stream, child, peer))
        }
        Path::Jump(jump) => {
            let name = &jump.target().name;
            let at_jump = |cause| Error::Jump { name: name.clone(), cause: Box::new(cause) };
            let (link, hold) = jump.first_link(caller).await.map_err(at_jump)?;
            let tunnel = budget.spend(link.tunnel(&address.host, address.port)).await?;
            let way = format!(" from the jump host {name}");
            let tunnel = tunnel.map_err(|error| failed(&way, std::io::Error::other(error)))?;
            Ok(Wire::new(tunnel.stream, hold, peer))
        }
    }
}

/// A time limit that counts only the steps run under it, and so not the wait for a person.
struct Budget {
    total: Duration,
    left: Duration,
    activity: String,
}

impl Budget {
    fn new(total: Duration, activity: String) -> Self {
        Self { total, left: total, activity }
    }

    async fn spend<T>(&mut self, step: impl Future<Output = T>) -> Result<T> {
        let start = Instant::now();
        let result = tokio::time::timeout(self.left, step).await;
        self.left = self.left.saturating_sub(start.elapsed());
        result.map_err(|_| {
            Error::ConnectTimeout(format!("{} took more than {:?}", self.activity, self.total))
        })
    }
}
