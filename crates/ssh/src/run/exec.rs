//! A command on a channel of its own.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use russh::{ChannelMsg, Sig};

use super::launch::LoginShell;
use super::markers::{Item, Markers, Pid};
use super::preamble::Preamble;
use super::prepare::{self, Place, Prepared};
use super::sudo::END_OF_INPUT;
use super::transcript::{Recorder, Subscription, Transcript, log_limit};
use super::{Follower, Limits, in_seconds, stop_with};
use crate::pool::{Lease, Purpose};
use crate::remote::Script;
use crate::sync::lock;
use crate::{Command, End, Error, Host, Interruption, Outcome, Result, Sink, Stream};

/// How long the first output is held back. A marker within this time shows that it came from the
/// account's start-up files.
const PREAMBLE_TIME: Duration = Duration::from_secs(3);

pub(crate) async fn exec(
    command: &Command,
    limits: &Limits,
    sink: &mut dyn Sink,
) -> Result<Outcome> {
    let host = &limits.host;
    let subscription = limits.before_start(start(host, command)).await?;
    let adopt = |transcript: &Transcript| host.shared.sessions.upgrade()?.adopt(host, transcript);
    Follower::new(subscription, limits, sink).follow(adopt).await
}

/// Sends the command. Nothing is awaited after that, so if this is cancelled, nothing was started.
async fn start(host: &Host, command: &Command) -> Result<Subscription> {
    let Prepared { mut text, secret, script_path, files } =
        prepare::prepare(host, command, Place::Exec).await?;
    let lease = host.lease(Purpose::Command).await?;
    let target = host.target();

    let markers = Markers::new();
    let mut prefix = String::new();
    if lease.link.posix {
        if target.pty && target.sudo_password.is_some() {
            text = format!("{}; {text}", markers.export_sudo_prompt());
        }
        let shell = *lock(&host.shared.login_shell);
        prefix = shell.prefix(&markers);
        text = format!("{prefix}{}", shell.running(&text));
    }

    // The requests go out together, with no wait for the answers.
    if target.pty {
        let _ = lease.request_terminal("xterm", false).await;
    }
    let _ = lease.writer.exec(true, text).await;
    let keyboard = lease.input();
    let _ = keyboard.send(input(secret, command, target.pty));

    let transcript = Transcript::new(log_limit(target));
    let (recorder, mut subscription) =
        transcript.begin(target, prepare::label(command), target.pty.then_some(keyboard));
    subscription.script_path = script_path;
    let stream = || MarkedStream {
        markers: lease.link.posix.then(|| markers.clone()),
        preamble: Preamble::new(),
    };
    let streams = [stream(), stream()];
    let host = host.unattended();
    tokio::spawn(Process { host, lease, recorder, streams, prefix, files, pid: None }.drive());
    Ok(subscription)
}

/// All that the command reads: the sudo password's line, if any, and then the caller's input.
fn input(secret: Vec<u8>, command: &Command, on_terminal: bool) -> Vec<u8> {
    let Some(stdin) = &command.stdin else { return secret };
    let mut input = [&secret[..], stdin].concat();
    if on_terminal {
        // On an unfinished line, the key only ends the line.
        if input.last().is_some_and(|&last| last != b'\n') {
            input.push(END_OF_INPUT);
        }
        input.push(END_OF_INPUT);
    }
    input
}

/// One output stream, which may hold markers.
struct MarkedStream {
    /// `None` on a host without a POSIX shell, whose output passes as it is.
    markers: Option<Markers>,
    preamble: Preamble,
}

struct Process {
    host: Host,
    lease: Lease,
    recorder: Recorder,
    /// Indexed by [`Stream`].
    streams: [MarkedStream; 2],
    /// What was put in front of the command to make its shell print the markers.
    prefix: String,
    files: Vec<String>,
    pid: Option<Pid>,
}

impl Process {
    async fn drive(mut self) {
        let stop = self.recorder.stop.clone();
        let patience = stop.run_until_cancelled(tokio::time::sleep(PREAMBLE_TIME));
        if self.relay_until(patience, |_| false).await.is_some() {
            self.release_preambles().await;
        }
        let end = match self.relay_until(stop.cancelled(), |_| false).await {
            Some(()) => End::Stopped { why: Interruption::Cancelled, confirmed: self.stop().await },
            None => self.lease.ending.end(),
        };
        self.release_preambles().await;
        for stream in [Stream::Stdout, Stream::Stderr] {
            if let Some(markers) = &mut self.streams[stream as usize].markers {
                self.recorder.output(stream, markers.flush()).await;
            }
        }
        let result = if self.lease.ending.is_refused {
            Err(Error::Refused("the server refused to run the command".into()))
        } else {
            Ok(end)
        };
        self.recorder.finish(result, self.lease).await;
    }

    /// Passes output on until `limit` gives its value, or the channel closes or `done` holds.
    async fn relay_until<T>(
        &mut self,
        limit: impl Future<Output = T>,
        done: fn(&Self) -> bool,
    ) -> Option<T> {
        let mut limit = pin!(limit);
        while !done(self) {
            tokio::select! {
                biased;
                value = &mut limit => return Some(value),
                message = self.lease.receive() => self.take(message?).await,
            }
        }
        None
    }

    async fn take(&mut self, message: ChannelMsg) {
        match message {
            ChannelMsg::Data { data } => self.output(Stream::Stdout, data).await,
            ChannelMsg::ExtendedData { data, .. } => self.output(Stream::Stderr, data).await,
            ChannelMsg::ExitStatus { .. } | ChannelMsg::ExitSignal { .. } => {
                if let Some(status) = self.lease.ending.status.clone() {
                    self.recorder.exited(status).await;
                }
            }
            _ => {}
        }
    }

    async fn output(&mut self, stream: Stream, bytes: Bytes) {
        let items = match &mut self.streams[stream as usize].markers {
            Some(markers) => markers.split(bytes),
            None => return self.recorder.output(stream, bytes).await,
        };
        for item in items {
            let preamble = &mut self.streams[stream as usize].preamble;
            match item {
                Item::Output(bytes) => self.recorder.output(stream, preamble.pass(bytes)).await,
                Item::Begin { shell } => {
                    preamble.discard();
                    *lock(&self.host.shared.login_shell) = LoginShell::named(&shell);
                }
                Item::Pid(pid) => {
                    preamble.discard();
                    self.recorder.identified(pid.clone());
                    self.pid.get_or_insert(pid);
                }
                Item::SudoPrompt => self.recorder.answer_sudo(),
                Item::End { .. } => {}
            }
        }
    }

    async fn release_preambles(&mut self) {
        for stream in [Stream::Stdout, Stream::Stderr] {
            let held = self.streams[stream as usize].preamble.release();
            self.recorder.output(stream, self.without_prefix(held)).await;
        }
    }

    /// A shell's message about a syntax error quotes the line, of which our prefix should not show.
    fn without_prefix(&self, bytes: Bytes) -> Bytes {
        match memchr::memmem::find(&bytes, self.prefix.as_bytes()) {
            Some(start) => [&bytes[..start], &bytes[start + self.prefix.len()..]].concat().into(),
            None => bytes,
        }
    }

    /// Ends the process group from a second channel, or failing that by the protocol's own signals,
    /// which many servers ignore. Tells whether everything is known to be gone.
    async fn stop(&mut self) -> bool {
        self.relay_until(in_seconds(3), |it| it.pid.is_some() || it.prefix.is_empty()).await;
        let mut group_gone = true;
        if let Some(pid) = &self.pid {
            let arguments = [pid.arguments(), self.files.clone()].concat();
            let mut stopping = stop_with(Script::STOP, &self.host, arguments);
            let stopped = match self.relay_until(&mut stopping, |_| false).await {
                Some(result) => result,
                None => stopping.await,
            };
            group_gone = stopped.unwrap_or(false);
            self.relay_until(in_seconds(2), |_| false).await;
        }
        for signal in [Sig::TERM, Sig::KILL] {
            if !self.lease.closed.is_cancelled() && self.lease.ending.status.is_none() {
                let _ = self.lease.writer.signal(signal).await;
                self.relay_until(in_seconds(2), |_| false).await;
            }
        }
        // A process that has left the group, as by `setsid`, shows by holding the output open.
        group_gone && self.lease.ending.end() != End::Lost
    }
}
