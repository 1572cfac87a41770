//! A local port that leads to a port on, or behind, a host.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use handrail_core::Forwarding;
use russh::ChannelOpenFailure;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::pool::{Hold, Tunnel};
use crate::sync::lock;
use crate::{Error, Host, Result};

const BUFFER_BYTES: usize = 64 << 10;
/// The pause after a connection could not be accepted, as when no file descriptor is left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A forwarded port as it was last seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForwardInfo {
    /// Where it listens, always on loopback.
    pub local: SocketAddr,
    /// Where it leads.
    pub remote: Forwarding,
    /// Why the latest try to reach the destination failed, if it did.
    pub trouble: Option<String>,
}

/// Dropping it closes the port and its connections.
pub(super) struct Forward {
    info: Arc<Mutex<ForwardInfo>>,
    server: AbortOnDropHandle<()>,
}

impl Forward {
    /// Listens at `local_port`, or at any free one. A destination that does not answer is no
    /// error, as its program may still be starting.
    pub async fn open(
        host: &Host,
        destination: Forwarding,
        local_port: Option<u16>,
    ) -> Result<Self> {
        let port = local_port.unwrap_or(0);
        let cannot_listen = |error| {
            Error::Invalid(format!("cannot listen on 127.0.0.1:{port}: {error}; use another port"))
        };
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
        let local = listener.local_addr().map_err(cannot_listen)?;
        // Keeps the link open: it may have cost a one-time code, which nobody could be asked for again.
        let hold = host.pool.hold();
        let trouble = host.unless_cancelled(reach(host, &destination)).await?.err();
        let info = Arc::new(Mutex::new(ForwardInfo { local, remote: destination, trouble }));
        let server = tokio::spawn(serve(listener, host.unattended(), Arc::clone(&info), hold));
        Ok(Self { info, server: AbortOnDropHandle::new(server) })
    }

    pub fn info(&self) -> ForwardInfo {
        lock(&self.info).clone()
    }

    /// Returns when the port is free again.
    pub async fn close(&self) {
        self.server.abort();
        while !self.server.is_finished() {
            tokio::task::yield_now().await;
        }
    }
}

/// The outer error concerns the SSH host, and the inner one the destination.
async fn reach(host: &Host, destination: &Forwarding) -> Result<Result<Tunnel, String>> {
    let name = &host.target().name;
    let (link, _hold) = host.first_link().await?;
    let opening = link.tunnel(&destination.host, destination.port);
    match timeout(host.target().connect_timeout, opening).await {
        Ok(Ok(tunnel)) => Ok(Ok(tunnel)),
        Ok(Err(russh::Error::ChannelOpenFailure(ChannelOpenFailure::ConnectFailed))) | Err(_) => {
            Ok(Err(format!("nothing answers at {destination}")))
        }
        Ok(Err(russh::Error::ChannelOpenFailure(_))) => Err(Error::Invalid(format!(
            "the SSH server of {name} does not allow forwarding to {destination}"
        ))),
        Ok(Err(error)) => Err(Error::Connect(format!("the connection to {name} broke: {error}"))),
    }
}

async fn serve(listener: TcpListener, host: Host, info: Arc<Mutex<ForwardInfo>>, _hold: Hold) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((client, _)) => _ = connections.spawn(connect(client, host.clone(), Arc::clone(&info))),
                Err(_) => sleep(ACCEPT_PAUSE).await,
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

async fn connect(mut client: TcpStream, host: Host, info: Arc<Mutex<ForwardInfo>>) {
    let destination = lock(&info).remote.clone();
    let tunnel = reach(&host, &destination).await.unwrap_or_else(|error| Err(error.to_string()));
    lock(&info).trouble = tunnel.as_ref().err().cloned();
    let is_whole = match tunnel {
        Ok(tunnel) => relay(&mut client, tunnel).await.is_ok(),
        Err(_) => false,
    };
    if !is_whole {
        // A reset, so that the client does not take a cut reply for a whole one.
        let _ = client.set_zero_linger();
    }
}

async fn relay(client: &mut TcpStream, tunnel: Tunnel) -> io::Result<()> {
    client.set_nodelay(true)?;
    let (from_client, mut to_client) = client.split();
    let (from_host, mut to_host) = tokio::io::split(tunnel.stream);
    let upward = async {
        let sending = async {
            let mut from_client = BufReader::with_capacity(BUFFER_BYTES, from_client);
            tokio::io::copy_buf(&mut from_client, &mut to_host).await?;
            to_host.shutdown().await
        };
        // russh would wait for ever for the window of a closed channel.
        tunnel.closed.token().run_until_cancelled(sending).await.unwrap_or(Ok(()))
    };
    let downward = async {
        let mut from_host = BufReader::with_capacity(BUFFER_BYTES, from_host);
        tokio::io::copy_buf(&mut from_host, &mut to_client).await?;
        if !tunnel.link.is_alive() {
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        to_client.shutdown().await
    };
    tokio::try_join!(upward, downward).map(drop)
}
