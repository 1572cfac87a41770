//! Steps through the words and operators of an outline.

use std::ops::Range;

use super::{Fault, Grammar, Parsed};
use crate::bash::scanner::ends_word;

/// An operator comes before those that it starts with.
const OPERATORS: [&str; 22] = [
    "\n", ";;&", ";;", ";&", ";", "&&", "&>>", "&>", "&", "||", "|&", "|", "(", ")", "<<<", "<&",
    "<>", "<", ">>", ">&", ">|", ">",
];

pub(super) fn is_word(token: &str) -> bool {
    token.bytes().next().is_some_and(|first| !ends_word(first))
}

pub(super) fn starts_compound(token: &str) -> bool {
    matches!(token, "(" | "{" | "[[" | "if" | "case" | "while" | "until" | "for" | "select")
}

pub(super) fn ends_list(token: &str) -> bool {
    matches!(token, "" | ")" | "}" | ";;" | ";&" | ";;&")
        || matches!(token, "then" | "elif" | "else" | "fi" | "do" | "done" | "esac")
}

impl<'a> Grammar<'a> {
    /// The outline after the last token that was taken.
    pub(super) fn rest(&self) -> &'a str {
        &self.outline.text[self.at..self.end]
    }

    /// The outline from the next token on.
    pub(super) fn ahead(&self) -> &'a str {
        self.rest().trim_start_matches([' ', '\t'])
    }

    /// Where the next token starts.
    pub(super) fn start(&self) -> usize {
        self.end - self.ahead().len()
    }

    /// The next word or operator, which is empty at the end.
    pub(super) fn peek(&self) -> &'a str {
        let ahead = self.ahead();
        match ahead.bytes().position(ends_word) {
            Some(0) => OPERATORS.into_iter().find(|it| ahead.starts_with(it)).unwrap_or_default(),
            length => &ahead[..length.unwrap_or(ahead.len())],
        }
    }

    /// Moves past any line ends, and shows the token after them.
    pub(super) fn peek_past_lines(&mut self) -> &'a str {
        self.at = self.end - self.rest().trim_start_matches([' ', '\t', '\n']).len();
        self.peek()
    }

    /// Moves past the next token.
    pub(super) fn take(&mut self) -> Range<usize> {
        let start = self.start();
        self.at = start + self.peek().len();
        start..self.at
    }

    /// Moves past the next token if it is `token`.
    pub(super) fn eat(&mut self, token: &str) -> bool {
        let is_next = self.ahead().starts_with(token) && self.peek() == token;
        if is_next {
            self.take();
        }
        is_next
    }

    /// Moves past `token`, which must be next.
    pub(super) fn expect(&mut self, token: &'static str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(Fault::Expected(token)) }
    }

    /// Moves past a word, which must be next.
    pub(super) fn expect_word(&mut self) -> Parsed<Range<usize>> {
        if is_word(self.peek()) { Ok(self.take()) } else { Err(Fault::Expected("a word")) }
    }
}
