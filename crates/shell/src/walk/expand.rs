//! Turns templates into words: substitution, splitting and wildcards.

use std::ops::Range;

use handrail_core::Span;

use super::Walker;
use crate::budget::Result;
use crate::tree::{Expansion, Part, Source, Template};
use crate::{Hole, HoleKind, Output, Word};

/// The words that a template has given so far.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    current: Option<Word>,
    /// Where an unquoted `[` stands in the current word.
    bracket: Option<usize>,
    /// The bytes at which unquoted values split, unless the result is to be one word.
    separators: Option<String>,
    /// `*`, `?` and `[...]` are live.
    wildcards: bool,
}

impl Fields {
    fn word(&mut self) -> &mut Word {
        self.current.get_or_insert_default()
    }

    fn end_word(&mut self) {
        self.done.extend(self.current.take());
        self.bracket = None;
    }

    /// Separates two elements of an array.
    fn next_element(&mut self) {
        if self.separators.is_some() { self.end_word() } else { self.word().text.push(' ') }
    }

    fn push_bare(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let word = self.current.get_or_insert_default();
        let start = word.text.len();
        word.text.push_str(text);
        if !self.wildcards {
            return;
        }
        for (at, byte) in (start..).zip(text.bytes()) {
            let range = match (byte, self.bracket) {
                (b'*' | b'?', _) => at..at + 1,
                (b']', Some(open)) if open + 1 < at => open..at + 1,
                (b'[', None) => {
                    self.bracket = Some(at);
                    continue;
                }
                _ => continue,
            };
            self.bracket = None;
            if word.holes.last().is_none_or(|hole| hole.range.end <= range.start) {
                word.holes.push(Hole { range, kind: HoleKind::Wildcard });
            }
        }
    }

    fn push_unquoted(&mut self, value: &Word) {
        let Some(separators) = self.separators.clone() else {
            return self.push_with(value, Self::push_bare);
        };
        self.push_with(value, |fields, text| {
            for (index, piece) in text.split(|c| separators.contains(c)).enumerate() {
                if index > 0 {
                    fields.end_word();
                }
                fields.push_bare(piece);
            }
        });
    }

    /// Adds the holes of `value` as they are, and has `push_text` add the rest.
    fn push_with(&mut self, value: &Word, push_text: impl Fn(&mut Self, &str)) {
        let mut at = 0;
        for Hole { range: Range { start, end }, kind } in &value.holes {
            push_text(self, &value.text[at..*start]);
            self.word().push(&Word::hole(kind.clone(), &value.text[*start..*end]));
            at = *end;
        }
        push_text(self, &value.text[at..]);
    }
}

impl Walker<'_> {
    /// The arguments that `templates` give.
    pub(super) fn fields(&mut self, templates: &[Template]) -> Result<Vec<Word>> {
        let custom =
            self.scope.get("IFS").and_then(|it| Some(it.elements.first()?.known()?.to_owned()));
        let separators =
            Some(custom.filter(|it| it.len() < 16).unwrap_or_else(|| " \t\n".to_owned()));
        let mut fields = Fields { separators, wildcards: true, ..Fields::default() };
        for template in templates {
            let first = fields.done.len();
            self.expand(&template.parts, &mut fields)?;
            fields.end_word();
            fields.done[first..].iter_mut().for_each(|word| word.span = template.span);
        }
        Ok(fields.done)
    }

    /// The value of `template` as one word, with no wildcards of its own.
    pub(super) fn text(&mut self, template: &Template) -> Result<Word> {
        self.one_word(&template.parts, template.span, false)
    }

    pub(super) fn parts_text(&mut self, parts: &[Part]) -> Result<Word> {
        self.one_word(parts, Span::default(), false)
    }

    /// The target of a redirection.
    pub(super) fn path(&mut self, template: &Template) -> Result<Word> {
        self.one_word(&template.parts, template.span, true)
    }

    fn one_word(&mut self, parts: &[Part], span: Span, wildcards: bool) -> Result<Word> {
        let mut fields = Fields { wildcards, ..Fields::default() };
        self.expand(parts, &mut fields)?;
        Ok(Word { span, ..fields.current.unwrap_or_default() })
    }

    fn expand(&mut self, parts: &[Part], fields: &mut Fields) -> Result<()> {
        for part in parts {
            match part {
                Part::Bare(text) => {
                    self.spend_on(text, true)?;
                    fields.push_bare(text);
                }
                Part::Quoted(text) => {
                    self.spend_on(text, false)?;
                    fields.word().text.push_str(text);
                }
                Part::Hole(kind, spelling) => {
                    self.spend_on(spelling, false)?;
                    fields.word().push(&Word::hole(kind.clone(), spelling));
                }
                Part::Expansion { expansion, quoted: false }
                    if let Source::Parameter(parameter) = &expansion.source
                        && let Some(operand) = self.replacement(parameter) =>
                {
                    self.expand_operand(operand, fields)?;
                }
                Part::Expansion { expansion, quoted } => {
                    for (index, value) in self.values(expansion)?.iter().enumerate() {
                        self.budget.spend(value.weight())?;
                        if index > 0 {
                            fields.next_element();
                        }
                        if *quoted {
                            fields.word().push(value);
                        } else {
                            self.spend_on(&value.text, fields.wildcards)?;
                            fields.push_unquoted(value);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Expands the operand of an unquoted `${...}`, whose own bare text splits too.
    fn expand_operand(&mut self, operand: &Template, fields: &mut Fields) -> Result<()> {
        for part in &operand.parts {
            if let Part::Bare(text) = part {
                self.spend_on(text, true)?;
                fields.push_unquoted(&Word::literal(text));
            } else {
                self.expand(std::slice::from_ref(part), fields)?;
            }
        }
        Ok(())
    }

    /// Pays for `text` before it is copied, and for the words and holes that it may turn into.
    fn spend_on(&self, text: &str, bare: bool) -> Result<()> {
        let pieces =
            if bare { text.bytes().filter(|byte| b"*?] \t\n".contains(byte)).count() } else { 0 };
        self.budget.spend(text.len() + (1 + pieces) * 2 * size_of::<Word>())
    }

    fn values(&mut self, expansion: &Expansion) -> Result<Vec<Word>> {
        let spelling = &expansion.spelling;
        match &expansion.source {
            Source::Parameter(parameter) => return self.parameter(parameter, spelling),
            Source::Output(body) => {
                let start = self.invocations.len();
                let first =
                    self.substitute(body, |streams| streams.set_output(1, Output::Captured))?;
                return Ok(vec![match self.printed(body, start) {
                    Some(text) => text,
                    None => Word::hole(self.output_of(first)?, spelling),
                }]);
            }
            Source::ReadFrom(_) | Source::WriteTo(_) => drop(self.process_substitution(expansion)?),
            Source::Block(body) => self.block(body)?,
            Source::Opaque { inner, assigned } => {
                self.parts_text(inner)?;
                assigned.iter().try_for_each(|name| self.set_to_number(name))?;
            }
        }
        Ok(vec![Word::hole(HoleKind::Other, spelling)])
    }
}
