//! The subcommand that a case is about.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::syntax::written_as_text;

/// The subcommand that a case is about.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub enum Subcommand<Text = String> {
    /// The program by itself, when no subcommand of its other cases is given.
    #[default]
    None,
    /// `**`: every subcommand, and none.
    Any,
    /// `logs | container logs`
    OneOf(Vec<Vec<PathPart<Text>>>),
}
written_as_text!(Subcommand);

/// One word of a subcommand.
#[derive(Debug, Serialize, Deserialize)]
pub struct PathPart<Text = String> {
    /// It follows `**`, so other operands may come before it.
    pub skips: bool,
    /// What the operand must match.
    pub pattern: Text,
}

impl FromStr for Subcommand {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "**" {
            return Ok(Self::Any);
        }
        text.split('|').map(path).collect::<Result<_, _>>().map(Self::OneOf)
    }
}

/// An empty path, as in `| serve`, stands for the program by itself.
fn path(text: &str) -> Result<Vec<PathPart>, String> {
    let mut parts = Vec::new();
    let mut words = text.split_ascii_whitespace();
    while let Some(word) = words.next() {
        let skips = word == "**";
        let pattern = if skips { words.next().ok_or("`**` needs a word after it")? } else { word };
        parts.push(PathPart { skips, pattern: pattern.to_owned() });
    }
    Ok(parts)
}
