//! The values of variables, with `${name:-default}` and its kin applied.

use std::rc::Rc;

use handrail_core::Dialect;

use super::Walker;
use super::jobs::process_id;
use crate::budget::Result;
use crate::tree::{Operator, Parameter, Select, Template, Trim};
use crate::{Hole, HoleKind, Word};

/// The variables that bash never leaves empty.
const ALWAYS_SET: &[&str] =
    &["$", "?", "#", "0", "RANDOM", "PPID", "BASHPID", "UID", "EUID", "SECONDS"];

/// Whether `word` may stand for several arguments.
pub(super) fn is_many(word: &Word) -> bool {
    word.holes.iter().any(|hole| match &hole.kind {
        HoleKind::Variable { name, .. } => name == "@" || name == "*",
        kind => *kind == HoleKind::Wildcard,
    })
}

/// Whether a variable is unset, or with `colon` empty, if that can be told.
fn is_missing(values: &[Word], colon: bool) -> Option<bool> {
    match values {
        [] => Some(true),
        [value] if colon || value.emptiness().is_none() => value.emptiness(),
        _ => Some(false),
    }
}

impl Walker<'_> {
    pub(super) fn parameter(&mut self, parameter: &Parameter, spelling: &str) -> Result<Vec<Word>> {
        let Parameter { name, select, operation } = parameter;
        let mut values = self.selected(name, *select, spelling);
        let Some((operator, operand)) = operation else {
            // Only `"$@"` and `"${name[@]}"` can give no word at all.
            if values.is_empty() && !matches!(select, Select::From(_)) {
                values.push(Word::default());
            }
            return Ok(values);
        };
        let is_missing = |colon| is_missing(&values, colon);
        let value = match *operator {
            Operator::Default { colon, assign } => {
                let value = match is_missing(colon) {
                    Some(false) => return Ok(values),
                    Some(true) => self.text(operand)?,
                    None => {
                        let default = self.perhaps_text(operand)?;
                        self.either(&values[0], name, colon, default, spelling)
                    }
                };
                if assign {
                    self.set(name, vec![value.clone()])?;
                }
                value
            }
            Operator::Require { colon } => match is_missing(colon) {
                Some(false) => return Ok(values),
                None if !matches!(values[0].sole_hole(), Some(HoleKind::Variable { .. })) => {
                    return Ok(values);
                }
                // The shell stops here unless it is set, so later uses can rely on that.
                Some(true) | None => {
                    self.perhaps_text(operand)?;
                    if *select == Select::Index(0) && crate::bash::is_name(name) {
                        self.set(name, vec![Word::unknown(name, colon)])?;
                    }
                    Word::variable(name, colon, spelling)
                }
            },
            Operator::Alternative { colon } => match is_missing(colon) {
                Some(true) => Word::default(),
                Some(false) => self.text(operand)?,
                None => {
                    self.perhaps_text(operand)?;
                    Word::hole(HoleKind::Other, spelling)
                }
            },
            Operator::Trim(trim) => {
                let trimmed = values.iter().map(|value| self.trimmed(value, trim, operand));
                let unknown = || Word::hole(HoleKind::Other, spelling);
                return trimmed.map(|value| Ok(value?.unwrap_or_else(unknown))).collect();
            }
        };
        Ok(vec![value])
    }

    /// The operand that takes the place of `parameter`, as `b` does in `${unset:-b}`.
    pub(super) fn replacement<'p>(&self, parameter: &'p Parameter) -> Option<&'p Template> {
        let (operator, operand) = parameter.operation.as_ref()?;
        let (colon, when_missing) = match *operator {
            Operator::Default { colon, assign: false } => (colon, true),
            Operator::Alternative { colon } => (colon, false),
            _ => return None,
        };
        let values = self.selected(&parameter.name, parameter.select, "$");
        (is_missing(&values, colon) == Some(when_missing)).then_some(operand)
    }

    /// The value of `${name:-default}`, when it is unknown which of the two it takes.
    fn either(&self, value: &Word, name: &str, colon: bool, default: Word, spelling: &str) -> Word {
        if value.sole_hole() == Some(&HoleKind::TempFolder) {
            return Word::hole(HoleKind::TempFolder, spelling);
        }
        let never_empty = colon && default.emptiness() == Some(false);
        let is_inherited = crate::bash::is_name(name) && self.scope.get(name).is_none();
        let default = (is_inherited && default.is_plain_default()).then(|| Rc::new(default));
        Word::hole(HoleKind::Variable { name: name.to_owned(), never_empty, default }, spelling)
    }

    fn perhaps_text(&mut self, operand: &Template) -> Result<Word> {
        self.guarded(true, |walker| walker.text(operand))
    }

    /// `value` less what `pattern` matches, if that can be told.
    fn trimmed(&mut self, value: &Word, trim: Trim, pattern: &Template) -> Result<Option<Word>> {
        let Some(pattern) = self.pattern(pattern, value)? else { return Ok(None) };
        let length = pattern.trimmed_length(&value.text, trim);
        if !trim.at_end {
            return Ok(value.is_literal().then(|| value.slice_from(length)));
        }
        let end = value.text.len() - length;
        // A longer match could reach into a hole.
        let stays_clear = |hole: &Hole| !trim.longest && length > 0 && hole.range.end <= end;
        if value.holes.last().is_none_or(stays_clear) {
            return Ok(Some(value.slice(0..end)));
        }
        // `${folder%/}` names the same folder.
        Ok((pattern.matches("/") && !pattern.matches("//")).then(|| value.clone()))
    }

    /// The value of a variable, unless it is known to be unset.
    pub(super) fn scalar(&self, name: &str, spelling: &str) -> Option<Word> {
        self.selected(name, Select::Index(0), spelling).pop()
    }

    /// The elements that `select` picks: none if they are unset, a hole if they are unknown.
    fn selected(&self, name: &str, select: Select, spelling: &str) -> Vec<Word> {
        let is_powershell = self.dialect == Dialect::PowerShell;
        let (elements, select) = match name {
            "@" | "*" | "#" => (self.scope.arguments.clone(), select),
            "args" if is_powershell => (self.scope.arguments.clone(), select),
            "BASH_SOURCE" => return self.selected("0", select, spelling),
            _ if let Ok(position @ 1..) = name.parse::<usize>() => {
                (self.scope.arguments.clone(), Select::Index(position - 1))
            }
            _ => (self.scope.get(name).map(|variable| variable.elements), select),
        };
        let Some(elements) = elements else { return vec![self.inherited(name, spelling)] };
        if let [only] = &*elements
            && let Some(kind @ HoleKind::Variable { name: own, .. }) = only.sole_hole()
            && own == name
        {
            return vec![Word::hole(kind.clone(), spelling)];
        }
        let is_counted = || elements.iter().all(Word::is_literal);
        match select {
            Select::Count if is_counted() => vec![Word::literal(elements.len().to_string())],
            Select::Joined if elements.is_empty() => Vec::new(),
            Select::Joined => vec![Word::joined(&elements, ' ')],
            Select::From(first) if !elements.iter().take(first).any(is_many) => {
                elements.iter().skip(first).cloned().collect()
            }
            Select::Index(index) if index >= elements.len() && is_counted() => Vec::new(),
            Select::Index(index)
                if index < elements.len() && !elements[..index].iter().any(is_many) =>
            {
                vec![elements[index].clone()]
            }
            Select::Count | Select::From(_) | Select::Index(_) => {
                vec![Word::variable(name, select == Select::Count, spelling)]
            }
        }
    }

    /// The value of a variable that the text did not set.
    fn inherited(&self, name: &str, spelling: &str) -> Word {
        let is_windows = self.dialect != Dialect::Bash;
        match name {
            "HOME" | "USERPROFILE" => Word::hole(HoleKind::Home, spelling),
            "home" if is_windows => Word::hole(HoleKind::Home, spelling),
            "PWD" => self.scope.working_folder(spelling),
            "pwd" | "CD" if is_windows => self.scope.working_folder(spelling),
            "TMPDIR" => Word::hole(HoleKind::TempFolder, spelling),
            "TEMP" | "TMP" if is_windows => Word::hole(HoleKind::TempFolder, spelling),
            "psscriptroot"
                if is_windows
                    && let Some((folder, _)) =
                        self.scalar("0", "$0").unwrap_or_default().split_name() =>
            {
                folder
            }
            "!" if let Some(job) = self.shell.last_job => process_id(job, spelling),
            _ => Word::variable(name, ALWAYS_SET.contains(&name), spelling),
        }
    }
}
