//! The record of a command that runs on a channel.
//!
//! A task drives the channel and writes to a [`Recorder`]. The call that started the command follows
//! it through a [`Subscription`]. If the call returns first, the [`Transcript`] is what a session reads.

use bytes::Bytes;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::log::Log;
use super::markers::Pid;
use super::mask::Mask;
use super::sudo::SudoAnswers;
use crate::pool::Input;
use crate::{End, Interruption, Result, Stream, Target};

/// The most that a log in memory keeps, whatever jobs may keep on their host.
const MAX_LOG_BYTES: usize = 8 << 20;
/// russh delivers up to a whole window in one buffer. Output is passed on in copies of this size,
/// so that several such buffers are not kept alive at once.
const PART_BYTES: usize = 64 << 10;
/// A command that prints this much while no call waits for it has run away, and is stopped.
const RUNAWAY_BYTES: u64 = 4 << 30;

pub(crate) fn log_limit(target: &Target) -> usize {
    super::log::within(target.background_log_max_bytes.unwrap_or(u64::MAX), MAX_LOG_BYTES)
}

#[derive(Default)]
pub(crate) struct State {
    pub log: Log,
    /// The first byte that no call has returned.
    pub cursor: u64,
    pub command: Option<String>,
    pub running: Option<Running>,
    pub ended: Option<(End, Instant)>,
    pub cwd: Option<String>,
    /// The process of a command on a channel of its own, once it has reported.
    pub process: Option<RemoteProcess>,
}

#[derive(Clone)]
pub(crate) struct RemoteProcess {
    pub pid: Pid,
    pub started: Instant,
}

#[derive(Default)]
pub(crate) struct Running {
    pub stop: CancellationToken,
    /// `None` if the command's input is closed.
    pub input: Option<Input>,
    /// Whether the call that started it has returned.
    pub unattended: bool,
    /// Whether its own process has exited, so that only what it started can hold the output open.
    pub has_exited: bool,
    /// Whether it is being stopped because its time ran out after that call had returned.
    pub timed_out: bool,
}

#[derive(Clone)]
pub(crate) struct Transcript(watch::Sender<State>);

pub(super) enum Event {
    Output(Stream, Bytes),
    /// The exit status, after which output may still come.
    Exited(End),
    Ended(Result<End>),
}

/// The calling side of a command. Dropping it stops the command.
pub(crate) struct Subscription {
    pub(super) events: mpsc::Receiver<Event>,
    pub(super) transcript: Transcript,
    /// The offset of the command's first byte.
    pub(super) start: u64,
    pub(super) takes_input: bool,
    pub(super) stop: DropGuard,
    /// Where the command was staged, if it is a script.
    pub script_path: Option<String>,
}

/// The channel's side of a command.
pub(crate) struct Recorder {
    pub stop: CancellationToken,
    events: mpsc::Sender<Event>,
    transcript: Transcript,
    /// Indexed by [`Stream`].
    masks: [Mask; 2],
    /// `None` if the command has no terminal.
    sudo: Option<SudoAnswers>,
    unattended_bytes: u64,
}

impl Transcript {
    pub fn new(log_limit: usize) -> Self {
        Self(watch::Sender::new(State { log: Log::new(log_limit), ..State::default() }))
    }

    pub fn state(&self) -> watch::Ref<'_, State> {
        self.0.borrow()
    }

    /// Changes the state, and wakes whoever waits for it.
    pub fn update(&self, change: impl FnOnce(&mut State)) {
        self.0.send_modify(change);
    }

    /// Changes the state of the command that `stop` belongs to, if that is still running.
    fn update_running(&self, stop: &CancellationToken, change: impl FnOnce(&mut Running)) {
        self.update(|state| match &mut state.running {
            Some(running) if running.stop == *stop => change(running),
            _ => {}
        });
    }

    /// Starts the record of a command. `keyboard` leads to its terminal, if it has one.
    pub fn begin(
        &self,
        target: &Target,
        label: String,
        keyboard: Option<Input>,
    ) -> (Recorder, Subscription) {
        let (sender, events) = mpsc::channel(2);
        let stop = CancellationToken::new();
        let recorder = Recorder {
            stop: stop.clone(),
            events: sender,
            transcript: self.clone(),
            masks: [Mask::new(target), Mask::new(target)],
            sudo: keyboard.clone().map(|keyboard| SudoAnswers::new(target, keyboard)),
            unattended_bytes: 0,
        };
        let subscription = Subscription {
            events,
            transcript: self.clone(),
            start: self.state().log.total,
            takes_input: keyboard.is_some(),
            stop: stop.clone().drop_guard(),
            script_path: None,
        };
        self.update(|state| {
            state.command = Some(label);
            state.ended = None;
            state.running = Some(Running { stop, input: keyboard, ..Running::default() });
        });
        (recorder, subscription)
    }

    pub async fn wait_until(&self, condition: impl FnMut(&State) -> bool) {
        let _ = self.0.subscribe().wait_for(condition).await;
    }

    /// Stops the command that `stop` belongs to at `deadline`, unless it has exited by then.
    async fn enforce_timeout(self, stop: CancellationToken, deadline: Instant) {
        let is_over = |state: &State| {
            state.running.as_ref().is_none_or(|running| running.stop != stop || running.has_exited)
        };
        if tokio::time::timeout_at(deadline, self.wait_until(is_over)).await.is_err() {
            self.update_running(&stop, |running| running.timed_out = true);
            stop.cancel();
        }
    }

    /// Stops the running command, if any. Tells whether it is known to be gone.
    pub async fn stop(&self) -> bool {
        let Some(stop) = self.state().running.as_ref().map(|running| running.stop.clone()) else {
            return true;
        };
        stop.cancel();
        self.wait_until(|state| {
            state.running.as_ref().is_none_or(|running| !running.stop.is_cancelled())
        })
        .await;
        !matches!(self.state().ended, Some((End::Stopped { confirmed: false, .. }, _)))
    }
}

impl Subscription {
    pub(super) fn mark_read(&self, delivered: u64) {
        self.transcript.update(|state| state.cursor = state.cursor.max(self.start + delivered));
    }

    /// Lets the command run on without a call that waits for it, until `deadline` if there is one.
    pub fn leave(self, delivered: u64, deadline: Option<Instant>) {
        self.mark_read(delivered);
        let stop = self.stop.disarm();
        self.transcript.update_running(&stop, |running| running.unattended = true);
        if let Some(deadline) = deadline {
            tokio::spawn(self.transcript.enforce_timeout(stop, deadline));
        }
    }
}

impl Recorder {
    pub fn answer_sudo(&mut self) {
        if let Some(sudo) = &mut self.sudo {
            sudo.answer();
        }
    }

    pub fn identified(&self, pid: Pid) {
        self.transcript.update(|state| {
            state.process.get_or_insert(RemoteProcess { pid, started: Instant::now() });
        });
    }

    pub async fn exited(&mut self, status: End) {
        self.transcript.update_running(&self.stop, |running| running.has_exited = true);
        let _ = self.events.send(Event::Exited(status)).await;
    }

    /// Not cancel-safe: a cancelled call may lose output.
    pub async fn output(&mut self, stream: Stream, bytes: Bytes) {
        if let Some(sudo) = &mut self.sudo {
            sudo.note_output(&bytes);
        }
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
        self.transcript.update(|state| match &state.running {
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
        let mut end = result.clone().unwrap_or(End::Lost);
        self.transcript.update(|state| {
            let timed_out = state.running.take().is_some_and(|running| running.timed_out);
            if timed_out && let End::Stopped { why, .. } = &mut end {
                *why = Interruption::Timeout;
            }
            state.ended = Some((end, Instant::now()));
        });
        drop(channel);
        let _ = self.events.send(Event::Ended(result)).await;
    }
}
