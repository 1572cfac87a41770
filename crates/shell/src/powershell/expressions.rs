//! Expressions and assignments, of which only plain values and the commands inside are followed.

use std::rc::Rc;

use handrail_core::Span;

use super::words::Variable;
use super::{Reader, ends_word, is_double_quote, is_name_character, is_single_quote};
use crate::budget::Result;
use crate::tree::{Assignment, Kind, Node, Part, Source, Template, Value, parts_of};

/// The values that `node` gives, as a list of words or else as a command's output.
pub(super) fn values_of(node: Node, spelling: &str, span: Span) -> Vec<Template> {
    match node.kind {
        Kind::Expression { values, .. } if node.redirections.is_empty() => values,
        Kind::Sequence(nodes) if nodes.is_empty() => Vec::new(),
        _ => vec![Template::of(Part::expansion(spelling, Source::Output(node), true), span)],
    }
}

/// An expression as a statement. A lone call of a static method is a command like any other.
fn statement_of(mut values: Vec<Template>, spelling: &str) -> Kind {
    if let [Template { parts, .. }] = &mut values[..]
        && let [Part::Expansion { expansion, .. }] = &mut parts[..]
        && let Some(expansion) = Rc::get_mut(expansion).filter(|it| it.spelling.starts_with('['))
        && let Source::Output(call) = &mut expansion.source
    {
        return std::mem::replace(&mut call.kind, Kind::NOTHING);
    }
    match &*spelling.trim_end().to_ascii_lowercase() {
        "$true" | "1" => Kind::Expression { values, truth: Some(true) },
        "$false" | "0" => Kind::Expression { values, truth: Some(false) },
        _ => Kind::undecided(values),
    }
}

impl Reader<'_> {
    pub(super) fn starts_expression(&self) -> bool {
        let rest = self.rest();
        let Some(first) = self.peek() else { return false };
        if !first.is_ascii_digit() {
            return "$([@{+-!,".contains(first) || is_single_quote(first) || is_double_quote(first);
        }
        // `7z` is a program and `7kb` a number.
        let token =
            rest.split(|c: char| !c.is_alphanumeric()).next().unwrap_or(rest).to_ascii_lowercase();
        let suffix = token.trim_start_matches(|c: char| c.is_ascii_digit());
        token.starts_with("0x")
            || matches!(suffix, "" | "kb" | "mb" | "gb" | "tb" | "pb" | "l" | "d")
    }

    pub(super) fn expression_statement(&mut self) -> Result<Node> {
        let start = self.at;
        while self.sees("[") {
            self.type_name();
            self.skip_lines();
        }
        if self.keyword("param") && self.ahead(|reader| reader.sees("("))? {
            return Ok(self.parameter_list()?.perhaps());
        }
        let variable = self.variable_name();
        self.skip_blanks();
        let is_assigned =
            self.assignment_operator().is_some() || self.sees("++") || self.sees("--");
        self.pay(start)?;
        if is_assigned && let Some(variable) = variable {
            return Ok(Kind::assign(self.assignment(variable)?).at(self.span(start)));
        }
        self.at = start;
        let mut values = self.expression(true)?;
        if self.assignment_operator().is_some() {
            values.extend(self.assigned_values()?);
        }
        let spelling = self.since(start);
        let (extra, redirections) = self.arguments()?;
        values.extend(extra);
        let kind = statement_of(values, spelling);
        Ok(Node { kind, redirections, span: self.span(start) })
    }

    fn assignment_operator(&self) -> Option<&'static str> {
        ["=", "+=", "-=", "*=", "/=", "%=", "??="].into_iter().find(|operator| self.sees(operator))
    }

    fn assignment(&mut self, Variable { name, is_environment }: Variable) -> Result<Assignment> {
        let value = match self.assignment_operator() {
            Some("=") => Value::List(self.assigned_values()?),
            Some(_) => Value::Unknown(self.assigned_values()?),
            None => Value::Unknown(self.expression(true)?),
        };
        Ok(Assignment { export: is_environment, ..Assignment::new(name, value) })
    }

    /// The values after the assignment operator that comes next.
    fn assigned_values(&mut self) -> Result<Vec<Template>> {
        self.at += self.assignment_operator().map_or(0, str::len);
        self.skip_lines();
        let start = self.at;
        let node = self.budget.nested(|| self.statement())?;
        self.pay(start)?;
        Ok(values_of(node, self.since(start).trim_end(), self.span(start)))
    }

    /// The values of an expression. One with any operator but `+` and `,` gives a hole.
    pub(super) fn expression(&mut self, takes_commas: bool) -> Result<Vec<Template>> {
        let start = self.at;
        let mut values = Vec::<Template>::new();
        let mut is_plain = true;
        let mut joins = false;
        loop {
            self.skip_blanks();
            let from = self.at;
            if self.at_end_of_expression() || (!takes_commas && self.sees(",")) {
                break;
            } else if let Some(operand) = self.operand()? {
                match values.last_mut() {
                    Some(last) if joins && operand.len() == 1 => {
                        last.parts.extend(parts_of(operand));
                    }
                    _ => values.extend(operand),
                }
                joins = false;
            } else {
                let operator = self.operator();
                joins = operator == "+";
                is_plain &= joins || operator == ",";
                if !matches!(operator, "++" | "--") && !operator.starts_with(is_name_character) {
                    self.skip_lines();
                }
            }
            self.pay(from)?;
        }
        let is_number = |value: &Template| {
            value.parts.len() > 1 && value.parts.iter().any(|part| matches!(part, Part::Bare(_)))
        };
        if is_plain && !values.iter().any(is_number) {
            return Ok(values);
        }
        let hole = Part::opaque(self.since(start).trim_end(), parts_of(values));
        Ok(vec![self.template(start, vec![hole])])
    }

    fn at_end_of_expression(&self) -> bool {
        let rest = self.rest().as_bytes();
        self.at_end_of_command()
            || self.assignment_operator().is_some()
            || matches!(rest, [b']' | b'>', ..] | [b'2'..=b'6' | b'*', b'>', ..])
    }

    fn operator(&mut self) -> &str {
        let start = self.at;
        if !self.eat("++")
            && !self.eat("--")
            && self.bump().starts_with(|c| c == '-' || is_name_character(c))
        {
            self.take_while(char::is_alphabetic);
        }
        self.since(start)
    }

    /// A value with its casts, members, indices and calls.
    fn operand(&mut self) -> Result<Option<Vec<Template>>> {
        let start = self.at;
        let values = if self.sees("[") {
            self.type_name();
            if !self.eat("::") {
                // A cast leaves the value as it is, for what follows to give.
                return Ok(Some(Vec::new()));
            }
            self.static_member(start)?
        } else if self.peek().is_some_and(|c| c.is_ascii_digit()) {
            let number = self.take_while(char::is_alphanumeric);
            vec![self.template(start, vec![Part::Bare(number.to_owned())])]
        } else if let Some(values) = self.primary(false)? {
            values
        } else {
            return Ok(None);
        };
        self.with_members(values, start).map(Some)
    }

    /// Moves past `[...]`.
    pub(super) fn type_name(&mut self) {
        let mut depth = 0_usize;
        loop {
            match self.bump() {
                "[" => depth += 1,
                "]" if depth > 1 => depth -= 1,
                "]" | "" => return,
                quote @ ("'" | "\"") => {
                    self.skip_to(quote);
                    self.bump();
                }
                _ => {}
            }
        }
    }

    fn static_member(&mut self, start: usize) -> Result<Vec<Template>> {
        self.take_while(is_name_character);
        if !self.sees("(") {
            return Ok(vec![self.opaque(start, Vec::new())]);
        }
        let name = Part::Quoted(self.since(start).to_owned());
        let mut words = vec![self.template(start, vec![name])];
        words.extend(self.list(")")?);
        let span = self.span(start);
        Ok(values_of(Kind::command(words).at(span), self.since(start), span))
    }

    /// The arguments of a method or an index, from the opener that comes next to `closer`.
    fn list(&mut self, closer: &str) -> Result<Vec<Template>> {
        let mut values = Vec::new();
        self.bump();
        loop {
            self.skip_lines();
            values.extend(self.budget.nested(|| self.expression(false))?);
            self.skip_lines();
            if !self.eat(",") {
                self.close(closer);
                return Ok(values);
            }
        }
    }

    /// `values`, or a hole if members, indices or calls follow them.
    pub(super) fn with_members(
        &mut self,
        mut values: Vec<Template>,
        start: usize,
    ) -> Result<Vec<Template>> {
        let end = self.at;
        loop {
            let member = [".", "?.", "::"].iter().find_map(|dot| self.rest().strip_prefix(dot));
            if let Some(member) = member
                && member.starts_with(|c| is_name_character(c) || "$'\"(".contains(c))
            {
                self.at = self.text.len() - member.len();
                if self.take_while(is_name_character).is_empty() {
                    values.extend(self.primary(false)?.unwrap_or_default());
                }
                if self.sees("(") {
                    values.extend(self.list(")")?);
                }
            } else if self.sees("[") {
                values.extend(self.list("]")?);
            } else {
                break;
            }
            self.pay(self.at)?;
        }
        // A path's own members name the same path.
        let members = self.since(end);
        if ["", ".Path", ".FullName"].iter().any(|same| members.eq_ignore_ascii_case(same)) {
            return Ok(values);
        }
        self.pay(start)?;
        Ok(vec![self.opaque(start, values)])
    }

    /// What the entries of `@{...}` evaluate; the cursor is at its brace.
    pub(super) fn table(&mut self) -> Result<Vec<Template>> {
        let mut values = Vec::new();
        self.bump();
        loop {
            self.skip_lines();
            let entry = self.at;
            if self.primary(false)?.is_none() {
                self.take_while(|c| !ends_word(c) && c != '=');
            }
            self.skip_blanks();
            if self.sees("=") {
                values.extend(self.assigned_values()?);
            }
            if !self.eat(";") && self.at == entry {
                self.close("}");
                return Ok(values);
            }
        }
    }
}
