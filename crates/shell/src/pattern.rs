//! Shell patterns, for `case`, `[[ == ]]` and `${name%pattern}`.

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
        self.prefixes(text).last() == Some(&text.len())
    }

    /// The lengths of the starts of `text` that match, shortest first.
    pub fn prefixes(&self, text: &str) -> Vec<usize> {
        matching_lengths(self.items.iter(), &text.chars().collect::<Vec<_>>())
    }

    /// The lengths of the ends of `text` that match, shortest first.
    pub fn suffixes(&self, text: &str) -> Vec<usize> {
        matching_lengths(self.items.iter().rev(), &text.chars().rev().collect::<Vec<_>>())
    }
}

fn matching_lengths<'a>(items: impl Iterator<Item = &'a Item>, text: &[char]) -> Vec<usize> {
    // Whether the items so far match the first so many characters.
    let mut reached: Vec<bool> = (0..=text.len()).map(|count| count == 0).collect();
    for &item in items {
        if item == Item::AnyText {
            let first = reached.iter().position(|&matched| matched).unwrap_or(reached.len());
            reached[first..].fill(true);
            continue;
        }
        for (index, &character) in text.iter().enumerate().rev() {
            let fits = item == Item::AnyCharacter || item == Item::Character(character);
            reached[index + 1] = reached[index] && fits;
        }
        reached[0] = false;
    }
    let lengths =
        [0].into_iter().chain(text.iter().map(|c| c.len_utf8())).scan(0, |sum, length| {
            *sum += length;
            Some(*sum)
        });
    lengths.zip(reached).filter_map(|(length, matched)| matched.then_some(length)).collect()
}
