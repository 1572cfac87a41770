//! Simple commands, assignments and redirections.

use shuck_ast::{
    self as ast, ArrayElem, AssignmentValue, BuiltinCommand, DeclClause, DeclOperand, RedirectKind,
    SimpleCommand,
};

use super::Grammar;
use crate::RedirectMode;
use crate::bash::parameters::leading_name;
use crate::budget::Result;
use crate::tree::{Assignment, Kind, Part, Redirection, Target, Template, Value};

/// The first descriptor that bash hands out for `{name}>file`.
const NAMED_DESCRIPTOR: u32 = 10;

impl Grammar<'_> {
    pub(super) fn words<'w>(
        &self,
        words: impl IntoIterator<Item = &'w ast::Word>,
    ) -> Result<Vec<Template>> {
        let mut templates = Vec::new();
        let ranges = words.into_iter().map(|word| self.range(word.span));
        for range in ranges.filter(|range| !range.is_empty()) {
            templates.extend(self.reader.words(range)?);
        }
        Ok(templates)
    }

    pub(super) fn simple(&self, command: &SimpleCommand) -> Result<Kind> {
        let assignments = self.assignments(&command.assignments)?;
        let words = self.words([&command.name].into_iter().chain(&command.args))?;
        Ok(Kind::Simple { assignments, words })
    }

    pub(super) fn jump(&self, command: &BuiltinCommand) -> Result<Kind> {
        let (name, first, rest, assignments, span) = match command {
            BuiltinCommand::Break(it) => {
                ("break", &it.depth, &it.extra_args, &it.assignments, it.span)
            }
            BuiltinCommand::Continue(it) => {
                ("continue", &it.depth, &it.extra_args, &it.assignments, it.span)
            }
            BuiltinCommand::Return(it) => {
                ("return", &it.code, &it.extra_args, &it.assignments, it.span)
            }
            BuiltinCommand::Exit(it) => {
                ("exit", &it.code, &it.extra_args, &it.assignments, it.span)
            }
        };
        let mut words = vec![Template::quoted(name, self.span(span))];
        words.extend(self.words(first.iter().chain(rest))?);
        Ok(Kind::Simple { assignments: self.assignments(assignments)?, words })
    }

    /// `export` and its kin. An array in it is declared by name, and assigned afterwards.
    pub(super) fn declaration(&self, command: &DeclClause) -> Result<Kind> {
        let mut words = vec![self.word(command.variant_span)?];
        let mut arrays = Vec::new();
        for operand in &command.operands {
            match operand {
                DeclOperand::Flag(word) | DeclOperand::Dynamic(word) => {
                    let mut templates = self.words([word])?;
                    if self.outline.text[self.range(word.span)].contains('=') {
                        templates = templates.into_iter().map(unsplit).collect();
                    }
                    words.extend(templates);
                }
                DeclOperand::Name(name) => words.push(self.word(name.span)?),
                DeclOperand::Assignment(it) if matches!(it.value, AssignmentValue::Compound(_)) => {
                    words.push(self.word(it.target.name_span)?);
                    arrays.push(Kind::assign(self.assignment(it)?).at(self.span(it.span)));
                }
                DeclOperand::Assignment(it) => words.push(unsplit(self.word(it.span)?)),
            }
        }
        let simple = Kind::Simple { assignments: self.assignments(&command.assignments)?, words };
        if arrays.is_empty() {
            return Ok(simple);
        }
        arrays.insert(0, simple.at(self.span(command.span)));
        Ok(Kind::Sequence(arrays))
    }

    fn assignments(&self, assignments: &[ast::Assignment]) -> Result<Vec<Assignment>> {
        assignments.iter().map(|assignment| self.assignment(assignment)).collect()
    }

    fn assignment(&self, assignment: &ast::Assignment) -> Result<Assignment> {
        let range = self.range(assignment.span);
        let name = leading_name(&self.reader.text[range.clone()]);
        let after_name = range.start + name.len();
        let is_element = self.reader.text[after_name..range.end].starts_with('[');
        let value = match &assignment.value {
            AssignmentValue::Compound(array) if !is_element => {
                let is_plain = |element: &ArrayElem| matches!(element, ArrayElem::Sequential(_));
                if array.elements.iter().all(is_plain) {
                    Value::List(self.words(array.elements.iter().map(|it| &it.value().word))?)
                } else {
                    Value::Unknown(vec![self.word(array.span)?])
                }
            }
            AssignmentValue::Scalar(_) if !is_element => {
                let start = after_name + 1 + usize::from(assignment.append);
                let start = self.reader.text.ceil_char_boundary(start).min(range.end);
                Value::Scalar(self.reader.word(start..range.end)?)
            }
            _ => Value::Unknown(vec![self.reader.word(range)?]),
        };
        Ok(Assignment { append: assignment.append, ..Assignment::new(name, value) })
    }

    pub(super) fn redirection(
        &self,
        redirect: &ast::Redirect,
        all: &mut Vec<Redirection>,
    ) -> Result<()> {
        let Some(word) = redirect.word_target() else { return Ok(()) };
        let range = self.range(word.span);
        let heredocs = &self.outline.heredocs;
        let heredoc = heredocs.binary_search_by_key(&range.start, |it| it.operator + 1);
        let file = |mode| self.reader.word(range.clone()).map(|path| Target::File(mode, path));
        let (usual, target) = match redirect.kind {
            _ if let Ok(index) = heredoc => {
                (0, Target::Text(self.reader.heredoc(&heredocs[index])?))
            }
            RedirectKind::HereString | RedirectKind::HereDoc | RedirectKind::HereDocStrip => {
                let mut text = self.reader.word(range)?;
                Part::push_quoted(&mut text.parts, "\n");
                (0, Target::Text(text))
            }
            RedirectKind::Input => (0, file(RedirectMode::Read)?),
            RedirectKind::ReadWrite => (0, file(RedirectMode::Append)?),
            RedirectKind::Append => (1, file(RedirectMode::Append)?),
            RedirectKind::Output | RedirectKind::Clobber | RedirectKind::OutputBoth => {
                (1, file(RedirectMode::Truncate)?)
            }
            RedirectKind::DupInput => (0, Target::Duplicate(self.duplicated(redirect, word)?)),
            RedirectKind::DupOutput => (1, Target::Duplicate(self.duplicated(redirect, word)?)),
        };
        let given = redirect.fd.and_then(|descriptor| u32::try_from(descriptor).ok());
        let named = redirect.fd_var.as_ref().map(|_| NAMED_DESCRIPTOR);
        all.push(Redirection { descriptor: named.or(given).unwrap_or(usual), target });
        if redirect.kind == RedirectKind::OutputBoth {
            all.push(Redirection::STDERR_TO_STDOUT);
        }
        Ok(())
    }

    fn duplicated(&self, redirect: &ast::Redirect, word: &ast::Word) -> Result<Template> {
        // For `2>&1`, `2>&-` and `&>>`, the parser makes up a word that has no place.
        if self.range(word.span).is_empty()
            && let Some(ast::WordPart::Literal(text)) = word.parts.first().map(|part| &part.kind)
        {
            return Ok(Template::quoted(text.as_str("", word.span), self.span(redirect.span)));
        }
        self.word(word.span)
    }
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
