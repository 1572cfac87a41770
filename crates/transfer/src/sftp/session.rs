//! One SFTP channel, with any number of requests in flight.

use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll};

use bytes::{BufMut, Bytes, BytesMut};
use handrail_ssh::lock;
use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter,
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SetOnce, mpsc, oneshot};

use super::request::INIT;
use super::{Reply, SftpError, SftpRequest, extension};
use crate::delta::Reuse;
use crate::task::{self, Task};
use crate::window::Permit;

/// OpenSSH's packets end at 256 KiB; other servers get some room.
const LONGEST_REPLY: usize = 1 << 20;
/// Whole pages, and within OpenSSH's limit.
const LONGEST_PIECE: u32 = 252 << 10;
/// What every server must take.
const SAFE_PIECE: u32 = 32 << 10;
/// How many handles are used on a server that states no limit, and on one that does.
const SAFE_HANDLES: usize = 64;
const MOST_HANDLES: usize = 1024;

/// What a session is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It must work, so it uses no extension before the server has offered it.
    Main,
    /// It may fail, so it saves a round trip by asking for the server's limits unoffered.
    Spare,
}

/// A running SFTP session. Dropping it closes the channel.
#[derive(Debug)]
pub(crate) struct Session {
    shared: Arc<Shared>,
    _pump: Task,
}

#[derive(Debug)]
struct Shared {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    /// The requests in flight, or why the session ended.
    waiting: Mutex<Result<Waiting, SftpError>>,
    handles: Arc<Semaphore>,
    extensions: OnceLock<Vec<Bytes>>,
    /// The longest read or write, or why the session ended before that was known.
    longest_piece: SetOnce<Result<u32, SftpError>>,
}

#[derive(Debug, Default)]
struct Waiting {
    last_id: u32,
    requests: HashMap<u32, (Answer, Option<Permit>)>,
}

type Answer = oneshot::Sender<Result<Reply, SftpError>>;

/// The reply to a request that has been sent.
#[derive(Debug)]
pub(crate) struct Pending(oneshot::Receiver<Result<Reply, SftpError>>);

/// An open remote file or folder. Dropping it closes it without waiting.
#[derive(Debug)]
pub(crate) struct Handle {
    shared: Arc<Shared>,
    id: Vec<u8>,
    /// `None` once closed.
    slot: Option<OwnedSemaphorePermit>,
}

impl Session {
    /// Starts a session on `channel`. Requests may follow at once, ahead of the server's greeting.
    pub fn start(channel: impl AsyncRead + AsyncWrite + Send + 'static, role: Role) -> Self {
        let (outgoing, packets) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            outgoing,
            waiting: Mutex::new(Ok(Waiting::default())),
            handles: Arc::new(Semaphore::new(SAFE_HANDLES)),
            extensions: OnceLock::new(),
            longest_piece: SetOnce::new(),
        });
        let limits = (role == Role::Spare).then(|| shared.send(SftpRequest::Limits, None));
        let session = Arc::clone(&shared);
        let pump = task::spawn(async move {
            let (input, output) = tokio::io::split(channel);
            let Err(error) = tokio::select! {
                ended = session.receive(input, limits) => ended,
                // A failed write is ignored here, because the reader learns the cause.
                Some(never) = transmit(packets, output) => match never {},
            };
            session.end(&error);
        });
        Self { shared, _pump: pump }
    }

    /// The longest read or write. Waits until the server has said so.
    pub async fn longest_piece(&self) -> Result<u32, SftpError> {
        self.shared.longest_piece.wait().await.clone()
    }

    /// Whether the server has this extension. That is known once any request has been answered.
    pub fn offers(&self, extension: &[u8]) -> bool {
        self.shared.extensions.get().into_iter().flatten().any(|offered| offered == extension)
    }

    /// Why the session ended, if it has.
    pub fn error(&self) -> Option<SftpError> {
        lock(&self.shared.waiting).as_ref().err().cloned()
    }

    pub fn send(&self, request: SftpRequest<'_>) -> Pending {
        self.shared.send(request, None)
    }

    /// Sends a request that opens something, once the server has a handle to spare.
    pub async fn open(&self, request: SftpRequest<'_>) -> Result<Handle, SftpError> {
        let slot =
            Arc::clone(&self.shared.handles).acquire_owned().await.or(Err(SftpError::Lost))?;
        let id = self.send(request).await?.handle()?;
        Ok(Handle { shared: Arc::clone(&self.shared), id, slot: Some(slot) })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.shared.end(&SftpError::Lost);
    }
}

/// The result of a loop that only an error ends.
type Ended = Result<Infallible, SftpError>;

impl Shared {
    fn send(&self, request: SftpRequest<'_>, permit: Option<Permit>) -> Pending {
        let (answer, reply) = oneshot::channel();
        match &mut *lock(&self.waiting) {
            Ok(waiting) => {
                waiting.last_id = waiting.last_id.wrapping_add(1);
                waiting.requests.insert(waiting.last_id, (answer, permit));
                let _ = self.outgoing.send(request.encode(waiting.last_id));
            }
            Err(error) => drop(answer.send(Err(error.clone()))),
        }
        Pending(reply)
    }

    fn end(&self, error: &SftpError) {
        let waiting = std::mem::replace(&mut *lock(&self.waiting), Err(error.clone()));
        for (answer, _) in waiting.unwrap_or_default().requests.into_values() {
            let _ = answer.send(Err(error.clone()));
        }
        let _ = self.longest_piece.set(Err(error.clone()));
    }

    /// Reads the greeting and then every reply. `limits` is the request for those, if it was sent.
    async fn receive(&self, input: impl AsyncRead + Unpin, mut limits: Option<Pending>) -> Ended {
        let mut input = BufReader::with_capacity(32 << 10, input);
        if input.fill_buf().await.or(Err(SftpError::Lost))?.is_empty() {
            return Err(SftpError::Protocol("it did not start; is it installed and enabled?"));
        }
        let extensions = read_reply(&mut input).await?.extensions()?;
        if limits.is_none() && extensions.iter().any(|name| name == extension::LIMITS) {
            limits = Some(self.send(SftpRequest::Limits, None));
        }
        let _ = self.extensions.set(extensions);
        let learn = async {
            let piece = self.learn_limits(limits).await.unwrap_or(SAFE_PIECE);
            let _ = self.longest_piece.set(Ok(piece));
            Ok(())
        };
        tokio::try_join!(learn, self.dispatch(input)).map(|((), ended)| ended)
    }

    /// Allows as many handles as the server does, and returns its longest piece.
    async fn learn_limits(&self, limits: Option<Pending>) -> Option<u32> {
        let (piece, handles) = limits?.await.ok()?.limits().ok()?;
        let handles = usize::try_from(handles).ok().filter(|&limit| limit > 0);
        let handles = handles.map_or(MOST_HANDLES, |limit| limit.min(MOST_HANDLES));
        self.handles.add_permits(handles.saturating_sub(SAFE_HANDLES));
        self.handles.forget_permits(SAFE_HANDLES.saturating_sub(handles));
        u32::try_from(piece.min(LONGEST_PIECE.into())).ok().filter(|&piece| piece > 0)
    }

    async fn dispatch(&self, mut input: impl AsyncRead + Unpin) -> Ended {
        loop {
            let reply = read_reply(&mut input).await?;
            let asked =
                lock(&self.waiting).as_mut().ok().and_then(|it| it.requests.remove(&reply.id));
            let (answer, permit) =
                asked.ok_or(SftpError::Protocol("it answered an unknown request"))?;
            if let Some(permit) = permit {
                permit.arrived();
            }
            let _ = answer.send(Ok(reply));
        }
    }
}

async fn read_reply(input: &mut (impl AsyncRead + Unpin)) -> Result<Reply, SftpError> {
    let length = input.read_u32().await.or(Err(SftpError::Lost))? as usize;
    if length > LONGEST_REPLY {
        return Err(SftpError::Protocol(
            "it sent text; does a shell start-up file print something?",
        ));
    }
    let mut packet = BytesMut::with_capacity(length).limit(length);
    while packet.has_remaining_mut() {
        if !matches!(input.read_buf(&mut packet).await, Ok(1..)) {
            return Err(SftpError::Lost);
        }
    }
    Reply::parse(packet.into_inner().freeze())
}

/// Writes packets, joining those that are ready together so that small ones share an SSH packet.
async fn transmit(
    mut packets: mpsc::UnboundedReceiver<Vec<u8>>,
    output: impl AsyncWrite + Unpin,
) -> Option<Infallible> {
    let mut output = BufWriter::with_capacity(32 << 10, output);
    let mut packet = INIT.to_vec();
    loop {
        output.write_all(&packet).await.ok()?;
        if packets.is_empty() {
            output.flush().await.ok()?;
        }
        packet = packets.recv().await?;
    }
}

impl Future for Pending {
    type Output = Result<Reply, SftpError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(|reply| reply.unwrap_or(Err(SftpError::Lost)))
    }
}

impl Handle {
    /// Sends the request that `request` makes of this handle's id.
    pub fn send<'a>(&'a self, request: impl FnOnce(&'a [u8]) -> SftpRequest<'a>) -> Pending {
        self.shared.send(request(&self.id), None)
    }

    /// Asks the server to copy a range of `from` into this file.
    pub fn copy(&self, from: &Self, range: Reuse) -> Pending {
        self.send(|to| SftpRequest::CopyData { from: &from.id, to, range })
    }

    /// Sends a piece. Its permit is returned when the server answers, whoever is waiting.
    pub fn write(&self, offset: u64, data: &[u8], permit: Permit) -> Pending {
        self.shared.send(SftpRequest::Write { handle: &self.id, offset, data }, Some(permit))
    }

    /// Closes the handle. Some file systems report a failed write only here.
    pub fn close(mut self) -> Pending {
        let closed = self.send(SftpRequest::Close);
        self.slot = None;
        closed
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.slot.is_some() {
            self.send(SftpRequest::Close);
        }
    }
}
