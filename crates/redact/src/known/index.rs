//! Finds many spellings, and pieces of them, in one pass.
//!
//! A text is probed only every few bytes, for a short run of bytes (a *gram*) that some spelling has.
//! Any match that is long enough to count covers one of the probes.

use super::spelling::Spelling;
use crate::bytes::{Bytes, Span};

/// The shortest spelling that can be found.
pub(super) const MIN_LENGTH: usize = 6;
/// The shortest piece of a longer spelling that can be found.
const MIN_PIECE: usize = 11;
/// How much of a spelling's random part a piece must hold.
const MIN_RANDOM: usize = 8;

#[derive(Clone)]
pub(super) struct Index {
    short: Grams<4, { MIN_LENGTH - 3 }>,
    long: Grams<8, { MIN_PIECE - 7 }>,
}

impl Index {
    pub(super) fn new(spellings: &[Spelling]) -> Self {
        let numbered = || spellings.iter().enumerate();
        Self {
            short: Grams::new(numbered().filter(|(_, spelling)| spelling.text.len() < MIN_PIECE)),
            long: Grams::new(numbered().filter(|(_, spelling)| spelling.text.len() >= MIN_PIECE)),
        }
    }

    /// Reports each match that starts in `range`, with the number of its spelling.
    pub(super) fn find(
        &self,
        spellings: &[Spelling],
        text: &[u8],
        range: &Span,
        mut report: impl FnMut(usize, Span),
    ) {
        self.short.find(spellings, text, range, &mut report);
        self.long.find(spellings, text, range, &mut report);
    }
}

/// A hash table of the grams of `LENGTH` bytes, for a probe at every `STRIDE` bytes.
#[derive(Clone)]
struct Grams<const LENGTH: usize, const STRIDE: usize> {
    /// A bit for each hash that occurs. It is sparse, so that nearly every probe ends here.
    filter: Vec<u64>,
    /// For each word of the filter, the first of its grams. They are numbered from 1, and 0 ends a chain.
    first: Vec<u32>,
    grams: Vec<Gram>,
}

#[derive(Clone)]
struct Gram {
    spelling: u32,
    offset: u32,
    next: u32,
}

impl<const LENGTH: usize, const STRIDE: usize> Grams<LENGTH, STRIDE> {
    #[expect(clippy::cast_possible_truncation, reason = "the known values are limited in size")]
    fn new<'a>(spellings: impl Iterator<Item = (usize, &'a Spelling)> + Clone) -> Self {
        // A spelling that counts only when it is whole is met at its start.
        let offsets = |spelling: &Spelling| {
            if spelling.random.is_empty() { STRIDE } else { spelling.text.len() - LENGTH + 1 }
        };
        let count: usize = spellings.clone().map(|(_, spelling)| offsets(spelling)).sum();
        let size = (count / 2).next_power_of_two().max(64);
        let mut table =
            Self { filter: vec![0; size], first: vec![0; size], grams: Vec::with_capacity(count) };
        for (number, spelling) in spellings {
            for (offset, gram) in spelling.text.windows(LENGTH).take(offsets(spelling)).enumerate()
            {
                let (word, bit) = table.slot(gram);
                let next = table.first[word];
                table.grams.push(Gram { spelling: number as u32, offset: offset as u32, next });
                table.first[word] = table.grams.len() as u32;
                table.filter[word] |= bit;
            }
        }
        table
    }

    /// The word of the filter, and the bit in it.
    fn slot(&self, gram: &[u8]) -> (usize, u64) {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let mut bytes = [0; 8];
        bytes[..LENGTH].copy_from_slice(gram);
        let hash = u64::from_le_bytes(bytes).wrapping_mul(GOLDEN_RATIO);
        ((hash >> 40) as usize & (self.filter.len() - 1), 1 << (hash >> 58))
    }

    fn find(
        &self,
        spellings: &[Spelling],
        text: &[u8],
        range: &Span,
        report: &mut impl FnMut(usize, Span),
    ) {
        if self.grams.is_empty() {
            return;
        }
        let probed = text.head(range.end + STRIDE + LENGTH);
        let mut at = range.start;
        while let Some(gram) = probed.get(at..at + LENGTH) {
            let (word, bit) = self.slot(gram);
            if self.filter[word] & bit != 0 {
                self.follow_chain(word, spellings, text, at, &mut |number, span: Span| {
                    if range.contains(&span.start) {
                        report(number, span);
                    }
                });
            }
            at += STRIDE;
        }
    }

    // Kept out of the loop above, which then runs in registers.
    #[inline(never)]
    fn follow_chain(
        &self,
        word: usize,
        spellings: &[Spelling],
        text: &[u8],
        at: usize,
        report: &mut impl FnMut(usize, Span),
    ) {
        let mut next = self.first[word];
        while next != 0 {
            let gram = &self.grams[next as usize - 1];
            let number = gram.spelling as usize;
            if let Some(span) = Self::extend(&spellings[number], gram.offset as usize, text, at) {
                report(number, span);
            }
            next = gram.next;
        }
    }

    /// The match that puts `offset` of the spelling at `at` of the text, unless an earlier probe has met it.
    fn extend(spelling: &Spelling, offset: usize, text: &[u8], at: usize) -> Option<Span> {
        let (head, tail) = spelling.text.split_at(offset);
        let backwards = head.iter().rev().zip(text[..at].iter().rev());
        let before = backwards.take(STRIDE).take_while(|(ours, theirs)| ours == theirs).count();
        if before == STRIDE {
            return None;
        }
        let after =
            tail.iter().zip(&text[at..]).take_while(|(ours, theirs)| ours == theirs).count();
        let random =
            (offset - before).max(spelling.random.start)..(offset + after).min(spelling.random.end);
        let is_whole = before + after == spelling.text.len();
        let is_piece = before + after >= MIN_PIECE && random.len() >= MIN_RANDOM;
        (is_whole || is_piece).then(|| at - before..at + after)
    }
}
