//! One stream from the command to the caller, masked on the way.

use std::cell::LazyCell;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use handrail_redact::{Redactor, Stream};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::tail::Tail;
use crate::jobs::LogWriter;

const READ_BYTES: usize = 64 << 10;
/// The most that a pipe holds, so that a child that never stops writing cannot prolong a drain.
const DRAIN_BYTES: usize = 1 << 20;
/// What can be written without blocking once a pipe is ready.
const SAFE_WRITE_BYTES: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };
/// How long the masker may keep an unfinished line, such as a prompt.
const HOLD_TIME: Duration = Duration::from_millis(20);

pub(super) struct Relay {
    /// None once the command has closed it.
    pub source: Option<OwnedFd>,
    /// None once the caller has closed it, or has been given its call back.
    pub sink: Option<BorrowedFd<'static>>,
    /// If the caller closes the stream, it is closed to the command too, as a pipe would be.
    pub passes_on_closing: bool,
    /// When to ask the masker for what it holds.
    pub release_at: Option<Instant>,
    pub unsent: Vec<u8>,
    masker: Option<Stream>,
    buffer: Vec<u8>,
}

/// What the streams of one command share.
pub(super) struct Transcript<'a> {
    pub redactor: LazyCell<Option<Redactor>, &'a dyn Fn() -> Option<Redactor>>,
    pub tail: Tail,
    pub log: Option<LogWriter>,
    /// A stream that has ended held a secret.
    pub has_masked: bool,
}

impl Transcript<'_> {
    fn add(&mut self, masked: &[u8]) {
        self.tail.push(masked);
        if let Some(log) = &mut self.log {
            log.append(masked);
        }
    }
}

impl Relay {
    pub fn new(source: OwnedFd, sink: BorrowedFd<'static>) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&source, true)?;
        Ok(Self {
            source: Some(source),
            sink: Some(sink),
            passes_on_closing: true,
            release_at: None,
            unsent: Vec::new(),
            masker: None,
            buffer: Vec::new(),
        })
    }

    /// What to wait for before [`Self::pump`].
    pub fn interest(&self) -> Option<PollFd<'_>> {
        match self.sink {
            Some(sink) if !self.unsent.is_empty() => {
                Some(PollFd::from_borrowed_fd(sink, PollFlags::OUT))
            }
            _ => Some(PollFd::new(self.source.as_ref()?, PollFlags::IN)),
        }
    }

    /// Moves one piece. A write may block, until the caller reads or a signal comes.
    pub fn pump(&mut self, transcript: &mut Transcript<'_>) {
        if !self.unsent.is_empty() {
            // The last write was cut short, perhaps by a cancel, so this one must not block.
            if self.sink.is_none_or(is_writable) {
                self.write(SAFE_WRITE_BYTES);
            }
            self.release_at = Some(Instant::now() + HOLD_TIME);
            return;
        }
        let count = self.read(transcript);
        if count < READ_BYTES && self.release_at.is_some_and(|at| at <= Instant::now()) {
            self.release(transcript);
        }
        self.write(usize::MAX);
    }

    /// Moves all that the command has written so far, calling `wait` before each write that could
    /// block. If `wait` gives up, the rest is dropped.
    pub fn drain(
        &mut self,
        transcript: &mut Transcript<'_>,
        mut wait: impl FnMut(BorrowedFd<'_>) -> bool,
    ) {
        let mut total = 0;
        while total < DRAIN_BYTES
            && let count @ 1.. = self.read(transcript)
        {
            total += count;
        }
        self.release(transcript);
        while let Some(sink) = self.sink
            && !self.unsent.is_empty()
        {
            if wait(sink) { self.write(SAFE_WRITE_BYTES) } else { self.drop_sink() }
        }
    }

    pub fn drop_sink(&mut self) {
        self.sink = None;
        self.unsent.clear();
    }

    /// Reads once without blocking, and returns the number of bytes.
    fn read(&mut self, transcript: &mut Transcript<'_>) -> usize {
        let Some(source) = &self.source else { return 0 };
        let start = self.unsent.len();
        self.buffer.clear();
        self.buffer.reserve(READ_BYTES);
        match rustix::io::read(source, rustix::buffer::spare_capacity(&mut self.buffer)) {
            Err(Errno::AGAIN | Errno::INTR) => return 0,
            // A terminal reports its end as an error.
            Ok(0) | Err(_) => {
                self.source = None;
                self.release_at = None;
                if let Some(masker) = self.masker.take() {
                    transcript.has_masked |= masker.finish(&mut self.unsent).masks > 0;
                }
            }
            Ok(_) => match &*transcript.redactor {
                Some(redactor) => {
                    let masker = self.masker.get_or_insert_with(|| redactor.stream());
                    masker.push(&self.buffer, &mut self.unsent);
                    self.release_at.get_or_insert_with(|| Instant::now() + HOLD_TIME);
                }
                None => self.unsent.extend(&self.buffer),
            },
        }
        transcript.add(&self.unsent[start..]);
        self.buffer.len()
    }

    fn release(&mut self, transcript: &mut Transcript<'_>) {
        let start = self.unsent.len();
        self.release_at = None;
        if let Some(masker) = &mut self.masker {
            masker.pause(&mut self.unsent);
        }
        transcript.add(&self.unsent[start..]);
    }

    fn write(&mut self, limit: usize) {
        let Some(sink) = self.sink else { return self.unsent.clear() };
        if self.unsent.is_empty() {
            return;
        }
        match rustix::io::write(sink, &self.unsent[..self.unsent.len().min(limit)]) {
            Ok(count) => drop(self.unsent.drain(..count)),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(_) => {
                self.drop_sink();
                if self.passes_on_closing {
                    self.source = None;
                }
            }
        }
    }
}

fn is_writable(sink: BorrowedFd<'_>) -> bool {
    poll(&mut [PollFd::from_borrowed_fd(sink, PollFlags::OUT)], Some(&Timespec::default())) == Ok(1)
}
