//! Reads PowerShell into a tree.

mod expressions;
mod statements;
mod words;

use std::collections::BTreeSet;

use crate::Problem;
use crate::budget::{Budget, Result};
use crate::cursor::Cursor;
use crate::tree::{Kind, Node, Part, Redirection, Template};

pub(crate) use self::words::with_wildcards;

pub(crate) fn read(text: &str, budget: &Budget) -> Result<(Node, Vec<Problem>)> {
    let mut reader = Reader::new(text, budget);
    let tree = reader.statements(None)?;
    Ok((tree, reader.problems))
}

pub(crate) fn is_single_quote(c: char) -> bool {
    matches!(c, '\'' | '\u{2018}'..='\u{201b}')
}

fn is_double_quote(c: char) -> bool {
    matches!(c, '"' | '\u{201c}'..='\u{201e}')
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `c` ends a bare word.
fn ends_word(c: char) -> bool {
    c.is_whitespace() || ";|&(){},".contains(c)
}

type Reader<'a> = Cursor<'a, State>;

#[derive(Default)]
struct State {
    /// The names in the latest `param(...)`.
    parameters: Vec<String>,
    /// Where strings start that never end, so that each is read only once.
    unclosed: BTreeSet<usize>,
}

impl Reader<'_> {
    /// Moves past blanks, comments and line continuations.
    fn skip_blanks(&mut self) {
        loop {
            self.skip_spaces();
            if self.eat("<#") {
                self.at += self.rest().find("#>").map_or(self.rest().len(), |end| end + 2);
            } else if self.eat("#") {
                self.skip_to("\n");
            } else if !self.eat("`\n") && !self.eat("`\r\n") {
                return;
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.skip_blanks();
        }
    }

    /// Runs `read` after any line breaks, and stays put if it finds nothing.
    fn ahead(&mut self, read: impl FnOnce(&mut Self) -> bool) -> Result<bool> {
        let start = self.at;
        self.skip_lines();
        self.budget.spend(self.at - start)?;
        let found = read(self);
        if !found {
            self.at = start;
        }
        Ok(found)
    }

    fn at_end_of_command(&self) -> bool {
        self.peek().is_none_or(|c| "\n;|&)}".contains(c))
    }

    /// The statements up to `closer`, or to the end of the text.
    fn statements(&mut self, closer: Option<&str>) -> Result<Node> {
        let mut nodes = Vec::new();
        loop {
            self.skip_lines();
            let start = self.at;
            if self.peek().is_none() || closer.is_some_and(|closer| self.sees(closer)) {
                return Ok(Node::joined(nodes, Kind::Sequence));
            } else if self.eat(";") {
                continue;
            }
            nodes.push(self.statement()?);
            if self.at == start {
                self.reject();
            }
            self.pay(self.at)?;
        }
    }

    /// The statements between the opener that comes next and `closer`.
    fn enclosed(&mut self, closer: &str) -> Result<Node> {
        self.bump();
        let node = self.budget.nested(|| self.statements(Some(closer)))?;
        self.close(closer);
        Ok(node)
    }

    /// Pipelines joined by `&&` and `||`, with any `&` after them.
    fn pipelines(&mut self) -> Result<Node> {
        let first = self.pipeline()?;
        let chain = self.chain(first, |reader| {
            reader.skip_lines();
            reader.pipeline()
        })?;
        Ok(if self.eat("&") { chain.inside(Kind::Background) } else { chain })
    }

    fn pipeline(&mut self) -> Result<Node> {
        let mut stages = vec![self.stage()?];
        while self.ahead(Self::pipe)? {
            self.skip_lines();
            stages.push(self.stage()?);
        }
        Ok(Node::joined(stages, Kind::Pipeline))
    }

    fn stage(&mut self) -> Result<Node> {
        let start = self.at;
        self.pay(start)?;
        let is_dot_call = self.rest().strip_prefix('.').is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_whitespace() || "{($'\"".contains(c))
        });
        if is_dot_call || (self.sees("&") && !self.sees("&&")) {
            self.bump();
            self.skip_blanks();
            if self.sees("{") {
                let body = self.enclosed("}")?;
                let (arguments, redirections) = self.arguments()?;
                let kind = Kind::Sequence(vec![Kind::undecided(arguments).at(body.span), body]);
                return Ok(Node { kind, redirections, span: self.span(start) });
            }
        } else if self.starts_expression() {
            return self.expression_statement();
        }
        let (words, redirections) = self.arguments()?;
        Ok(Node { kind: Kind::command(words), redirections, span: self.span(start) })
    }

    /// The words and redirections up to the end of a command.
    fn arguments(&mut self) -> Result<(Vec<Template>, Vec<Redirection>)> {
        let jobs = ["Start-Job ", "Start-ThreadJob ", "sajb ", "Start-Job{"];
        let starts_job = jobs.iter().any(|name| self.sees(name));
        let mut words = Vec::new();
        let mut redirections = Vec::new();
        loop {
            self.skip_blanks();
            if self.at_end_of_command() {
                return Ok((words, redirections));
            } else if self.eat(",") {
                self.skip_lines();
            } else if self.eat("--%") {
                self.verbatim(&mut words)?;
            } else if !self.redirection(&mut redirections, Self::path)? {
                words.extend(self.argument(starts_job)?);
            }
        }
    }

    /// The file that a redirection names, if any.
    fn path(&mut self) -> Result<Option<Template>> {
        self.skip_blanks();
        if self.at_end_of_command() || self.keyword("$null") {
            return Ok(None);
        }
        Ok(self.argument(false)?.pop())
    }

    /// The words after `--%`, in which only double quotes mean anything.
    fn verbatim(&mut self, words: &mut Vec<Template>) -> Result<()> {
        loop {
            self.skip_spaces();
            let start = self.at;
            let is_plain = |c: char| !c.is_whitespace() && !"|\"".contains(c);
            self.take_while(is_plain);
            while self.eat("\"") {
                self.skip_to("\"\n");
                self.eat("\"");
                self.take_while(is_plain);
            }
            if self.at == start {
                return Ok(());
            }
            self.pay(start)?;
            words.push(self.template(start, vec![Part::Bare(self.since(start).replace('"', ""))]));
        }
    }

    /// Moves past `word`, if it comes next and stands alone.
    fn keyword(&mut self, word: &str) -> bool {
        self.sees(word)
            && self.rest()[word.len()..].chars().next().is_none_or(ends_word)
            && self.eat(word)
    }
}
