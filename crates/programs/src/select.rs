//! Finds the words that a selector names.

use std::ops::Range;

use handrail_shell::Word;

use crate::Usage;
use crate::schema::{Part, Selector};

impl Usage {
    /// The words that `selector` names, in the order of its parts.
    ///
    /// Standard input is not among the arguments, so it is left to the caller.
    pub fn select(&self, selector: &Selector) -> Vec<Word> {
        let operands = self.operands();
        let mut words = Vec::new();
        for part in &selector.0 {
            match part {
                Part::Operands { from, to } => {
                    let chosen = operands.get(range(*from, *to, operands.len()));
                    words.extend_from_slice(chosen.unwrap_or_default());
                }
                Part::AfterSeparator => {
                    words.extend_from_slice(self.after_separator().unwrap_or_default());
                }
                Part::BeforeRest => words.extend_from_slice(self.split_at_rest().0),
                Part::Rest => words.extend_from_slice(self.split_at_rest().1),
                Part::Option(name) => words.extend(self.values(name).cloned()),
                Part::OptionAfter { name, marker } => {
                    let marked =
                        |value: &Word| after(value, value.text.find(marker)? + marker.len());
                    words.extend(self.values(name).filter_map(marked));
                }
                Part::Keyed(key) => {
                    let keyed = operands.iter().filter(|operand| operand.text.starts_with(key));
                    words.extend(keyed.filter_map(|operand| after(operand, key.len())));
                }
                Part::Literal(text) => words.push(Word::literal(text)),
                Part::Stdin => {}
            }
        }
        words
    }
}

/// Negative bounds count from the end.
fn range(from: isize, to: Option<isize>, len: usize) -> Range<usize> {
    let place = |bound: isize| {
        bound.try_into().unwrap_or_else(|_| len.saturating_add_signed(bound)).min(len)
    };
    place(from)..to.map_or(len, place)
}

fn after(word: &Word, start: usize) -> Option<Word> {
    (start < word.text.len()).then(|| word.slice_from(start))
}
