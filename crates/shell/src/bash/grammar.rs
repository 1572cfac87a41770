//! Reads the statements of an outline by recursive descent.

mod compound;
mod conditional;
mod salvage;
mod simple;
mod tokens;

use std::ops::Range;

use super::Reader;
use super::outline::Outline;
use crate::tree::{Kind, Link, Node, Redirection, Template};
use crate::{Limit, ProblemKind};

/// Why a command could not be read.
#[derive(Debug, Clone, Copy)]
enum Fault {
    /// The grammar needs this next: a token, or a description.
    Expected(&'static str),
    Limit(Limit),
}

impl From<Limit> for Fault {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

type Parsed<T> = Result<T, Fault>;

/// A place in an outline.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grammar<'a> {
    reader: Reader<'a>,
    outline: &'a Outline,
    /// The end of the last token that was taken.
    at: usize,
    /// Nothing from here on is looked at.
    end: usize,
    /// Words are left empty. They can hold commands, which would be read again at every level if
    /// they were read before the syntax around them is known to be right.
    checks_only: bool,
}

impl<'a> Grammar<'a> {
    pub fn new(reader: Reader<'a>, outline: &'a Outline) -> Self {
        Self { reader, outline, at: 0, end: outline.text.len(), checks_only: false }
    }

    /// All the commands, with those in broken statements salvaged.
    pub fn whole(mut self) -> Result<Node, Limit> {
        let mut nodes = Vec::new();
        let mut is_broken = false;
        while !self.peek_past_lines().is_empty() {
            let start = self.start();
            match self.checked_statement() {
                Ok(node) if is_broken => nodes.push(self.unconditioned(start, node)),
                Ok(node) => nodes.push(node),
                Err(Fault::Limit(limit)) => return Err(limit),
                Err(Fault::Expected(wanted)) => {
                    if !is_broken {
                        self.reader.report(ProblemKind::Syntax, format!("expected {wanted}"));
                    }
                    is_broken = true;
                    self.at = self.rest().find([';', '\n']).map_or(self.end, |it| self.at + it + 1);
                    nodes.extend(self.salvage(start..self.at)?);
                }
            }
        }
        Ok(Node::joined(nodes, Kind::Sequence))
    }

    /// The next statement. After a fault, the place is that of the fault.
    fn checked_statement(&mut self) -> Parsed<Node> {
        let mut check = Self { checks_only: true, ..*self };
        check.statement().inspect_err(|_| self.at = check.at)?;
        self.statement()
    }

    /// Statements up to whatever closes them. There may be none.
    fn statements(&mut self) -> Parsed<Vec<Node>> {
        let mut nodes = Vec::new();
        while !tokens::ends_list(self.peek_past_lines()) {
            nodes.push(self.statement()?);
        }
        Ok(nodes)
    }

    /// At least one statement.
    fn list(&mut self) -> Parsed<Node> {
        let nodes = self.statements()?;
        if nodes.is_empty() {
            return Err(Fault::Expected("a command"));
        }
        Ok(Node::joined(nodes, Kind::Sequence))
    }

    /// Pipelines joined by `&&` and `||`, with the separator after them.
    fn statement(&mut self) -> Parsed<Node> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        while let Some(link) = self.link() {
            rest.push((link, self.pipeline()?));
        }
        let node = first.chain(rest);
        if self.eat("&") {
            Ok(node.inside(Kind::Background))
        } else if self.eat(";") || self.peek() == "\n" || tokens::ends_list(self.peek()) {
            Ok(node)
        } else {
            Err(Fault::Expected("the end of the command"))
        }
    }

    fn link(&mut self) -> Option<Link> {
        let link = match self.peek() {
            "&&" => Link::And,
            "||" => Link::Or,
            _ => return None,
        };
        self.take();
        self.peek_past_lines();
        Some(link)
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        let start = self.start();
        if self.eat("!") {
            return Ok(self.nested(Self::pipeline)?.inside(Kind::Not));
        }
        if self.eat("time") {
            self.eat("-p");
            if matches!(self.peek(), "" | "\n" | ";") {
                return Ok(self.node(start, Kind::NOTHING));
            }
            return self.nested(Self::pipeline);
        }
        let mut stages = Vec::new();
        loop {
            let mut stage = self.command()?;
            if self.eat("|&") {
                stage.redirections.push(Redirection::STDERR_TO_STDOUT);
            } else if !self.eat("|") {
                stages.push(stage);
                return Ok(Node::joined(stages, Kind::Pipeline));
            }
            stages.push(stage);
            self.peek_past_lines();
        }
    }

    fn command(&mut self) -> Parsed<Node> {
        let start = self.start();
        let kind = match self.peek() {
            token if tokens::starts_compound(token) => self.nested(Self::compound)?,
            token if tokens::ends_list(token) => return Err(Fault::Expected("a command")),
            "coproc" => self.nested(Self::coprocess)?,
            _ if self.starts_function() => self.function()?,
            _ => return self.simple(),
        };
        let mut redirections = Vec::new();
        while self.redirection(&mut redirections)? {}
        Ok(Node { redirections, ..self.node(start, kind) })
    }

    fn nested<T>(&mut self, read: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.reader.budget.nested(|| read(self))
    }

    /// `kind`, as what was read since `start`.
    fn node(&self, start: usize, kind: Kind) -> Node {
        kind.at(self.reader.span(start..self.at))
    }

    /// The word in `range`, which braces do not multiply.
    fn word(&self, range: Range<usize>) -> Result<Template, Limit> {
        if self.checks_only { Ok(Template::default()) } else { self.reader.word(range) }
    }

    /// Adds the words that braces make of `range`.
    fn push_words(&self, range: Range<usize>, words: &mut Vec<Template>) -> Result<(), Limit> {
        if !self.checks_only {
            words.extend(self.reader.words(range)?);
        }
        Ok(())
    }
}
