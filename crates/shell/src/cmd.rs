//! Reads the Windows command interpreter's language into a tree.

use crate::budget::{Budget, Result};
use crate::cursor::Cursor;
use crate::powershell::with_wildcards;
use crate::tree::{Assignment, Kind, Node, Part, Select, Source, Template, Value};
use crate::{HoleKind, Problem};

pub(crate) fn read(text: &str, budget: &Budget) -> Result<(Node, Vec<Problem>)> {
    let mut reader = Reader::new(text, budget);
    let tree = reader.lines()?;
    Ok((tree, reader.problems))
}

type Reader<'a> = Cursor<'a, State>;

#[derive(Default)]
struct State {
    /// How many parentheses are open; only then does `)` end a word.
    groups: usize,
    /// cmd expands a whole line before it runs any of it, so these still have their old values.
    set_on_line: Vec<String>,
    loop_variables: Vec<char>,
}

impl Reader<'_> {
    fn skip_blanks(&mut self) {
        self.skip_spaces();
        while self.continuation() {
            self.skip_spaces();
        }
    }

    fn continuation(&mut self) -> bool {
        self.eat("^\n") || self.eat("^\r\n")
    }

    fn at_end_of_command(&self) -> bool {
        let ends = |c| matches!(c, '\n' | '&' | '|') || (c == ')' && self.state.groups > 0);
        self.peek().is_none_or(ends)
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.skip_blanks();
        let after = self.rest().get(word.len()..).unwrap_or_default();
        after.chars().next().is_none_or(|c| c.is_whitespace() || c == '(') && self.eat(word)
    }

    /// The lines up to the end of the text or of the group.
    fn lines(&mut self) -> Result<Node> {
        let mut nodes = Vec::new();
        loop {
            self.take_while(char::is_whitespace);
            if self.peek().is_none_or(|c| c == ')' && self.state.groups > 0) {
                return Ok(Node::joined(nodes, Kind::Sequence));
            } else if self.state.groups == 0 {
                self.state.set_on_line.clear();
            }
            let start = self.at;
            nodes.push(self.line()?);
            if self.at == start {
                self.reject();
            }
        }
    }

    fn line(&mut self) -> Result<Node> {
        let mut nodes = Vec::new();
        loop {
            let first = self.pipeline()?;
            nodes.push(self.chain(first, Self::pipeline)?);
            if !self.eat("&") {
                return Ok(Node::joined(nodes, Kind::Sequence));
            }
        }
    }

    fn pipeline(&mut self) -> Result<Node> {
        let mut stages = vec![self.command()?];
        while self.pipe() {
            stages.push(self.command()?);
        }
        Ok(Node::joined(stages, Kind::Pipeline))
    }

    fn command(&mut self) -> Result<Node> {
        self.skip_blanks();
        self.eat("@");
        self.skip_blanks();
        let start = self.at;
        self.pay(start)?;

        let compound = if self.sees(":") || self.keyword("rem") {
            self.skip_to("\n");
            Some(Kind::NOTHING)
        } else if self.eat("(") {
            Some(Kind::Sequence(vec![self.in_group(Self::lines)?]))
        } else if self.keyword("if") {
            Some(self.budget.nested(|| self.conditional())?)
        } else if self.keyword("for") {
            Some(self.budget.nested(|| self.for_loop())?)
        } else {
            self.assignment()?
        };
        let mut words = Vec::new();
        let mut redirections = Vec::new();
        loop {
            self.skip_blanks();
            if self.redirection(&mut redirections, Self::word)? {
                continue;
            }
            if compound.is_none()
                && let Some(word) = self.word()?
            {
                words.push(word);
            } else {
                let kind = compound.unwrap_or(Kind::command(words));
                return Ok(Node { kind, redirections, span: self.span(start) });
            }
        }
    }

    /// Reads the inside of the parenthesis that has just opened.
    fn in_group<T>(&mut self, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.state.groups += 1;
        let inside = self.budget.nested(|| read(self))?;
        self.state.groups -= 1;
        self.close(")");
        Ok(inside)
    }

    /// `set NAME=value` or `set "NAME=value"`.
    fn assignment(&mut self) -> Result<Option<Kind>> {
        let start = self.at;
        if self.keyword("set") {
            self.skip_blanks();
            let is_quoted = self.eat("\"");
            let name = self.take_while(|c| c.is_alphanumeric() || c == '_').to_ascii_uppercase();
            if !name.is_empty() && self.eat("=") {
                let from = self.at;
                let mut parts = self.parts(is_quoted, |_| false)?;
                if let Some(Part::Bare(last)) = parts.last_mut() {
                    last.truncate(last.trim_end().len());
                }
                self.state.set_on_line.push(name.clone());
                let value = Value::Scalar(self.template(from, parts));
                let assignment = Assignment { export: true, ..Assignment::new(name, value) };
                return Ok(Some(Kind::assign(assignment)));
            }
        }
        self.at = start;
        Ok(None)
    }

    fn conditional(&mut self) -> Result<Kind> {
        let start = self.at;
        self.keyword("/i");
        self.keyword("not");
        let is_unary = ["exist", "defined", "errorlevel"].iter().any(|test| self.keyword(test));
        self.word()?;
        // The comparison is one word as in `a==b`, two as in `a== b`, or three.
        if !is_unary && !self.since(start).contains("==") {
            self.word()?;
        }
        let test = self.since(start);
        if !is_unary && (test.ends_with("==") || !test.contains("==")) {
            self.word()?;
        }
        let condition = Kind::undecided(Vec::new()).at(self.span(start));
        let body = self.line()?;
        let otherwise = if self.keyword("else") { Some(Box::new(self.line()?)) } else { None };
        Ok(Kind::If(vec![(condition, body)], otherwise))
    }

    fn for_loop(&mut self) -> Result<Kind> {
        let switches = self.take_while(|c| !"(\n".contains(c));
        let has = |switch: &str| {
            switches.split_whitespace().any(|word| word.eq_ignore_ascii_case(switch))
        };
        let letter =
            switches.rsplit_once('%').and_then(|(_, name)| name.chars().next()).unwrap_or('%');
        let start = self.at;
        self.eat("(");
        let mut items = self.in_group(if has("/f") { Self::lines_of } else { Self::items })?;
        let step = self.since(start).split([',', ' ']).filter(|it| !it.is_empty()).nth(1);
        self.keyword("do");
        self.state.loop_variables.push(letter);
        let body = self.line()?;
        self.state.loop_variables.pop();
        let name = format!("%{letter}");
        if has("/l") {
            return Ok(Kind::repeating(step == Some("0"), body));
        } else if has("/r") {
            items = vec![self.template(start, vec![Part::Hole(HoleKind::Other, name.clone())])];
        }
        Ok(Kind::For { name, items, body: Box::new(body) })
    }

    fn items(&mut self) -> Result<Vec<Template>> {
        let is_separator = |c: char| c.is_whitespace() || ",;".contains(c);
        let mut items = Vec::new();
        loop {
            self.take_while(is_separator);
            let Some(item) = self.word_until(is_separator)? else { return Ok(items) };
            items.push(item);
        }
    }

    /// The set of `for /f`: the lines of a quoted command, or of files.
    fn lines_of(&mut self) -> Result<Vec<Template>> {
        self.skip_blanks();
        let start = self.at;
        let rest = self.rest();

        let quote = self.peek().filter(|c| "'`".contains(*c));
        let Some(length) = quote.and_then(|quote| rest[1..].find(&format!("{quote})"))) else {
            self.budget.spend(if quote.is_some() { rest.len() } else { 0 })?;
            let files = self.items()?;
            return Ok(vec![self.opaque(start, files)]);
        };
        self.bump();
        let command = self.up_to(start + 1 + length, Self::lines)?;
        self.at = start + length + 2;
        Ok(vec![self.template(start, vec![self.expansion(start, Source::Output(command))])])
    }

    fn word(&mut self) -> Result<Option<Template>> {
        self.skip_blanks();
        self.word_until(char::is_whitespace)
    }

    fn word_until(&mut self, ends: fn(char) -> bool) -> Result<Option<Template>> {
        let start = self.at;
        let parts = with_wildcards(self.parts(false, ends)?);
        Ok((self.at > start).then(|| self.template(start, parts)))
    }

    /// The text up to an operator or a character that `ends` it. The line's end closes a quote.
    fn parts(&mut self, mut is_quoted: bool, ends: fn(char) -> bool) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        while let Some(next) = self.peek().filter(|c| !"\r\n".contains(*c)) {
            let start = self.at;
            if !is_quoted && (ends(next) || "<>".contains(next) || self.at_end_of_command()) {
                break;
            } else if self.eat("\"") {
                let is_doubled = is_quoted && self.eat("\"");
                is_quoted ^= !is_doubled;
                Part::push_quoted(&mut parts, if is_doubled { "\"" } else { "" });
            } else if !is_quoted && self.continuation() {
                // The word goes on on the next line.
            } else if !is_quoted && self.eat("^") {
                Part::push_quoted(&mut parts, self.bump());
            } else if let Some(variable) = self.variable()? {
                parts.push(variable);
            } else {
                self.bump();
                self.take_while(|c| !ends(c) && !"\"^%!&|<>)\r\n".contains(c));
                let text = self.since(start);
                if is_quoted {
                    Part::push_quoted(&mut parts, text);
                } else {
                    parts.push(Part::Bare(text.to_owned()));
                }
            }
            self.pay(start)?;
        }
        Ok(parts)
    }

    /// `%NAME%`, `!NAME!`, a loop's `%i` or a script's `%1`.
    fn variable(&mut self) -> Result<Option<Part>> {
        let start = self.at;
        let Some(sign @ ('%' | '!')) = self.peek() else { return Ok(None) };
        self.bump();
        let name = self.take_while(|c| c.is_alphanumeric() || "_:~=,-()".contains(c));
        self.budget.spend(name.len() + self.state.set_on_line.len())?;
        let is_name = name.starts_with(|c: char| c != '~' && !c.is_ascii_digit());
        if !is_name || self.peek() != Some(sign) {
            self.at = start;
            return Ok(self.letter_variable());
        }
        self.bump();
        let name = name.to_ascii_uppercase();
        Ok(Some(if sign == '%' && self.state.set_on_line.contains(&name) {
            let kind = HoleKind::Variable { name, never_empty: false, default: None };
            Part::Hole(kind, self.since(start).to_owned())
        } else {
            self.reference(start, &name, Select::Index(0))
        }))
    }

    /// `%i`, `%%i` or `%1`, maybe with modifiers as in `%~dp0`.
    fn letter_variable(&mut self) -> Option<Part> {
        let start = self.at;
        let after = self.rest().strip_prefix("%%").or(self.rest().strip_prefix('%'))?;
        let modifiers = after
            .strip_prefix('~')
            .map_or(0, |it| it.bytes().take(8).take_while(|b| b"fdpnxs".contains(b)).count() + 1);
        // A loop's letter can be one of the modifiers too, and the last that fits is meant.
        let is_known = |c: &char| c.is_ascii_digit() || self.state.loop_variables.contains(c);
        let letter_at = |at: usize| Some((at, after[at..].chars().next().filter(is_known)?));
        let (at, letter) = (0..=modifiers).rev().find_map(letter_at)?;
        self.at = self.text.len() - after.len() + at + letter.len_utf8();
        if at > 1 {
            return Some(Part::opaque(self.since(start), Vec::new()));
        }
        let name = if letter.is_ascii_digit() { letter.to_string() } else { format!("%{letter}") };
        Some(self.reference(start, &name, Select::Index(0)))
    }
}
