//! Conditions: tests on a program's arguments, joined by `&`, `|`, `!` and parentheses.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};

use super::syntax::{is_option, option_name, written_as_text};

/// Something that may be true of a command.
#[derive(Debug, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub enum Condition {
    /// `a | b`
    Any(Vec<Condition>),
    /// `a & b`
    All(Vec<Condition>),
    /// `!a`
    Not(Box<Condition>),
    /// One test.
    Test(Test),
}
written_as_text!(Condition);

#[derive(Debug, Serialize, Deserialize)]
pub enum Test {
    /// `$name`: one of the program's named conditions
    Named(String),
    /// `--follow`
    Option(String),
    /// `--output=PATTERN`
    OptionValue { name: String, pattern: String },
    /// `first:PATTERN`
    Words(Words, String),
    /// `env:NAME=PATTERN`
    Variable { name: String, pattern: String },
    /// `operands>=2`
    Within(Quantity, RangeInclusive<u64>),
    /// `fed`
    Flag(Flag),
}

/// The words that a pattern is tried on.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Words {
    /// Any operand.
    Operand,
    /// Every operand.
    Every,
    First,
    Second,
    Last,
    /// Any argument as it was given, options too.
    Word,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quantity {
    /// How many operands follow the subcommand.
    Operands,
    /// Their sum, when read as durations.
    Seconds,
}

/// A test that is a single word.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flag {
    Always,
    Bare,
    Separator,
    Fed,
    FedByFile,
    Redirected,
    Piped,
    Pty,
    Remote,
}

impl Condition {
    /// Every test in it.
    pub(crate) fn tests(&self) -> Vec<&Test> {
        match self {
            Self::Any(parts) | Self::All(parts) => parts.iter().flat_map(Self::tests).collect(),
            Self::Not(part) => part.tests(),
            Self::Test(test) => vec![test],
        }
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text };
        let condition = parser.any()?;
        match parser.rest.trim() {
            "" => Ok(condition),
            rest => Err(format!("expected `&` or `|` before `{rest}`")),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn any(&mut self) -> Result<Condition, String> {
        let mut parts = vec![self.all()?];
        while self.take('|') {
            parts.push(self.all()?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Condition::Any(parts) })
    }

    fn all(&mut self) -> Result<Condition, String> {
        let mut parts = vec![self.term()?];
        while self.take('&') {
            parts.push(self.term()?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Condition::All(parts) })
    }

    fn term(&mut self) -> Result<Condition, String> {
        if self.take('!') {
            return Ok(Condition::Not(Box::new(self.term()?)));
        }
        if self.take('(') {
            let inner = self.any()?;
            return if self.take(')') { Ok(inner) } else { Err("a `(` is not closed".into()) };
        }
        let end = self.rest.find([' ', '\n', '|', '&', ')']).unwrap_or(self.rest.len());
        let (text, rest) = self.rest.split_at(end);
        self.rest = rest;
        test(text).map(Condition::Test)
    }

    fn take(&mut self, symbol: char) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(symbol) else { return false };
        self.rest = rest;
        true
    }
}

fn test(text: &str) -> Result<Test, String> {
    if text.is_empty() {
        return Err("a test is missing".into());
    }
    if let Some(name) = text.strip_prefix('$') {
        return Ok(Test::Named(name.to_owned()));
    }
    if is_option(text) {
        return Ok(match text.split_once('=') {
            Some((name, pattern)) => {
                Test::OptionValue { name: option_name(name)?, pattern: pattern.to_owned() }
            }
            None => Test::Option(option_name(text)?),
        });
    }
    let known = match text.split_once(':') {
        Some(("env", variable)) => {
            let (name, pattern) = variable.split_once('=').unwrap_or((variable, "*"));
            Some(Test::Variable { name: name.to_owned(), pattern: pattern.to_owned() })
        }
        Some((words, pattern)) => {
            variant(words).map(|words| Test::Words(words, pattern.to_owned()))
        }
        None => variant(text).map(Test::Flag).or_else(|| comparison(text)),
    };
    known.ok_or_else(|| format!("`{text}` is not a known test"))
}

/// The variant of an enum that has this name.
fn variant<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<value::Error>::new(name)).ok()
}

fn comparison(text: &str) -> Option<Test> {
    let (subject, rest) = text.split_at(text.find(['<', '>', '='])?);
    let (operator, number) = rest.split_at(rest.find(|c: char| c.is_ascii_digit())?);
    let number: u64 = number.parse().ok()?;
    let range = match operator {
        "=" => number..=number,
        "<" => 0..=number.checked_sub(1)?,
        "<=" => 0..=number,
        ">" => number.checked_add(1)?..=u64::MAX,
        ">=" => number..=u64::MAX,
        _ => return None,
    };
    Some(Test::Within(variant(subject)?, range))
}
