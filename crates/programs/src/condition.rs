//! Conditions: tests on a program's arguments, joined by `&`, `|`, `!` and parentheses.

use handrail_shell::{Scope, Word};

use crate::{Usage, matches};

/// What a condition may ask beyond the arguments.
#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    /// The variables that the line has exported.
    pub scope: &'a Scope,
    /// The line gives the program its standard input.
    pub fed: bool,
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
    /// Whether `condition` holds. An empty one does not.
    pub fn holds(&self, condition: &str, situation: Situation<'_>) -> bool {
        !condition.is_empty() && self.evaluate(condition, situation) == Some(true)
    }

    /// The value of `condition`, or `None` if it is malformed.
    pub fn evaluate(&self, condition: &str, situation: Situation<'_>) -> Option<bool> {
        let mut evaluator = Evaluator { usage: self, situation, rest: condition };
        evaluator.any().filter(|_| evaluator.rest.trim().is_empty())
    }
}

struct Evaluator<'a> {
    usage: &'a Usage,
    situation: Situation<'a>,
    rest: &'a str,
}

impl Evaluator<'_> {
    fn any(&mut self) -> Option<bool> {
        let mut value = self.all()?;
        while self.take('|') {
            value |= self.all()?;
        }
        Some(value)
    }

    fn all(&mut self) -> Option<bool> {
        let mut value = self.term()?;
        while self.take('&') {
            value &= self.term()?;
        }
        Some(value)
    }

    fn term(&mut self) -> Option<bool> {
        if self.take('!') {
            return Some(!self.term()?);
        }
        if self.take('(') {
            return self.any().filter(|_| self.take(')'));
        }
        let end = self.rest.find([' ', '\n', '|', '&', ')']).unwrap_or(self.rest.len());
        let (test, rest) = self.rest.split_at(end);
        self.rest = rest;
        self.test(test)
    }

    fn take(&mut self, symbol: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn test(&self, test: &str) -> Option<bool> {
        let (usage, situation) = (self.usage, self.situation);
        if test.starts_with(['-', '/']) {
            return Some(match test.split_once('=') {
                Some((name, pattern)) => {
                    usage.values(name).any(|value| matches(pattern, &value.text))
                }
                None => usage.has(test),
            });
        }
        if let Some((subject, pattern)) = test.split_once(':') {
            return self.pattern_test(subject, pattern);
        }
        Some(match test {
            "always" => true,
            "bare" => usage.words().is_empty(),
            "separator" => usage.after_separator().is_some(),
            "fed" => situation.fed,
            "redirected" => situation.redirected,
            "piped" => situation.piped,
            "pty" => situation.pty,
            "remote" => situation.remote,
            _ => return self.comparison(test),
        })
    }

    fn pattern_test(&self, subject: &str, pattern: &str) -> Option<bool> {
        let operands = self.usage.operands();
        let fits = |word: &Word| matches(pattern, &word.text);
        Some(match subject {
            "operand" => operands.iter().any(fits),
            "every" => operands.iter().all(fits),
            "first" => operands.first().is_some_and(fits),
            "second" => operands.get(1).is_some_and(fits),
            "last" => operands.last().is_some_and(fits),
            "word" => self.usage.words().iter().any(fits),
            "env" => {
                let (name, pattern) = pattern.split_once('=').unwrap_or((pattern, "*"));
                self.situation
                    .scope
                    .exported(name)
                    .is_some_and(|value| matches(pattern, &value.text))
            }
            _ => return None,
        })
    }

    fn comparison(&self, test: &str) -> Option<bool> {
        let (subject, rest) = test.split_at(test.find(['<', '>', '='])?);
        let (operator, number) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
        let operands = self.usage.operands();
        let value = match subject {
            "operands" => operands.len(),
            "seconds" => {
                operands.iter().map(|operand| seconds(&operand.text)).fold(0, usize::saturating_add)
            }
            _ => return None,
        };
        let ordering = value.cmp(&number.parse().ok()?);
        Some(match operator {
            "=" => ordering.is_eq(),
            "<" => ordering.is_lt(),
            ">" => ordering.is_gt(),
            "<=" => ordering.is_le(),
            ">=" => ordering.is_ge(),
            _ => return None,
        })
    }
}

/// The whole seconds in a duration as `sleep` takes it, or 0 for other text.
fn seconds(duration: &str) -> usize {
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
        duration[..digits].parse().unwrap_or(usize::MAX).saturating_mul(unit)
    }
}
