//! The inside of `[[ ]]`, as chains of single comparisons.

use std::ops::Range;

use super::tokens::is_word;
use super::{Fault, Grammar, Parsed};
use crate::bash::scanner::ends_word;
use crate::tree::{Kind, Link, Node};

impl Grammar<'_> {
    /// What follows a `[[`.
    pub(super) fn conditional(&mut self) -> Parsed<Kind> {
        let expression = self.alternatives()?;
        self.expect("]]")?;
        Ok(expression.kind)
    }

    /// Unlike between commands, `&&` binds more tightly than `||` here.
    fn alternatives(&mut self) -> Parsed<Node> {
        self.joined("||", Link::Or, |grammar| grammar.joined("&&", Link::And, Self::term))
    }

    fn joined(
        &mut self,
        operator: &str,
        link: Link,
        read: fn(&mut Self) -> Parsed<Node>,
    ) -> Parsed<Node> {
        let first = read(self)?;
        let mut rest = Vec::new();
        while self.peek_past_lines() == operator {
            self.take();
            rest.push((link, read(self)?));
        }
        Ok(first.chain(rest))
    }

    fn term(&mut self) -> Parsed<Node> {
        let first = self.peek_past_lines();
        let start = self.start();
        if self.eat("!") {
            return Ok(self.nested(Self::term)?.inside(Kind::Not));
        }
        if self.eat("(") {
            let inner = self.nested(Self::alternatives)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let left = self.operand()?;
        let next = self.peek();
        let (operator, operands) = if matches!(next, "]]" | "&&" | "||" | ")" | "\n") {
            ("-n", vec![left])
        } else if matches!(first.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic()) {
            (first, vec![self.operand()?])
        } else if matches!(next, "=" | "==" | "!=" | "=~" | "<" | ">") || next.starts_with('-') {
            self.take();
            let right = if next == "=~" { self.regular_expression() } else { self.operand()? };
            (next, vec![left, right])
        } else {
            return Err(Fault::Expected("a comparison"));
        };
        let operands = operands.into_iter().map(|it| self.word(it)).collect::<Result<_, _>>()?;
        Ok(self.node(start, Kind::Test { operator: operator.to_owned(), operands }))
    }

    fn operand(&mut self) -> Parsed<Range<usize>> {
        let next = self.peek();
        if is_word(next) && next != "]]" { Ok(self.take()) } else { Err(Fault::Expected("a word")) }
    }

    /// A word that may also hold `|`, and anything in parentheses.
    fn regular_expression(&mut self) -> Range<usize> {
        let start = self.start();
        let mut depth = 0;
        self.at = start;
        for byte in self.rest().bytes() {
            match byte {
                b'(' => depth += 1,
                b')' if depth > 0 => depth -= 1,
                _ if depth == 0 && byte != b'|' && ends_word(byte) => break,
                _ => {}
            }
            self.at += 1;
        }
        start..self.at
    }
}
