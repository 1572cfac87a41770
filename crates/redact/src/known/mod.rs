//! Secrets whose very text is known.

mod index;
pub(crate) mod learn;
mod spelling;

use std::fmt;
use std::sync::OnceLock;

use self::index::Index;
use self::learn::{Learnt, Strength};
use self::spelling::Spelling;
use crate::MASK;
use crate::bytes::{Bytes, Span};
use crate::evidence::{Evidence, Known, Match, Origin};

/// Anything shorter turns up by chance, and its mask would give it away.
const MIN_LENGTH: usize = 6;
/// A longer value is known by this much of its start. Its spellings then fit a matcher's window.
const MAX_LENGTH: usize = 16 << 10;
/// Values past this many bytes in all are not learnt, which bounds the time and memory of a hook.
const MAX_TOTAL: usize = 64 << 10;
/// Glued to a word, a shorter start of a value is too likely a chance.
const MIN_GLUED_START: usize = 3;

pub(crate) const ENVIRONMENT: &str = "the environment";

/// The known values, each of one line.
#[derive(Clone, Default)]
pub(crate) struct KnownValues {
    values: Vec<(Vec<u8>, Origin)>,
    total_length: usize,
    spellings: Vec<Spelling>,

    index: OnceLock<Index>,
}

impl KnownValues {
    pub(crate) fn add(&mut self, Learnt { name, value, strength }: Learnt, source: &str) {
        let origin = Origin { name, source: source.into() };
        let value = value.head(MAX_LENGTH);
        if let Some((_, first)) = self.values.iter_mut().find(|(known, _)| known == value) {
            // Some hosts load `.env` into the environment, and the file is the better thing to name.
            if first.source == ENVIRONMENT {
                *first = origin;
            }
            return;
        }
        let is_in_mask = MASK.as_bytes().windows(value.len().max(1)).any(|part| part == value);
        let fits = value.len() >= MIN_LENGTH && self.total_length < MAX_TOTAL;
        if is_in_mask || !fits {
            return;
        }
        let evidence = match strength {
            Strength::Secret => Evidence::Value(self.values.len()),
            Strength::Doubtful => Evidence::Guess,
        };
        self.values.push((value.to_vec(), origin));
        self.total_length += value.len();
        self.spellings.extend(spelling::spellings(value, evidence));
        self.index.take();
    }

    /// Adds each occurrence that starts in `range`, overlapping ones too, so that the range's ends do not matter.
    #[inline(never)]
    pub(crate) fn find(&self, text: &[u8], range: &Span, matches: &mut Vec<Match>) {
        if self.values.is_empty() {
            return;
        }
        let index = self.index.get_or_init(|| Index::new(&self.spellings));
        index.find(&self.spellings, text, range, matches);
    }

    /// Where the start of a value begins, if `text` ends in one.
    pub(crate) fn unfinished(&self, text: &[u8]) -> Option<usize> {
        let start_of = |spelling: &Spelling| {
            let earliest = text.len().saturating_sub(spelling.text.len() - 1);
            (earliest..text.len()).find(|&start| {
                spelling.text.starts_with(&text[start..])
                    && text[start..].iter().any(u8::is_ascii_alphanumeric)
                    && (text.len() - start >= MIN_GLUED_START || text.starts_word(start))
            })
        };
        self.spellings.iter().filter_map(start_of).min()
    }

    pub(crate) fn describe(&self, evidence: Evidence) -> Option<Known> {
        match evidence {
            Evidence::Guess => None,
            Evidence::Token => Some(Known::Token),
            Evidence::PrivateKey => Some(Known::PrivateKey),
            Evidence::Value(number) => Some(Known::Value(self.values[number].1.clone())),
        }
    }
}

impl fmt::Debug for KnownValues {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} secrets", self.values.len())
    }
}
