//! The statements that start with a keyword.

use super::expressions::values_of;
use super::words::variable_name;
use super::{Reader, ends_word, is_name_character};
use crate::ProblemKind;
use crate::budget::Result;
use crate::cursor::repeating;
use crate::tree::{Function, Kind, Node};

impl Reader<'_> {
    pub(super) fn statement(&mut self) -> Result<Node> {
        if self.cursor.eat(":") {
            self.cursor.take_while(is_name_character);
            self.skip_lines();
        }
        let start = self.cursor.at;
        let word = self.cursor.take_while(|c| c.is_ascii_alphabetic()).to_ascii_lowercase();
        let stands_alone = self.cursor.peek().is_some_and(ends_word);
        self.skip_lines();
        self.cursor.pay(start)?;
        let next = if stands_alone { self.cursor.peek() } else { None };
        let kind = match (word.as_str(), next) {
            ("if", Some('(')) => self.conditional()?,
            ("while", Some('(')) => Kind::repeat(self.enclosed(')')?, self.body()?),
            ("do", Some('{')) => self.do_loop()?,
            ("for", Some('(')) => self.for_loop()?,
            ("foreach", Some('(')) => self.foreach()?,
            ("switch", Some('(' | '-')) => self.switch()?,
            ("try", Some('{')) => self.attempt()?,
            ("function" | "filter", Some(_)) => self.function()?,
            ("param", Some('(')) => self.parameter_list()?.perhaps().kind,
            ("begin" | "process" | "end" | "clean" | "dynamicparam", Some('{')) => {
                Kind::Sequence(vec![self.body()?])
            }
            ("trap", Some('{' | '[')) => self.headed_body()?.perhaps().kind,
            ("class" | "enum", Some(_)) => {
                // Its members are not commands, and do not run here.
                let problems = self.cursor.problems.len();
                self.headed_body()?;
                self.cursor.problems.truncate(problems);
                Kind::NOTHING
            }
            ("return" | "throw" | "exit", Some(_)) => return self.jump(start, word.len()),
            _ => {
                self.cursor.at = start;
                return self.chain();
            }
        };
        Ok(kind.at(self.cursor.span(start)))
    }

    /// A keyword that leaves, after the statement that gives its value.
    fn jump(&mut self, start: usize, length: usize) -> Result<Node> {
        self.cursor.at = start;
        let words = self.argument(false)?;
        let jump = Kind::command(words).at(self.cursor.span(start));
        self.cursor.at = start + length;
        self.skip_blanks();
        let value = self.chain()?;
        Ok(Kind::Sequence(vec![value, jump]).at(self.cursor.span(start)))
    }

    /// The statements between the next `opener` and `closer`.
    fn expected(&mut self, opener: &str, closer: char) -> Result<Node> {
        self.skip_lines();
        if self.cursor.sees(opener) {
            return self.enclosed(closer);
        }
        self.cursor.report(ProblemKind::Syntax, format!("`{opener}` is missing"), self.cursor.at);
        Ok(Kind::undecided(Vec::new()).at(self.cursor.span(self.cursor.at)))
    }

    fn body(&mut self) -> Result<Node> {
        self.expected("{", '}')
    }

    /// A body after names or types.
    fn headed_body(&mut self) -> Result<Node> {
        self.cursor.take_while(|c| !"{;\n".contains(c));
        self.body()
    }

    fn next_keyword(&mut self, word: &str) -> Result<bool> {
        self.ahead(|reader| reader.keyword(word))
    }

    fn conditional(&mut self) -> Result<Kind> {
        let mut branches = vec![(self.enclosed(')')?, self.body()?)];
        while self.next_keyword("elseif")? {
            branches.push((self.expected("(", ')')?, self.body()?));
        }
        Ok(Kind::If(branches, self.clause("else")?))
    }

    /// The body after `keyword`, if that comes next.
    fn clause(&mut self, keyword: &str) -> Result<Option<Box<Node>>> {
        Ok(if self.next_keyword(keyword)? { Some(Box::new(self.body()?)) } else { None })
    }

    /// `do { body } while (test)` is `while (body; test) {}`.
    fn do_loop(&mut self) -> Result<Kind> {
        let body = self.body()?;
        let until = !self.next_keyword("while")? && self.next_keyword("until")?;
        let test = self.expected("(", ')')?;
        let nothing = Kind::NOTHING.at(test.span);
        let test = if until { test.inside(Kind::Not) } else { test };
        Ok(Kind::repeat(Node::joined(vec![body, test], Kind::Sequence), nothing))
    }

    fn for_loop(&mut self) -> Result<Kind> {
        let start = self.cursor.at;
        let header = self.enclosed(')')?;
        let test = self.cursor.since(start).split(';').nth(1).map(str::trim);
        let is_endless =
            test.is_some_and(|test| test.is_empty() || test.eq_ignore_ascii_case("$true"));
        let repetition =
            repeating(is_endless, self.body()?).at(self.cursor.span(start - "for".len()));
        Ok(Kind::Sequence(vec![header, repetition]))
    }

    fn foreach(&mut self) -> Result<Kind> {
        let start = self.cursor.at;
        self.cursor.bump();
        self.skip_lines();
        let name =
            variable_name(&mut self.cursor).map(|variable| variable.name).unwrap_or_default();
        self.next_keyword("in")?;
        let from = self.cursor.at;
        let source = self.cursor.budget.nested(|| self.statements(Some(')')))?;
        let items = values_of(source, self.cursor.since(from).trim(), self.cursor.span(from));
        self.cursor.close(")", start);
        Ok(Kind::For { name, items, body: Box::new(self.body()?) })
    }

    /// A `switch` is a loop over its values, in which each clause may run.
    fn switch(&mut self) -> Result<Kind> {
        self.cursor.take_while(|c| !"({\n".contains(c));
        let mut nodes = Vec::new();
        if self.cursor.sees("(") {
            nodes.push(self.enclosed(')')?);
        }
        self.skip_lines();
        let start = self.cursor.at;
        let mut clauses = Vec::new();
        if self.cursor.eat("{") {
            while self.ahead(|reader| !reader.at_end_of_command() || reader.cursor.sees(";"))? {
                if !self.cursor.eat(";") && !self.cursor.eat(",") {
                    let test = self.argument(false)?;
                    let body = self.body()?;
                    clauses.extend([Kind::undecided(test).at(body.span), body.perhaps()]);
                }
            }
            self.skip_lines();
            self.cursor.close("}", start);
        }
        nodes.push(
            repeating(false, Node::joined(clauses, Kind::Sequence)).at(self.cursor.span(start)),
        );
        Ok(Kind::Sequence(nodes))
    }

    fn attempt(&mut self) -> Result<Kind> {
        let body = Box::new(self.body()?);
        let mut handlers = Vec::new();
        while self.ahead(|reader| reader.keyword("catch") || reader.cursor.eat("catch["))? {
            handlers.push(self.headed_body()?);
        }
        Ok(Kind::Try { body, handlers, finally: self.clause("finally")? })
    }

    fn function(&mut self) -> Result<Kind> {
        let name = self.cursor.take_while(|c| !ends_word(c));
        let name = name.rsplit(':').next().unwrap_or(name).to_ascii_lowercase();
        let outer = std::mem::take(&mut self.parameters);
        let mut nodes = Vec::new();
        if self.ahead(|reader| reader.cursor.sees("("))? {
            nodes.push(self.parameter_list()?.perhaps());
        }
        nodes.push(self.body()?);
        let parameters = std::mem::replace(&mut self.parameters, outer);
        Ok(Kind::Function(
            Function { name, parameters, body: Node::joined(nodes, Kind::Sequence) }.into(),
        ))
    }

    /// Notes the names of the parameters, and returns what their defaults evaluate.
    pub(super) fn parameter_list(&mut self) -> Result<Node> {
        let start = self.cursor.at;
        let mut defaults = Vec::new();
        self.cursor.bump();
        loop {
            self.skip_lines();
            self.cursor.pay(self.cursor.at)?;
            if self.cursor.sees("[") {
                self.type_name();
            } else if let Some(variable) = variable_name(&mut self.cursor) {
                self.parameters.push(variable.name);
            } else if self.cursor.eat("=") {
                self.skip_lines();
                defaults.extend(self.cursor.budget.nested(|| self.expression(false))?);
            } else if !self.cursor.eat(",") {
                break;
            }
        }
        self.cursor.close(")", start);
        Ok(Kind::undecided(defaults).at(self.cursor.span(start)))
    }
}
