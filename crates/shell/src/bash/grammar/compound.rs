//! Groups, conditionals and loops.

use std::ops::Range;

use shuck_ast::{
    ArithmeticCommand, ArithmeticForCommand, CaseCommand, CaseTerminator, CompoundCommand,
    ConditionalBinaryOp, ConditionalExpr, ConditionalUnaryOp, IfCommand,
};

use super::Grammar;
use crate::budget::Result;
use crate::tree::{Arm, Assignment, Kind, Link, Node, Part, Select, Template, Value};

impl Grammar<'_> {
    pub(super) fn compound(&self, command: &CompoundCommand) -> Result<Kind> {
        Ok(match command {
            CompoundCommand::If(it) => self.conditional(it)?,
            CompoundCommand::Case(it) => self.case(it)?,
            CompoundCommand::While(it) => {
                Kind::repeat(self.sequence(&it.condition)?, self.sequence(&it.body)?)
            }
            CompoundCommand::Until(it) => Kind::repeat(
                self.sequence(&it.condition)?.inside(Kind::Not),
                self.sequence(&it.body)?,
            ),
            CompoundCommand::ArithmeticFor(it) => self.counting_loop(it)?,
            CompoundCommand::For(it) => {
                let arguments = Part::variable("$@", "@", Select::From(0), true);
                let items = match &it.words {
                    Some(words) => self.words(words)?,
                    None => vec![Template::of(arguments, self.span(it.span))],
                };
                let name = it.targets.first().map_or_else(String::new, |it| self.spelling(it.span));
                Kind::For { name, items, body: Box::new(self.sequence(&it.body)?) }
            }
            // It reads a choice for as long as there is input, as `while read` does.
            CompoundCommand::Select(it) => {
                let span = self.span(it.span);
                let choice =
                    Assignment::new(it.variable.as_str(), Value::Unknown(self.words(&it.words)?));
                let read = ["read", "REPLY"].map(|word| Template::quoted(word, span));
                let read = Kind::command(read.into()).at(span);
                let condition = Kind::Sequence(vec![Kind::assign(choice).at(span), read]);
                Kind::repeat(condition.at(span), self.sequence(&it.body)?)
            }
            CompoundCommand::Subshell(body) => Kind::Subshell(Box::new(self.sequence(body)?)),
            CompoundCommand::BraceGroup(body) => Kind::Sequence(vec![self.sequence(body)?]),
            CompoundCommand::Arithmetic(it) => self.double_parentheses(it)?,
            CompoundCommand::Conditional(it) => self.test(&it.expression)?.kind,
            CompoundCommand::Time(it) => Kind::Sequence(
                it.command.iter().map(|it| self.statement(it)).collect::<Result<_>>()?,
            ),
            CompoundCommand::Coproc(it) => {
                let shell = || Kind::NOTHING.at(self.span(it.span));
                let piped = Kind::Pipeline(vec![shell(), self.statement(&it.body)?, shell()]);
                Kind::Background(Box::new(piped.at(self.span(it.span))))
            }
            // Only zsh has these, and the parser is set to bash.
            CompoundCommand::Repeat(_)
            | CompoundCommand::Foreach(_)
            | CompoundCommand::Always(_) => Kind::NOTHING,
        })
    }

    fn conditional(&self, command: &IfCommand) -> Result<Kind> {
        let mut branches =
            vec![(self.sequence(&command.condition)?, self.sequence(&command.then_branch)?)];
        for (condition, body) in &command.elif_branches {
            branches.push((self.sequence(condition)?, self.sequence(body)?));
        }
        let otherwise = command.else_branch.as_ref().map(|body| self.sequence(body)).transpose()?;
        Ok(Kind::If(branches, otherwise.map(Box::new)))
    }

    fn case(&self, command: &CaseCommand) -> Result<Kind> {
        let arms = command.cases.iter().map(|item| {
            let patterns = item.patterns.iter().map(|pattern| self.word(pattern.span));
            Ok(Arm {
                patterns: patterns.collect::<Result<_>>()?,
                body: self.sequence(&item.body)?,
                goes_on: item.terminator != CaseTerminator::Break,
            })
        });
        Ok(Kind::Case(self.word(command.word.span)?, arms.collect::<Result<_>>()?))
    }

    fn counting_loop(&self, command: &ArithmeticForCommand) -> Result<Kind> {
        let first = command.first_semicolon_span;
        let second = command.second_semicolon_span;
        let start = self.arithmetic(self.between(command.left_paren_span, first), true)?;
        let step = self.arithmetic(self.between(second, command.right_paren_span), true)?;
        let test = self.arithmetic(self.between(first, second), true)?;
        let condition = Node::joined(vec![start, step, test], Kind::Sequence);
        Ok(Kind::repeat(condition, self.sequence(&command.body)?))
    }

    fn double_parentheses(&self, command: &ArithmeticCommand) -> Result<Kind> {
        let left = command.left_paren_span;
        let right = command.right_paren_span;
        let start = self.range(left).start;
        let end = self.range(right).end;
        let text = &self.reader.text[start..end.max(start)];
        if text.starts_with("((")
            && text.ends_with(')')
            && self.reader.up_to(end).arithmetic_end(start)?.is_none()
        {
            return Ok(Kind::Subshell(Box::new(self.reader.commands(start + 1..end - 1)?)));
        }
        Ok(self.arithmetic(self.between(left, right), false)?.kind)
    }

    fn between(&self, left: shuck_ast::Span, right: shuck_ast::Span) -> Range<usize> {
        let start = self.range(left).end;
        start..self.range(right).start.max(start)
    }

    fn arithmetic(&self, range: Range<usize>, when_empty: bool) -> Result<Node> {
        let text = self.reader.text[range.clone()].trim();
        let span = self.reader.span(range.clone());
        let truth = text.parse::<i64>().ok().map(|number| number != 0);
        let value = Template::of(Part::expansion(text, self.reader.arithmetic(range)?, true), span);
        let truth = truth.or(text.is_empty().then_some(when_empty));
        Ok(Kind::Expression { values: vec![value], truth }.at(span))
    }

    /// The inside of `[[ ]]`, as a chain of single comparisons.
    fn test(&self, expression: &ConditionalExpr) -> Result<Node> {
        let operand = |operand: &ConditionalExpr| self.word(operand.span());
        let nested = |inner| self.reader.budget.nested(|| self.test(inner));
        let kind = match expression {
            ConditionalExpr::Parenthesized(it) => return nested(&it.expr),
            ConditionalExpr::Unary(it) if it.op == ConditionalUnaryOp::Not => {
                Kind::Not(Box::new(nested(&it.expr)?))
            }
            ConditionalExpr::Unary(it) => Kind::Test {
                operator: self.spelling(it.op_span),
                operands: vec![operand(&it.expr)?],
            },
            ConditionalExpr::Binary(it) if link(it.op).is_none() => {
                let operands = vec![operand(&it.left)?, operand(&it.right)?];
                Kind::Test { operator: self.spelling(it.op_span), operands }
            }
            ConditionalExpr::Binary(_) => {
                let mut first = expression;
                let mut rest = Vec::new();
                while let ConditionalExpr::Binary(it) = first
                    && let Some(link) = link(it.op)
                {
                    rest.push((link, nested(&it.right)?));
                    first = &it.left;
                }
                rest.reverse();
                Kind::Chain(Box::new(nested(first)?), rest)
            }
            ConditionalExpr::Word(_)
            | ConditionalExpr::Pattern(_)
            | ConditionalExpr::Regex(_)
            | ConditionalExpr::VarRef(_) => {
                Kind::Test { operator: "-n".to_owned(), operands: vec![operand(expression)?] }
            }
        };
        Ok(kind.at(self.span(expression.span())))
    }
}

fn link(operator: ConditionalBinaryOp) -> Option<Link> {
    match operator {
        ConditionalBinaryOp::And => Some(Link::And),
        ConditionalBinaryOp::Or => Some(Link::Or),
        _ => None,
    }
}
