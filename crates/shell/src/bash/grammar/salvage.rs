//! Reads the simple commands out of a stretch that the grammar rejects.

use std::ops::Range;

use super::{Fault, Grammar};
use crate::bash::scanner::leads_command;
use crate::budget::Result;
use crate::tree::{Kind, Link, Node};

impl Grammar<'_> {
    /// The commands in `range`, with their pipes and chains but no enclosing structure.
    pub(super) fn salvage(&self, range: Range<usize>) -> Result<Vec<Node>> {
        let mut statements = Vec::new();
        let mut chain = Vec::new();
        let mut stages = Vec::new();
        let mut at = range.start;
        let mut link = Link::And;
        while at <= range.end {
            let (length, separator) = next_separator(&self.outline.text[at..range.end]);
            let command = self.lone_command(at..at + length)?;
            at += length + separator.len().max(1);
            if command.is_none() && separator == "\n" {
                continue;
            }
            stages.extend(command);
            if matches!(separator, "|" | "|&") {
                continue;
            }
            if !stages.is_empty() {
                chain.push((link, Node::joined(std::mem::take(&mut stages), Kind::Pipeline)));
            }
            link = if separator == "||" { Link::Or } else { Link::And };
            if !matches!(separator, "&&" | "||") && !chain.is_empty() {
                let mut statement = chain.remove(0).1.chain(std::mem::take(&mut chain));
                if separator == "&" {
                    statement = statement.inside(Kind::Background);
                }
                statements.push(statement);
            }
        }
        Ok(statements)
    }

    /// The command in `range`, after any reserved words.
    fn lone_command(&self, mut range: Range<usize>) -> Result<Option<Node>> {
        let text = &self.outline.text;
        loop {
            range.start = range.end - text[range.clone()].trim_start().len();
            let word = text[range.clone()].split([' ', '\t']).next().unwrap_or_default();
            match word {
                "" => return Ok(None),
                _ if leads_command(word) => {}
                "for" | "select" | "case" | "function" | "[[" => {
                    let values = vec![self.reader.word(range.clone())?];
                    return Ok(Some(Kind::undecided(values).at(self.reader.span(range))));
                }
                _ => break,
            }
            range.start += word.len();
        }
        let mut command = Self { at: range.start, end: range.end, ..*self };
        let node = match command.checked_statement() {
            Ok(node) if command.peek().is_empty() => node,
            Err(Fault::Limit(limit)) => return Err(limit),
            _ => self.split_at_blanks(range.clone())?,
        };
        Ok(Some(self.unconditioned(range.start, node)))
    }

    /// A command from `start` that may have lost a condition around it, and so must not hide what follows.
    pub(super) fn unconditioned(&self, start: usize, node: Node) -> Node {
        let first = Self { at: start, ..*self }.peek();
        let jumps = matches!(first, "exit" | "exec" | "return" | "break" | "continue");
        if jumps { node.perhaps() } else { node }
    }

    fn split_at_blanks(&self, range: Range<usize>) -> Result<Node> {
        let mut words = Vec::new();
        let mut at = range.start;
        for word in self.outline.text[range.clone()].split([' ', '\t', '<', '>']) {
            if !word.is_empty() {
                words.extend(self.reader.words(at..at + word.len())?);
            }
            at += word.len() + 1;
        }
        Ok(Kind::command(words).at(self.reader.span(range)))
    }
}

/// The length of the command that starts `text`, and the operator after it.
fn next_separator(text: &str) -> (usize, &str) {
    let bytes = text.as_bytes();
    for at in 0..bytes.len() {
        let in_redirection = at > 0 && matches!(bytes[at - 1], b'<' | b'>');
        match &bytes[at..] {
            [b'&' | b'|', ..] if in_redirection => {}
            [b'&', b'>', ..] => {}
            [b'&' | b'|', b'&', ..] | [b'|', b'|', ..] => return (at, &text[at..at + 2]),
            [b'&' | b'|' | b';' | b'\n' | b'(' | b')', ..] => return (at, &text[at..=at]),
            _ => {}
        }
    }
    (text.len(), "")
}
