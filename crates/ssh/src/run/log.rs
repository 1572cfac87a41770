//! Bounded output: a kept head, a gap and the newest tail, addressed by absolute offsets.

use std::collections::VecDeque;

/// How much of the start is always kept. The job scripts keep as much.
pub(crate) const HEAD_BYTES: usize = 64 << 10;

/// How far the tail grows while a call takes the output.
const SEEN_BYTES: usize = 1 << 20;
/// How much is given on either side of a read.
const CONTEXT_BYTES: usize = 8 << 10;

/// What a read returns, and what lies right beside it.
pub(crate) struct Cut {
    pub before: Vec<u8>,
    pub output: Vec<u8>,
    pub after: Vec<u8>,
    pub next_offset: u64,
}

/// A log in memory.
pub(crate) struct Log {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    pub tail_limit: usize,
    pub total: u64,
}

impl Log {
    pub fn new(tail_limit: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), tail_limit, total: 0 }
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.append_within(bytes, self.tail_limit);
    }

    /// Appends what a waiting call is given as well, and so keeps less of it.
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

    pub fn read(&self, from: u64, max: usize) -> Cut {
        let (first, count) = with_context(from, max);
        let start = self.total - self.tail.len() as u64;
        let skip = within(first.saturating_sub(start), self.tail.len());
        let mut pieces = Pieces::default();
        pieces.push(0, &self.head);
        pieces.push(
            start + skip as u64,
            &self.tail.range(skip..).take(count).copied().collect::<Vec<_>>(),
        );
        pieces.cut(from, max, self.total)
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

    /// Joins up to `max` bytes from `from` on, and marks the gaps.
    pub fn cut(&self, from: u64, max: usize, total: u64) -> Cut {
        let mut output = Vec::new();
        let mut next = from.min(total);
        let mut room = max;
        for (offset, bytes) in &self.0 {
            let unread = &bytes[within(next.saturating_sub(*offset), bytes.len())..];
            let mut taken = &unread[..unread.len().min(room)];
            let cut_short = taken.len() < unread.len();
            if cut_short && (!output.is_empty() || !whole_characters(taken).is_empty()) {
                taken = whole_characters(taken);
            }
            if !taken.is_empty() && *offset > next {
                output.extend(
                    format!("\n... [{} bytes of output dropped] ...\n", offset - next).bytes(),
                );
                next = *offset;
            }
            output.extend(taken);
            next += taken.len() as u64;
            room -= taken.len();
            if cut_short {
                break;
            }
        }
        let (before, after) = (self.around(from).0, self.around(next).1);
        let before = before[before.len().saturating_sub(CONTEXT_BYTES)..].to_vec();
        let after = after[..after.len().min(CONTEXT_BYTES)].to_vec();
        Cut { before, output, after, next_offset: next }
    }

    fn around(&self, at: u64) -> (&[u8], &[u8]) {
        let mut splits = self.0.iter().map(|(offset, bytes)| {
            bytes.split_at_checked(at.checked_sub(*offset)?.try_into().ok()?)
        });
        splits.find_map(|split| split).unwrap_or_default()
    }
}

/// Leaves off a character that was cut in two.
pub fn whole_characters(bytes: &[u8]) -> &[u8] {
    let last = bytes[bytes.len().saturating_sub(3)..].utf8_chunks().last();
    let invalid = last.map(|chunk| chunk.invalid()).unwrap_or_default();
    let unfinished = std::str::from_utf8(invalid).is_err_and(|error| error.error_len().is_none());
    if unfinished { &bytes[..bytes.len() - invalid.len()] } else { bytes }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &Log, from: u64, max: usize) -> (String, u64) {
        let cut = log.read(from, max);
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
        let cut = log.read(65_540, 1);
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
