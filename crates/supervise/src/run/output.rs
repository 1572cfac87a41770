//! Carries the command's output to the caller, or to a job's log, and masks it on the way.

use std::cell::LazyCell;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::process::Command;
use std::time::Instant;

use handrail_redact::Redactor;
use rustix::event::PollFd;
use rustix::fs::{FileType, Stat, fstat};
use rustix::stdio::{stderr, stdout};
use rustix::termios::{Termios, isatty};

use super::relay::{Relay, Transcript};
use super::tail::Tail;
use super::terminal::{self, Keyboard};
use crate::jobs::LogWriter;

pub(super) struct Output<'a> {
    relays: Vec<Relay>,
    pub transcript: Transcript<'a>,
}

impl<'a> Output<'a> {
    /// Puts relays between `shell` and this process's output. With `terminal` settings, the shell
    /// also reads from the terminal that it writes to.
    pub fn connect(
        shell: &mut Command,
        terminal: Option<&Termios>,
        redactor: &'a dyn Fn() -> Option<Redactor>,
    ) -> io::Result<(Self, Option<Keyboard>)> {
        let mut relays = Vec::new();
        let mut keyboard = None;
        let identity = |stat: Stat| (stat.st_dev, stat.st_ino);
        // Through one relay, the two streams keep their order.
        let is_merged = identity(fstat(stdout())?) == identity(fstat(stderr())?);
        if let Some((source, end)) = open_channel(stdout(), terminal)? {
            if terminal.is_some() {
                shell.stdin(end.try_clone()?);
                keyboard = Some(Keyboard::new(source.try_clone()?));
            }
            if is_merged {
                shell.stderr(end.try_clone()?);
            }
            shell.stdout(end);
            relays.push(Relay::new(source, stdout())?);
        }
        if !is_merged && let Some((source, end)) = open_channel(stderr(), None)? {
            shell.stderr(end);
            relays.push(Relay::new(source, stderr())?);
        }
        let redactor = LazyCell::new(redactor);
        let transcript =
            Transcript { redactor, tail: Tail::default(), log: None, has_masked: false };
        Ok((Self { relays, transcript }, keyboard))
    }

    /// What to wait for before [`Self::pump`].
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.relays.iter().filter_map(Relay::interest)
    }

    /// When [`Self::pump`] has work even if nothing happens.
    pub fn deadline(&self) -> Option<Instant> {
        self.relays.iter().filter_map(|relay| relay.release_at).min()
    }

    pub fn pump(&mut self) {
        self.relays.iter_mut().for_each(|relay| relay.pump(&mut self.transcript));
    }

    pub fn drain(&mut self, mut wait: impl FnMut(BorrowedFd<'_>) -> bool) {
        self.relays.iter_mut().for_each(|relay| relay.drain(&mut self.transcript, &mut wait));
    }

    /// Adds a note of Handrail's own to standard error, on a line of its own.
    pub fn add_note(&mut self, note: &str) {
        let is_mid_line = self.transcript.tail.text().last().is_some_and(|&byte| byte != b'\n');
        let Some(relay) = self.relays.last_mut() else { return };
        let newline = if relay.sink.is_some_and(isatty) { "\r\n" } else { "\n" };
        let start = if is_mid_line { newline } else { "" };
        relay.unsent.extend(format!("{start}{note}{newline}").bytes());
    }

    /// From now on, output that the caller no longer wants is kept for a log.
    pub fn outlive_caller(&mut self) {
        self.relays.iter_mut().for_each(|relay| relay.passes_on_closing = false);
    }

    /// From now on, output goes to `log` alone.
    pub fn divert(&mut self, log: Option<LogWriter>) {
        self.outlive_caller();
        self.transcript.log = log;
        self.relays.iter_mut().for_each(Relay::drop_sink);
    }

    pub fn copy_terminal_size(&self) {
        for relay in &self.relays {
            if let (Some(source), Some(sink)) = (&relay.source, relay.sink) {
                terminal::copy_size(sink, source);
            }
        }
    }

    pub fn mask(&self, text: &str) -> String {
        match &*self.transcript.redactor {
            Some(redactor) => redactor.text(text).value.into_owned(),
            None => text.to_owned(),
        }
    }

    /// Whether more may come, or some has yet to reach the caller.
    pub fn is_open(&self) -> bool {
        self.is_backed_up() || self.relays.iter().any(|relay| relay.source.is_some())
    }

    /// Whether the caller is slow to read, which holds the command up.
    pub fn is_backed_up(&self) -> bool {
        self.relays.iter().any(|relay| !relay.unsent.is_empty())
    }

    /// Whether a caller may be waiting for an open stream to end. Nobody waits for the end of a file.
    pub fn may_block_caller(&self) -> bool {
        let is_file = |sink| file_type(sink) == Some(FileType::RegularFile);
        self.relays.iter().any(|relay| relay.source.is_some() && !relay.sink.is_some_and(is_file))
    }
}

/// What stands in for `sink`: the end to read, and the end for the command. A device such as
/// `/dev/null` needs nothing.
fn open_channel(
    sink: BorrowedFd<'_>,
    terminal: Option<&Termios>,
) -> io::Result<Option<(OwnedFd, OwnedFd)>> {
    if file_type(sink) != Some(FileType::CharacterDevice) {
        let (reader, writer) = io::pipe()?;
        Ok(Some((reader.into(), writer.into())))
    } else if isatty(sink) {
        terminal::open_like(sink, terminal).map(Some)
    } else {
        Ok(None)
    }
}

fn file_type(fd: BorrowedFd<'_>) -> Option<FileType> {
    Some(FileType::from_raw_mode(fstat(fd).ok()?.st_mode))
}
