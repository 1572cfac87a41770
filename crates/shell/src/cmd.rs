//! Reads the Windows command interpreter's language into a tree.

use crate::budget::{Budget, Result};
use crate::cursor::{Cursor, repeating};
use crate::powershell::with_wildcards;
use crate::tree::{Assignment, Kind, Node, Part, Select, Source, Template, Value};
use crate::{HoleKind, Problem};

pub(crate) fn read(text: &str, budget: &Budget) -> Result<(Node, Vec<Problem>)> {
    let mut reader = Reader {
        cursor: Cursor::new(text, budget),
        groups: 0,
        set_on_line: Vec::new(),
        loop_variables: Vec::new(),
    };
    let tree = reader.lines()?;
    Ok((tree, reader.cursor.problems))
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    /// How many parentheses are open; only then does `)` end a word.
    groups: usize,
    /// cmd expands a whole line before it runs any of it, so these still have their old values.
    set_on_line: Vec<String>,
    loop_variables: Vec<char>,
}

impl Reader<'_> {
    fn skip_blanks(&mut self) {
        while !self.cursor.take_while(|c| c.is_whitespace() && c != '\n').is_empty()
            || self.continuation()
        {}
    }

    fn continuation(&mut self) -> bool {
        self.cursor.eat("^\n") || self.cursor.eat("^\r\n")
    }

    fn at_end_of_command(&self) -> bool {
        let ends = |c| matches!(c, '\n' | '&' | '|') || (c == ')' && self.groups > 0);
        self.cursor.peek().is_none_or(ends)
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.skip_blanks();
        let after = self.cursor.rest().get(word.len()..).unwrap_or_default();
        after.chars().next().is_none_or(|c| c.is_whitespace() || c == '(') && self.cursor.eat(word)
    }

    /// The lines up to the end of the text or of the group.
    fn lines(&mut self) -> Result<Node> {
        let mut nodes = Vec::new();
        loop {
            self.cursor.take_while(char::is_whitespace);
            if self.cursor.peek().is_none_or(|c| c == ')' && self.groups > 0) {
                return Ok(Node::joined(nodes, Kind::Sequence));
            } else if self.groups == 0 {
                self.set_on_line.clear();
            }
            let start = self.cursor.at;
            nodes.push(self.line()?);
            if self.cursor.at == start {
                self.cursor.reject();
            }
        }
    }

    fn line(&mut self) -> Result<Node> {
        let mut nodes = Vec::new();
        loop {
            let first = self.pipeline()?;
            let mut rest = Vec::new();
            while let Some(link) = self.cursor.link() {
                rest.push((link, self.pipeline()?));
            }
            nodes.push(first.chain(rest));
            if !self.cursor.eat("&") {
                return Ok(Node::joined(nodes, Kind::Sequence));
            }
        }
    }

    fn pipeline(&mut self) -> Result<Node> {
        let mut stages = vec![self.command()?];
        while !self.cursor.sees("||") && self.cursor.eat("|") {
            stages.push(self.command()?);
        }
        Ok(Node::joined(stages, Kind::Pipeline))
    }

    fn command(&mut self) -> Result<Node> {
        self.skip_blanks();
        self.cursor.eat("@");
        self.skip_blanks();
        let start = self.cursor.at;
        self.cursor.pay(start)?;
        let budget = self.cursor.budget;
        let compound = if self.cursor.sees(":") || self.keyword("rem") {
            self.cursor.take_while(|c| c != '\n');
            Some(Kind::NOTHING)
        } else if self.cursor.eat("(") {
            Some(Kind::Sequence(vec![self.in_group(start, Self::lines)?]))
        } else if self.keyword("if") {
            Some(budget.nested(|| self.conditional())?)
        } else if self.keyword("for") {
            Some(budget.nested(|| self.for_loop())?)
        } else {
            self.assignment()?
        };
        let mut words = Vec::new();
        let mut redirections = Vec::new();
        loop {
            self.skip_blanks();
            if let Some(operator) = self.cursor.redirection_operator() {
                let path = if operator.duplicates.is_none() { self.word()? } else { None };
                self.cursor.pay(self.cursor.at)?;
                redirections.extend(operator.redirections(path));
            } else if compound.is_none()
                && let Some(word) = self.word()?
            {
                words.push(word);
            } else {
                let kind = compound.unwrap_or(Kind::command(words));
                return Ok(Node { kind, redirections, span: self.cursor.span(start) });
            }
        }
    }

    /// Reads the inside of the parenthesis that opened at `start`.
    fn in_group<T>(
        &mut self,
        start: usize,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.groups += 1;
        let inside = self.cursor.budget.nested(|| read(self))?;
        self.groups -= 1;
        self.cursor.close(")", start);
        Ok(inside)
    }

    /// `set NAME=value` or `set "NAME=value"`.
    fn assignment(&mut self) -> Result<Option<Kind>> {
        let start = self.cursor.at;
        if self.keyword("set") {
            self.skip_blanks();
            let is_quoted = self.cursor.eat("\"");
            let name =
                self.cursor.take_while(|c| c.is_alphanumeric() || c == '_').to_ascii_uppercase();
            if !name.is_empty() && self.cursor.eat("=") {
                let from = self.cursor.at;
                let mut parts = self.parts(is_quoted, |_| false)?;
                if let Some(Part::Bare(last)) = parts.last_mut() {
                    last.truncate(last.trim_end().len());
                }
                self.set_on_line.push(name.clone());
                let value = Value::Scalar(Template { parts, span: self.cursor.span(from) });
                let assignment = Assignment { export: true, ..Assignment::new(name, value) };
                return Ok(Some(Kind::assign(assignment)));
            }
        }
        self.cursor.at = start;
        Ok(None)
    }

    fn conditional(&mut self) -> Result<Kind> {
        let start = self.cursor.at;
        self.keyword("/i");
        self.keyword("not");
        let is_unary = ["exist", "defined", "errorlevel"].iter().any(|test| self.keyword(test));
        self.word()?;
        // The comparison is one word as in `a==b`, two as in `a== b`, or three.
        if !is_unary && !self.cursor.since(start).contains("==") {
            self.word()?;
        }
        let test = self.cursor.since(start);
        if !is_unary && (test.ends_with("==") || !test.contains("==")) {
            self.word()?;
        }
        let condition = Kind::undecided(Vec::new()).at(self.cursor.span(start));
        let body = self.line()?;
        let otherwise = if self.keyword("else") { Some(Box::new(self.line()?)) } else { None };
        Ok(Kind::If(vec![(condition, body)], otherwise))
    }

    fn for_loop(&mut self) -> Result<Kind> {
        let switches = self.cursor.take_while(|c| !"(\n".contains(c)).to_owned();
        let has = |switch: &str| {
            switches.split_whitespace().any(|word| word.eq_ignore_ascii_case(switch))
        };
        let letter =
            switches.rsplit_once('%').and_then(|(_, name)| name.chars().next()).unwrap_or('%');
        let start = self.cursor.at;
        self.cursor.eat("(");
        let mut items = self
            .in_group(start, |reader| if has("/f") { reader.lines_of() } else { reader.items() })?;
        let step = self.cursor.since(start).split([',', ' ']).filter(|it| !it.is_empty()).nth(1);
        self.keyword("do");
        self.loop_variables.push(letter);
        let body = self.line()?;
        self.loop_variables.pop();
        let name = format!("%{letter}");
        if has("/l") {
            return Ok(repeating(step == Some("0"), body));
        } else if has("/r") {
            items = vec![self.cursor.word(start, Part::Hole(HoleKind::Other, name.clone()))];
        }
        Ok(Kind::For { name, items, body: Box::new(body) })
    }

    fn items(&mut self) -> Result<Vec<Template>> {
        let mut items = Vec::new();
        loop {
            self.cursor.take_while(|c| c.is_whitespace() || ",;".contains(c));
            let Some(item) = self.word_until(|c| c.is_whitespace() || ",;".contains(c))? else {
                return Ok(items);
            };
            items.push(item);
        }
    }

    /// The set of `for /f`: the lines of a quoted command, or of files.
    fn lines_of(&mut self) -> Result<Vec<Template>> {
        self.skip_blanks();
        let start = self.cursor.at;
        let rest = self.cursor.rest();
        let whole = self.cursor.text;
        let quote = self.cursor.peek().filter(|c| "'`".contains(*c));
        let Some(length) = quote.and_then(|quote| rest[1..].find(&format!("{quote})"))) else {
            self.cursor.budget.spend(if quote.is_some() { rest.len() } else { 0 })?;
            let files = self.items()?;
            return Ok(vec![self.cursor.opaque(start, files)]);
        };
        self.cursor.text = &whole[..=start + length];
        self.cursor.at = start + 1;
        let command = self.lines()?;
        self.cursor.text = whole;
        self.cursor.at = start + length + 2;
        let output = Part::expansion(self.cursor.since(start), Source::Output(command), true);
        Ok(vec![self.cursor.word(start, output)])
    }

    fn word(&mut self) -> Result<Option<Template>> {
        self.skip_blanks();
        self.word_until(char::is_whitespace)
    }

    fn word_until(&mut self, ends: fn(char) -> bool) -> Result<Option<Template>> {
        let start = self.cursor.at;
        let parts = with_wildcards(self.parts(false, ends)?);
        Ok((self.cursor.at > start).then(|| Template { parts, span: self.cursor.span(start) }))
    }

    /// The text up to an operator or a character that `ends` it. The line's end closes a quote.
    fn parts(&mut self, mut is_quoted: bool, ends: fn(char) -> bool) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        while let Some(next) = self.cursor.peek().filter(|c| !"\r\n".contains(*c)) {
            let start = self.cursor.at;
            if !is_quoted && (ends(next) || "<>".contains(next) || self.at_end_of_command()) {
                break;
            } else if self.cursor.eat("\"") {
                let is_doubled = is_quoted && self.cursor.eat("\"");
                is_quoted ^= !is_doubled;
                Part::push_quoted(&mut parts, if is_doubled { "\"" } else { "" });
            } else if !is_quoted && self.continuation() {
                // The word goes on on the next line.
            } else if !is_quoted && self.cursor.eat("^") {
                Part::push_quoted(&mut parts, self.cursor.bump());
            } else if let Some(variable) = self.variable()? {
                parts.push(variable);
            } else {
                self.cursor.bump();
                self.cursor.take_while(|c| !ends(c) && !"\"^%!&|<>)\r\n".contains(c));
                let text = self.cursor.since(start);
                if is_quoted {
                    Part::push_quoted(&mut parts, text);
                } else {
                    parts.push(Part::Bare(text.to_owned()));
                }
            }
            self.cursor.pay(start)?;
        }
        Ok(parts)
    }

    /// `%NAME%`, `!NAME!`, a loop's `%i` or a script's `%1`.
    fn variable(&mut self) -> Result<Option<Part>> {
        let start = self.cursor.at;
        let rest = self.cursor.rest();
        let Some(sign) = self.cursor.peek().filter(|c| "%!".contains(*c)) else { return Ok(None) };
        let inside = &rest[1..];
        let end = inside
            .find(|c: char| !c.is_alphanumeric() && !"_:~=,-()".contains(c))
            .unwrap_or(inside.len());
        self.cursor.budget.spend(end + self.set_on_line.len())?;
        if end > 0
            && inside[end..].starts_with(sign)
            && !inside.starts_with(|c: char| c == '~' || c.is_ascii_digit())
        {
            self.cursor.at += end + 2;
            let name = inside[..end].to_ascii_uppercase();
            let spelling = self.cursor.since(start);
            return Ok(Some(if sign == '%' && self.set_on_line.contains(&name) {
                Part::Hole(HoleKind::Variable { name, never_empty: false }, spelling.to_owned())
            } else {
                Part::variable(spelling, &name, Select::Index(0), true)
            }));
        }
        let after = inside.strip_prefix('%').unwrap_or(inside);
        if sign != '%' {
            return Ok(None);
        }
        let modifiers = after
            .strip_prefix('~')
            .map_or(0, |it| it.bytes().take(8).take_while(|b| b"fdpnxs".contains(b)).count() + 1);
        let is_known = |c: &char| c.is_ascii_digit() || self.loop_variables.contains(c);
        let Some((at, letter)) = (0..=modifiers)
            .rev()
            .find_map(|at| Some((at, after[at..].chars().next().filter(is_known)?)))
        else {
            return Ok(None);
        };
        self.cursor.at += rest.len() - after.len() + at + letter.len_utf8();
        let name = if letter.is_ascii_digit() { letter.to_string() } else { format!("%{letter}") };
        let spelling = self.cursor.since(start);
        Ok(Some(if at > 1 {
            Part::opaque(spelling, Vec::new())
        } else {
            Part::variable(spelling, &name, Select::Index(0), true)
        }))
    }
}
