//! What an account's start-up files print before a command begins.

use bytes::Bytes;

/// More output than this is no greeting, but comes from something that runs in the command's place.
const MAX_BYTES: usize = 8 << 10;

/// Holds a stream's first bytes until it is known whether they are the command's.
///
/// A marker says that they were not. Without one, as after a syntax error or under a forced
/// command, they are all that there is to show.
pub(super) struct Preamble(Option<Vec<u8>>);

impl Preamble {
    pub fn new() -> Self {
        Self(Some(Vec::new()))
    }

    /// Takes the next bytes, and gives those that can be shown now.
    pub fn pass(&mut self, bytes: Bytes) -> Bytes {
        let Some(held) = &mut self.0 else { return bytes };
        held.extend(bytes);
        if held.len() > MAX_BYTES { self.release() } else { Bytes::new() }
    }

    /// Gives what was held, and holds nothing from now on.
    pub fn release(&mut self) -> Bytes {
        self.0.take().unwrap_or_default().into()
    }

    /// The marker has come.
    pub fn discard(&mut self) {
        self.0 = None;
    }
}
