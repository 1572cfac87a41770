//! Carries the command's output to the caller, or to a job's log, and masks it on the way.

use std::cell::LazyCell;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::process::Command;
use std::time::{Duration, Instant};

use handrail_redact::{Redactor, Stream};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, Stat, fstat};
use rustix::io::Errno;
use rustix::stdio::{stderr, stdout};
use rustix::termios::{Termios, isatty};

use super::tail::Tail;
use super::terminal::{self, Keyboard};
use crate::jobs::LogWriter;

const READ_BYTES: usize = 64 << 10;
/// The most that a pipe holds, so that a child that never stops writing cannot prolong a drain.
const DRAIN_BYTES: usize = 1 << 20;
/// What can be written without blocking once a pipe is ready.
const SAFE_WRITE_BYTES: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };
/// How long the masker may keep an unfinished line, such as a prompt.
const HOLD_TIME: Duration = Duration::from_millis(20);

/// One stream from the command to the caller.
struct Relay {
    /// None once the command has closed it.
    source: Option<OwnedFd>,
    /// None once the caller has closed it, or has been given its call back.
    sink: Option<BorrowedFd<'static>>,
    masker: Option<Stream>,
    /// When to ask the masker for what it holds.
    release_at: Option<Instant>,
    unsent: Vec<u8>,
}

pub(super) struct Output<'a> {
    relays: Vec<Relay>,
    redactor: LazyCell<Option<Redactor>, &'a dyn Fn() -> Option<Redactor>>,
    buffer: Vec<u8>,
    log: Option<LogWriter>,
    /// A stream that the caller closes is closed to the command too, as a pipe would be.
    passes_on_closing: bool,
    pub tail: Tail,
    /// A stream that has ended held a secret.
    pub has_masked: bool,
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
        let output = Self {
            relays,
            redactor: LazyCell::new(redactor),
            buffer: Vec::new(),
            log: None,
            passes_on_closing: true,
            tail: Tail::default(),
            has_masked: false,
        };
        Ok((output, keyboard))
    }

    /// What to wait for before [`Self::pump`].
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.relays.iter().filter_map(|relay| match relay.sink {
            Some(sink) if !relay.unsent.is_empty() => {
                Some(PollFd::from_borrowed_fd(sink, PollFlags::OUT))
            }
            _ => Some(PollFd::new(relay.source.as_ref()?, PollFlags::IN)),
        })
    }

    /// When [`Self::pump`] has work even if nothing happens.
    pub fn deadline(&self) -> Option<Instant> {
        self.relays.iter().filter_map(|relay| relay.release_at).min()
    }

    /// Moves one piece of each stream. A write may block, until the caller reads or a signal comes.
    pub fn pump(&mut self) {
        for index in 0..self.relays.len() {
            if !self.relays[index].unsent.is_empty() {
                // The last write was cut short, perhaps by a cancel, so this one must not block.
                if self.relays[index].sink.is_none_or(is_writable) {
                    self.write(index, SAFE_WRITE_BYTES);
                }
                self.relays[index].release_at = Some(Instant::now() + HOLD_TIME);
                continue;
            }
            let count = self.read(index);
            let is_due = self.relays[index].release_at.is_some_and(|at| at <= Instant::now());
            if is_due && count < READ_BYTES {
                self.release(index);
            }
            self.write(index, usize::MAX);
        }
    }

    /// Moves all that the command has written so far, calling `wait` before each write that could
    /// block. If `wait` gives up, the rest is dropped.
    pub fn drain(&mut self, mut wait: impl FnMut(BorrowedFd<'_>) -> bool) {
        for index in 0..self.relays.len() {
            let mut total = 0;
            while total < DRAIN_BYTES {
                match self.read(index) {
                    0 => break,
                    count => total += count,
                }
            }
            self.release(index);
            while let Some(sink) = self.relays[index].sink
                && !self.relays[index].unsent.is_empty()
            {
                if !wait(sink) {
                    self.relays[index].sink = None;
                }
                self.write(index, SAFE_WRITE_BYTES);
            }
        }
    }

    /// Adds a note of Handrail's own to standard error, on a line of its own.
    pub fn add_note(&mut self, note: &str) {
        let is_mid_line = self.tail.text().last().is_some_and(|&byte| byte != b'\n');
        let Some(relay) = self.relays.last_mut() else { return };
        let newline = if relay.sink.is_some_and(isatty) { "\r\n" } else { "\n" };
        let start = if is_mid_line { newline } else { "" };
        relay.unsent.extend(format!("{start}{note}{newline}").bytes());
    }

    /// From now on, output that the caller no longer wants is kept for a log.
    pub fn outlive_caller(&mut self) {
        self.passes_on_closing = false;
    }

    /// From now on, output goes to `log` alone.
    pub fn divert(&mut self, log: Option<LogWriter>) {
        self.outlive_caller();
        self.log = log;
        for relay in &mut self.relays {
            relay.sink = None;
            relay.unsent.clear();
        }
    }

    pub fn copy_terminal_size(&self) {
        for relay in &self.relays {
            if let (Some(source), Some(sink)) = (&relay.source, relay.sink) {
                terminal::copy_size(sink, source);
            }
        }
    }

    pub fn mask(&self, text: &str) -> String {
        match &*self.redactor {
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

    /// Reads once without blocking, and returns the number of bytes.
    fn read(&mut self, index: usize) -> usize {
        let relay = &mut self.relays[index];
        let Some(source) = &relay.source else { return 0 };
        let start = relay.unsent.len();
        self.buffer.clear();
        self.buffer.reserve(READ_BYTES);
        match rustix::io::read(source, rustix::buffer::spare_capacity(&mut self.buffer)) {
            Err(Errno::AGAIN | Errno::INTR) => return 0,
            // A terminal reports its end as an error.
            Ok(0) | Err(_) => {
                relay.source = None;
                relay.release_at = None;
                if let Some(masker) = relay.masker.take() {
                    self.has_masked |= masker.finish(&mut relay.unsent).masks > 0;
                }
            }
            Ok(_) => match &*self.redactor {
                Some(redactor) => {
                    let masker = relay.masker.get_or_insert_with(|| redactor.stream());
                    masker.push(&self.buffer, &mut relay.unsent);
                    relay.release_at.get_or_insert_with(|| Instant::now() + HOLD_TIME);
                }
                None => relay.unsent.extend(&self.buffer),
            },
        }
        self.record(index, start);
        self.buffer.len()
    }

    fn release(&mut self, index: usize) {
        let relay = &mut self.relays[index];
        let start = relay.unsent.len();
        relay.release_at = None;
        if let Some(masker) = &mut relay.masker {
            masker.pause(&mut relay.unsent);
        }
        self.record(index, start);
    }

    /// Keeps what has been added to a relay's unsent bytes from `start` on.
    fn record(&mut self, index: usize, start: usize) {
        let masked = &self.relays[index].unsent[start..];
        self.tail.push(masked);
        if let Some(log) = &mut self.log {
            log.append(masked);
        }
    }

    fn write(&mut self, index: usize, limit: usize) {
        let relay = &mut self.relays[index];
        let Some(sink) = relay.sink else { return relay.unsent.clear() };
        if relay.unsent.is_empty() {
            return;
        }
        match rustix::io::write(sink, &relay.unsent[..relay.unsent.len().min(limit)]) {
            Ok(count) => drop(relay.unsent.drain(..count)),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(_) => {
                relay.sink = None;
                relay.unsent.clear();
                if self.passes_on_closing {
                    relay.source = None;
                }
            }
        }
    }
}

impl Relay {
    fn new(source: OwnedFd, sink: BorrowedFd<'static>) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&source, true)?;
        Ok(Self {
            source: Some(source),
            sink: Some(sink),
            masker: None,
            release_at: None,
            unsent: Vec::new(),
        })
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

fn is_writable(sink: BorrowedFd<'_>) -> bool {
    poll(&mut [PollFd::from_borrowed_fd(sink, PollFlags::OUT)], Some(&Timespec::default())) == Ok(1)
}

fn file_type(fd: BorrowedFd<'_>) -> Option<FileType> {
    Some(FileType::from_raw_mode(fstat(fd).ok()?.st_mode))
}
