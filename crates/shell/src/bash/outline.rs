//! The outline of a text: its grammar, with everything inside words painted over.
//!
//! The grammar then need know nothing of quotes, expansions, comments or heredocs. The outline has
//! the same offsets as the text, from which the words are read.

use std::iter::repeat_n;

use super::Reader;
use super::scanner::{Heredoc, Scanner, Token};
use crate::ProblemKind;
use crate::budget::Result;

/// Part of a word, but never of a name, number or reserved word.
const PAINT: char = '%';
/// The budget that a token takes, with its place in the tree.
const TOKEN_COST: usize = 320;

#[derive(Debug)]
pub(super) struct Outline {
    pub text: String,
    /// In the order of their operators, which the outline shows as `<` and a word.
    pub heredocs: Vec<Heredoc>,
}

impl Outline {
    /// The outline of the reader's text. Whatever is left open in it is reported.
    pub fn of(reader: Reader<'_>) -> Result<Self> {
        let mut text = String::with_capacity(reader.text.len());
        let mut scanner = Scanner::new(reader.up_to(reader.text.len()));
        while let Some(token) = scanner.next()? {
            let spelling = &reader.text[text.len()..scanner.at];
            reader.budget.spend(TOKEN_COST)?;
            paint(&mut text, token, spelling);
            if token == Token::Unclosed {
                reader.report_unclosed(spelling);
            }
        }
        for Heredoc { marker, .. } in scanner.heredocs.iter().filter(|it| !it.terminated) {
            let message = format!("no line holds just the heredoc's end marker `{marker}`");
            reader.report(ProblemKind::UnterminatedHeredoc, message);
        }
        Ok(Self { text, heredocs: scanner.heredocs })
    }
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
        Token::Arithmetic => outline.extend(["((", &" ".repeat(length - 4), "))"]),
    }
}
