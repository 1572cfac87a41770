//! What the readers of PowerShell and cmd share: a position in a text, and the syntax that both have.

use handrail_core::Span;

use crate::budget::{Budget, Result};
use crate::tree::{Link, Node, Part, Redirection, Select, Source, Target, Template, parts_of};
use crate::{Problem, ProblemKind, RedirectMode};

/// The budget that a token takes, with its share of the tree.
const TOKEN_COST: usize = 256;

/// Each dialect adds its grammar as methods, and keeps what else it must remember in `state`.
pub(crate) struct Cursor<'a, State> {
    pub text: &'a str,
    pub at: usize,
    pub budget: &'a Budget,
    pub problems: Vec<Problem>,
    pub state: State,
}

impl<'a, State: Default> Cursor<'a, State> {
    pub fn new(text: &'a str, budget: &'a Budget) -> Self {
        let at = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text, at, budget, problems: Vec::new(), state: State::default() }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
    }

    /// Moves past `text`, if it comes next in either case.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.sees(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    /// Moves past one character.
    pub fn bump(&mut self) -> &'a str {
        let start = self.at;
        self.at += self.peek().map_or(0, char::len_utf8);
        self.since(start)
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let start = self.at;
        let rest = self.rest();
        self.at += rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.since(start)
    }

    /// Moves past white space within the line.
    pub fn skip_spaces(&mut self) {
        self.take_while(|c| c.is_whitespace() && c != '\n');
    }

    /// Moves up to the first of the characters in `stops`.
    pub fn skip_to(&mut self, stops: &str) {
        self.take_while(|c| !stops.contains(c));
    }

    /// Runs `read` as if the text stopped at `end`.
    pub fn up_to<T>(&mut self, end: usize, read: impl FnOnce(&mut Self) -> T) -> T {
        let whole = self.text;
        self.text = &whole[..end];
        let result = read(self);
        self.text = whole;
        result
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    /// The span from `start` to here, less any blanks at its end.
    pub fn span(&self, start: usize) -> Span {
        Span { start, end: start + self.since(start).trim_end().len() }
    }

    /// The word from `start` to here, made of `parts`.
    pub fn template(&self, start: usize, parts: Vec<Part>) -> Template {
        Template { parts, span: self.span(start) }
    }

    /// The word from `start` to here, whose value is not followed and comes from `inner`.
    pub fn opaque(&self, start: usize, inner: Vec<Template>) -> Template {
        self.template(start, vec![Part::opaque(self.since(start), parts_of(inner))])
    }

    /// The expansion that is spelled from `start` to here. Neither shell splits its value.
    pub fn expansion(&self, start: usize, source: Source) -> Part {
        Part::expansion(self.since(start), source, true)
    }

    /// The same for a variable.
    pub fn reference(&self, start: usize, name: &str, select: Select) -> Part {
        Part::variable(self.since(start), name, select, true)
    }

    /// Pays for a token that was read from `start` on.
    pub fn pay(&self, start: usize) -> Result<()> {
        self.budget.spend(TOKEN_COST + (self.at - start) * 2)
    }

    pub fn syntax_error(&mut self, message: String) {
        self.problems.push(Problem { kind: ProblemKind::Syntax, message });
    }

    /// Moves past `closer`, which should come next.
    pub fn close(&mut self, closer: &str) {
        if !self.eat(closer) {
            self.syntax_error(format!("a closing `{closer}` is missing"));
        }
    }

    /// Moves past a character that cannot start a command.
    pub fn reject(&mut self) {
        let character = self.bump();
        self.syntax_error(format!("`{character}` is not expected here"));
    }

    /// `first`, with what `&&` and `||` join to it. `read` reads the command after each of them.
    pub fn chain(&mut self, first: Node, read: fn(&mut Self) -> Result<Node>) -> Result<Node> {
        let mut rest = Vec::new();
        while self.sees("&&") || self.sees("||") {
            let link = if self.sees("&&") { Link::And } else { Link::Or };
            self.at += 2;
            rest.push((link, read(self)?));
        }
        Ok(first.chain(rest))
    }

    /// Moves past the `|` of a pipeline, if one comes next.
    pub fn pipe(&mut self) -> bool {
        !self.sees("||") && self.eat("|")
    }

    /// Adds the redirection that comes next to `all`, and tells whether there was one.
    /// `read_path` reads its file, or finds that it leads nowhere.
    pub fn redirection(
        &mut self,
        all: &mut Vec<Redirection>,
        read_path: fn(&mut Self) -> Result<Option<Template>>,
    ) -> Result<bool> {
        // PowerShell's `*>` takes every stream.
        let takes_all = self.sees("*>");
        let (descriptor, length) = match self.rest().as_bytes() {
            [digit @ b'0'..=b'9', b'>' | b'<', ..] => (u32::from(digit - b'0'), 1),
            [b'*', b'>', ..] => (1, 1),
            [b'>', ..] => (1, 0),
            [b'<', ..] => (0, 0),
            _ => return Ok(false),
        };
        self.at += length;
        let mode = match self.bump() {
            "<" => RedirectMode::Read,
            _ if self.eat(">") => RedirectMode::Append,
            _ => RedirectMode::Truncate,
        };
        let target = if let [b'&', digit @ b'0'..=b'9', ..] = self.rest().as_bytes() {
            self.at += 2;
            Target::Descriptor(u32::from(digit - b'0'))
        } else {
            read_path(self)?.map_or(Target::Null, |path| Target::File(mode, path))
        };
        self.pay(self.at)?;
        all.push(Redirection { descriptor, target });
        all.extend(takes_all.then_some(Redirection::STDERR_TO_STDOUT));
        Ok(true)
    }
}
