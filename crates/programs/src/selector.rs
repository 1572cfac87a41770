//! Selectors name the words that a fact is about.

use std::ops::Range;

use handrail_shell::Word;

use crate::Usage;

impl Usage {
    /// The words that `selector` names, in the order of its parts.
    ///
    /// Standard input is not among the arguments, so a part `stdin` is left to the caller.
    pub fn select(&self, selector: &str) -> Vec<Word> {
        let mut words = Vec::new();
        for part in selector.split_ascii_whitespace() {
            match Part::parse(part) {
                Some(Part::Operands(from, to)) => {
                    let operands = self.operands();
                    words.extend_from_slice(
                        operands.get(range(from, to, operands.len())).unwrap_or_default(),
                    );
                }
                Some(Part::AfterSeparator) => {
                    words.extend_from_slice(self.after_separator().unwrap_or_default())
                }
                Some(Part::BeforeRest) => words.extend_from_slice(self.split_at_rest().0),
                Some(Part::Rest) => words.extend_from_slice(self.split_at_rest().1),
                Some(Part::Option(name)) => words.extend(self.values(name).cloned()),
                Some(Part::OptionAfter(name, marker)) => {
                    words.extend(
                        self.values(name).filter_map(|value| {
                            after(value, value.text.find(marker)? + marker.len())
                        }),
                    );
                }
                Some(Part::Keyed(key)) => {
                    let keyed =
                        self.operands().iter().filter(|operand| operand.text.starts_with(key));
                    words.extend(keyed.filter_map(|operand| after(operand, key.len())));
                }
                Some(Part::Literal(text)) => words.push(Word::literal(text)),
                Some(Part::Stdin) | None => {}
            }
        }
        words
    }

    /// Whether every part of `selector` is well formed.
    pub fn is_selector(selector: &str) -> bool {
        selector.split_ascii_whitespace().all(|part| Part::parse(part).is_some())
    }
}

/// The operand from which a selector such as `operands[1..]` takes everything.
pub(crate) fn open_range_start(selector: &str) -> Option<usize> {
    match Part::parse(selector.split_ascii_whitespace().next()?)? {
        Part::Operands(from, None) => from.try_into().ok(),
        _ => None,
    }
}

enum Part<'a> {
    /// `operands`, `operands[1]`, `operands[1..]`, `operands[..-1]`
    Operands(isize, Option<isize>),
    /// `after--`
    AfterSeparator,
    /// `before-rest`
    BeforeRest,
    /// `rest`
    Rest,
    /// `--file`
    Option(&'a str),
    /// `--data:@`: what follows the marker in the value
    OptionAfter(&'a str, &'a str),
    /// `of=`
    Keyed(&'a str),
    /// `'start'`
    Literal(&'a str),
    /// `stdin`
    Stdin,
}

impl<'a> Part<'a> {
    fn parse(part: &'a str) -> Option<Self> {
        match part {
            "operands" => Some(Self::Operands(0, None)),
            "after--" => Some(Self::AfterSeparator),
            "before-rest" => Some(Self::BeforeRest),
            "rest" => Some(Self::Rest),
            "stdin" => Some(Self::Stdin),
            _ if part.starts_with(['-', '/']) => Some(
                part.split_once(':')
                    .map_or(Self::Option(part), |(name, marker)| Self::OptionAfter(name, marker)),
            ),
            _ if part.starts_with('\'') => part[1..].strip_suffix('\'').map(Self::Literal),
            _ if part.ends_with(['=', '@']) => Some(Self::Keyed(part)),
            _ => Self::indexed(part.strip_prefix("operands[")?.strip_suffix(']')?),
        }
    }

    fn indexed(inside: &str) -> Option<Self> {
        let bound = |text: &str| if text.is_empty() { Ok(None) } else { text.parse().map(Some) };
        if let Some((from, to)) = inside.split_once("..") {
            return Some(Self::Operands(bound(from).ok()?.unwrap_or(0), bound(to).ok()?));
        }
        let index: isize = inside.parse().ok()?;
        Some(Self::Operands(index, (index != -1).then_some(index + 1)))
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
    (start < word.text.len()).then(|| word.slice(start..word.text.len()))
}
