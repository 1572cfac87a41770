//! Finds the one command that decides a loop's condition.

use crate::tree::{Kind, Node, Part, Source, Template};

/// The command that decides whether a condition holds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Deciding {
    /// The condition holds just when it succeeds or finds something, rather than just when it fails.
    pub must_succeed: bool,
    /// How many commands of the condition run after it.
    pub commands_after: usize,
}

impl Deciding {
    pub fn of(condition: &Node) -> Option<Self> {
        match &condition.kind {
            Kind::Simple { words, .. } => match test_arguments(words) {
                Some(arguments) => Self::tested(arguments),
                None => Some(Self { must_succeed: true, commands_after: 0 }),
            },
            Kind::Pipeline(_) => Some(Self { must_succeed: true, commands_after: 0 }),
            Kind::Test { operator, operands } => {
                Self::compared(operands.first()?, operator, operands.get(1))
            }
            Kind::Not(inner) => Self::of(inner).map(Self::negated),
            Kind::Sequence(nodes) => Self::of(nodes.last()?),
            _ => None,
        }
    }

    fn tested(arguments: &[Template]) -> Option<Self> {
        let deciding = match arguments {
            [value] => Self::compared(value, "-n", None),
            [operator, value] => Self::compared(value, literal(operator)?, None),
            [value, operator, other] => Self::compared(value, literal(operator)?, Some(other)),
            _ => None,
        }?;
        Some(Self { commands_after: deciding.commands_after + 1, ..deciding })
    }

    /// A test of whether `value`, a command's output, is empty or zero.
    fn compared(value: &Template, operator: &str, other: Option<&Template>) -> Option<Self> {
        let Part::Expansion { expansion, .. } = only_part(value)? else { return None };
        let Source::Output(command) = &expansion.source else { return None };
        let deciding = Self::of(command)?;
        match (operator, other.map(literal)) {
            ("-n", None) | ("-gt" | "-ne", Some(Some("0"))) => Some(deciding),
            ("-z", None) | ("-eq", Some(Some("0"))) => Some(deciding.negated()),
            _ => None,
        }
    }

    fn negated(self) -> Self {
        Self { must_succeed: !self.must_succeed, ..self }
    }
}

/// The arguments of `test` or `[`, if `words` are a call of either.
fn test_arguments(words: &[Template]) -> Option<&[Template]> {
    let (name, arguments) = words.split_first()?;
    match literal(name)? {
        "test" => Some(arguments),
        "[" => Some(arguments.split_last()?.1),
        _ => None,
    }
}

fn literal(word: &Template) -> Option<&str> {
    match only_part(word)? {
        Part::Bare(text) | Part::Quoted(text) => Some(text),
        _ => None,
    }
}

/// The word's one part, apart from the empty text that quotes leave.
fn only_part(word: &Template) -> Option<&Part> {
    let is_empty = |part: &Part| matches!(part, Part::Quoted(text) if text.is_empty());
    let mut parts = word.parts.iter().filter(|part| !is_empty(part));
    let first = parts.next()?;
    parts.next().is_none().then_some(first)
}
