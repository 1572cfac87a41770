//! Selectors name the words that a fact is about.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::syntax::{is_option, option_name, written_as_text};

/// Some of a command's words. By default, none.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Selector(pub(crate) Vec<Part>);
written_as_text!(Selector);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    /// `operands`, `operands[1]`, `operands[1..]`, `operands[..-1]`
    Operands { from: isize, to: Option<isize> },
    /// `after--`
    AfterSeparator,
    /// `before-rest`
    BeforeRest,
    /// `rest`
    Rest,
    /// `--file`
    Option(String),
    /// `--data:@`: what follows the marker in the value
    OptionAfter { name: String, marker: String },
    /// `of=`
    Keyed(String),
    /// `'start'`
    Literal(String),
    /// `stdin`
    Stdin,
}

impl Selector {
    /// Whether it can never select anything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether standard input counts when no argument is selected.
    pub fn includes_stdin(&self) -> bool {
        self.0.contains(&Part::Stdin)
    }

    pub(crate) fn includes_operands(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Operands { .. } | Part::BeforeRest))
    }

    /// The operand from which a selector such as `operands[1..]` takes everything.
    pub(crate) fn open_range_start(&self) -> Option<usize> {
        match self.0.first()? {
            Part::Operands { from, to: None } => usize::try_from(*from).ok(),
            _ => None,
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_ascii_whitespace().map(part).collect::<Result<_, _>>().map(Self)
    }
}

fn part(text: &str) -> Result<Part, String> {
    if let Some(literal) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return Ok(Part::Literal(literal.to_owned()));
    }
    Ok(match text {
        "operands" => Part::Operands { from: 0, to: None },
        "after--" => Part::AfterSeparator,
        "before-rest" => Part::BeforeRest,
        "rest" => Part::Rest,
        "stdin" => Part::Stdin,
        _ if is_option(text) => match text.split_once(':') {
            Some((name, marker)) => {
                Part::OptionAfter { name: option_name(name)?, marker: marker.to_owned() }
            }
            None => Part::Option(option_name(text)?),
        },
        _ if text.ends_with(['=', '@']) => Part::Keyed(text.to_owned()),
        _ => indexed(text).ok_or_else(|| format!("`{text}` selects nothing that is known"))?,
    })
}

fn indexed(text: &str) -> Option<Part> {
    let inside = text.strip_prefix("operands[")?.strip_suffix(']')?;
    let Some((from, to)) = inside.split_once("..") else {
        let from: isize = inside.parse().ok()?;
        let to = if from == -1 { None } else { Some(from + 1) };
        return Some(Part::Operands { from, to });
    };
    let from = if from.is_empty() { 0 } else { from.parse().ok()? };
    let to = if to.is_empty() { None } else { Some(to.parse().ok()?) };
    Some(Part::Operands { from, to })
}
