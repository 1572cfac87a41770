//! The parts in which a session's output is read.

use std::ops::Range;
use std::time::Duration;

use crate::SessionInfo;
use crate::run::log::{CONTEXT_BYTES, Log, Pieces, whole_characters, within};

/// Which part of a session's output to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReadRequest {
    /// Counted from the first byte ever printed. `None` goes on after the last read.
    pub offset: Option<u64>,
    /// The most to return; capped at 8 MiB.
    pub max_bytes: usize,
    /// How long to wait for new output or the command's end; capped at a minute and at the host's
    /// [`Target::hand_over_after`](crate::Target::hand_over_after).
    pub wait: Duration,
}

/// A part of a session's output.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Page {
    /// Both streams, merged. A line of its own marks where bytes were dropped.
    pub output: Vec<u8>,
    /// Up to 8 KiB that come right before `output`, in which to see a secret that straddles pages.
    pub before: Vec<u8>,
    /// The same right after `output`.
    pub after: Vec<u8>,
    /// Where the next read goes on. The page was cut if this is below `total_bytes`.
    pub next_offset: u64,
    /// All that was ever printed.
    pub total_bytes: u64,
    /// How much of that is no longer kept.
    pub dropped_bytes: u64,
    /// The size past which bytes are dropped.
    pub log_max_bytes: Option<u64>,
    /// Whether the host could not store some of a job's output, as when its disk is full.
    pub log_failed: bool,
    /// The unread output that was passed over to show the end, or the line that was waited for.
    pub skipped: Range<u64>,
    /// Whether the line that was waited for has come, if one was.
    pub matched: Option<bool>,
    /// The session when the page was read.
    pub info: SessionInfo,
}

impl Page {
    /// Up to `max` bytes of a log in memory, from the offset `from` on.
    pub(super) fn of_log(log: &Log, from: u64, max: usize) -> Self {
        let page = Self::join(&log.pieces(from, max), log.total, from, max);
        Self { dropped_bytes: log.dropped(), log_max_bytes: Some(log.tail_limit as u64), ..page }
    }

    /// The same from the `pieces` of a log of `total_bytes`. The gaps between them are marked.
    pub(super) fn join(pieces: &Pieces, total_bytes: u64, from: u64, max: usize) -> Self {
        let mut output = Vec::new();
        let mut next = from.min(total_bytes);
        let mut room = max;
        for (offset, bytes) in &pieces.0 {
            let unread = &bytes[within(next.saturating_sub(*offset), bytes.len())..];
            let mut taken = &unread[..unread.len().min(room)];
            let cut_short = taken.len() < unread.len();
            // A character is split only if the page would otherwise be empty.
            if cut_short && (!output.is_empty() || !whole_characters(taken).is_empty()) {
                taken = whole_characters(taken);
            }
            if !taken.is_empty() && *offset > next {
                let dropped = offset - next;
                output.extend(format!("\n... [{dropped} bytes of output dropped] ...\n").bytes());
                next = *offset;
            }
            output.extend(taken);
            next += taken.len() as u64;
            room -= taken.len();
            if cut_short {
                break;
            }
        }
        let (before, after) = (pieces.split_at(from).0, pieces.split_at(next).1);
        let before = before[before.len().saturating_sub(CONTEXT_BYTES)..].to_vec();
        let after = after[..after.len().min(CONTEXT_BYTES)].to_vec();
        Self { output, before, after, next_offset: next, total_bytes, ..Self::default() }
    }

    /// Skips the rest of a line that began before the output, unless that is all there is.
    pub(super) fn start_at_line(&mut self) {
        let length = memchr::memchr(b'\n', &self.output).map_or(0, |end| end + 1);
        if self.before.is_empty() || self.before.ends_with(b"\n") || length == self.output.len() {
            return;
        }
        self.before.extend(self.output.drain(..length));
        self.skipped.end += length as u64;
    }
}

/// A part of a log, and how long to wait before it is read.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub from: u64,
    pub max_bytes: usize,
    /// The wait ends when the log is longer than this, or the command has ended.
    pub seen: u64,
    pub wait: Duration,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::log::HEAD_BYTES;

    fn read(log: &Log, from: u64, max: usize) -> (String, u64) {
        let cut = Page::of_log(log, from, max);
        (String::from_utf8(cut.output).unwrap(), cut.next_offset)
    }

    #[test]
    fn a_read_across_the_gap_has_head_marker_and_tail() {
        let mut log = Log::new(4);
        log.append(&vec![b'h'; HEAD_BYTES - 1]);
        log.append(b"H0123");
        log.append(b"456");
        assert_eq!(log.dropped(), 3);
        assert_eq!(
            read(&log, 65_534, 5),
            ("hH\n... [3 bytes of output dropped] ...\n345".into(), 65_542)
        );
        assert_eq!(read(&log, 65_542, 5), ("6".into(), 65_543));
        assert_eq!(read(&log, u64::MAX, 5), (String::new(), 65_543));
        let cut = Page::of_log(&log, 65_540, 1);
        assert_eq!([cut.before, cut.output, cut.after], [&b"3"[..], b"4", b"56"]);
    }

    #[test]
    fn pages_never_split_a_character() {
        let text = "aé€😀".repeat(10_000);
        let mut log = Log::new(text.len());
        log.append(text.as_bytes());
        for max in [997, 998, 999, 65_536] {
            let (mut joined, mut from) = (String::new(), 0);
            while from < log.total {
                let (page, next) = read(&log, from, max);
                (joined, from) = (joined + &page, next);
            }
            assert_eq!(joined, text);
        }
    }
}
