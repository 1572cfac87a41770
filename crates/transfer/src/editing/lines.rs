//! Some lines of a remote file, without fetching the rest.

use std::ops::Range;

use super::RemoteFile;
use crate::Error;
use crate::digest::Digest;
use crate::side::{RemoteReader, Side};
use crate::versions::Version;

/// How much is fetched on each side of the wanted lines.
const CONTEXT: u64 = 32 << 10;
/// How far into a file lines are counted.
const FARTHEST: u64 = 64 << 20;
const FIRST_STEP: u64 = 64 << 10;
const LONGEST_STEP: u64 = 4 << 20;

/// Which lines to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lines {
    /// The first line, counted from 1. If negative, it is counted from the end.
    pub first: i64,
    /// How many at most.
    pub count: usize,
    /// How many bytes at most. Only a first line that is longer than this is cut.
    pub most_bytes: usize,
}

/// Lines of a file, with what surrounds them, so that a secret which spans their edge can be found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    /// The lines and their surroundings.
    pub bytes: Vec<u8>,
    /// Where the lines are in `bytes`.
    pub wanted: Range<usize>,
    /// The first line's number. It is unknown near the end of a long file.
    pub first_line: Option<u64>,
    /// Whether the file ends with these lines.
    pub reaches_end: bool,
}

impl RemoteFile<'_> {
    /// Reads `lines`, and remembers the file's state for a later edit.
    pub async fn read(&self, lines: Lines) -> Result<Excerpt, Error> {
        self.connection.watch(self.read_lines(lines)).await
    }

    async fn read_lines(&self, lines: Lines) -> Result<Excerpt, Error> {
        let reader = self.connection.remote.open(&self.path, 0).await?;
        let most = lines.most_bytes as u64;
        let number = lines.first.unsigned_abs().max(1);
        let offset = if lines.first < 0 {
            self.size().saturating_sub(most)
        } else {
            self.find_line(&reader, number).await?
        };
        let fetched = offset.saturating_sub(CONTEXT)..offset + most + CONTEXT;
        let bytes = self.connection.read(&reader, fetched.clone()).await?;
        let has_end = (bytes.len() as u64) < fetched.end - fetched.start;

        let (start, first_line) = if lines.first < 0 {
            let start = start_of_last(&bytes, number, lines.most_bytes);
            (start, (fetched.start == 0).then(|| count_lines(&bytes[..start]) + 1))
        } else {
            let start = usize::try_from(offset - fetched.start).unwrap_or(0);
            (start.min(bytes.len()), Some(number))
        };
        let end = start + length_of_first(&bytes[start..], lines);

        let digest = (fetched.start == 0 && has_end).then(|| Digest::of(&bytes));
        self.connection.transfers.reads.remember(&self.path, Version::of(self.metadata, digest));
        let reaches_end = has_end && end == bytes.len();
        Ok(Excerpt { bytes, wanted: start..end, first_line, reaches_end })
    }

    /// The offset at which the line `number` starts.
    async fn find_line(&self, reader: &RemoteReader, number: u64) -> Result<u64, Error> {
        let mut line = 1;
        let mut offset = 0;
        let mut step = FIRST_STEP;
        while line < number {
            if offset >= FARTHEST {
                let (path, limit) = (self.path(), FARTHEST >> 20);
                return Err(Error::Invalid(format!(
                    "line {number} is more than {limit} MiB into {path}; count from the end, or use a command"
                )));
            }
            let bytes = self.connection.read(reader, offset..offset + step).await?;
            for end in memchr::memchr_iter(b'\n', &bytes) {
                line += 1;
                if line == number {
                    return Ok(offset + end as u64 + 1);
                }
            }
            if (bytes.len() as u64) < step {
                let lines =
                    if bytes.last().is_some_and(|last| *last != b'\n') { line } else { line - 1 };
                return Err(Error::Invalid(format!("{} has only {lines} lines", self.path())));
            }
            offset += step;
            step = (step * 4).min(LONGEST_STEP);
        }
        Ok(0)
    }
}

/// How many line ends `bytes` has.
pub(super) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Where the last `count` lines start, or as many of them as fit in `most_bytes`.
fn start_of_last(bytes: &[u8], count: u64, most_bytes: usize) -> usize {
    let earliest = bytes.len().saturating_sub(most_bytes);
    let body = bytes.strip_suffix(b"\n").unwrap_or(bytes);
    let starts = memchr::memrchr_iter(b'\n', body).map(|end| end + 1).chain([0]);
    let wanted = starts.take(usize::try_from(count).unwrap_or(usize::MAX));
    wanted.take_while(|&start| start >= earliest).last().unwrap_or(earliest)
}

/// The length of the first lines of `bytes` that are within the limits.
fn length_of_first(bytes: &[u8], lines: Lines) -> usize {
    let ends = memchr::memchr_iter(b'\n', bytes).map(|end| end + 1).chain([bytes.len()]);
    let fitting = ends.take(lines.count).take_while(|&end| end <= lines.most_bytes);
    fitting.last().unwrap_or(lines.most_bytes.min(bytes.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_lines_are_taken_from_either_end() {
        let text = b"one\ntwo\nthree\n";
        let starts = [(1, 99), (2, 99), (9, 99), (9, 10), (1, 3)];
        assert_eq!(starts.map(|(count, most)| start_of_last(text, count, most)), [8, 4, 0, 4, 11]);
        let first =
            |(count, most_bytes)| length_of_first(text, Lines { first: 1, count, most_bytes });
        assert_eq!([(1, 99), (9, 99), (9, 9), (9, 2)].map(first), [4, 14, 8, 2]);
    }
}
