//! Groups, branches, loops and functions.

use std::ops::Range;

use super::tokens::{is_word, starts_compound};
use super::{Fault, Grammar, Parsed};
use crate::Limit;
use crate::tree::{Arm, Assignment, Function, Kind, Node, Part, Select, Template, Value};

impl Grammar<'_> {
    pub(super) fn compound(&mut self) -> Parsed<Kind> {
        if let Some(inside) = self.double_parentheses() {
            return Ok(self.arithmetic(inside, false)?.kind);
        }
        let opener = self.peek();
        let start = self.take().start;
        Ok(match opener {
            "(" => Kind::Subshell(Box::new(self.list_until(")")?)),
            "{" => Kind::Sequence(vec![self.list_until("}")?]),
            "[[" => self.conditional()?,
            "if" => self.branches()?,
            "case" => self.case()?,
            "while" => Kind::repeat(self.list()?, self.loop_body()?),
            "until" => Kind::repeat(self.list()?.inside(Kind::Not), self.loop_body()?),
            "for" => self.for_loop(start)?,
            _ => self.select(start)?,
        })
    }

    fn list_until(&mut self, closer: &'static str) -> Parsed<Node> {
        let list = self.list()?;
        self.expect(closer)?;
        Ok(list)
    }

    fn branches(&mut self) -> Parsed<Kind> {
        let mut branches = vec![(self.list_until("then")?, self.list()?)];
        while self.eat("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        let otherwise = if self.eat("else") { Some(Box::new(self.list()?)) } else { None };
        self.expect("fi")?;
        Ok(Kind::If(branches, otherwise))
    }

    fn case(&mut self) -> Parsed<Kind> {
        let subject = self.expect_word()?;
        let subject = self.word(subject)?;
        self.peek_past_lines();
        self.expect("in")?;
        let mut arms = Vec::new();
        while self.peek_past_lines() != "esac" {
            self.eat("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.eat("|") {
                let pattern = self.expect_word()?;
                patterns.push(self.word(pattern)?);
            }
            self.expect(")")?;
            let body = Node::joined(self.statements()?, Kind::Sequence);
            let goes_on = self.eat(";&") || self.eat(";;&");
            if !goes_on && self.peek() != "esac" {
                self.expect(";;")?;
            }
            arms.push(Arm { patterns, body, goes_on });
        }
        self.take();
        Ok(Kind::Case(subject, arms))
    }

    fn loop_body(&mut self) -> Parsed<Node> {
        self.eat(";");
        if self.peek_past_lines() == "{" {
            return self.command();
        }
        self.expect("do")?;
        self.list_until("done")
    }

    fn for_loop(&mut self, start: usize) -> Parsed<Kind> {
        if let Some(header) = self.double_parentheses() {
            return self.counting_loop(header);
        }
        let (name, items) = self.name_and_items(start)?;
        Ok(Kind::For { name, items, body: Box::new(self.loop_body()?) })
    }

    /// It reads a choice for as long as there is input, as `while read` does.
    fn select(&mut self, start: usize) -> Parsed<Kind> {
        let (name, items) = self.name_and_items(start)?;
        let body = self.loop_body()?;
        let span = self.reader.span(start..self.at);
        let choose = Kind::assign(Assignment::new(name, Value::Unknown(items)));
        let read = Kind::command(["read", "REPLY"].map(|word| Template::quoted(word, span)).into());
        Ok(Kind::repeat(Kind::Sequence(vec![choose.at(span), read.at(span)]).at(span), body))
    }

    /// `NAME in WORDS`. Without `in`, the words are the arguments.
    fn name_and_items(&mut self, start: usize) -> Parsed<(String, Vec<Template>)> {
        let name = self.reader.text[self.expect_word()?].to_owned();
        self.peek_past_lines();
        if !self.eat("in") {
            let arguments = Part::variable("$@", "@", Select::From(0), true);
            return Ok((name, vec![Template::of(arguments, self.reader.span(start..self.at))]));
        }
        let mut items = Vec::new();
        while is_word(self.peek()) {
            let item = self.take();
            self.push_words(item, &mut items)?;
        }
        Ok((name, items))
    }

    fn counting_loop(&mut self, header: Range<usize>) -> Parsed<Kind> {
        let semicolons = self.reader.text[header.clone()].match_indices(';');
        let semicolons: Vec<_> = semicolons.map(|(offset, _)| header.start + offset).collect();
        let [first, second] = semicolons[..] else {
            return Err(Fault::Expected("three expressions"));
        };
        let start = self.arithmetic(header.start..first, true)?;
        let step = self.arithmetic(second + 1..header.end, true)?;
        let test = self.arithmetic(first + 1..second, true)?;
        let condition = Node::joined(vec![start, step, test], Kind::Sequence);
        Ok(Kind::repeat(condition, self.loop_body()?))
    }

    /// Moves past a `((...))` that the outline has blanked, and gives its inside.
    fn double_parentheses(&mut self) -> Option<Range<usize>> {
        let after = self.ahead().strip_prefix("((")?.trim_start_matches(' ').strip_prefix("))")?;
        let start = self.start();
        self.at = self.end - after.len();
        Some(start + 2..self.at - 2)
    }

    fn arithmetic(&self, range: Range<usize>, when_empty: bool) -> Result<Node, Limit> {
        let span = self.reader.span(range.clone());
        if self.checks_only {
            return Ok(Kind::NOTHING.at(span));
        }
        let text = self.reader.text[range.clone()].trim();
        let truth = text.parse::<i64>().ok().map(|number| number != 0);
        let value = Template::of(Part::expansion(text, self.reader.arithmetic(range)?, true), span);
        let truth = truth.or(text.is_empty().then_some(when_empty));
        Ok(Kind::Expression { values: vec![value], truth }.at(span))
    }

    /// A background command with a pipe from the shell, and one to it.
    pub(super) fn coprocess(&mut self) -> Parsed<Kind> {
        let start = self.take().start;
        let mut past_name = *self;
        if !starts_compound(self.peek())
            && past_name.expect_word().is_ok()
            && starts_compound(past_name.peek())
        {
            *self = past_name;
        }
        let body = self.command()?;
        let shell = || self.node(start, Kind::NOTHING);
        let piped = Kind::Pipeline(vec![shell(), body, shell()]);
        Ok(Kind::Background(Box::new(self.node(start, piped))))
    }

    pub(super) fn starts_function(&self) -> bool {
        let mut ahead = *self;
        let has_name = ahead.expect_word().is_ok() && !self.peek().contains('=');
        self.peek() == "function" || (has_name && ahead.eat_empty_parentheses())
    }

    pub(super) fn function(&mut self) -> Parsed<Kind> {
        self.eat("function");
        let name = self.reader.text[self.expect_word()?].to_owned();
        self.eat_empty_parentheses();
        if !starts_compound(self.peek_past_lines()) {
            return Err(Fault::Expected("a function's body"));
        }
        Ok(Kind::Function(Function { name, parameters: Vec::new(), body: self.command()? }.into()))
    }

    fn eat_empty_parentheses(&mut self) -> bool {
        let mut ahead = *self;
        let is_next = ahead.eat("(") && ahead.eat(")");
        if is_next {
            *self = ahead;
        }
        is_next
    }
}
