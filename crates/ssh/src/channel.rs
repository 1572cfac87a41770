//! A remote program as a byte stream.

use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use russh::ChannelMsg;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio_util::sync::WaitForCancellationFutureOwned;

use crate::pool::Lease;
use crate::{End, Error, Result};

const STDERR_BYTES: usize = 8 << 10;
/// The most that one of Handrail's own scripts may answer.
const REPLY_BYTES: u64 = 16 << 20;

/// How a [`Channel`]'s program ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exit {
    /// [`End::Exited`], [`End::Signalled`] or [`End::Lost`].
    pub end: End,
    /// The start of its standard error.
    pub stderr: String,
}

/// A remote program's standard output (read) and input (write; `shutdown` ends it).
///
/// A lost link is an error of kind [`io::ErrorKind::ConnectionAborted`], never a clean end.
/// Opening does not wait for the server's consent, which saves a round trip: a refusal reads as
/// no output and exit code 126. Dropping the channel closes it.
pub struct Channel {
    lease: Lease,
    writer: Pin<Box<dyn AsyncWrite + Send + Sync>>,
    closed: Pin<Box<WaitForCancellationFutureOwned>>,
    unread: Bytes,
    stderr: Vec<u8>,
}

impl Channel {
    pub(crate) async fn exec(lease: Lease, command: &str) -> Result<Self> {
        lease.writer.exec(true, command).await.map_err(|_| Error::Lost)?;
        Ok(Self::new(lease))
    }

    pub(crate) async fn subsystem(lease: Lease, name: &str) -> Result<Self> {
        lease.writer.request_subsystem(true, name).await.map_err(|_| Error::Lost)?;
        Ok(Self::new(lease))
    }

    fn new(lease: Lease) -> Self {
        Self {
            writer: Box::pin(lease.writer.make_writer()),
            closed: Box::pin(lease.closed.clone().cancelled_owned()),
            lease,
            unread: Bytes::new(),
            stderr: Vec::new(),
        }
    }

    /// Ends the program's input, discards unread output and waits for its end.
    pub async fn finish(mut self) -> Exit {
        let _ = self.lease.writer.eof().await;
        self.wait().await
    }

    /// Sends all of `input` and collects the output.
    pub(crate) async fn exchange(mut self, input: &[u8]) -> (Vec<u8>, Exit) {
        let _ = self.lease.input().send(input.to_vec());
        let mut output = Vec::new();
        // A lost link shows in the exit as well.
        let _ = (&mut self).take(REPLY_BYTES).read_to_end(&mut output).await;
        (output, self.wait().await)
    }

    async fn wait(&mut self) -> Exit {
        while let Some(message) = self.lease.receive().await {
            self.note(message);
        }
        // To the reader, a refused command is one that could not be run.
        if self.lease.ending.is_refused {
            return Exit { end: End::Exited(126), stderr: "the server refused the request".into() };
        }
        Exit {
            end: self.lease.ending.end(),
            stderr: String::from_utf8_lossy(&self.stderr).into_owned(),
        }
    }

    fn note(&mut self, message: ChannelMsg) {
        match message {
            ChannelMsg::Data { data } => self.unread = data,
            ChannelMsg::ExtendedData { data, .. } => {
                self.stderr.extend(data.iter().take(STDERR_BYTES - self.stderr.len()));
            }
            _ => {}
        }
    }

    fn broken(&self) -> io::Error {
        if self.lease.link.is_alive() {
            io::Error::new(io::ErrorKind::BrokenPipe, "the remote program has ended")
        } else {
            lost()
        }
    }
}

fn lost() -> io::Error {
    io::Error::new(io::ErrorKind::ConnectionAborted, "the connection was lost")
}

impl AsyncRead for Channel {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        while self.unread.is_empty() && !self.lease.ending.output_complete {
            let message = ready!(pin!(self.lease.receive()).poll(context)).ok_or_else(lost)?;
            self.note(message);
        }
        let count = self.unread.len().min(buffer.remaining());
        buffer.put_slice(&self.unread.split_to(count));
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Channel {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        // russh would wait for ever for the window of a closed channel.
        if self.lease.closed.is_cancelled() {
            return Poll::Ready(Err(self.broken()));
        }
        if bytes.is_empty() {
            return Poll::Ready(Ok(0));
        }
        match self.writer.as_mut().poll_write(context, bytes) {
            Poll::Ready(written) => Poll::Ready(written.map_err(|_| lost())),
            Poll::Pending => self.closed.as_mut().poll(context).map(|()| Err(self.broken())),
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.writer.as_mut().poll_shutdown(context).map_err(|_| lost())
    }
}
