//! The outline of a text: its grammar, with everything inside words painted over.
//!
//! shuck-parser takes exponential time on some nested expansions, and misses commands in others.
//! So it is only shown the outline. That has the same offsets as the text, from which the words
//! are then read.

use std::iter::repeat_n;

use handrail_core::Span;

use super::scanner::{Heredoc, Scanner, Text, Token};
use crate::budget::Result;
use crate::{Problem, ProblemKind};

/// Part of a word, but never of a name, number or reserved word.
const PAINT: char = '%';
/// The budget that the parser takes for a token.
const TOKEN_COST: usize = 320;

#[derive(Debug)]
pub(super) struct Outline {
    pub text: String,
    /// In the order of their operators, which the outline shows as `<` and a word.
    pub heredocs: Vec<Heredoc>,
    pub problems: Vec<Problem>,
}

impl Outline {
    pub fn of(source: Text<'_>) -> Result<Self> {
        let mut text = String::with_capacity(source.text.len());
        let mut problems = Vec::new();
        let mut scanner = Scanner::new(source);
        while let Some(token) = scanner.next()? {
            let span = Span { start: text.len(), end: scanner.at };
            let spelling = &source.text[span.start..span.end];
            source.budget.spend(TOKEN_COST)?;
            paint(&mut text, token, spelling);
            if token == Token::Unclosed {
                problems.push(unclosed(spelling, span));
            }
        }
        let unterminated = scanner.heredocs.iter().filter(|heredoc| !heredoc.terminated);
        problems.extend(unterminated.map(|heredoc| Problem {
            kind: ProblemKind::UnterminatedHeredoc,
            message: format!("no line holds just the heredoc's end marker `{}`", heredoc.marker),
            span: Span { start: heredoc.operator.start, end: heredoc.operator.end },
        }));
        Ok(Self { text, heredocs: scanner.heredocs, problems })
    }
}

pub(super) fn unclosed(opener: &str, span: Span) -> Problem {
    let (kind, message) = match opener {
        "`" => (ProblemKind::UnbalancedBacktick, "a backtick is never closed".to_owned()),
        "(" => (ProblemKind::Syntax, "`(` is never closed".to_owned()),
        _ => (ProblemKind::UnbalancedQuote, format!("`{opener}` is never closed")),
    };
    Problem { kind, message, span }
}

fn paint(outline: &mut String, token: Token, spelling: &str) {
    let length = spelling.len();
    match token {
        Token::Plain => outline.extend(spelling.bytes().map(|byte| match byte {
            b'\t' | b'\n' | b' '..=b'~' => char::from(byte),
            _ => PAINT,
        })),
        // The commands after an open substitution are still commands.
        Token::Unclosed if spelling.ends_with(['(', '`']) => outline.extend(repeat_n('\n', length)),
        Token::Construct | Token::Unclosed => outline.push_str(&"%".repeat(length)),
        Token::Ignored => outline.push_str(&" ".repeat(length)),
        Token::Heredoc => {
            outline.push('<');
            outline.extend(repeat_n(PAINT, length - 1));
        }
        Token::DoubleParentheses => {
            let is_header = outline.trim_end_matches([' ', '\t']).ends_with("for");
            let inner = spelling.bytes().take(length - 2).skip(2);
            outline.push_str("((");
            outline.extend(inner.map(|byte| if is_header && byte == b';' { ';' } else { ' ' }));
            outline.push_str("))");
        }
    }
}
