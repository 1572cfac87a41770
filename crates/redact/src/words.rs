//! Sets of words, and the words in a name.

use crate::bytes::Bytes;

const SLOTS: usize = 256;

/// Texts in rows, each row with what its texts mean.
pub(crate) type Rows<T> = &'static [(T, &'static [&'static str])];

/// A set of lower-case words, hashed at compile time.
pub(crate) struct WordSet {
    list: &'static [u8],
    /// One more than each word's position in the list, or 0 in a free slot.
    slots: [u16; SLOTS],
    /// For each first letter, a bit for the length of each word. Most other words are turned down by this.
    lengths: [u32; 32],
}

impl WordSet {
    /// The words of `list`, which has one space between them.
    #[expect(clippy::cast_possible_truncation, reason = "the length is checked")]
    pub(crate) const fn new(list: &'static str) -> Self {
        let list = list.as_bytes();
        assert!(list.len() < 5 * SLOTS, "a set needs free slots");
        let mut slots = [0; SLOTS];
        let mut lengths = [0; 32];
        let mut start = 0;
        while start < list.len() {
            let mut end = start;
            while end < list.len() && list[end] != b' ' {
                end += 1;
            }
            let mut slot = hash(list[start], list[end - 1], end - start);
            while slots[slot] != 0 {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = start as u16 + 1;
            lengths[list[start] as usize % 32] |= 1 << (end - start);
            start = end + 1;
        }
        Self { list, slots, lengths }
    }

    /// Whether `word` is in the set, in any case.
    #[inline]
    pub(crate) fn has(&self, word: &[u8]) -> bool {
        word.len() < 32 && self.lengths_at(word) & (1 << word.len()) != 0 && self.lists(word)
    }

    /// A bit for the length of each of its words that `text` starts with.
    pub(crate) fn starts_of(&self, text: &[u8]) -> u32 {
        let mut starts = 0;
        let mut untried = self.lengths_at(text);
        while let Some(word) = text.get(..untried.trailing_zeros() as usize)
            && untried != 0
        {
            starts |= u32::from(self.lists(word)) << word.len();
            untried &= untried - 1;
        }
        starts
    }

    fn lengths_at(&self, text: &[u8]) -> u32 {
        self.lengths[usize::from(text.at(0)) % 32]
    }

    fn lists(&self, word: &[u8]) -> bool {
        let mut slot = hash(word.at(0), word.before(word.len()), word.len());
        while self.slots[slot] != 0 {
            let listed = &self.list[usize::from(self.slots[slot]) - 1..];
            let ends_here = listed.len() == word.len() || listed.at(word.len()) == b' ';
            if ends_here && listed[..word.len()].eq_ignore_ascii_case(word) {
                return true;
            }
            slot = (slot + 1) % SLOTS;
        }
        false
    }
}

const fn hash(first: u8, last: u8, length: usize) -> usize {
    ((first | 0x20) as usize * 37 + (last | 0x20) as usize * 11 + length * 101) % SLOTS
}

/// The runs of letters in `text`, cut also where camel case starts a word: `myAPIKey2` gives `my`, `API`, `Key`.
pub(crate) fn words(mut text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        text = &text[text.iter().position(u8::is_ascii_alphabetic)?..];
        let mut end = 1;
        if text[0].is_ascii_uppercase() {
            while text.get(end).is_some_and(u8::is_ascii_uppercase) {
                end += 1;
            }
        }
        if end > 1 && text.get(end).is_some_and(u8::is_ascii_lowercase) {
            end -= 1;
        } else {
            while text.get(end).is_some_and(u8::is_ascii_lowercase) {
                end += 1;
            }
        }
        let word;
        (word, text) = text.split_at(end);
        Some(word)
    })
}
