//! The byte stream under a connection.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, BufReader, ReadBuf};
use tokio::net::{TcpStream, lookup_host};
use tokio::process::{Child, Command};
use tokio::time::timeout;
use tokio_util::sync::WaitForCancellationFutureOwned;

use super::Peer;
use crate::sync::lock;

const FIRST_ADDRESS_TIME: Duration = Duration::from_secs(5);
const READ_BUFFER_BYTES: usize = 64 << 10;

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Duplex for T {}

/// A stream that notes signs of life, fails once its peer counts as lost, and marks the peer as
/// lost when it is dropped.
pub(super) struct Wire {
    stream: BufReader<Box<dyn Duplex>>,
    peer: Arc<Peer>,
    lost: Pin<Box<WaitForCancellationFutureOwned>>,
    _carrier: Box<dyn Send>,
}

impl Wire {
    /// `carrier` is what must live as long as the stream: a process, or the hold on a jump host.
    pub fn new(stream: impl Duplex, carrier: impl Send + 'static, peer: &Arc<Peer>) -> Self {
        Self {
            stream: BufReader::with_capacity(READ_BUFFER_BYTES, Box::new(stream)),
            peer: Arc::clone(peer),
            lost: Box::pin(peer.lost.clone().cancelled_owned()),
            _carrier: Box::new(carrier),
        }
    }

    fn unless_lost<T>(
        &mut self,
        context: &mut Context<'_>,
        poll: Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if poll.is_ready() {
            return poll;
        }
        self.lost.as_mut().poll(context).map(|()| Err(io::ErrorKind::ConnectionAborted.into()))
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.peer.lost.cancel();
    }
}

impl AsyncRead for Wire {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        ready!(self.unless_lost(context, poll))?;
        self.peer.heard();
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Wire {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.unless_lost(context, poll)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_flush(context);
        self.unless_lost(context, poll)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_shutdown(context);
        self.unless_lost(context, poll)
    }
}

/// The address that a name led to last time. Where a name has several, the next connection should
/// reach the same machine, which has the jobs and the staged files.
#[derive(Default)]
pub(super) struct LastAddress(Mutex<Option<SocketAddr>>);

/// Connects with Nagle's algorithm off, which would add 40 ms to every small request.
pub(super) async fn tcp(host: &str, port: u16, last: &LastAddress) -> io::Result<TcpStream> {
    let mut addresses: Vec<_> = lookup_host((host, port)).await?.collect();
    let preferred = *lock(&last.0);
    addresses.sort_by_key(|&address| Some(address) != preferred);
    // An address that swallows packets must leave time for the others.
    let others = addresses.split_off(addresses.len().min(1));
    let first = TcpStream::connect(&addresses[..]);
    let stream = if others.is_empty() {
        first.await?
    } else if let Ok(Ok(stream)) = timeout(FIRST_ADDRESS_TIME, first).await {
        stream
    } else {
        TcpStream::connect(&[others, addresses].concat()[..]).await?
    };
    stream.set_nodelay(true)?;
    *lock(&last.0) = stream.peer_addr().ok();
    Ok(stream)
}

/// Starts a ProxyCommand. Its standard error joins ours.
pub(super) fn spawn(command: &str) -> io::Result<(impl Duplex, Child)> {
    let mut child =
        shell(command).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let (stdout, stdin) =
        child.stdout.take().zip(child.stdin.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((tokio::io::join(stdout, stdin), child))
}

#[cfg(not(windows))]
fn shell(command: &str) -> Command {
    let chosen = std::env::var_os("SHELL").filter(|shell| !shell.is_empty());
    let mut shell = Command::new(chosen.unwrap_or_else(|| "/bin/sh".into()));
    shell.arg("-c").arg(format!("exec {command}"));
    shell
}

#[cfg(windows)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.raw_arg(format!("/S /C \"{command}\""));
    shell
}
