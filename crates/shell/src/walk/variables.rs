//! Assignments, and the builtins that set variables.

use std::rc::Rc;

use handrail_core::Dialect;

use super::jumps::FrameKind;
use super::{STEP, Walker};
use crate::bash::{assigned_in, is_name};
use crate::budget::Result;
use crate::scope::Variable;
use crate::tree::{Assignment, Value};
use crate::{HoleKind, Word};

/// How much a value may grow beyond the text that assigns it, before its end is given up.
const MAX_GROWTH: usize = 2 << 20;
/// The same, once [`MANY_BYTES`] have been assigned in all.
const MAX_LATE_GROWTH: usize = 1024;
const MANY_BYTES: usize = 16 << 20;
/// The budget for the part of a scope that a change copies.
const CHANGE_COST: usize = STEP * 16;

/// PowerShell refuses an assignment to these, and carries on with the next statement.
const POWERSHELL_READ_ONLY: &[&str] =
    &["home", "host", "pid", "pshome", "error", "true", "false", "null", "shellid"];

impl Walker<'_> {
    /// Sets a variable, which stays exported if it is.
    pub(super) fn set(&mut self, name: &str, elements: Vec<Word>) -> Result<()> {
        self.store(name, elements, None)
    }

    pub(super) fn forget(&mut self, name: &str) -> Result<()> {
        self.set(name, vec![Word::unknown(name, false)])
    }

    /// Sets a variable to the result of arithmetic.
    pub(super) fn set_to_number(&mut self, name: &str) -> Result<()> {
        self.set(name, vec![Word::unknown(name, true)])
    }

    fn store(&mut self, name: &str, elements: Vec<Word>, export: Option<bool>) -> Result<()> {
        self.budget.spend(CHANGE_COST)?;
        let exported = export.unwrap_or_else(|| self.scope.get(name).is_some_and(|it| it.exported));
        let elements = self.bounded(name, elements).into();
        self.scope.put(name, Some(Variable { elements, exported }));
        self.changed.push(name.into());
        Ok(())
    }

    /// `elements`, with a hole for their end if they have grown too much.
    fn bounded(&mut self, name: &str, mut elements: Vec<Word>) -> Vec<Word> {
        let weight: usize = elements.iter().map(Word::weight).sum();
        self.bytes_assigned += weight;
        let growth = if self.bytes_assigned < MANY_BYTES { MAX_GROWTH } else { MAX_LATE_GROWTH };
        let written = elements.last().map_or(0, |word| word.span.end - word.span.start);
        if weight > written + growth {
            let rest = Word::hole(HoleKind::Other, &format!("${{{name}}}"));
            let first = &elements[0];
            let literal = first.holes.first().map_or(first.text.len(), |hole| hole.range.start);
            let mut start =
                first.slice(0..first.text.floor_char_boundary(literal.min(MAX_LATE_GROWTH / 4)));
            start.push(&rest);
            elements = vec![start];
        }
        elements
    }

    pub(super) fn elements(&self, name: &str) -> Result<Vec<Word>> {
        let Some(variable) = self.scope.get(name) else {
            return Ok(vec![Word::unknown(name, false)]);
        };
        self.budget.spend(variable.elements.iter().map(Word::weight).sum())?;
        Ok(variable.elements.to_vec())
    }

    pub(super) fn assign(&mut self, assignment: &Assignment, is_prefix: bool) -> Result<()> {
        let Assignment { name, value, append, export } = assignment;
        let elements = match value {
            Value::Scalar(template) => {
                let value = self.text(template)?;
                vec![if *append { self.appended(name, &value)? } else { value }]
            }
            Value::List(templates) if *append => {
                // An array that the text only appends to is taken to start empty.
                let before =
                    if self.scope.get(name).is_some() { self.elements(name)? } else { Vec::new() };
                [before, self.fields(templates)?].concat()
            }
            Value::List(templates) => self.fields(templates)?,
            Value::Unknown(templates) => {
                self.fields(templates)?;
                vec![Word::unknown(name, false)]
            }
        };
        if self.dialect == Dialect::PowerShell && POWERSHELL_READ_ONLY.contains(&name.as_str()) {
            return Ok(());
        }
        self.store(name, elements, (*export || is_prefix).then_some(true))
    }

    fn appended(&self, name: &str, end: &Word) -> Result<Word> {
        let mut value = self.elements(name)?.into_iter().next().unwrap_or_default();
        value.push(end);
        Ok(value)
    }

    /// Makes a variable local to the current function, if there is one.
    pub(super) fn shadow(&mut self, name: &str) -> bool {
        let call = self.frames.iter_mut().rev().find(|it| matches!(it.kind, FrameKind::Call(_)));
        let Some(frame) = call else { return false };
        frame.shadowed.push((name.to_owned(), self.scope.get(name)));
        true
    }

    /// `export`, `local`, `declare`, `typeset` and `readonly`.
    pub(super) fn declare(&mut self, keyword: &str, arguments: &[Word]) -> Result<()> {
        let count = arguments.iter().take_while(|it| it.text.starts_with(['-', '+'])).count();
        let (options, operands) = arguments.split_at(count);
        let has = |sign, letters: &str| {
            options
                .iter()
                .any(|it| it.text.starts_with(sign) && it.text.contains(|c| letters.contains(c)))
        };
        if has('-', "fFp") {
            return Ok(());
        }
        let export = match keyword {
            "export" => Some(!has('-', "n")),
            _ if has('-', "x") => Some(true),
            _ if has('+', "x") => Some(false),
            _ => None,
        };
        let is_local = !matches!(keyword, "export" | "readonly") && !has('-', "g");
        let is_transformed = keyword != "export" && has('-', "ilnu");
        for operand in operands {
            let equals = operand.text.find('=');
            let target = &operand.text[..equals.unwrap_or(operand.text.len())];
            let name = target.trim_end_matches('+');
            if !is_name(name) {
                continue;
            }
            let is_new = is_local && self.shadow(name);
            let elements = match equals.map(|equals| operand.slice_from(equals + 1)) {
                _ if is_transformed => vec![Word::unknown(name, false)],
                Some(value) if target.ends_with('+') => vec![self.appended(name, &value)?],
                Some(value) => vec![value],
                None if is_new => Vec::new(),
                None => self.elements(name)?,
            };
            self.store(name, elements, export)?;
        }
        Ok(())
    }

    pub(super) fn unset(&mut self, arguments: &[Word]) -> Result<()> {
        let functions = arguments.first().is_some_and(|option| option.text == "-f");
        for name in arguments.iter().map(|argument| argument.text.as_str()) {
            match name.split_once('[') {
                _ if functions => drop(self.shell.functions.remove_mut(name)),
                Some((array, _)) => self.forget(array)?,
                None if is_name(name) => self.store(name, Vec::new(), Some(false))?,
                None => {}
            }
        }
        Ok(())
    }

    /// `read`, `mapfile` and `readarray`, whose options in `take_value` have a value.
    pub(super) fn read(
        &mut self,
        arguments: &[Word],
        take_value: &str,
        default: &str,
    ) -> Result<()> {
        let mut names = Vec::new();
        let mut descriptor = 0;
        let mut arguments = arguments.iter().map(|argument| argument.text.as_str());
        while let Some(argument) = arguments.next() {
            if !argument.starts_with('-') {
                names.push(argument);
            } else if let Some(at) = argument.find(|c| take_value.contains(c)) {
                let attached = &argument[at + 1..];
                let value = if attached.is_empty() { arguments.next() } else { Some(attached) };
                if argument[at..].starts_with('u') {
                    descriptor = value.and_then(|value| value.parse().ok()).unwrap_or(u32::MAX);
                }
            }
        }
        if names.is_empty() {
            names.push(default);
        }
        let input = self.shell.streams.input(descriptor);
        let line = self.line_of(&input)?;
        for name in names.into_iter().filter(|name| is_name(name)) {
            let value = line.clone().map(|kind| Word::hole(kind, &format!("${name}")));
            self.set(name, vec![value.unwrap_or_else(|| Word::unknown(name, false))])?;
        }
        Ok(())
    }

    /// Forgets the variables that the text in `arguments` looks like setting, as for `let`.
    pub(super) fn forget_assigned(&mut self, arguments: &[Word]) -> Result<()> {
        let names = arguments.iter().flat_map(|argument| assigned_in(&argument.text));
        names.into_iter().try_for_each(|name| self.set_to_number(&name))
    }

    /// `set`
    pub(super) fn set_options(&mut self, arguments: &[Word]) {
        let mut rest = arguments;
        while let [option, after @ ..] = rest
            && option.text.starts_with(['-', '+'])
        {
            rest = after;
            if option.text == "--" {
                self.scope.arguments = Some(rest.into());
                return;
            }
            let name = if option.text.ends_with('o') { rest.split_off_first() } else { None };
            if option.text.contains('e') || name.is_some_and(|name| name.text == "errexit") {
                self.shell.exits_on_failure = option.text.starts_with('-');
            }
        }
        if !rest.is_empty() {
            self.scope.arguments = Some(rest.into());
        }
    }

    pub(super) fn shift(&mut self, count: Option<&Word>) -> Result<()> {
        let Some(arguments) = self.scope.arguments.take() else { return Ok(()) };
        self.budget.spend(arguments.iter().map(Word::weight).sum())?;
        let count = count.map_or(Some(1), |count| count.text.parse::<usize>().ok());
        self.scope.arguments = count.and_then(|count| match arguments.split_at_checked(count) {
            Some((gone, rest)) => {
                (!gone.iter().any(super::parameters::is_many)).then(|| rest.into())
            }
            None => arguments.iter().all(Word::is_literal).then(|| Rc::clone(&arguments)),
        });
        Ok(())
    }
}
