//! Expressions and assignments, of which only plain values and the commands inside are followed.

use std::rc::Rc;

use handrail_core::Span;

use super::words::{Variable, variable_name};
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
        let rest = self.cursor.rest();
        let Some(first) = self.cursor.peek() else { return false };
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
        let start = self.cursor.at;
        while self.cursor.sees("[") {
            self.type_name();
            self.skip_lines();
        }
        if self.keyword("param") && self.ahead(|reader| reader.cursor.sees("("))? {
            return Ok(self.parameter_list()?.perhaps());
        }
        let variable = variable_name(&mut self.cursor);
        self.skip_blanks();
        let is_assigned = self.assignment_operator().is_some()
            || self.cursor.sees("++")
            || self.cursor.sees("--");
        self.cursor.pay(start)?;
        if is_assigned && let Some(variable) = variable {
            return Ok(Kind::assign(self.assignment(variable)?).at(self.cursor.span(start)));
        }
        self.cursor.at = start;
        let mut values = self.expression(true)?;
        if self.assignment_operator().is_some() {
            values.extend(self.assigned_values()?);
        }
        let spelling = self.cursor.since(start);
        let (extra, redirections) = self.arguments()?;
        values.extend(extra);
        let kind = statement_of(values, spelling);
        Ok(Node { kind, redirections, span: self.cursor.span(start) })
    }

    fn assignment_operator(&self) -> Option<&'static str> {
        ["=", "+=", "-=", "*=", "/=", "%=", "??="]
            .into_iter()
            .find(|operator| self.cursor.sees(operator))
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
        self.cursor.at += self.assignment_operator().map_or(0, str::len);
        self.skip_lines();
        let start = self.cursor.at;
        let node = self.cursor.budget.nested(|| self.statement())?;
        self.cursor.pay(start)?;
        Ok(values_of(node, self.cursor.since(start).trim_end(), self.cursor.span(start)))
    }

    /// The values of an expression. One with any operator but `+` and `,` gives a hole.
    pub(super) fn expression(&mut self, takes_commas: bool) -> Result<Vec<Template>> {
        let start = self.cursor.at;
        let mut values = Vec::<Template>::new();
        let mut is_plain = true;
        let mut joins = false;
        loop {
            self.skip_blanks();
            let from = self.cursor.at;
            if self.at_end_of_expression() || (!takes_commas && self.cursor.sees(",")) {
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
            self.cursor.pay(from)?;
        }
        let is_number = |value: &Template| {
            value.parts.len() > 1 && value.parts.iter().any(|part| matches!(part, Part::Bare(_)))
        };
        if is_plain && !values.iter().any(is_number) {
            return Ok(values);
        }
        let hole = Part::opaque(self.cursor.since(start).trim_end(), parts_of(values));
        Ok(vec![self.cursor.word(start, hole)])
    }

    fn at_end_of_expression(&self) -> bool {
        self.at_end_of_command()
            || self.assignment_operator().is_some()
            || matches!(
                self.cursor.rest().as_bytes(),
                [b']' | b'>', ..] | [b'2'..=b'6' | b'*', b'>', ..]
            )
    }

    fn operator(&mut self) -> &str {
        let start = self.cursor.at;
        if !self.cursor.eat("++")
            && !self.cursor.eat("--")
            && self.cursor.bump().starts_with(|c| c == '-' || is_name_character(c))
        {
            self.cursor.take_while(char::is_alphabetic);
        }
        self.cursor.since(start)
    }

    /// A value with its casts, members, indices and calls.
    fn operand(&mut self) -> Result<Option<Vec<Template>>> {
        let start = self.cursor.at;
        let values = if self.cursor.sees("[") {
            self.type_name();
            if !self.cursor.eat("::") {
                // A cast leaves the value as it is, for what follows to give.
                return Ok(Some(Vec::new()));
            }
            self.static_member(start)?
        } else if self.cursor.peek().is_some_and(|c| c.is_ascii_digit()) {
            let number = self.cursor.take_while(char::is_alphanumeric);
            vec![self.cursor.word(start, Part::Bare(number.to_owned()))]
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
            match self.cursor.bump() {
                "[" => depth += 1,
                "]" if depth > 1 => depth -= 1,
                "]" | "" => return,
                quote @ ("'" | "\"") => {
                    self.cursor.take_while(|c| !quote.starts_with(c));
                    self.cursor.bump();
                }
                _ => {}
            }
        }
    }

    fn static_member(&mut self, start: usize) -> Result<Vec<Template>> {
        self.cursor.take_while(is_name_character);
        if !self.cursor.sees("(") {
            return Ok(vec![self.cursor.opaque(start, Vec::new())]);
        }
        let name = Part::Quoted(self.cursor.since(start).to_owned());
        let mut words = vec![self.cursor.word(start, name)];
        words.extend(self.list(")")?);
        let span = self.cursor.span(start);
        Ok(values_of(Kind::command(words).at(span), self.cursor.since(start), span))
    }

    /// The arguments of a method or an index, from the opener that comes next to `closer`.
    fn list(&mut self, closer: &str) -> Result<Vec<Template>> {
        let start = self.cursor.at;
        let mut values = Vec::new();
        self.cursor.bump();
        loop {
            self.skip_lines();
            values.extend(self.cursor.budget.nested(|| self.expression(false))?);
            self.skip_lines();
            if !self.cursor.eat(",") {
                self.cursor.close(closer, start);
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
        let end = self.cursor.at;
        loop {
            let member =
                [".", "?.", "::"].iter().find_map(|dot| self.cursor.rest().strip_prefix(dot));
            if let Some(member) =
                member.filter(|it| it.starts_with(|c| is_name_character(c) || "$'\"(".contains(c)))
            {
                self.cursor.at = self.cursor.text.len() - member.len();
                if self.cursor.take_while(is_name_character).is_empty() {
                    values.extend(self.primary(false)?.unwrap_or_default());
                }
                if self.cursor.sees("(") {
                    values.extend(self.list(")")?);
                }
            } else if self.cursor.sees("[") {
                values.extend(self.list("]")?);
            } else {
                break;
            }
            self.cursor.pay(self.cursor.at)?;
        }
        // A path's own members name the same path.
        let members = self.cursor.since(end);
        if ["", ".Path", ".FullName"].iter().any(|same| members.eq_ignore_ascii_case(same)) {
            return Ok(values);
        }
        self.cursor.pay(start)?;
        Ok(vec![self.cursor.opaque(start, values)])
    }

    /// What the entries of `@{...}` evaluate; the cursor is at its brace.
    pub(super) fn table(&mut self) -> Result<Vec<Template>> {
        let start = self.cursor.at;
        let mut values = Vec::new();
        self.cursor.bump();
        loop {
            self.skip_lines();
            let entry = self.cursor.at;
            if self.primary(false)?.is_none() {
                self.cursor.take_while(|c| !ends_word(c) && c != '=');
            }
            self.skip_blanks();
            if self.cursor.sees("=") {
                values.extend(self.assigned_values()?);
            }
            if !self.cursor.eat(";") && self.cursor.at == entry {
                self.cursor.close("}", start);
                return Ok(values);
            }
        }
    }
}
