//! A command on a channel of its own.

use std::pin::pin;

use bytes::Bytes;
use russh::{ChannelMsg, Sig};

use super::markers::{Item, Markers, Pid};
use super::prepare::{self, Place, Prepared};
use super::transcript::{Feed, Transcript, log_limit};
use super::{Follower, Limits, in_seconds, stop_with};
use crate::channel::Ending;
use crate::pool::{Input, Lease, Purpose};
use crate::remote::Script;
use crate::{Command, End, Error, Host, Interruption, Outcome, Result, Sink, Stream, quote};

const END_OF_TERMINAL_INPUT: u8 = 0x04;

pub(crate) async fn exec(
    host: &Host,
    command: &Command,
    limits: &Limits,
    sink: &mut dyn Sink,
) -> Result<Outcome> {
    let ready = async {
        Ok((
            prepare::prepare(host, command, Place::Exec).await?,
            host.lease(Purpose::Command).await?,
        ))
    };
    let (Prepared { text, secret, script, files }, lease) =
        limits.before_start(host, ready).await?;
    let target = host.target();

    let markers = Markers::new();
    let prefix = if lease.link.posix { prefix(&markers, host) } else { String::new() };
    let mut input = [&secret[..], command.stdin.as_deref().unwrap_or_default()].concat();
    if target.pty && command.stdin.is_some() {
        // The first one only ends an unfinished line.
        input.extend(
            input.last().is_some_and(|&last| last != b'\n').then_some(END_OF_TERMINAL_INPUT),
        );
        input.push(END_OF_TERMINAL_INPUT);
    }

    let (host_for_stop, text) = (host.unattended(), format!("{prefix}{text}"));
    let (keyboard, pump) = lease.input();
    let _ = keyboard.send(input);
    let keyboard = target.pty.then_some(keyboard);
    let (feed, tap) =
        Transcript::new(log_limit(target)).begin(target, prepare::label(command), keyboard.clone());
    let process = Process {
        host: host_for_stop,
        lease,
        feed,
        markers,
        prefix,
        keyboard,
        files,
        pid: None,
        ending: Ending::default(),
        refused: false,
    };
    tokio::spawn(process.drive(text, pump));

    let end = Follower::new(tap, limits, sink)
        .follow(|transcript| host.shared.sessions.adopt(host, transcript))
        .await?;
    Ok(Outcome { end, cwd: None, script })
}

/// Reports the shell's process id in a way that any Unix shell can run, and leaves no file.
fn prefix(markers: &Markers, host: &Host) -> String {
    let report = format!(
        "sh -c {}; ",
        quote(&format!("{} >&2", markers.print("pid $PPID $SSH_CONNECTION")))
    );
    if host.target().pty && host.target().sudo_password.is_some() {
        return format!("{report}{}; ", markers.export_sudo_prompt());
    }
    report
}

struct Process {
    host: Host,
    lease: Lease,
    feed: Feed,
    markers: Markers,
    prefix: String,
    /// The way to the command's terminal, if it has one.
    keyboard: Option<Input>,
    files: Vec<String>,
    pid: Option<Pid>,
    ending: Ending,
    refused: bool,
}

impl Process {
    async fn drive(mut self, text: String, pump: impl Future<Output = ()> + Send + 'static) {
        // The requests go out together, with no wait for the answers.
        if self.keyboard.is_some() {
            let _ = self.lease.request_terminal("xterm", false).await;
        }
        let _ = self.lease.writer.exec(true, text).await;
        tokio::spawn(pump);

        let stopped = self.feed.stop.clone().cancelled_owned();
        let end = match self.relay_until(stopped, |_| false).await {
            Some(()) => End::Stopped { why: Interruption::Cancelled, confirmed: self.stop().await },
            None => self.ending.end(),
        };
        let marked = if self.keyboard.is_some() { Stream::Stdout } else { Stream::Stderr };
        self.feed.output(marked, self.markers.flush()).await;
        let result = if self.refused {
            Err(Error::Refused("the server refused to run the command".into()))
        } else {
            Ok(end)
        };
        self.feed.finish(result, self.lease).await;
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
            ChannelMsg::Failure => {
                self.refused = true;
                self.lease.close();
            }
            other => self.ending.note(other),
        }
    }

    async fn output(&mut self, stream: Stream, bytes: Bytes) {
        // Standard error has markers even with a terminal, if the server did not grant it.
        if stream == Stream::Stdout && self.keyboard.is_none() {
            return self.feed.output(stream, bytes).await;
        }
        for item in self.markers.split(bytes) {
            match item {
                Item::Output(bytes) => self.feed.output(stream, self.without_prefix(bytes)).await,
                Item::Pid(id) => _ = self.pid.get_or_insert(id),
                Item::SudoPrompt => self
                    .keyboard
                    .iter()
                    .for_each(|keyboard| super::answer_sudo(&self.host, keyboard)),
                Item::Begin | Item::End { .. } => {}
            }
        }
    }

    /// A shell quotes a line that it cannot parse, and should quote only the user's part.
    fn without_prefix(&self, bytes: Bytes) -> Bytes {
        let unparsed = self.pid.is_none() && !self.prefix.is_empty();
        match unparsed.then(|| memchr::memmem::find(&bytes, self.prefix.as_bytes())).flatten() {
            Some(start) => [&bytes[..start], &bytes[start + self.prefix.len()..]].concat().into(),
            None => bytes,
        }
    }

    /// Ends the process group from a second channel, or failing that by the protocol's own signals,
    /// which many servers ignore.
    async fn stop(&mut self) -> bool {
        self.relay_until(in_seconds(3), |it| it.pid.is_some() || it.prefix.is_empty()).await;
        let mut group_gone = true;
        if let Some(pid) = &self.pid {
            let mut stopping =
                stop_with(Script::STOP, &self.host, [pid.arguments(), self.files.clone()].concat());
            group_gone = match self.relay_until(&mut stopping, |_| false).await {
                Some(result) => result,
                None => stopping.await,
            }
            .unwrap_or(false);
            self.relay_until(in_seconds(2), |_| false).await;
        }
        for signal in [Sig::TERM, Sig::KILL] {
            if !self.lease.closed.is_cancelled() && self.ending.status.is_none() {
                let _ = self.lease.writer.signal(signal).await;
                self.relay_until(in_seconds(2), |_| false).await;
            }
        }
        group_gone && self.ending.status.is_some()
    }
}
