//! Keeps the time for text that is all anchors near that for any other.
//!
//! A matcher reads a few hundred bytes around its anchor. Where anchors stand closer than that, the same
//! bytes would be read again for each, though there is no room for a value between them.

use crate::bytes::{ByteSet, Bytes};

/// An operator, the shortest password and a space need more bytes than this.
const MAX_GAP: usize = 5;
/// How many anchors in a row are examined all the same. Code and data have fewer with no room between them.
const MAX_IN_A_ROW: usize = 12;
/// How many names are examined in a chain such as `key=value=key=value=`, where each has the rest as its value.
const MAX_IN_A_CHAIN: usize = 3;
const MAX_CHAIN_LENGTH: usize = 512;

/// What is known of the latest anchors.
#[derive(Clone, Default)]
pub(crate) struct Crowd {
    last_end: usize,
    in_a_row: usize,
    chain_end: usize,
    in_chain: usize,
}

impl Crowd {
    /// Counts the anchor from `start` to `end`.
    pub(crate) fn count(&mut self, start: usize, end: usize) {
        self.in_a_row = if start <= self.last_end + MAX_GAP { self.in_a_row + 1 } else { 0 };
        self.last_end = self.last_end.max(end);
    }

    /// Whether the last anchor is deep in a crowd, which the `next` one continues.
    pub(crate) fn leaves_no_room(&self, next: usize) -> bool {
        self.in_a_row >= MAX_IN_A_ROW && next <= self.last_end + MAX_GAP
    }

    /// Counts the name at `at`, and says whether it is deep in a chain.
    pub(crate) fn is_chained(&mut self, text: &[u8], at: usize) -> bool {
        static LINKS: ByteSet = ByteSet::alphanumeric_and(b"_-.=:");
        if at >= self.chain_end {
            self.chain_end = text.head(at + MAX_CHAIN_LENGTH).skip(at, |byte| LINKS.has(byte));
            self.in_chain = 0;
        }
        self.in_chain += 1;
        self.in_chain > MAX_IN_A_CHAIN
    }

    pub(crate) fn positions(&mut self) -> [&mut usize; 2] {
        [&mut self.last_end, &mut self.chain_end]
    }
}
