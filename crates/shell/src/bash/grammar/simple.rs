//! Simple commands, assignments and redirections.

use super::tokens::is_word;
use super::{Fault, Grammar, Parsed};
use crate::RedirectMode::{Append, Read, Truncate};
use crate::bash::is_name;
use crate::bash::parameters::leading_name;
use crate::bash::scanner::ends_word;
use crate::tree::{Assignment, Kind, Node, Part, Redirection, Target, Template, Value};

/// The commands whose arguments are assignments.
const DECLARATIONS: [&str; 5] = ["declare", "export", "local", "readonly", "typeset"];
/// The commands that get `name=(...)` as one word.
const EVALUATORS: [&str; 3] = ["alias", "eval", "let"];
/// The first descriptor that bash hands out for `{name}>file`.
const NAMED_DESCRIPTOR: u32 = 10;
/// A `[` that is not closed within so many bytes starts no subscript.
const MAX_SUBSCRIPT: usize = 256;

impl Grammar<'_> {
    pub(super) fn simple(&mut self) -> Parsed<Node> {
        let start = self.start();
        let mut redirections = Vec::new();
        let mut assignments = Vec::new();
        loop {
            if let Some(length) = target_length(self.ahead()) {
                assignments.push(self.assignment(length)?);
            } else if !self.redirection(&mut redirections)? {
                break;
            }
        }
        let is_declaration = DECLARATIONS.contains(&self.peek());
        let is_evaluator = EVALUATORS.contains(&self.peek());
        let mut words = Vec::new();
        let mut arrays = Vec::new();
        loop {
            while self.redirection(&mut redirections)? {}
            if !is_word(self.peek()) {
                break;
            }
            if is_declaration {
                arrays.extend(self.declared(&mut words)?);
            } else if is_evaluator && let Some(length) = self.array_target_length() {
                words.push(self.array_as_word(length)?);
            } else {
                let word = self.take();
                self.push_words(word, &mut words)?;
            }
        }
        if self.at <= start {
            return Err(Fault::Expected("a command"));
        }
        let mut node = self.node(start, Kind::Simple { assignments, words });
        if !arrays.is_empty() {
            arrays.insert(0, node);
            node = self.node(start, Kind::Sequence(arrays));
        }
        Ok(Node { redirections, ..node })
    }

    /// Adds an argument of `export` or its kin to `words`. An array is declared by name, and is
    /// assigned afterwards by the command that is returned.
    fn declared(&mut self, words: &mut Vec<Template>) -> Parsed<Option<Node>> {
        let start = self.start();
        if let Some(length) = self.array_target_length() {
            let array = self.assignment(length)?;
            words.push(self.word(start..start + array.name.len())?);
            return Ok(Some(self.node(start, Kind::assign(array))));
        }
        let assigns = self.peek().contains('=');
        let word = self.take();
        let mut templates = Vec::new();
        self.push_words(word, &mut templates)?;
        words.extend(templates.into_iter().map(|word| if assigns { unsplit(word) } else { word }));
        Ok(None)
    }

    /// The length of the `name=` that is next, if an array follows it.
    fn array_target_length(&self) -> Option<usize> {
        target_length(self.ahead()).filter(|&length| self.ahead()[length..].starts_with('('))
    }

    fn array_as_word(&mut self, length: usize) -> Parsed<Template> {
        let start = self.start();
        let mut check = Self { checks_only: true, ..*self };
        check.assignment(length)?;
        self.at = check.at;
        Ok(self.word(start..self.at)?)
    }

    /// The assignment that is next, whose value starts after `length` bytes.
    fn assignment(&mut self, length: usize) -> Parsed<Assignment> {
        let start = self.start();
        let target = &self.ahead()[..length];
        self.at = start + length;
        let value = if self.rest().starts_with('(') {
            self.array()?
        } else {
            self.at += self.rest().bytes().take_while(|&byte| !ends_word(byte)).count();
            if target.contains('[') {
                Value::Unknown(vec![self.word(start..self.at)?])
            } else {
                Value::Scalar(self.word(start + length..self.at)?)
            }
        };
        let append = target.ends_with("+=");
        Ok(Assignment { append, ..Assignment::new(leading_name(target), value) })
    }

    fn array(&mut self) -> Parsed<Value> {
        self.expect("(")?;
        let mut elements = Vec::new();
        let mut has_keys = false;
        while is_word(self.peek_past_lines()) {
            has_keys |= self.peek().contains("]=");
            let element = self.take();
            self.push_words(element, &mut elements)?;
        }
        self.expect(")")?;
        Ok(if has_keys { Value::Unknown(elements) } else { Value::List(elements) })
    }

    /// Adds the redirection that is next to `all`, if one is.
    pub(super) fn redirection(&mut self, all: &mut Vec<Redirection>) -> Parsed<bool> {
        let given = self.descriptor();
        let operator = self.peek();
        if !operator.contains(['<', '>']) {
            return Ok(false);
        }
        let start = self.take().start;
        let word = self.expect_word()?;
        let heredocs = &self.outline.heredocs;
        let target = match operator {
            _ if self.checks_only => Target::Null,
            _ if let Ok(index) = heredocs.binary_search_by_key(&start, |it| it.operator) => {
                Target::Text(self.reader.heredoc(&heredocs[index])?)
            }
            "<<<" => {
                let mut text = self.word(word)?;
                Part::push_quoted(&mut text.parts, "\n");
                Target::Text(text)
            }
            "<&" | ">&" => Target::Duplicate(self.word(word)?),
            "<" => Target::File(Read, self.word(word)?),
            "<>" | ">>" | "&>>" => Target::File(Append, self.word(word)?),
            _ => Target::File(Truncate, self.word(word)?),
        };
        let usual = u32::from(!operator.starts_with('<'));
        all.push(Redirection { descriptor: given.unwrap_or(usual), target });
        if operator.starts_with('&') {
            all.push(Redirection::STDERR_TO_STDOUT);
        }
        Ok(true)
    }

    /// Moves past a number or a `{name}` that stands right before a redirection.
    fn descriptor(&mut self) -> Option<u32> {
        let word = self.peek();
        if !self.ahead()[word.len()..].starts_with(['<', '>']) {
            return None;
        }
        let descriptor = match word.as_bytes() {
            [b'0'..=b'9', ..] => word.parse().ok()?,
            [b'{', .., b'}'] if is_name(&word[1..word.len() - 1]) => NAMED_DESCRIPTOR,
            _ => return None,
        };
        self.take();
        Some(descriptor)
    }
}

/// The length of the `name=`, `name+=` or `name[subscript]=` that starts `text`.
fn target_length(text: &str) -> Option<usize> {
    let name = leading_name(text);
    if !is_name(name) {
        return None;
    }
    let rest = &text[name.len()..];
    let rest = &rest[subscript_length(rest).unwrap_or(0)..];
    let value = rest.strip_prefix('=').or_else(|| rest.strip_prefix("+="))?;
    Some(text.len() - value.len())
}

fn subscript_length(text: &str) -> Option<usize> {
    let mut depth = 1;
    for (offset, byte) in text.strip_prefix('[')?.bytes().take(MAX_SUBSCRIPT).enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' if depth == 1 => return Some(offset + "[]".len()),
            b']' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// `word` as the value of an assignment, which is neither split nor matched against files.
fn unsplit(word: Template) -> Template {
    let quote = |part| match part {
        Part::Bare(text) => Part::Quoted(text),
        Part::Expansion { expansion, .. } => Part::Expansion { expansion, quoted: true },
        Part::Quoted(_) | Part::Hole(..) => part,
    };
    Template { parts: word.parts.into_iter().map(quote).collect(), span: word.span }
}
