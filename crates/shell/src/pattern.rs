//! Shell patterns, for `case`, `[[ == ]]` and `${name%pattern}`.

use crate::tree::Trim;

/// Longer patterns and subjects are left undecided, which keeps matching quick.
pub(crate) const MAX_BYTES: usize = 512;

#[derive(Debug, Default)]
pub(crate) struct Pattern {
    items: Vec<Item>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Item {
    Character(char),
    AnyCharacter,
    AnyText,
}

impl Pattern {
    /// Adds `text`, with its wildcards live if `bare`. `None` if it cannot be followed.
    pub fn push(&mut self, text: &str, bare: bool) -> Option<()> {
        if self.items.len() + text.len() > MAX_BYTES || (bare && text.contains(['[', '\\'])) {
            return None;
        }
        self.items.extend(text.chars().map(|character| match character {
            '*' if bare => Item::AnyText,
            '?' if bare => Item::AnyCharacter,
            _ => Item::Character(character),
        }));
        Some(())
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn matches_anything(&self) -> bool {
        self.items == [Item::AnyText]
    }

    pub fn matches(&self, text: &str) -> bool {
        matching_lengths(self.items.iter(), text).last() == Some(&text.len())
    }

    /// How many bytes of `text` it takes off in a `trim`.
    pub fn trimmed_length(&self, text: &str, trim: Trim) -> usize {
        let lengths = if trim.at_end {
            matching_lengths(self.items.iter().rev(), &text.chars().rev().collect::<String>())
        } else {
            matching_lengths(self.items.iter(), text)
        };
        let length = if trim.longest { lengths.last() } else { lengths.first() };
        length.copied().unwrap_or(0)
    }
}

/// The lengths of the starts of `text` that match `items`, shortest first.
fn matching_lengths<'a>(items: impl Iterator<Item = &'a Item>, text: &str) -> Vec<usize> {
    let mut lengths = vec![0];
    for &item in items {
        let Some(&shortest) = lengths.first() else { break };
        let one_further = |length: usize| {
            let next = text[length..].chars().next()?;
            let fits = item == Item::AnyCharacter || item == Item::Character(next);
            fits.then_some(length + next.len_utf8())
        };
        lengths = if item == Item::AnyText {
            (shortest..=text.len()).filter(|&length| text.is_char_boundary(length)).collect()
        } else {
            lengths.into_iter().filter_map(one_further).collect()
        };
    }
    lengths
}
