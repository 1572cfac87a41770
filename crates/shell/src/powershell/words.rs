//! Arguments, strings and variables.

use super::expressions::values_of;
use super::{Reader, ends_word, is_double_quote, is_name_character, is_single_quote};
use crate::budget::Result;
use crate::tree::{Kind, Part, Select, Source, Template, parts_of};
use crate::{HoleKind, Problem, ProblemKind};

pub(super) struct Variable {
    /// In upper case for the environment and otherwise in lower case, so the two never meet.
    pub name: String,
    pub is_environment: bool,
}

impl Reader<'_> {
    /// Moves past `$name`, `$scope:name` or `${name}`.
    pub(super) fn variable_name(&mut self) -> Option<Variable> {
        let rest = self.rest().strip_prefix('$')?;
        let name_end = |text: &str| text.find(|c| !is_name_character(c)).unwrap_or(text.len());
        let (name, length) = if let Some(inside) = rest.strip_prefix('{') {
            let end =
                inside.find(['}', '{', '\n']).filter(|&end| inside[end..].starts_with('}'))?;
            (&inside[..end], end + 2)
        } else {
            let end = match name_end(rest) {
                0 if rest.starts_with(['?', '$', '^']) => 1,
                0 => return None,
                end if let Some(length @ 1..) = rest[end..].strip_prefix(':').map(name_end) => {
                    end + 1 + length
                }
                end => end,
            };
            (&rest[..end], end)
        };
        self.at += 1 + length;
        let (scope, name) = name.split_once(':').unwrap_or(("", name));
        let is_environment = scope.eq_ignore_ascii_case("env");
        let name = match name {
            _ if is_environment => name.to_ascii_uppercase(),
            _ if name.eq_ignore_ascii_case("psitem") => "_".to_owned(),
            _ => name.to_ascii_lowercase(),
        };
        Some(Variable { name, is_environment })
    }

    /// One argument of a command; a list in parentheses gives several words.
    pub(super) fn argument(&mut self, starts_job: bool) -> Result<Vec<Template>> {
        let start = self.at;
        if self.sees("@") && self.rest()[1..].starts_with(is_name_character) {
            self.bump();
            let name = self.take_while(is_name_character).to_ascii_lowercase();
            if self.peek().is_none_or(ends_word) {
                self.pay(start)?;
                let splat = self.reference(start, &name, Select::From(0));
                return Ok(vec![self.template(start, vec![splat])]);
            }
            self.at = start;
        }
        let is_variable = self.sees("$") && !self.sees("$(");
        if let Some(values) = self.primary(starts_job)? {
            let end = self.at;
            let values = self.with_members(values, start)?;
            // `$dir\file` is one word, whereas what follows a string or `)` is another.
            if !is_variable || self.at > end || self.peek().is_none_or(ends_word) {
                self.pay(start)?;
                return Ok(values);
            }
            self.at = start;
        }
        let parts = self.bare_word()?;
        Ok(vec![self.template(start, parts)])
    }

    fn bare_word(&mut self) -> Result<Vec<Part>> {
        let word = self.at;
        let mut parts = Vec::new();
        while let Some(next) = self.peek().filter(|&c| !ends_word(c)) {
            let start = self.at;
            if self.sees("`\n") || self.sees("`\r\n") {
                break;
            } else if let Some(string) = self.string()? {
                parts.extend(string);
            } else if !self.interpolation(&mut parts)? {
                self.at += next.len_utf8();
                self.take_while(|c| {
                    !ends_word(c) && !"`$".contains(c) && !is_single_quote(c) && !is_double_quote(c)
                });
                parts.push(Part::Bare(self.since(start).to_owned()));
            }
            self.pay(start)?;
        }
        // `-Name:` takes the value after it into the same word.
        let spelling = self.since(word);
        if spelling.starts_with('-') && spelling.ends_with(':') && self.sees("(") {
            parts.extend(parts_of(self.primary(false)?.unwrap_or_default()));
        }
        Ok(with_home(parts))
    }

    /// A variable, string, group, table or block.
    pub(super) fn primary(&mut self, starts_job: bool) -> Result<Option<Vec<Template>>> {
        let start = self.at;
        let parts = if let Some(parts) = self.string()? {
            with_wildcards(with_home(parts))
        } else if let Some(part) = self.variable(Select::From(0)) {
            vec![part]
        } else if ["(", "$(", "@("].iter().any(|opener| self.sees(opener)) {
            return self.group().map(Some);
        } else if self.sees("@{") {
            self.bump();
            let values = self.budget.nested(|| self.table())?;
            vec![Part::opaque(self.since(start), parts_of(values))]
        } else if self.sees("{") {
            let body = self.enclosed("}")?;
            let body = if starts_job { body.inside(Kind::Background) } else { body };
            vec![self.expansion(start, Source::Block(body))]
        } else {
            return Ok(None);
        };
        self.pay(start)?;
        Ok(Some(vec![self.template(start, parts)]))
    }

    /// `(...)`, `$(...)` or `@(...)`.
    fn group(&mut self) -> Result<Vec<Template>> {
        let start = self.at;
        self.skip_to("(");
        let node = self.enclosed(")")?;
        self.pay(start)?;
        Ok(values_of(node, self.since(start), self.span(start)))
    }

    fn variable(&mut self, select: Select) -> Option<Part> {
        let start = self.at;
        let Variable { name, .. } = self.variable_name()?;
        Some(match name.as_str() {
            "true" | "false" | "null" => Part::Quoted(format!("${name}")),
            _ => self.reference(start, &name, select),
        })
    }

    /// Reads an escape, variable or subexpression inside a word, if one comes next.
    fn interpolation(&mut self, parts: &mut Vec<Part>) -> Result<bool> {
        if self.eat("`") {
            let escaped = self.bump();
            let control = escaped.chars().next().and_then(|letter| "0abefnrtv".find(letter));
            let text = control.map_or(escaped, |at| &"\0\x07\x08\x1b\x0c\n\r\t\x0b"[at..=at]);
            Part::push_quoted(parts, text);
        } else if self.sees("$(") {
            parts.extend(parts_of(self.group()?));
        } else if let Some(part) = self.variable(Select::Joined) {
            parts.push(part);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The string that comes next. One that never ends is reported, and its quote taken as text.
    fn string(&mut self) -> Result<Option<Vec<Part>>> {
        let start = self.at;
        let problems = self.problems.len();
        let (parts, kind) = match self.peek() {
            Some('@') if let Some(quote) = here_string_quote(self.rest()) => {
                (self.here_string(quote)?, ProblemKind::UnterminatedHeredoc)
            }
            Some(c) if is_single_quote(c) => {
                (self.quoted(is_single_quote, false)?, ProblemKind::UnbalancedQuote)
            }
            Some(c) if is_double_quote(c) => {
                (self.quoted(is_double_quote, true)?, ProblemKind::UnbalancedQuote)
            }
            _ => return Ok(None),
        };
        if parts.is_some() {
            return Ok(parts);
        }
        self.pay(start)?;
        self.problems.truncate(problems);
        self.problems.push(Problem { kind, message: "a string is never closed".to_owned() });
        self.at = start + usize::from(kind == ProblemKind::UnterminatedHeredoc);
        Ok(Some(vec![Part::Quoted(self.bump().to_owned())]))
    }

    fn quoted(&mut self, is_quote: fn(char) -> bool, expands: bool) -> Result<Option<Vec<Part>>> {
        let start = self.at;
        let mut parts = vec![Part::Quoted(String::new())];
        if self.state.unclosed.contains(&start) {
            return Ok(None);
        }
        self.bump();
        loop {
            self.string_text(&mut parts, is_quote, expands)?;
            if self.bump().is_empty() {
                self.state.unclosed.insert(start);
                return Ok(None);
            } else if !self.peek().is_some_and(is_quote) {
                return Ok(Some(parts));
            }
            Part::push_quoted(&mut parts, self.bump());
        }
    }

    fn here_string(&mut self, quote: char) -> Result<Option<Vec<Part>>> {
        let rest = self.rest();
        let Some(length) = rest.find(&format!("\n{quote}@")) else {
            self.budget.spend(rest.len())?;
            return Ok(None);
        };
        let end = self.at + length;
        let text_end = end - usize::from(rest[..length].ends_with('\r'));
        let mut parts = vec![Part::Quoted(String::new())];
        self.up_to(text_end, |reader| {
            reader.skip_to("\n");
            reader.bump();
            reader.string_text(&mut parts, |_| false, quote == '"')
        })?;
        self.at = end + "\n'@".len();
        Ok(Some(parts))
    }

    /// Reads the inside of a string up to a quote.
    fn string_text(
        &mut self,
        parts: &mut Vec<Part>,
        is_quote: fn(char) -> bool,
        expands: bool,
    ) -> Result<()> {
        loop {
            let start = self.at;
            let text = self.take_while(|c| !(is_quote(c) || (expands && matches!(c, '`' | '$'))));
            Part::push_quoted(parts, text);
            self.pay(start)?;
            if self.peek().is_none_or(is_quote) {
                return Ok(());
            } else if !self.interpolation(parts)? {
                Part::push_quoted(parts, self.bump());
            }
        }
    }
}

/// The quote of the here-string that starts `text`.
fn here_string_quote(text: &str) -> Option<char> {
    let quote = text[1..].chars().next().filter(|c| matches!(c, '\'' | '"'))?;
    text[2..].trim_start_matches([' ', '\t', '\r']).starts_with('\n').then_some(quote)
}

/// Cmdlets read a leading `~` as the home folder, quoted or not.
fn with_home(mut parts: Vec<Part>) -> Vec<Part> {
    let is_alone = parts.len() == 1;
    if let Some(Part::Bare(text) | Part::Quoted(text)) = parts.first_mut()
        && ((text == "~" && is_alone) || text.starts_with("~/") || text.starts_with("~\\"))
    {
        text.remove(0);
        parts.insert(0, Part::Hole(HoleKind::Home, "~".to_owned()));
    }
    parts
}

/// Cmdlets also expand a quoted `*`, which is taken as one where it starts a path's last part.
pub(crate) fn with_wildcards(mut parts: Vec<Part>) -> Vec<Part> {
    let is_alone = parts.len() == 1;
    if let Some(Part::Quoted(text)) = parts.last_mut()
        && let Some(start) = text.rfind(['/', '\\']).map(|at| at + 1).or(is_alone.then_some(0))
        && text[start..].starts_with('*')
        && !text[start..].contains(char::is_whitespace)
    {
        let rest = text.split_off(start + 1);
        text.pop();
        parts.extend([Part::Hole(HoleKind::Wildcard, "*".to_owned()), Part::Quoted(rest)]);
    }
    parts
}
