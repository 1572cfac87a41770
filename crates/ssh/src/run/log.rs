//! Bounded output: a kept head, a gap and the newest tail, addressed by absolute offsets.

use std::collections::VecDeque;

/// How much of the start is always kept. The job scripts keep as much.
pub(crate) const HEAD_BYTES: usize = 64 << 10;

/// How far the tail grows while a call takes the output.
const SEEN_BYTES: usize = 1 << 20;
/// How much is given on either side of a read.
pub(crate) const CONTEXT_BYTES: usize = 8 << 10;

/// A log in memory.
#[derive(Default)]
pub(crate) struct Log {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    pub tail_limit: usize,
    pub total: u64,
}

impl Log {
    pub fn new(tail_limit: usize) -> Self {
        Self { tail_limit, ..Self::default() }
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.append_within(bytes, self.tail_limit);
    }

    /// Appends output that a waiting call also receives, so that less of it needs to be kept.
    pub fn append_seen(&mut self, bytes: &[u8]) {
        self.append_within(bytes, self.tail.len().max(SEEN_BYTES).min(self.tail_limit));
    }

    fn append_within(&mut self, bytes: &[u8], limit: usize) {
        self.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        let kept = &rest[rest.len().saturating_sub(limit)..];
        self.head.extend(head);
        self.tail.drain(..(self.tail.len() + kept.len()).saturating_sub(limit));
        // Left to itself the ring would grow to twice the limit, and in time touch all of it.
        let room = (self.tail.len() + kept.len()).next_power_of_two().min(limit);
        self.tail.reserve_exact(room - self.tail.len());
        self.tail.extend(kept);
    }

    pub fn dropped(&self) -> u64 {
        self.total - (self.head.len() + self.tail.len()) as u64
    }

    /// What is kept of the `max` bytes from `from` on, and of their context.
    pub fn pieces(&self, from: u64, max: usize) -> Pieces {
        let (first, count) = with_context(from, max);
        let start = self.total - self.tail.len() as u64;
        let skip = within(first.saturating_sub(start), self.tail.len());
        let mut pieces = Pieces::default();
        pieces.push(0, &self.head);
        let tail: Vec<u8> = self.tail.range(skip..).take(count).copied().collect();
        pieces.push(start + skip as u64, &tail);
        pieces
    }
}

/// The first offset and the number of bytes to fetch for a read.
pub(crate) fn with_context(from: u64, max: usize) -> (u64, usize) {
    (from.saturating_sub(CONTEXT_BYTES as u64), max + 2 * CONTEXT_BYTES)
}

/// `count`, or `limit` if that is less.
pub(crate) fn within(count: u64, limit: usize) -> usize {
    usize::try_from(count).map_or(limit, |count| count.min(limit))
}

/// Stretches of a log, each with its offset. They are in order, and there are gaps between them.
#[derive(Default)]
pub(crate) struct Pieces(pub Vec<(u64, Vec<u8>)>);

impl Pieces {
    pub fn push(&mut self, offset: u64, bytes: &[u8]) {
        match self.0.last_mut() {
            Some((start, last)) if *start + last.len() as u64 == offset => last.extend(bytes),
            _ => self.0.push((offset, bytes.to_vec())),
        }
    }

    /// What comes before and after the offset `at`, in the stretch that holds it.
    pub fn split_at(&self, at: u64) -> (&[u8], &[u8]) {
        let split = self.0.iter().find_map(|(offset, bytes)| {
            bytes.split_at_checked(at.checked_sub(*offset)?.try_into().ok()?)
        });
        split.unwrap_or_default()
    }
}

/// Leaves off a character that was cut in two.
pub fn whole_characters(bytes: &[u8]) -> &[u8] {
    let last = bytes[bytes.len().saturating_sub(3)..].utf8_chunks().last();
    let invalid = last.map(|chunk| chunk.invalid()).unwrap_or_default();
    let unfinished = std::str::from_utf8(invalid).is_err_and(|error| error.error_len().is_none());
    if unfinished { &bytes[..bytes.len() - invalid.len()] } else { bytes }
}
