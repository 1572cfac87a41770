//! Terminals: the caller's, and the one that the command gets in its place.

use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::stdio::{stdin, stdout};
use rustix::termios::{self, OptionalActions, OutputModes, Termios, isatty};

/// Whether and how the caller uses a terminal.
#[derive(Debug)]
pub(super) enum TerminalUse {
    /// It has no controlling terminal, like most agents' shells.
    /// The command gets a session of its own, so that it can outlive the call.
    None,
    /// It has one, but other programs use it too, as in a pipeline.
    /// The command stays in the caller's process group, where it can read that terminal.
    Shared,
    /// Input and output are a terminal. The command gets one of its own, and keys are passed on.
    Interactive(RawMode),
}

impl TerminalUse {
    pub fn take() -> Self {
        let is_in_background =
            || termios::tcgetpgrp(stdin()).is_ok_and(|group| group != rustix::process::getpgrp());
        if isatty(stdin())
            && isatty(stdout())
            && !is_in_background()
            && let Ok(raw_mode) = RawMode::enter()
        {
            return Self::Interactive(raw_mode);
        }
        if File::open("/dev/tty").is_ok() { Self::Shared } else { Self::None }
    }
}

/// Keeps the caller's terminal from interpreting anything, until it is dropped.
#[derive(Debug)]
pub(super) struct RawMode {
    pub original: Termios,
}

impl RawMode {
    fn enter() -> io::Result<Self> {
        let original = termios::tcgetattr(stdin())?;
        let mut raw = original.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        Ok(Self { original })
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        termios::tcsetattr(stdin(), OptionalActions::Now, &self.original).ok();
    }
}

/// Opens a terminal of the same size as `model`, and returns its master and the command's end.
///
/// Without `settings` it passes output through untouched, because `model` will process it.
pub(super) fn open_like(
    model: BorrowedFd<'_>,
    settings: Option<&Termios>,
) -> io::Result<(OwnedFd, OwnedFd)> {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC)?;
    grantpt(&master)?;
    unlockpt(&master)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let end = rustix::fs::open(ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    if let Some(settings) = settings {
        termios::tcsetattr(&end, OptionalActions::Now, settings)?;
    } else {
        let mut settings = termios::tcgetattr(model)?;
        settings.output_modes.remove(OutputModes::OPOST);
        termios::tcsetattr(&end, OptionalActions::Now, &settings)?;
    }
    copy_size(model, &master);
    Ok((master, end))
}

pub(super) fn copy_size(model: BorrowedFd<'_>, master: &OwnedFd) {
    if let Ok(size) = termios::tcgetwinsize(model) {
        termios::tcsetwinsize(master, size).ok();
    }
}

/// Passes what is typed at the caller's terminal to the command's.
#[derive(Debug)]
pub(super) struct Keyboard {
    master: OwnedFd,
    unsent: Vec<u8>,
    is_open: bool,
    pub was_used: bool,
}

impl Keyboard {
    pub fn new(master: OwnedFd) -> Self {
        Self { master, unsent: Vec::new(), is_open: true, was_used: false }
    }

    /// What to wait for before [`Self::pass_on`].
    pub fn interest(&self) -> Option<PollFd<'_>> {
        if !self.is_open {
            None
        } else if self.unsent.is_empty() {
            Some(PollFd::from_borrowed_fd(stdin(), PollFlags::IN))
        } else {
            Some(PollFd::new(&self.master, PollFlags::OUT))
        }
    }

    pub fn pass_on(&mut self) {
        match self.try_pass_on() {
            Ok(()) | Err(Errno::INTR | Errno::AGAIN) => {}
            Err(_) => self.is_open = false,
        }
    }

    fn try_pass_on(&mut self) -> Result<(), Errno> {
        if self.unsent.is_empty() {
            let mut keys = [0; 4096];
            let count = rustix::io::read(stdin(), &mut keys)?;
            self.is_open = count > 0;
            self.unsent.extend(&keys[..count]);
            // An escape sequence may be the terminal's own answer to a query.
            self.was_used |= self.unsent.first().is_some_and(|&key| key != 0x1b);
        }
        let count = rustix::io::write(&self.master, &self.unsent)?;
        self.unsent.drain(..count);
        Ok(())
    }
}
