//! The statements that start with a keyword.

use super::expressions::values_of;
use super::{Reader, ends_word, is_name_character};
use crate::budget::Result;
use crate::tree::{Function, Kind, Node};

impl Reader<'_> {
    pub(super) fn statement(&mut self) -> Result<Node> {
        if self.eat(":") {
            self.take_while(is_name_character);
            self.skip_lines();
        }
        let start = self.at;
        let word = self.take_while(|c| c.is_ascii_alphabetic()).to_ascii_lowercase();
        let stands_alone = self.peek().is_some_and(ends_word);
        self.skip_lines();
        self.pay(start)?;
        let next = if stands_alone { self.peek() } else { None };
        let kind = match (word.as_str(), next) {
            ("if", Some('(')) => self.conditional()?,
            ("while", Some('(')) => Kind::repeat(self.enclosed(")")?, self.body()?),
            ("do", Some('{')) => self.do_loop()?,
            ("for", Some('(')) => self.for_loop()?,
            ("foreach", Some('(')) => self.foreach()?,
            ("switch", Some('(' | '-')) => self.switch()?,
            ("try", Some('{')) => self.try_statement()?,
            ("function" | "filter", Some(_)) => self.function()?,
            ("param", Some('(')) => self.parameter_list()?.perhaps().kind,
            ("begin" | "process" | "end" | "clean" | "dynamicparam", Some('{')) => {
                Kind::Sequence(vec![self.body()?])
            }
            ("trap", Some('{' | '[')) => self.headed_body()?.perhaps().kind,
            ("class" | "enum", Some(_)) => {
                // Its members are not commands, and do not run here.
                let problems = self.problems.len();
                self.headed_body()?;
                self.problems.truncate(problems);
                Kind::NOTHING
            }
            ("return" | "throw" | "exit", Some(_)) => return self.jump(start, word.len()),
            _ => {
                self.at = start;
                return self.pipelines();
            }
        };
        Ok(kind.at(self.span(start)))
    }

    /// A keyword that leaves, after the statement that gives its value.
    fn jump(&mut self, start: usize, length: usize) -> Result<Node> {
        self.at = start;
        let words = self.argument(false)?;
        let jump = Kind::command(words).at(self.span(start));
        self.at = start + length;
        self.skip_blanks();
        let value = self.pipelines()?;
        Ok(Kind::Sequence(vec![value, jump]).at(self.span(start)))
    }

    /// The statements between the next `opener` and `closer`.
    fn expected(&mut self, opener: &str, closer: &str) -> Result<Node> {
        self.skip_lines();
        if self.sees(opener) {
            return self.enclosed(closer);
        }
        self.syntax_error(format!("`{opener}` is missing"));
        Ok(Kind::undecided(Vec::new()).at(self.span(self.at)))
    }

    fn body(&mut self) -> Result<Node> {
        self.expected("{", "}")
    }

    /// A body after names or types.
    fn headed_body(&mut self) -> Result<Node> {
        self.skip_to("{;\n");
        self.body()
    }

    fn next_keyword(&mut self, word: &str) -> Result<bool> {
        self.ahead(|reader| reader.keyword(word))
    }

    fn conditional(&mut self) -> Result<Kind> {
        let mut branches = vec![(self.enclosed(")")?, self.body()?)];
        while self.next_keyword("elseif")? {
            branches.push((self.expected("(", ")")?, self.body()?));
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
        let test = self.expected("(", ")")?;
        let nothing = Kind::NOTHING.at(test.span);
        let test = if until { test.inside(Kind::Not) } else { test };
        Ok(Kind::repeat(Node::joined(vec![body, test], Kind::Sequence), nothing))
    }

    fn for_loop(&mut self) -> Result<Kind> {
        let start = self.at;
        let header = self.enclosed(")")?;
        let test = self.since(start).split(';').nth(1).map(str::trim);
        let is_endless =
            test.is_some_and(|test| test.is_empty() || test.eq_ignore_ascii_case("$true"));
        let repetition =
            Kind::repeating(is_endless, self.body()?).at(self.span(start - "for".len()));
        Ok(Kind::Sequence(vec![header, repetition]))
    }

    fn foreach(&mut self) -> Result<Kind> {
        self.bump();
        self.skip_lines();
        let name = self.variable_name().map(|variable| variable.name).unwrap_or_default();
        self.next_keyword("in")?;
        let from = self.at;
        let source = self.budget.nested(|| self.statements(Some(")")))?;
        let items = values_of(source, self.since(from).trim(), self.span(from));
        self.close(")");
        Ok(Kind::For { name, items, body: Box::new(self.body()?) })
    }

    /// A `switch` is a loop over its values, in which each clause may run.
    fn switch(&mut self) -> Result<Kind> {
        self.skip_to("({\n");
        let mut nodes = Vec::new();
        if self.sees("(") {
            nodes.push(self.enclosed(")")?);
        }
        self.skip_lines();
        let start = self.at;
        let mut clauses = Vec::new();
        if self.eat("{") {
            while self.ahead(|reader| !reader.at_end_of_command() || reader.sees(";"))? {
                if !self.eat(";") && !self.eat(",") {
                    let test = self.argument(false)?;
                    let body = self.body()?;
                    clauses.extend([Kind::undecided(test).at(body.span), body.perhaps()]);
                }
            }
            self.skip_lines();
            self.close("}");
        }
        let body = Node::joined(clauses, Kind::Sequence);
        nodes.push(Kind::repeating(false, body).at(self.span(start)));
        Ok(Kind::Sequence(nodes))
    }

    fn try_statement(&mut self) -> Result<Kind> {
        let body = Box::new(self.body()?);
        let mut handlers = Vec::new();
        while self.ahead(|reader| reader.keyword("catch") || reader.eat("catch["))? {
            handlers.push(self.headed_body()?);
        }
        Ok(Kind::Try { body, handlers, finally: self.clause("finally")? })
    }

    fn function(&mut self) -> Result<Kind> {
        let name = self.take_while(|c| !ends_word(c));
        let name = name.rsplit(':').next().unwrap_or(name).to_ascii_lowercase();
        let outer = std::mem::take(&mut self.state.parameters);
        let mut nodes = Vec::new();
        if self.ahead(|reader| reader.sees("("))? {
            nodes.push(self.parameter_list()?.perhaps());
        }
        nodes.push(self.body()?);
        let parameters = std::mem::replace(&mut self.state.parameters, outer);
        let body = Node::joined(nodes, Kind::Sequence);
        Ok(Kind::Function(Function { name, parameters, body }.into()))
    }

    /// Notes the names of the parameters, and returns what their defaults evaluate.
    pub(super) fn parameter_list(&mut self) -> Result<Node> {
        let start = self.at;
        let mut defaults = Vec::new();
        self.bump();
        loop {
            self.skip_lines();
            self.pay(self.at)?;
            if self.sees("[") {
                self.type_name();
            } else if let Some(variable) = self.variable_name() {
                self.state.parameters.push(variable.name);
            } else if self.eat("=") {
                self.skip_lines();
                defaults.extend(self.budget.nested(|| self.expression(false))?);
            } else if !self.eat(",") {
                break;
            }
        }
        self.close(")");
        Ok(Kind::undecided(defaults).at(self.span(start)))
    }
}
