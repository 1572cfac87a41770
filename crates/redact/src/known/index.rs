//! Finds many spellings, and pieces of them, in one pass.
//!
//! A text is probed only every few bytes, for a run of eight bytes (a *gram*) that some spelling has.
//! Any match that is long enough to count covers one of the probes.

use memchr::memmem::Finder;

use super::spelling::Spelling;
use crate::bytes::{Bytes, Span};
use crate::evidence::{Evidence, Match};

const GRAM: usize = 8;
/// How far apart the probes are.
const STRIDE: usize = 4;
/// The shortest match that the probes are sure to meet. A shorter spelling is searched for by itself.
const MIN_PIECE: usize = GRAM + STRIDE - 1;
/// How much of a spelling's random part a piece must hold.
const MIN_RANDOM: usize = 8;

/// A hash table of grams.
#[derive(Clone)]
pub(super) struct Index {
    /// Two bits for each gram, in one word (a Bloom filter). Nearly every probe ends here.
    filter: Vec<u64>,
    /// For each word of the filter, the first of its grams. They are numbered from 1, and 0 ends a chain.
    first: Vec<u32>,
    grams: Vec<Gram>,
    short: Vec<(Finder<'static>, Evidence)>,
}

#[derive(Clone)]
struct Gram {
    spelling: u16,
    offset: u16,
    next: u32,
}

impl Index {
    pub(super) fn new(spellings: &[Spelling]) -> Self {
        let count: usize = spellings.iter().map(gram_count).sum();
        let size = (count / 2).next_power_of_two().max(64);
        let mut index = Self {
            filter: vec![0; size],
            first: vec![0; size],
            grams: Vec::with_capacity(count),
            short: Vec::new(),
        };
        for (number, spelling) in (0..=u16::MAX).zip(spellings) {
            if spelling.text.len() < MIN_PIECE {
                index.short.push((Finder::new(&spelling.text).into_owned(), spelling.evidence));
            }
            let grams = spelling.text.array_windows().take(gram_count(spelling));
            for (offset, &gram) in (0..=u16::MAX).zip(grams) {
                let (word, bits) = index.slot(gram);
                index.grams.push(Gram { spelling: number, offset, next: index.first[word] });
                index.first[word] = u32::try_from(index.grams.len()).unwrap_or(0);
                index.filter[word] |= bits;
            }
        }
        index
    }

    /// The word of the filter, and the bits in it.
    fn slot(&self, gram: [u8; GRAM]) -> (usize, u64) {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let hash = u64::from_le_bytes(gram).wrapping_mul(GOLDEN_RATIO);
        let bits = (1 << (hash >> 58)) | (1 << ((hash >> 52) & 63));
        ((hash >> 34) as usize & (self.filter.len() - 1), bits)
    }

    /// Adds each match that starts in `range`.
    pub(super) fn find(
        &self,
        spellings: &[Spelling],
        text: &[u8],
        range: &Span,
        matches: &mut Vec<Match>,
    ) {
        for &(ref finder, evidence) in &self.short {
            let length = finder.needle().len();
            let mut from = range.start;
            while let Some(offset) = finder.find(text.head(range.end + length - 1).rest(from)) {
                matches.push(Match { span: from + offset..from + offset + length, evidence });
                from += offset + 1;
            }
        }
        let probed = text.head(range.end + STRIDE + GRAM);
        let mut rest = probed.rest(range.start);
        while let Some(&gram) = rest.first_chunk() {
            let (word, bits) = self.slot(gram);
            if self.filter[word] & bits == bits {
                self.follow_chain(word, spellings, text, probed.len() - rest.len(), range, matches);
            }
            rest = &rest[STRIDE..];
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
        range: &Span,
        matches: &mut Vec<Match>,
    ) {
        let mut next = self.first[word];
        while next != 0 {
            let gram = &self.grams[next as usize - 1];
            let spelling = &spellings[usize::from(gram.spelling)];
            if let Some(span) = extend(spelling, gram.offset.into(), text, at)
                && range.contains(&span.start)
            {
                matches.push(Match { span, evidence: spelling.evidence });
            }
            next = gram.next;
        }
    }
}

/// How many of a spelling's grams, from its start, are listed.
fn gram_count(spelling: &Spelling) -> usize {
    match spelling.text.len() {
        ..MIN_PIECE => 0,
        // A spelling that counts only when it is whole is met at its start.
        _ if spelling.random.is_empty() => STRIDE,
        length => length - GRAM + 1,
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
    let after = tail.iter().zip(&text[at..]).take_while(|(ours, theirs)| ours == theirs).count();
    let random =
        (offset - before).max(spelling.random.start)..(offset + after).min(spelling.random.end);
    let is_whole = before + after == spelling.text.len();
    let is_piece = before + after >= MIN_PIECE && random.len() >= MIN_RANDOM;
    (is_whole || is_piece).then(|| at - before..at + after)
}
