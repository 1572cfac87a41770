//! Reading and writing one remote file without waiting between requests.

use std::collections::VecDeque;
use std::future::{Future, ready};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use futures_util::future::join_all;
use futures_util::{FutureExt, TryFutureExt};

use super::{Reader, Start, Step, Writer};
use crate::Error;
use crate::metadata::Attributes;
use crate::sftp::{Fault, Handle, Lane, Open, Pending, Request};
use crate::window::Ticket;

pub(crate) struct RemoteReader {
    path: Vec<u8>,
    /// The file, open on one or more lanes, which take the pieces in turn.
    handles: Vec<Handle>,
    turn: AtomicUsize,
}

impl RemoteReader {
    pub async fn open(path: &[u8], lanes: &[Arc<Lane>]) -> Result<Self, Fault> {
        let opening = lanes.iter().map(|lane| lane.open(Request::Open(path, Open::Read)));
        let handles = join_all(opening).await.into_iter().collect::<Result<_, _>>()?;
        Ok(Self { path: path.to_vec(), handles, turn: AtomicUsize::new(0) })
    }

    fn ask(&self, offset: u64, length: u32) -> impl Future<Output = Result<Bytes, Fault>> {
        let handle = &self.handles[self.turn.fetch_add(1, Relaxed) % self.handles.len()];
        handle.send(|handle| Request::Read { handle, offset, length }).map(|reply| reply?.data())
    }
}

impl Reader for RemoteReader {
    fn read(&self, offset: u64, length: u32) -> impl Step<Bytes> {
        let first = self.ask(offset, length);
        let whole = async move {
            let mut data = first.await?;
            // A server may send less than was asked for, even before the end of the file.
            loop {
                let rest = u32::try_from(data.len()).ok().and_then(|got| length.checked_sub(got));
                let more = match rest.ok_or(Fault::Protocol("it sent more than was asked for"))? {
                    rest if rest == 0 || data.is_empty() => return Ok(data),
                    rest => self.ask(offset + data.len() as u64, rest).await?,
                };
                if more.is_empty() {
                    return Ok(data);
                }
                data = [data, more].concat().into();
            }
        };
        whole.map_err(|fault: Fault| fault.into_error("read", &self.path))
    }
}

pub(crate) struct RemoteWriter {
    path: Vec<u8>,
    /// The file, open on one or more lanes, which take the pieces in turn.
    handles: VecDeque<Handle>,
    unanswered: VecDeque<Pending>,
}

impl RemoteWriter {
    /// Opens the file on the first of `lanes`, and then on as many of the others as it can.
    pub async fn open(path: &[u8], lanes: &[Arc<Lane>], start: Start) -> Result<Self, Fault> {
        let reopen = Request::Open(path, Open::Write);
        let first = match start {
            Start::New => lanes[0].open(Request::Open(path, Open::Create)).await?,
            Start::Keeping(length) => {
                let handle = lanes[0].open(reopen).await?;
                handle.send(|handle| Request::Truncate(handle, length)).await?.done()?;
                handle
            }
        };
        let others = join_all(lanes[1..].iter().map(|lane| lane.open(reopen))).await;
        let handles = [first].into_iter().chain(others.into_iter().flatten()).collect();
        Ok(Self { path: path.to_vec(), handles, unanswered: VecDeque::new() })
    }

    /// Fails if a write that has been answered so far failed.
    fn check_answers(&mut self) -> Result<(), Fault> {
        while let Some(reply) = self.unanswered.front_mut().and_then(FutureExt::now_or_never) {
            self.unanswered.pop_front();
            reply?.done()?;
        }
        Ok(())
    }

    async fn await_answers(&mut self) -> Result<(), Fault> {
        while let Some(reply) = self.unanswered.pop_front() {
            reply.await?.done()?;
        }
        Ok(())
    }

    async fn close(&mut self, attributes: Attributes) -> Result<bool, Fault> {
        // Requests on one handle keep their order, but a late write on another would move the time.
        if self.handles.len() > 1 {
            self.unanswered.extend(self.handles.drain(1..).map(Handle::close));
            self.await_answers().await?;
        }
        let set = |attributes| self.handles[0].send(|handle| Request::FSetStat(handle, attributes));
        if let owner @ Some(_) = attributes.owner {
            // Only a privileged user can keep another's ownership, so the answer does not matter.
            set(Attributes { owner, ..Attributes::default() });
        }
        let kept = set(Attributes { owner: None, ..attributes });
        self.unanswered.extend(self.handles.drain(..).map(Handle::close));
        self.await_answers().await?;
        Ok(kept.await?.done().is_ok())
    }
}

impl Writer for RemoteWriter {
    fn write(&mut self, offset: u64, data: Bytes, ticket: Ticket) -> impl Step<()> {
        self.unanswered.push_back(self.handles[0].write(offset, &data, ticket));
        self.handles.rotate_left(1);
        ready(self.check_answers().map_err(|fault| fault.into_error("write", &self.path)))
    }

    async fn finish(mut self, attributes: Attributes) -> Result<bool, Error> {
        self.close(attributes).await.map_err(|fault| fault.into_error("write", &self.path))
    }
}
