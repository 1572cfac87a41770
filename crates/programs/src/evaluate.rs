//! Evaluates conditions on a program's arguments.

use handrail_shell::{Scope, Word};

use crate::schema::{Condition, Flag, Quantity, Test, Words};
use crate::{Usage, matches};

/// What a condition may ask beyond the arguments.
#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    /// The variables that the line has exported.
    pub scope: &'a Scope,
    /// The line gives the program its standard input.
    pub fed: bool,
    /// That input is a file.
    pub fed_by_file: bool,
    /// The line sends the program's output to a pipe, a file or a variable.
    pub redirected: bool,
    /// The line sends it to another program.
    pub piped: bool,
    /// The shell has a terminal.
    pub pty: bool,
    /// The program runs on another machine.
    pub remote: bool,
}

impl Usage {
    /// Whether `condition` holds.
    pub fn holds(&self, condition: &Condition, situation: Situation<'_>) -> bool {
        match condition {
            Condition::Any(parts) => parts.iter().any(|part| self.holds(part, situation)),
            Condition::All(parts) => parts.iter().all(|part| self.holds(part, situation)),
            Condition::Not(part) => !self.holds(part, situation),
            Condition::Test(test) => self.passes(test, situation),
        }
    }

    fn passes(&self, test: &Test, situation: Situation<'_>) -> bool {
        match test {
            Test::Named(name) => self.holds(&self.program().conditions[name], situation),
            Test::Option(name) => self.has(name),
            Test::OptionValue { name, pattern } => {
                self.values(name).any(|value| matches(pattern, &value.text))
            }
            Test::Words(words @ Words::Word, pattern) => words.match_among(self.words(), pattern),
            Test::Words(words, pattern) => words.match_among(self.operands(), pattern),
            Test::Variable { name, pattern } => {
                situation.scope.exported(name).is_some_and(|value| matches(pattern, &value.text))
            }
            Test::Within(quantity, range) => range.contains(&self.measure(*quantity)),
            Test::Flag(Flag::Always) => true,
            Test::Flag(Flag::Bare) => self.words().is_empty(),
            Test::Flag(Flag::Separator) => self.after_separator().is_some(),
            Test::Flag(Flag::Fed) => situation.fed,
            Test::Flag(Flag::FedByFile) => situation.fed_by_file,
            Test::Flag(Flag::Redirected) => situation.redirected,
            Test::Flag(Flag::Piped) => situation.piped,
            Test::Flag(Flag::Pty) => situation.pty,
            Test::Flag(Flag::Remote) => situation.remote,
        }
    }

    fn measure(&self, quantity: Quantity) -> u64 {
        let operands = self.operands();
        match quantity {
            Quantity::Operands => operands.len() as u64,
            Quantity::Seconds => {
                operands.iter().map(|operand| seconds(&operand.text)).fold(0, u64::saturating_add)
            }
        }
    }
}

impl Words {
    pub(crate) fn match_among(self, words: &[Word], pattern: &str) -> bool {
        let fits = |word: &Word| matches(pattern, &word.text);
        match self {
            Self::Operand | Self::Word => words.iter().any(fits),
            Self::Every => words.iter().all(fits),
            Self::First => words.first().is_some_and(fits),
            Self::Second => words.get(1).is_some_and(fits),
            Self::Last => words.last().is_some_and(fits),
        }
    }
}

/// The whole seconds in a duration as `sleep` takes it, or 0 for other text.
fn seconds(duration: &str) -> u64 {
    let digits = duration.find(|c: char| !c.is_ascii_digit()).unwrap_or(duration.len());
    let unit = match duration.chars().last() {
        Some('m') => 60,
        Some('h') => 60 * 60,
        Some('d') => 24 * 60 * 60,
        _ => 1,
    };
    if digits == 0 {
        0
    } else {
        duration[..digits].parse().unwrap_or(u64::MAX).saturating_mul(unit)
    }
}
