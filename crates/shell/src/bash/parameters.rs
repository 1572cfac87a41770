//! Reads the inside of `${...}` and of arithmetic.

use std::ops::Range;

use super::Reader;
use super::words::Quoting;
use crate::budget::Result;
use crate::tree::{Operator, Parameter, Select, Source, Template, Trim};

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_character)
}

/// The run of letters, digits and underscores that starts `text`.
pub(super) fn leading_name(text: &str) -> &str {
    &text[..text.find(|c| !is_name_character(c)).unwrap_or(text.len())]
}

/// The parameter that `$` names when `text` follows it.
pub(super) fn short_name(text: &str) -> Option<&str> {
    if text.starts_with(|c: char| c.is_ascii_digit() || "@*#?$!-".contains(c)) {
        return Some(&text[..1]);
    }
    Some(leading_name(text)).filter(|name| !name.is_empty())
}

pub(super) fn default_select(name: &str) -> Select {
    match name {
        "@" => Select::From(0),
        "*" => Select::Joined,
        "#" => Select::Count,
        _ => Select::Index(0),
    }
}

/// The operators that set the variable before them, besides `=`.
const UPDATES: [&str; 12] =
    ["++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// The variables that an arithmetic `expression` may set.
pub(crate) fn assigned_in(expression: &str) -> Vec<String> {
    let mut assigned = Vec::new();
    let mut rest = expression;
    while let Some(start) = rest.find(is_name_character) {
        let name = leading_name(&rest[start..]);
        let before = rest[..start].trim_end();
        rest = rest[start + name.len()..].trim_start();
        let is_set = before.ends_with("++")
            || before.ends_with("--")
            || UPDATES.iter().any(|operator| rest.starts_with(operator))
            || (rest.starts_with('=') && !rest.starts_with("=="));
        if is_set && is_name(name) {
            assigned.push(name.to_owned());
        }
    }
    assigned
}

/// The operator that starts `text`, and its length.
fn operator(text: &str) -> Option<(Operator, usize)> {
    let colon = text.starts_with(':');
    let length = 1 + usize::from(colon);
    Some(match &text.as_bytes()[length - 1..] {
        [sign @ (b'-' | b'='), ..] => (Operator::Default { colon, assign: *sign == b'=' }, length),
        [b'?', ..] => (Operator::Require { colon }, length),
        [b'+', ..] => (Operator::Alternative { colon }, length),
        [sign @ (b'#' | b'%'), rest @ ..] if !colon => {
            let longest = rest.first() == Some(sign);
            (Operator::Trim(Trim { at_end: *sign == b'%', longest }), 1 + usize::from(longest))
        }
        _ => return None,
    })
}

/// Splits the inside of `${...}` into the name, the elements meant, and the operation.
fn reference(text: &str) -> Option<(&str, Select, &str)> {
    if let Some(array) = text.strip_prefix('#').and_then(|rest| rest.strip_suffix("[@]")) {
        return is_name(array).then_some((array, Select::Count, ""));
    }
    let name =
        Some(leading_name(text)).filter(|name| !name.is_empty()).or_else(|| short_name(text))?;
    let rest = &text[name.len()..];
    if let ("@", Some(Ok(first @ 1..))) = (name, rest.strip_prefix(':').map(str::parse::<u16>)) {
        return Some((name, Select::From(usize::from(first) - 1), ""));
    }
    Some(match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((every @ ("@" | "*"), rest)) => (name, default_select(every), rest),
        Some((index, rest)) => (name, Select::Index(index.parse().ok()?), rest),
        None => (name, default_select(name), rest),
    })
}

impl Reader<'_> {
    pub(super) fn parameter(&self, inside: Range<usize>, quoting: Quoting) -> Result<Source> {
        let (name, select, operation) = match reference(&self.text[inside.clone()]) {
            Some((name, select, "")) => (name, select, None),
            Some((name, select, rest)) if let Some((operator, length)) = operator(rest) => {
                let range = inside.end - rest.len() + length..inside.end;
                let operand = if matches!(operator, Operator::Trim(_)) || quoting == Quoting::None {
                    self.word(range)?
                } else {
                    let span = self.span(range.clone());
                    Template { parts: self.parts(range, Quoting::Double)?, span }
                };
                (name, select, Some((operator, operand)))
            }
            _ => {
                let inner = self.parts(inside, Quoting::Double)?;
                return Ok(Source::Opaque { inner, assigned: Vec::new() });
            }
        };
        Ok(Source::Parameter(Parameter { name: name.to_owned(), select, operation }))
    }

    pub(super) fn arithmetic(&self, range: Range<usize>) -> Result<Source> {
        let assigned = assigned_in(&self.text[range.clone()]);
        self.budget.spend(range.len() * 4 + assigned.len() * 64)?;
        Ok(Source::Opaque { inner: self.parts(range, Quoting::Double)?, assigned })
    }
}
