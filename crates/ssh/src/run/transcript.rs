//! The record of a command that runs on a channel.
//!
//! A task drives the channel and writes to a [`Feed`]. The call that started the command follows
//! it through a [`Tap`]. If the call returns first, the [`Transcript`] is what a session reads.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::log::Log;
use super::mask::Mask;
use crate::pool::Input;
use crate::{End, Result, Stream, Target};

/// The most that a log in memory keeps, whatever jobs may keep on their host.
const MAX_LOG_BYTES: usize = 8 << 20;
/// russh hands over all that has piled up, up to a whole window. Passing that on in small copies
/// keeps several such piles from being alive at once.
const PART_BYTES: usize = 64 << 10;
/// A command that prints this much while no call waits for it has run away, and is stopped.
const RUNAWAY_BYTES: u64 = 4 << 30;

pub(crate) fn log_limit(target: &Target) -> usize {
    super::log::within(target.background_log_max_bytes.unwrap_or(u64::MAX), MAX_LOG_BYTES)
}

pub(crate) struct State {
    pub log: Log,
    /// The first byte that no call has returned.
    pub cursor: u64,
    pub command: Option<String>,
    pub running: Option<Running>,
    pub ended: Option<(End, Instant)>,
    pub cwd: Option<String>,
}

pub(crate) struct Running {
    pub stop: CancellationToken,
    /// `None` if the command's input is closed.
    pub input: Option<Input>,
    /// Whether the call that started it has returned.
    pub unattended: bool,
}

#[derive(Clone)]
pub(crate) struct Transcript(pub Arc<watch::Sender<State>>);

pub(super) enum Event {
    Output(Stream, Bytes),
    Ended(Result<End>),
}

/// The calling side of a command. Dropping it stops the command.
pub(crate) struct Tap {
    pub(super) events: mpsc::Receiver<Event>,
    pub(super) transcript: Transcript,
    /// The offset of the command's first byte.
    pub(super) start: u64,
    pub(super) takes_input: bool,
    pub(super) stop: DropGuard,
}

/// The channel's side of a command.
pub(crate) struct Feed {
    pub stop: CancellationToken,
    events: mpsc::Sender<Event>,
    transcript: Transcript,
    masks: [Mask; 2],
    unattended_bytes: u64,
}

impl Transcript {
    pub fn new(log_limit: usize) -> Self {
        let state = State {
            log: Log::new(log_limit),
            cursor: 0,
            command: None,
            running: None,
            ended: None,
            cwd: None,
        };
        Self(Arc::new(watch::Sender::new(state)))
    }

    pub fn begin(&self, target: &Target, label: String, input: Option<Input>) -> (Feed, Tap) {
        let (sender, events) = mpsc::channel(2);
        let (stop, takes_input, start) =
            (CancellationToken::new(), input.is_some(), self.0.borrow().log.total);
        self.0.send_modify(|state| {
            (state.command, state.ended) = (Some(label), None);
            state.running = Some(Running { stop: stop.clone(), input, unattended: false });
        });
        let masks = [Mask::new(target), Mask::new(target)];
        let feed = Feed {
            stop: stop.clone(),
            events: sender,
            transcript: self.clone(),
            masks,
            unattended_bytes: 0,
        };
        (
            feed,
            Tap { events, transcript: self.clone(), start, takes_input, stop: stop.drop_guard() },
        )
    }

    pub async fn wait_until(&self, condition: impl FnMut(&State) -> bool) {
        let _ = self.0.subscribe().wait_for(condition).await;
    }

    /// Stops the running command, if any. Tells whether it is known to be gone.
    pub async fn stop(&self) -> bool {
        let Some(stop) = self.0.borrow().running.as_ref().map(|running| running.stop.clone())
        else {
            return true;
        };
        stop.cancel();
        self.wait_until(|state| {
            state.running.as_ref().is_none_or(|running| !running.stop.is_cancelled())
        })
        .await;
        !matches!(self.0.borrow().ended, Some((End::Stopped { confirmed: false, .. }, _)))
    }
}

impl Feed {
    /// Not cancel-safe: a cancelled call may lose output.
    pub async fn output(&mut self, stream: Stream, bytes: Bytes) {
        for part in bytes.chunks(PART_BYTES) {
            let part = self.masks[stream as usize].pass(Bytes::copy_from_slice(part));
            self.deliver(stream, part).await;
        }
    }

    async fn deliver(&mut self, stream: Stream, bytes: Bytes) {
        if bytes.is_empty() {
            return;
        }
        let count = bytes.len() as u64;
        self.transcript.0.send_modify(|state| match &state.running {
            Some(Running { unattended: false, .. }) => state.log.append_seen(&bytes),
            _ => state.log.append(&bytes),
        });
        if self.events.send(Event::Output(stream, bytes)).await.is_err() {
            self.unattended_bytes += count;
            if self.unattended_bytes > RUNAWAY_BYTES {
                self.stop.cancel();
            }
        }
    }

    /// Records the end. `channel` is given up before the caller hears of it, and so is free for
    /// the caller's next command.
    pub async fn finish(mut self, result: Result<End>, channel: impl Send) {
        for stream in [Stream::Stdout, Stream::Stderr] {
            let held = self.masks[stream as usize].flush();
            self.deliver(stream, held).await;
        }
        let ended = Some((result.clone().unwrap_or(End::Lost), Instant::now()));
        self.transcript.0.send_modify(|state| (state.running, state.ended) = (None, ended));
        drop(channel);
        let _ = self.events.send(Event::Ended(result)).await;
    }
}
