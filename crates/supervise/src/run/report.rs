//! The one message that the keeper sends to the front.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

/// How the call ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Exited(u8),
    Signalled(u8),
    NotStarted,
}

impl Ending {
    /// The status as a shell would give it.
    pub fn code(self) -> u8 {
        match self {
            Self::Exited(code) => code,
            Self::Signalled(signal) => signal.wrapping_add(128),
            Self::NotStarted => 127,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Report {
    pub ending: Ending,
    /// The keeper goes on after the call, so the front must not wait for it.
    pub keeper_stays: bool,
}

impl Report {
    pub fn send(self, mut link: &UnixStream) {
        let (kind, number) = match self.ending {
            Ending::Exited(code) => (0, code),
            Ending::Signalled(signal) => (1, signal),
            Ending::NotStarted => (2, 0),
        };
        // A front that has gone needs no report.
        link.write_all(&[kind, number, self.keeper_stays.into()]).ok();
    }

    /// Gives none if the keeper has exited without one.
    pub fn receive(mut link: &UnixStream) -> Option<Self> {
        let mut bytes = [0; 3];
        link.read_exact(&mut bytes).ok()?;
        let [kind, number, keeper_stays] = bytes;
        let ending = match kind {
            0 => Ending::Exited(number),
            1 => Ending::Signalled(number),
            _ => Ending::NotStarted,
        };
        Some(Self { ending, keeper_stays: keeper_stays == 1 })
    }
}
