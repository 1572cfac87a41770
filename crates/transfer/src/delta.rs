//! Guesses which parts of a local and a remote file are the same, even if they have moved.
//!
//! The remote runs nothing for this. Its file is cut into blocks, and a short sample is read at
//! the start of each. A block is taken to be wherever the local file has its sample and, one block
//! later, the next. What lies between two samples is not compared, so a copy that is built on
//! these guesses must be verified.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use crate::Direction;
use crate::side::cut;

/// Blocks are whole multiples of this, so that `dd` can cut them out.
pub(crate) const UNIT: u64 = 32 << 10;
pub(crate) const SAMPLE_LENGTH: u32 = 64;
const SAMPLE: usize = SAMPLE_LENGTH as usize;
const MOST_BLOCKS: u64 = 1024;
/// The longest step, in blocks, by which the search skips ahead while it finds nothing.
const WIDEST_STRIDE: u64 = 16;
/// How much of the local file is in memory at once.
const SEARCH_STEP: u64 = 1 << 20;
/// How often a sample may turn up out of place in one step, before that step is given up.
const MOST_FALSE_HITS: usize = 64;
const FILTER_BITS: u32 = 16;

pub(crate) type Sample = [u8; SAMPLE];

/// A range that a new file takes from an old one on the same machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Reuse {
    /// Where it starts in the old file.
    pub from: u64,
    /// Where it starts in the new file.
    pub to: u64,
    pub length: u64,
}

impl Reuse {
    /// Its place in the new file.
    pub fn range(self) -> Range<u64> {
        self.to..self.to + self.length
    }

    /// Consecutive parts of at most `size` bytes.
    pub fn cut(self, size: u64) -> impl Iterator<Item = Self> + Send {
        cut(0..self.length, size).map(move |part| Self {
            from: self.from + part.start,
            to: self.to + part.start,
            length: part.end - part.start,
        })
    }
}

/// What a new file can probably take from an old one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Guess {
    /// In the order of the new file, without overlaps.
    pub ranges: Vec<Reuse>,
    /// Whether some sample is not at the same offset in both files, which proves that they differ.
    pub differs: bool,
}

impl Guess {
    pub fn length(&self) -> u64 {
        self.ranges.iter().map(|range| range.length).sum()
    }
}

/// The length of the blocks of a remote file of `size` bytes.
pub(crate) fn block_length(size: u64) -> u64 {
    size.div_ceil(MOST_BLOCKS).next_multiple_of(UNIT).max(UNIT)
}

/// Where the samples of a remote file of `size` bytes start.
pub(crate) fn sample_offsets(size: u64) -> impl Iterator<Item = u64> + Send {
    let blocks = cut(0..size, block_length(size));
    blocks.filter(|block| block.end - block.start >= SAMPLE_LENGTH.into()).map(|block| block.start)
}

/// The parts of `0..size` that are in none of the ordered `ranges`.
pub(crate) fn gaps(ranges: impl IntoIterator<Item = Range<u64>>, size: u64) -> Vec<Range<u64>> {
    let mut gaps = Vec::new();
    let mut covered = 0;
    for range in ranges.into_iter().chain(Some(size..size)) {
        if covered < range.start {
            gaps.push(covered..range.start);
        }
        covered = range.end;
    }
    gaps
}

/// How many bytes the `ranges` hold.
pub(crate) fn length(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}

/// Looks in the `local` file for the remote blocks that `samples` mark. Blocks.
pub(crate) fn guess(
    mut local: impl Read + Seek,
    samples: &[Sample],
    block: u64,
    direction: Direction,
) -> io::Result<Guess> {
    let size = local.seek(SeekFrom::End(0))?;
    let mut search = Search { local, size, samples, block, found: Vec::new() };
    let differs = !search.match_in_place()?;
    let index = SampleIndex::new(samples);
    for gap in gaps(search.found.iter().map(|found| found.local..found.local + block), size) {
        search.match_moved(gap, &index)?;
    }

    let to_reuse = |found: &Found| {
        let remote = found.sample as u64 * block;
        match direction {
            Direction::Upload => Reuse { from: remote, to: found.local, length: block },
            Direction::Download => Reuse { from: found.local, to: remote, length: block },
        }
    };
    let mut blocks: Vec<_> = search.found.iter().map(to_reuse).collect();
    blocks.sort_by_key(|block| block.to);
    let mut ranges: Vec<Reuse> = Vec::new();
    for next in blocks {
        match ranges.last_mut() {
            Some(last) if next.to < last.range().end => {}
            Some(last) if next.to == last.range().end && next.from == last.from + last.length => {
                last.length += next.length;
            }
            _ => ranges.push(next),
        }
    }
    Ok(Guess { ranges, differs })
}

/// The place in the local file of the block that starts with a sample.
#[derive(Debug, Clone, Copy)]
struct Found {
    sample: usize,
    local: u64,
}

struct Search<'a, F> {
    local: F,
    size: u64,
    samples: &'a [Sample],
    block: u64,
    found: Vec<Found>,
}

impl<F: Read + Seek> Search<'_, F> {
    /// Finds the blocks that have not moved. Returns whether every sample was in its place.
    fn match_in_place(&mut self) -> io::Result<bool> {
        let mut all_in_place = true;
        let mut previous = None;
        for sample in 0..self.samples.len() {
            let here = Found { sample, local: sample as u64 * self.block };
            if self.has_sample(here)? {
                self.found.extend(previous.replace(here));
            } else {
                previous = None;
                all_in_place = false;
            }
        }
        Ok(all_in_place)
    }

    /// Finds blocks anywhere in `gap`.
    ///
    /// Each block's length of unchanged data holds one sample, and one hit leads to all its
    /// neighbours. So most of a long gap need not be read.
    fn match_moved(&mut self, mut gap: Range<u64>, index: &SampleIndex) -> io::Result<()> {
        let mut position = gap.start;
        let mut stride = 1;
        while position + self.block <= gap.end {
            let starts = position..(position + self.block).min(gap.end - self.block + 1);
            let Some(mut found) = self.find_block(starts, index)? else {
                position += stride * self.block;
                stride = (stride * 2).min(WIDEST_STRIDE);
                continue;
            };
            while found.sample > 0 && found.local >= gap.start + self.block {
                let earlier = Found { sample: found.sample - 1, local: found.local - self.block };
                if !self.has_sample(earlier)? {
                    break;
                }
                found = earlier;
            }
            while found.local + self.block <= gap.end && self.has_sample(self.after(found))? {
                self.found.push(found);
                found = self.after(found);
            }
            // A file that changes under the search must not keep it in one place.
            gap.start = found.local.max(position + 1);
            position = gap.start;
            stride = 1;
        }
        Ok(())
    }

    /// The first block that starts in `starts`.
    fn find_block(&mut self, starts: Range<u64>, index: &SampleIndex) -> io::Result<Option<Found>> {
        for step in cut(starts, SEARCH_STEP) {
            let bytes =
                self.read(step.start, step.end - step.start + u64::from(SAMPLE_LENGTH) - 1)?;
            let hits = (step.start..)
                .zip(bytes.array_windows())
                .filter_map(|(local, window)| Some(Found { sample: index.get(window)?, local }));
            for hit in hits.take(MOST_FALSE_HITS) {
                if self.has_sample(self.after(hit))? {
                    return Ok(Some(hit));
                }
            }
        }
        Ok(None)
    }

    fn after(&self, found: Found) -> Found {
        Found { sample: found.sample + 1, local: found.local + self.block }
    }

    fn has_sample(&mut self, place: Found) -> io::Result<bool> {
        match self.samples.get(place.sample) {
            Some(sample) if place.local < self.size => {
                Ok(self.read(place.local, SAMPLE_LENGTH.into())? == sample)
            }
            _ => Ok(false),
        }
    }

    fn read(&mut self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or(0));
        self.local.seek(SeekFrom::Start(offset))?;
        self.local.by_ref().take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// The samples that occur only once, behind a filter that is cheap to ask at every byte.
struct SampleIndex<'a> {
    filter: Vec<bool>,
    /// `None` for a sample that occurs twice.
    places: HashMap<&'a Sample, Option<usize>>,
}

impl<'a> SampleIndex<'a> {
    fn new(samples: &'a [Sample]) -> Self {
        let mut places = HashMap::new();
        for (place, sample) in samples.iter().enumerate() {
            places.entry(sample).and_modify(|known| *known = None).or_insert(Some(place));
        }
        // A run of one byte would match at every offset.
        places.retain(|sample, place| place.is_some() && sample.iter().any(|it| *it != sample[0]));
        let mut filter = vec![false; 1 << FILTER_BITS];
        for sample in places.keys() {
            filter[Self::slot(sample)] = true;
        }
        Self { filter, places }
    }

    fn get(&self, window: &Sample) -> Option<usize> {
        if self.filter[Self::slot(window)] { *self.places.get(window)? } else { None }
    }

    fn slot(window: &Sample) -> usize {
        let (words, _) = window.as_chunks::<8>();
        let [first, middle, last] = [0, 3, 7].map(|word| u64::from_le_bytes(words[word]));
        let mixed = first ^ middle.rotate_left(21) ^ last.rotate_left(42);
        (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - FILTER_BITS)) as usize
    }
}

#[cfg(test)]
#[expect(clippy::cast_possible_truncation, reason = "the files are small")]
mod tests {
    use super::*;

    fn guess_for(old: &[u8], new: &[u8], direction: Direction) -> Guess {
        let (local, remote) = if direction == Direction::Upload { (new, old) } else { (old, new) };
        let size = remote.len() as u64;
        let sample = |offset| *remote[offset as usize..].first_chunk().unwrap();
        let samples: Vec<Sample> = sample_offsets(size).map(sample).collect();
        guess(io::Cursor::new(local), &samples, block_length(size), direction).unwrap()
    }

    #[test]
    fn finds_what_is_left_after_insertions_deletions_and_moves() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut old = vec![0; 1 << 20];
        random.fill(&mut old);
        for round in 0..24 {
            let mut new = old.clone();
            let start = random.usize(..new.len() - 100_000);
            let length = random.usize(1..100_000);
            match round % 3 {
                0 => drop(new.splice(start..start, (0..length).map(|_| random.u8(..)))),
                1 => drop(new.drain(start..start + length)),
                _ => new.rotate_left(start),
            }
            for direction in [Direction::Upload, Direction::Download] {
                let guess = guess_for(&old, &new, direction);
                for Reuse { from, to, length } in guess.ranges.iter().copied() {
                    let [from, to, length] = [from, to, length].map(|number| number as usize);
                    assert!(old[from..from + length] == new[to..to + length], "{round}");
                }
                assert!(guess.ranges.is_sorted_by(|first, second| first.range().end <= second.to));
                let shared = old.len().min(new.len()) as u64;
                assert!(guess.length() + 4 * UNIT >= shared, "{round}: {guess:?}");
            }
        }
    }

    #[test]
    fn equal_files_match_in_place_even_when_they_repeat_themselves() {
        let zeros = vec![0; 1 << 20];
        let guess = guess_for(&zeros, &zeros, Direction::Upload);
        assert_eq!(guess.ranges, [Reuse { from: 0, to: 0, length: (1 << 20) - UNIT }]);
        assert!(!guess.differs);
        assert!(guess_for(&zeros, &vec![1; 1 << 20], Direction::Upload).differs);
    }
}
