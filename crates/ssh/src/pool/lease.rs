//! A session channel, and what the server has said about its program's end.

use std::sync::Arc;

use russh::client::Msg;
use russh::{ChannelMsg, ChannelReadHalf, ChannelWriteHalf, Pty, Sig};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use super::{Link, Slot};
use crate::End;
use crate::sync::clean_up;

/// The way to a remote program's standard input.
pub(crate) type Input = UnboundedSender<Vec<u8>>;

/// What the server has said about a program's end.
#[derive(Default)]
pub(crate) struct Ending {
    pub status: Option<End>,
    pub output_complete: bool,
    /// The server turned down the program or its terminal.
    pub is_refused: bool,
}

impl Ending {
    /// The verdict once the channel is closed. A status counts only with all the output before it.
    pub fn end(&self) -> End {
        match &self.status {
            Some(status) if self.output_complete => status.clone(),
            _ => End::Lost,
        }
    }
}

/// An open session channel, which closes when it is dropped.
pub(crate) struct Lease {
    /// `None` once the channel was closed from this side.
    reader: Option<ChannelReadHalf>,
    pub ending: Ending,
    pub writer: Arc<ChannelWriteHalf<Msg>>,
    /// Set when the channel is closed or the link is lost.
    pub closed: CancellationToken,
    pub link: Arc<Link>,
    /// Its place in the pool, which is given back once it is closed. A spare channel has none yet.
    pub(super) slot: Option<Slot>,
}

impl Lease {
    pub(super) fn new(channel: russh::Channel<Msg>, link: Arc<Link>) -> Self {
        let closed = link.note_open(channel.id());
        let (reader, writer) = channel.split();
        let writer = Arc::new(writer);
        Self { reader: Some(reader), ending: Ending::default(), writer, closed, link, slot: None }
    }

    /// The next message, or `None` once the channel is closed or the link lost. Cancel-safe.
    pub async fn receive(&mut self) -> Option<ChannelMsg> {
        let message = self.reader.as_mut()?.wait().await?;
        match &message {
            ChannelMsg::ExitStatus { exit_status } => {
                self.ending.status = Some(End::Exited(exit_status.cast_signed()));
            }
            ChannelMsg::ExitSignal { signal_name: Sig::Custom(name), .. } => {
                self.ending.status = Some(End::Signalled(name.clone()));
            }
            ChannelMsg::ExitSignal { signal_name, .. } => {
                self.ending.status = Some(End::Signalled(format!("{signal_name:?}")));
            }
            ChannelMsg::Eof | ChannelMsg::Close => self.ending.output_complete = true,
            ChannelMsg::Failure => {
                self.ending.is_refused = true;
                self.ending.output_complete = true;
                self.close();
            }
            _ => {}
        }
        Some(message)
    }

    /// Closes the channel from this side. Nothing more is received.
    pub fn close(&mut self) {
        self.reader = None;
        if !self.closed.is_cancelled() {
            self.closed.cancel();
            let writer = Arc::clone(&self.writer);
            clean_up(async move { drop(writer.close().await) });
        }
    }

    /// A queue for the program's input. Dropping it sends the end of input.
    /// The program must have been requested already.
    pub fn input(&self) -> Input {
        let (input, mut queue) = unbounded_channel();
        let writer = Arc::clone(&self.writer);
        let pump = self.closed.clone().run_until_cancelled_owned(async move {
            while let Some(bytes) = queue.recv().await {
                writer.data_bytes(bytes).await?;
            }
            writer.eof().await
        });
        tokio::spawn(pump);
        input
    }

    /// Asks for a plain terminal that neither echoes nor rewrites line ends.
    pub async fn request_terminal(&self, kind: &str, want_reply: bool) -> Result<(), russh::Error> {
        let modes = [(Pty::ECHO, 0), (Pty::ONLCR, 0)];
        self.writer.request_pty(want_reply, kind, 200, 50, 0, 0, &modes).await
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.close();
        self.link.note_close();
    }
}
