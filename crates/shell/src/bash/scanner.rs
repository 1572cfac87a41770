//! Cuts a list of bash commands into tokens, and finds its comments and heredocs.

use std::ops::Range;

use super::constructs::{STEP, Stop, Text, closed};
use crate::Limit;

/// A stretch of a command list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    /// Blanks, an operator's byte, or unquoted text.
    Plain,
    /// A quote, escape, expansion or extended pattern.
    Construct,
    /// The opener of a construct that never ends.
    Unclosed,
    /// `((...))`
    Arithmetic,
    /// `<<` and its marker.
    Heredoc,
    /// A comment, a heredoc's body, or a line continuation between words.
    Ignored,
}

#[derive(Debug)]
pub(super) struct Heredoc {
    /// Where its `<<` stands.
    pub operator: usize,
    pub marker: String,
    pub quoted: bool,
    pub strip_tabs: bool,
    pub body: Range<usize>,
    pub terminated: bool,
}

/// Something to which a `)` can belong.
#[derive(Debug)]
enum Open {
    Parenthesis,
    /// Its patterns end in a `)` that closes nothing.
    Case,
}

/// Steps through a command list.
#[derive(Debug)]
pub(super) struct Scanner<'a> {
    text: Text<'a>,
    pub at: usize,
    pub heredocs: Vec<Heredoc>,
    /// How many of the heredocs have had their bodies read.
    bodies_read: usize,
    open: Vec<Open>,
    /// Within `[[ ]]`, where `((` starts no arithmetic and `<<` no heredoc.
    in_test: bool,
    starts_line: bool,
    starts_word: bool,
    starts_command: bool,
    in_substitution: bool,
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

/// Whether `word` is a reserved word that a command, or another reserved word, may follow.
pub(super) fn leads_command(word: &str) -> bool {
    matches!(word, "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "{" | "!" | "time")
        || matches!(word, "fi" | "done" | "esac" | "}")
}

impl<'a> Scanner<'a> {
    pub fn new(text: Text<'a>) -> Self {
        Self {
            text,
            at: 0,
            heredocs: Vec::new(),
            bodies_read: 0,
            open: Vec::new(),
            in_test: false,
            starts_line: false,
            starts_word: true,
            starts_command: true,
            in_substitution: false,
        }
    }

    /// The end of the `)` that closes the commands starting at `at`.
    pub fn commands_end(text: Text<'a>, at: usize) -> Result<usize, Stop> {
        let mut scanner = Self { at, in_substitution: true, ..Self::new(text) };
        text.budget.nested(|| {
            loop {
                let closes = text.rest(scanner.at).starts_with(b")") && scanner.open.is_empty();
                match scanner.next()? {
                    None | Some(Token::Unclosed) => return Err(Stop::Unclosed),
                    Some(Token::Plain) if closes => return Ok(scanner.at),
                    Some(_) => {}
                }
            }
        })
    }

    /// Moves past one token.
    pub fn next(&mut self) -> Result<Option<Token>, Limit> {
        if self.at >= self.text.text.len() {
            return Ok(None);
        }
        self.text.budget.spend(STEP)?;
        if self.starts_line && self.bodies_read < self.heredocs.len() {
            self.heredoc_body()?;
            return Ok(Some(Token::Ignored));
        }
        let (token, end) = self.token()?;
        let end = self.text.text.ceil_char_boundary(end);
        let spelling = &self.text.text[self.at..end];
        self.at = end;
        self.starts_line = spelling == "\n";
        if token == Token::Plain {
            self.track_nesting(spelling);
        }
        if token != Token::Ignored {
            let first = spelling.as_bytes()[0];
            self.starts_word =
                token == Token::Arithmetic || (token == Token::Plain && ends_word(first));
            self.starts_command = match first {
                b' ' | b'\t' => self.starts_command,
                b'\n' | b';' | b'&' | b'|' | b'(' | b')' => true,
                _ => self.starts_command && leads_command(spelling),
            };
        }
        Ok(Some(token))
    }

    fn track_nesting(&mut self, spelling: &str) {
        let is_word =
            self.starts_word && self.text.rest(self.at).first().is_none_or(|&it| ends_word(it));
        match (spelling, self.open.last()) {
            ("(", _) => self.open.push(Open::Parenthesis),
            (")", Some(Open::Parenthesis)) => _ = self.open.pop(),
            _ if !is_word => {}
            ("case", _) if self.starts_command => self.open.push(Open::Case),
            ("esac", Some(Open::Case)) if self.starts_command => _ = self.open.pop(),
            ("[[", _) if self.starts_command => self.in_test = true,
            ("]]", _) => self.in_test = false,
            _ => {}
        }
    }

    fn token(&mut self) -> Result<(Token, usize), Limit> {
        let text = self.text;
        let at = self.at;
        let rest = text.rest(at);
        let run =
            |keep: fn(u8) -> bool| at + 1 + rest[1..].iter().take_while(|&&b| keep(b)).count();
        // A construct, or just the `opener` bytes of one that never ends.
        let construct = |end, opener| {
            closed(end).map(|end| {
                end.map_or((Token::Unclosed, at + opener), |end| (Token::Construct, end))
            })
        };
        Ok(match rest {
            [b' ' | b'\t', ..] => (Token::Plain, run(|byte| matches!(byte, b' ' | b'\t'))),
            [b'#', ..] if self.starts_word => (Token::Ignored, run(|byte| byte != b'\n')),
            [b'\\', b'\n', ..] if self.starts_word => (Token::Ignored, at + 2),
            // A continuation at the end of a word must not hide the word from the grammar.
            [b'\\', b'\n', next, ..] if ends_word(*next) => (Token::Ignored, at + 2),
            [b'$', b'(' | b'{' | b'\'', ..] | [b'<' | b'>', b'(', ..] => {
                construct(text.construct_end(at), 2)?
            }
            [b'\\' | b'\'' | b'"' | b'`' | b'$', ..] => construct(text.construct_end(at), 1)?,
            [b'!', b'(', ..] if self.starts_command => (Token::Plain, at + 1),
            [b'?' | b'*' | b'+' | b'@' | b'!', b'(', next, ..] if *next != b')' => {
                construct(text.parentheses_end(at + 1), 2)?
            }
            [b'(', ..] if let Some(end) = self.glob_qualifiers_end() => (Token::Ignored, end),
            [b'(', b'(', ..] if !self.in_test => match closed(text.parentheses_end(at + 1))? {
                Some(inner) if text.rest(inner).starts_with(b")") => (Token::Arithmetic, inner + 1),
                // A subshell that starts with another.
                Some(_) => (Token::Plain, at + 1),
                None => (Token::Unclosed, at + 1),
            },
            [b'<', b'<', b'<', ..] => (Token::Plain, at + 3),
            [b'<', b'<', ..] if !self.in_test => self.heredoc_operator()?,
            [first, ..] if ends_word(*first) => (Token::Plain, at + 1),
            _ => (Token::Plain, run(|byte| !ends_word(byte) && !b"\\'\"`$?*+@!".contains(&byte))),
        })
    }

    /// The end of zsh's qualifiers, as in `*.ts(.N)`, if they start here. They only narrow what the
    /// pattern finds, and bash would take them for a syntax error.
    fn glob_qualifiers_end(&self) -> Option<usize> {
        const LONGEST: usize = 24;
        let before = self.text.text.as_bytes()[..self.at].iter().rev();
        let follows_pattern = before
            .take(4 * LONGEST)
            .take_while(|&&byte| !ends_word(byte))
            .any(|&byte| byte == b'*');
        let rest = self.text.rest(self.at + 1);
        let length = rest.iter().take(LONGEST).position(|&byte| ends_word(byte))?;
        let ends_pattern =
            rest[length] == b')' && rest.get(length + 1).is_none_or(|&byte| ends_word(byte));
        let is_plain = !rest[..length].iter().any(|byte| b"\\'\"`$".contains(byte));
        (follows_pattern && length > 0 && ends_pattern && is_plain).then_some(self.at + length + 2)
    }

    fn heredoc_operator(&mut self) -> Result<(Token, usize), Limit> {
        let text = self.text;
        let strip_tabs = text.rest(self.at + 2).starts_with(b"-");
        let mut start = self.at + 2 + usize::from(strip_tabs);
        start += text.rest(start).iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let mut end = start;
        while text.rest(end).first().is_some_and(|&byte| !ends_word(byte)) {
            let Some(next) = closed(text.construct_end(end))? else {
                return Ok((Token::Unclosed, self.at + 2));
            };
            end = next;
        }
        if end == start {
            return Ok((Token::Plain, self.at + 2));
        }
        let spelling = &text.text[start..end];
        let marker = spelling.replace(['\'', '"', '\\'], "");
        text.budget.spend(size_of::<Heredoc>())?;
        self.heredocs.push(Heredoc {
            operator: self.at,
            quoted: marker.len() < spelling.len(),
            marker,
            strip_tabs,
            body: end..end,
            terminated: false,
        });
        Ok((Token::Heredoc, end))
    }

    fn heredoc_body(&mut self) -> Result<(), Limit> {
        let text = self.text.text;
        let heredoc = &mut self.heredocs[self.bodies_read];
        self.bodies_read += 1;
        heredoc.body = self.at..text.len();
        for line in text[self.at..].split_inclusive('\n') {
            self.text.budget.spend(line.len() / 4 + STEP / 2)?;
            let content = if heredoc.strip_tabs { line.trim_start_matches('\t') } else { line };
            let after = content.strip_prefix(heredoc.marker.as_str());
            let left = match after {
                Some("" | "\n") => Some(0),
                Some(after) if self.in_substitution && after.starts_with(')') => Some(after.len()),
                _ => None,
            };
            if let Some(left) = left {
                heredoc.body.end = self.at;
                heredoc.terminated = true;
                self.at += line.len() - left;
                break;
            }
            self.at += line.len();
        }
        Ok(())
    }
}
