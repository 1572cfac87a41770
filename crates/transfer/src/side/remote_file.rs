//! Reading and writing one remote file without waiting between requests.

use std::collections::VecDeque;
use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use futures_util::future::join_all;
use futures_util::{FutureExt, TryFutureExt};

use super::{Finished, Reader, Step, Writer};
use crate::Error;
use crate::delta::Reuse;
use crate::digest::Digest;
use crate::metadata::Attributes;
use crate::meter::Meter;
use crate::sftp::{Handle, Open, Pending, Session, SftpError, SftpRequest};
use crate::window::Permit;

/// How much one request copies on the server. Each reply counts as progress.
const COPY_STEP: u64 = 32 << 20;
/// The user id that `chown` takes as "leave it as it is".
const SAME_USER: u32 = u32::MAX;

pub(crate) struct RemoteReader {
    path: Vec<u8>,
    /// The file, open on one or more sessions, which take the pieces in turn.
    handles: Vec<Handle>,
    turn: AtomicUsize,
}

impl RemoteReader {
    pub async fn open(path: &[u8], sessions: &[Arc<Session>]) -> Result<Self, SftpError> {
        let opening =
            sessions.iter().map(|session| session.open(SftpRequest::Open(path, Open::Read)));
        let handles = join_all(opening).await.into_iter().collect::<Result<_, _>>()?;
        Ok(Self { path: path.to_vec(), handles, turn: AtomicUsize::new(0) })
    }

    fn ask(&self, offset: u64, length: u32) -> impl Future<Output = Result<Bytes, SftpError>> {
        let handle = &self.handles[self.turn.fetch_add(1, Relaxed) % self.handles.len()];
        handle
            .send(|handle| SftpRequest::Read { handle, offset, length })
            .map(|reply| reply?.data())
    }
}

impl Reader for RemoteReader {
    fn read(&self, offset: u64, length: u32) -> impl Step<Bytes> {
        let first = self.ask(offset, length);
        let whole = async move {
            let mut data = first.await?;
            // A server may send less than was asked for, even before the end of the file.
            loop {
                let got = u32::try_from(data.len()).unwrap_or(u32::MAX);
                if got > length {
                    return Err(SftpError::Protocol("it sent more than was asked for"));
                }
                if got == length || got == 0 {
                    return Ok(data);
                }
                let more = self.ask(offset + u64::from(got), length - got).await?;
                if more.is_empty() {
                    return Ok(data);
                }
                data = [data, more].concat().into();
            }
        };
        whole.map_err(|error: SftpError| error.into_error("read", &self.path))
    }
}

pub(crate) struct RemoteWriter {
    path: Vec<u8>,
    /// The file, open on one or more sessions, which take the pieces in turn.
    handles: VecDeque<Handle>,
    unanswered: VecDeque<Pending>,
    /// The file's length, if it is to be read back.
    readable_length: Option<u32>,
    meter: Arc<Meter>,
}

impl RemoteWriter {
    /// Opens the file on the first of `sessions`, and then on as many of the others as it can.
    pub async fn open(
        path: &[u8],
        sessions: &[Arc<Session>],
        how: Open,
        meter: &Arc<Meter>,
    ) -> Result<Self, SftpError> {
        let first = sessions[0].open(SftpRequest::Open(path, how)).await?;
        let reopen = SftpRequest::Open(path, Open::Write);
        let others = join_all(sessions[1..].iter().map(|session| session.open(reopen))).await;
        Ok(Self {
            path: path.to_vec(),
            handles: [first].into_iter().chain(others.into_iter().flatten()).collect(),
            unanswered: VecDeque::new(),
            readable_length: (how == Open::CreateReadable).then_some(0),
            meter: Arc::clone(meter),
        })
    }

    /// Starts copying `ranges` of `old`, which is open on the first session. Comes before any write.
    pub fn copy(&mut self, old: &Handle, ranges: &[Reuse]) {
        let parts = ranges.iter().flat_map(|range| range.cut(COPY_STEP));
        self.unanswered.extend(parts.map(|part| self.handles[0].copy(old, part)));
    }

    /// Fails if a write that has been answered so far failed.
    fn check_answers(&mut self) -> Result<(), SftpError> {
        while let Some(reply) = self.unanswered.front_mut().and_then(FutureExt::now_or_never) {
            self.unanswered.pop_front();
            reply?.done()?;
        }
        Ok(())
    }

    async fn await_answers(&mut self) -> Result<(), SftpError> {
        while let Some(reply) = self.unanswered.pop_front() {
            reply.await?.done()?;
            self.meter.note_activity();
        }
        Ok(())
    }

    async fn close(&mut self, attributes: Attributes, hash: bool) -> Result<Finished, SftpError> {
        // Requests on one handle keep their order, but a late write on another would move the time.
        if self.handles.len() > 1 {
            self.unanswered.extend(self.handles.drain(1..).map(Handle::close));
            self.await_answers().await?;
        }
        // Reading a small file back in the same flight is a round trip faster than asking the shell.
        let read_back = match self.readable_length {
            Some(length) if hash => {
                let read = |handle| SftpRequest::Read { handle, offset: 0, length: length + 1 };
                Some((length, self.handles[0].send(read)))
            }
            _ => None,
        };
        let set =
            |attributes| self.handles[0].send(|handle| SftpRequest::FSetStat(handle, attributes));
        let set_owner = |owner| set(Attributes { owner: Some(owner), ..Attributes::default() });
        let mut owner_set = None;
        if let Some((user, group)) = attributes.owner {
            // Any member of the group may set it. Only a privileged user may set another owner.
            set_owner((SAME_USER, group));
            owner_set = Some(set_owner((user, group)));
        }
        let rest_set = set(Attributes { owner: None, ..attributes });
        self.unanswered.extend(self.handles.drain(..).map(Handle::close));
        self.await_answers().await?;
        let has_owner = match owner_set {
            Some(reply) => reply.await?.done().is_ok(),
            None => true,
        };
        let mut digest = None;
        if let Some((length, reply)) = read_back
            && let Ok(content) = reply.await?.data()
            && content.len() == length as usize
        {
            digest = Some(Digest::of(&content));
        }
        Ok(Finished { has_mode_and_time: rest_set.await?.done().is_ok(), has_owner, digest })
    }
}

impl Writer for RemoteWriter {
    fn write(&mut self, offset: u64, data: Bytes, permit: Permit) -> impl Step<()> {
        self.unanswered.push_back(self.handles[0].write(offset, &data, permit));
        self.handles.rotate_left(1);
        if let Some(length) = &mut self.readable_length {
            *length = u32::try_from(offset + data.len() as u64).unwrap_or(*length);
        }
        ready(self.check_answers().map_err(|error| error.into_error("write", &self.path)))
    }

    async fn finish(mut self, attributes: Attributes, hash: bool) -> Result<Finished, Error> {
        self.close(attributes, hash).await.map_err(|error| error.into_error("write", &self.path))
    }
}
