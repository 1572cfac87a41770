//! Finds where a construct ends: an escape, a quote or an expansion, with all that is nested in it.

use super::scanner::Scanner;
use crate::Limit;
use crate::budget::Budget;

/// The budget that one step of scanning takes.
pub(super) const STEP: usize = 8;

/// Why a construct has no end.
#[derive(Debug, Clone, Copy)]
pub(super) enum Stop {
    Unclosed,
    Limit(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

/// The end of a construct, or `None` if it is never closed.
pub(super) fn closed(end: Result<usize, Stop>) -> Result<Option<usize>, Limit> {
    match end {
        Ok(end) => Ok(Some(end)),
        Err(Stop::Unclosed) => Ok(None),
        Err(Stop::Limit(limit)) => Err(limit),
    }
}

/// A text in which constructs are looked up by the offset of their first byte.
#[derive(Debug, Clone, Copy)]
pub(super) struct Text<'a> {
    pub text: &'a str,
    pub budget: &'a Budget,
}

impl<'a> Text<'a> {
    pub fn rest(self, at: usize) -> &'a [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    /// The first of `wanted` from `at` on.
    fn find(self, at: usize, wanted: impl Fn(u8) -> bool) -> Result<usize, Stop> {
        let rest = self.rest(at);
        let found = rest.iter().position(|&byte| wanted(byte));
        self.budget.spend(STEP + found.unwrap_or(rest.len()))?;
        found.map(|offset| at + offset).ok_or(Stop::Unclosed)
    }

    /// The end of the escape, quote or expansion at `at`, or of the plain byte there.
    pub fn construct_end(self, at: usize) -> Result<usize, Stop> {
        match self.rest(at) {
            [b'\\' | b'$', b'$', ..] | [b'\\', _, ..] => Ok(at + 2),
            [b'\'', ..] => Ok(self.find(at + 1, |byte| byte == b'\'')? + 1),
            [b'$', b'\'', ..] => self.escaped_end(at + 2, b'\''),
            [b'`', ..] => self.escaped_end(at + 1, b'`'),
            [b'"', ..] => self.double_quote_end(at + 1),
            [b'$', b'{', ..] => self.budget.nested(|| self.closer_end(at + 2, b"}")),
            [b'$', b'(', b'(', ..] => self.parentheses_end(at + 1),
            [b'$' | b'<' | b'>', b'(', ..] => Scanner::commands_end(self, at + 2),
            _ => Ok(at + 1),
        }
    }

    /// The end of the parentheses that open at `at` and hold no commands.
    pub fn parentheses_end(self, at: usize) -> Result<usize, Stop> {
        self.budget.nested(|| self.closer_end(at + 1, b"()"))
    }

    /// Whether the `((` at `at` starts arithmetic, rather than two subshells.
    pub fn is_arithmetic(self, at: usize) -> Result<bool, Limit> {
        let inner = closed(self.parentheses_end(at + 1))?;
        Ok(inner.is_some_and(|end| self.rest(end).starts_with(b")")))
    }

    fn escaped_end(self, mut at: usize, closer: u8) -> Result<usize, Stop> {
        loop {
            at = self.find(at, |byte| byte == closer || byte == b'\\')?;
            if self.rest(at)[0] == closer {
                return Ok(at + 1);
            }
            at += 2;
        }
    }

    fn double_quote_end(self, mut at: usize) -> Result<usize, Stop> {
        loop {
            at = self.find(at, |byte| matches!(byte, b'"' | b'\\' | b'$' | b'`'))?;
            at = match self.rest(at) {
                [b'"', ..] => return Ok(at + 1),
                [b'$', b'\'', ..] => at + 1,
                _ => self.construct_end(at)?,
            };
        }
    }

    /// The end of the `)` or `}` that closes what is open at `at`. Only the given `brackets` count.
    fn closer_end(self, mut at: usize, brackets: &[u8]) -> Result<usize, Stop> {
        loop {
            at = self.find(at, |byte| brackets.contains(&byte) || b"\\'\"`$".contains(&byte))?;
            at = match self.rest(at)[0] {
                b')' | b'}' => return Ok(at + 1),
                b'(' => self.parentheses_end(at)?,
                _ => self.construct_end(at)?,
            };
        }
    }
}
