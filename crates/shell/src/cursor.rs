//! A position in a text, for the readers of PowerShell and cmd.

use handrail_core::Span;

use crate::budget::{Budget, Result};
use crate::tree::{Kind, Link, Node, Part, Redirection, Target, Template, parts_of};
use crate::{Problem, ProblemKind, RedirectMode};

/// The budget that a token takes, with its share of the tree.
const TOKEN_COST: usize = 256;

#[derive(Debug)]
pub(crate) struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    pub budget: &'a Budget,
    pub problems: Vec<Problem>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, budget: &'a Budget) -> Self {
        let at = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text, at, budget, problems: Vec::new() }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
    }

    /// Moves past `text`, if it comes next in either case.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.sees(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    /// Moves past one character.
    pub fn bump(&mut self) -> &'a str {
        let start = self.at;
        self.at += self.peek().map_or(0, char::len_utf8);
        self.since(start)
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let start = self.at;
        let rest = self.rest();
        self.at += rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.since(start)
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    /// The span from `start` to here, less any blanks at its end.
    pub fn span(&self, start: usize) -> Span {
        Span { start, end: start + self.since(start).trim_end().len() }
    }

    /// The word from `start` to here, which is just `part`.
    pub fn word(&self, start: usize, part: Part) -> Template {
        Template::of(part, self.span(start))
    }

    /// The word from `start` to here, whose value is not followed and comes from `inner`.
    pub fn opaque(&self, start: usize, inner: Vec<Template>) -> Template {
        self.word(start, Part::opaque(self.since(start), parts_of(inner)))
    }

    /// Pays for a token that was read from `start` on.
    pub fn pay(&self, start: usize) -> Result<()> {
        self.budget.spend(TOKEN_COST + (self.at - start) * 2)
    }

    pub fn report(&mut self, kind: ProblemKind, message: String, start: usize) {
        let span = Span { start, end: self.text.ceil_char_boundary(start + 1) };
        self.problems.push(Problem { kind, message, span });
    }

    /// Moves past `closer`, which should close what opened at `start`.
    pub fn close(&mut self, closer: &str, start: usize) {
        if !self.eat(closer) {
            self.report(ProblemKind::Syntax, format!("a closing `{closer}` is missing"), start);
        }
    }

    /// Moves past a character that cannot start a command.
    pub fn reject(&mut self) {
        let start = self.at;
        let message = format!("`{}` is not expected here", self.bump());
        self.report(ProblemKind::Syntax, message, start);
    }

    /// Moves past `&&` or `||`.
    pub fn link(&mut self) -> Option<Link> {
        [("&&", Link::And), ("||", Link::Or)]
            .into_iter()
            .find(|(text, _)| self.eat(text))
            .map(|it| it.1)
    }

    /// Moves past the operator of a redirection.
    pub fn redirection_operator(&mut self) -> Option<Operator> {
        let (number, length) = match self.rest().as_bytes() {
            [digit @ b'0'..=b'9', b'>' | b'<', ..] => (Some(u32::from(digit - b'0')), 1),
            [b'*', b'>', ..] => (None, 1),
            [b'>', ..] => (Some(1), 0),
            [b'<', ..] => (Some(0), 0),
            _ => return None,
        };
        self.at += length;
        let modes = [
            ("<", RedirectMode::Read),
            (">>", RedirectMode::Append),
            (">", RedirectMode::Truncate),
        ];
        let (_, mode) = modes.into_iter().find(|(text, _)| self.eat(text))?;
        let duplicates = match self.rest().as_bytes() {
            [b'&', digit @ b'0'..=b'9', ..] => Some(u32::from(digit - b'0')),
            _ => None,
        };
        self.at += if duplicates.is_some() { 2 } else { 0 };
        Some(Operator { number, mode, duplicates })
    }
}

/// The operator of a redirection.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Operator {
    /// `None` for PowerShell's `*>`, which takes every stream.
    number: Option<u32>,
    mode: RedirectMode,
    pub duplicates: Option<u32>,
}

impl Operator {
    /// The redirections that it makes, to `path` or else to nowhere.
    pub fn redirections(self, path: Option<Template>) -> impl Iterator<Item = Redirection> {
        let file = || path.map_or(Target::Null, |path| Target::File(self.mode, path));
        let target = self.duplicates.map_or_else(file, Target::Descriptor);
        let first = Redirection { descriptor: self.number.unwrap_or(1), target };
        [first].into_iter().chain(self.number.is_none().then_some(Redirection::STDERR_TO_STDOUT))
    }
}

/// A loop whose condition always holds, or else cannot be decided.
pub(crate) fn repeating(is_endless: bool, body: Node) -> Kind {
    let condition = Kind::Expression { values: Vec::new(), truth: is_endless.then_some(true) };
    Kind::repeat(condition.at(body.span), body)
}
