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
    let mut reader = Reader {
        cursor: Cursor::new(text, budget),
        parameters: Vec::new(),
        unclosed: BTreeSet::new(),
    };
    let tree = reader.statements(None)?;
    Ok((tree, reader.cursor.problems))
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

struct Reader<'a> {
    cursor: Cursor<'a>,
    /// The names in the latest `param(...)`.
    parameters: Vec<String>,
    /// Where strings start that never end, so that each is read only once.
    unclosed: BTreeSet<usize>,
}

impl Reader<'_> {
    /// Moves past blanks, comments and line continuations.
    fn skip_blanks(&mut self) {
        let cursor = &mut self.cursor;
        loop {
            cursor.take_while(|c| c.is_whitespace() && c != '\n');
            if cursor.eat("<#") {
                cursor.at += cursor.rest().find("#>").map_or(cursor.rest().len(), |end| end + 2);
            } else if cursor.eat("#") {
                cursor.take_while(|c| c != '\n');
            } else if !cursor.eat("`\n") && !cursor.eat("`\r\n") {
                return;
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.cursor.eat("\n") {
            self.skip_blanks();
        }
    }

    /// Runs `read` after any line breaks, and stays put if it finds nothing.
    fn ahead(&mut self, read: impl FnOnce(&mut Self) -> bool) -> Result<bool> {
        let start = self.cursor.at;
        self.skip_lines();
        self.cursor.budget.spend(self.cursor.at - start)?;
        let found = read(self);
        if !found {
            self.cursor.at = start;
        }
        Ok(found)
    }

    fn at_end_of_command(&self) -> bool {
        self.cursor.peek().is_none_or(|c| "\n;|&)}".contains(c))
    }

    /// The statements up to `closer`, or to the end of the text.
    fn statements(&mut self, closer: Option<char>) -> Result<Node> {
        let mut nodes = Vec::new();
        loop {
            self.skip_lines();
            let start = self.cursor.at;
            if self.cursor.peek().is_none_or(|next| Some(next) == closer) {
                return Ok(Node::joined(nodes, Kind::Sequence));
            } else if self.cursor.eat(";") {
                continue;
            }
            nodes.push(self.statement()?);
            if self.cursor.at == start {
                self.cursor.reject();
            }
            self.cursor.pay(self.cursor.at)?;
        }
    }

    /// The statements between the opener that comes next and `closer`.
    fn enclosed(&mut self, closer: char) -> Result<Node> {
        let start = self.cursor.at;
        self.cursor.bump();
        let node = self.cursor.budget.nested(|| self.statements(Some(closer)))?;
        self.cursor.close(closer.encode_utf8(&mut [0; 4]), start);
        Ok(node)
    }

    fn chain(&mut self) -> Result<Node> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        while let Some(link) = self.cursor.link() {
            self.skip_lines();
            rest.push((link, self.pipeline()?));
        }
        let chain = first.chain(rest);
        Ok(if self.cursor.eat("&") { chain.inside(Kind::Background) } else { chain })
    }

    fn pipeline(&mut self) -> Result<Node> {
        let mut stages = vec![self.stage()?];
        while self.ahead(|reader| !reader.cursor.sees("||") && reader.cursor.eat("|"))? {
            self.skip_lines();
            stages.push(self.stage()?);
        }
        Ok(Node::joined(stages, Kind::Pipeline))
    }

    fn stage(&mut self) -> Result<Node> {
        let start = self.cursor.at;
        self.cursor.pay(start)?;
        let is_dot_call = self.cursor.rest().strip_prefix('.').is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_whitespace() || "{($'\"".contains(c))
        });
        if is_dot_call || (self.cursor.sees("&") && !self.cursor.sees("&&")) {
            self.cursor.bump();
            self.skip_blanks();
            if self.cursor.sees("{") {
                let body = self.enclosed('}')?;
                let (arguments, redirections) = self.arguments()?;
                let kind = Kind::Sequence(vec![Kind::undecided(arguments).at(body.span), body]);
                return Ok(Node { kind, redirections, span: self.cursor.span(start) });
            }
        } else if self.starts_expression() {
            return self.expression_statement();
        }
        let (words, redirections) = self.arguments()?;
        Ok(Node { kind: Kind::command(words), redirections, span: self.cursor.span(start) })
    }

    /// The words and redirections up to the end of a command.
    fn arguments(&mut self) -> Result<(Vec<Template>, Vec<Redirection>)> {
        let jobs = ["Start-Job ", "Start-ThreadJob ", "sajb ", "Start-Job{"];
        let starts_job = jobs.iter().any(|name| self.cursor.sees(name));
        let mut words = Vec::new();
        let mut redirections = Vec::new();
        loop {
            self.skip_blanks();
            if self.at_end_of_command() {
                return Ok((words, redirections));
            } else if self.cursor.eat(",") {
                self.skip_lines();
            } else if self.cursor.eat("--%") {
                self.verbatim(&mut words)?;
            } else if let Some(operator) = self.cursor.redirection_operator() {
                self.skip_blanks();
                let has_path = operator.duplicates.is_none()
                    && !self.at_end_of_command()
                    && !self.keyword("$null");
                let path = if has_path { self.argument(false)?.pop() } else { None };
                self.cursor.pay(self.cursor.at)?;
                redirections.extend(operator.redirections(path));
            } else {
                words.extend(self.argument(starts_job)?);
            }
        }
    }

    /// The words after `--%`, in which only double quotes mean anything.
    fn verbatim(&mut self, words: &mut Vec<Template>) -> Result<()> {
        let cursor = &mut self.cursor;
        loop {
            cursor.take_while(|c| c.is_whitespace() && c != '\n');
            let start = cursor.at;
            let is_plain = |c: char| !c.is_whitespace() && !"|\"".contains(c);
            cursor.take_while(is_plain);
            while cursor.eat("\"") {
                cursor.take_while(|c| !"\"\n".contains(c));
                cursor.eat("\"");
                cursor.take_while(is_plain);
            }
            if cursor.at == start {
                return Ok(());
            }
            cursor.pay(start)?;
            words.push(cursor.word(start, Part::Bare(cursor.since(start).replace('"', ""))));
        }
    }

    /// Moves past `word`, if it comes next and stands alone.
    fn keyword(&mut self, word: &str) -> bool {
        self.cursor.sees(word)
            && self.cursor.rest()[word.len()..].chars().next().is_none_or(ends_word)
            && self.cursor.eat(word)
    }
}
