//! Has shuck-parser read an outline, and turns its statements into our tree.

mod compound;
mod simple;

use std::ops::Range;

use handrail_core::{MAX_NESTING, Span};
use shuck_ast::{BinaryCommand, BinaryOp, Command, Stmt, StmtSeq, StmtTerminator};
use shuck_parser::parser::{ParseResult, Parser};
use shuck_parser::{ShellDialect, ShellProfile};

use super::Reader;
use super::outline::Outline;
use crate::budget::Result;
use crate::tree::{Function, Kind, Link, Node, Redirection, Template};
use crate::{Limit, ProblemKind};

/// The budget that starting the parser takes.
const PARSER_COST: usize = 512;

#[derive(Debug, Clone, Copy)]
pub(super) struct Grammar<'a> {
    pub reader: Reader<'a>,
    pub outline: &'a Outline,
    /// Where in the outline the parser was started.
    pub base: usize,
}

impl Grammar<'_> {
    /// All the commands, with those in broken statements salvaged.
    pub fn whole(&self) -> Result<Node> {
        let end = self.outline.text.len();
        let parsed = self.parse(0..end)?;
        if parsed.is_ok() {
            return self.sequence(&parsed.file.body);
        }
        // The parser's limits are below ours, and passing them is no fault of the text.
        let is_limit = |message: &str| message.contains("too long") || message.contains("too deep");
        if let Some(first) = parsed.diagnostics.first().filter(|it| !is_limit(&it.message)) {
            self.reader.report(ProblemKind::Syntax, first.message.clone());
        }
        let mut nodes = Vec::new();
        let mut at = 0;
        for statement in parsed.file.body.iter() {
            let range = self.range(statement.span);
            nodes.extend(self.salvage(at..range.start.max(at))?);
            let node = self.statement(statement)?;
            // It may belong to a broken `if`, so it must not hide what follows.
            let is_jump = matches!(statement.command, Command::Builtin(_))
                || self.outline.text[range.clone()].starts_with("exec");
            nodes.push(if is_jump { node.perhaps() } else { node });
            at = range.end.max(at);
        }
        nodes.extend(self.salvage(at..end)?);
        Ok(Node::joined(nodes, Kind::Sequence))
    }

    /// The commands in `range`, if it has no syntax error.
    pub fn clean(&self, range: Range<usize>) -> Result<Option<Node>> {
        let parsed = self.parse(range.clone())?;
        let grammar = Self { base: range.start, ..*self };
        parsed.is_ok().then(|| grammar.sequence(&parsed.file.body)).transpose()
    }

    fn parse(&self, range: Range<usize>) -> Result<ParseResult> {
        self.reader.budget.spend(PARSER_COST + range.len())?;
        let text = &self.outline.text[range];
        let fuel = 1000 + text.len() * 16;
        let profile = ShellProfile::native(ShellDialect::Bash);
        let parsed = Parser::with_limits_and_profile(text, MAX_NESTING + 1, fuel, profile).parse();
        let is_spent = parsed.diagnostics.iter().any(|it| it.message.contains("fuel exhausted"));
        if is_spent { Err(Limit::Work) } else { Ok(parsed) }
    }

    /// The place in the text of one of the parser's spans.
    fn range(&self, span: shuck_ast::Span) -> Range<usize> {
        let place = |offset| self.reader.text.ceil_char_boundary(self.base + offset);
        let start = place(span.start.offset());
        start..place(span.end.offset()).max(start)
    }

    /// The span of a command, without the blanks and separator that the parser counts in.
    fn span(&self, span: shuck_ast::Span) -> Span {
        let Range { start, end } = self.range(span);
        let length =
            self.outline.text[start..end].trim_end_matches([' ', '\t', '\n', ';', '&', '|']).len();
        self.reader.span(start..start + length)
    }

    fn spelling(&self, span: shuck_ast::Span) -> String {
        self.reader.text[self.range(span)].to_owned()
    }

    fn word(&self, span: shuck_ast::Span) -> Result<Template> {
        self.reader.word(self.range(span))
    }

    fn sequence(&self, statements: &StmtSeq) -> Result<Node> {
        let nodes = statements.iter().map(|statement| self.statement(statement));
        Ok(Node::joined(nodes.collect::<Result<_>>()?, Kind::Sequence))
    }

    fn statement(&self, statement: &Stmt) -> Result<Node> {
        let kind = match &statement.command {
            Command::Simple(command) => self.simple(command)?,
            Command::Builtin(command) => self.jump(command)?,
            Command::Decl(command) => self.declaration(command)?,
            Command::Binary(command) => self.binary(command)?,
            Command::Compound(command) => self.reader.budget.nested(|| self.compound(command))?,
            Command::Function(function) => {
                let name = function.header.entries.first();
                let name = name.map_or_else(String::new, |entry| self.spelling(entry.word.span));
                let body = self.statement(&function.body)?;
                Kind::Function(Function { name, parameters: Vec::new(), body }.into())
            }
            Command::AnonymousFunction(function) => {
                Kind::Sequence(vec![self.statement(&function.body)?])
            }
        };
        let mut node = kind.at(self.span(statement.span));
        for redirect in &statement.redirects {
            self.redirection(redirect, &mut node.redirections)?;
        }
        if statement.negated {
            node = node.inside(Kind::Not);
        }
        if matches!(statement.terminator, Some(StmtTerminator::Background(_))) {
            node = node.inside(Kind::Background);
        }
        Ok(node)
    }

    /// Flattens the parser's left-leaning tree of pipes, or of `&&` and `||`.
    fn binary(&self, command: &BinaryCommand) -> Result<Kind> {
        let is_pipe = |operator| matches!(operator, BinaryOp::Pipe | BinaryOp::PipeAll);
        let mut first = &*command.left;
        let mut rest = vec![(command.op, &*command.right)];
        while let Command::Binary(inner) = &first.command
            && is_pipe(inner.op) == is_pipe(command.op)
            && !first.negated
            && first.redirects.is_empty()
        {
            rest.push((inner.op, &inner.right));
            first = &inner.left;
        }
        let first = self.statement(first)?;
        if !is_pipe(command.op) {
            let link = |operator| if operator == BinaryOp::And { Link::And } else { Link::Or };
            let rest = rest.iter().rev().map(|&(op, next)| Ok((link(op), self.statement(next)?)));
            return Ok(Kind::Chain(Box::new(first), rest.collect::<Result<_>>()?));
        }
        let mut stages = vec![first];
        for (operator, stage) in rest.into_iter().rev() {
            if let (BinaryOp::PipeAll, Some(writer)) = (operator, stages.last_mut()) {
                writer.redirections.push(Redirection::STDERR_TO_STDOUT);
            }
            stages.push(self.statement(stage)?);
        }
        Ok(Kind::Pipeline(stages))
    }
}
