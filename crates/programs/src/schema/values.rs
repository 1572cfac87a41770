//! The options that take a value.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::syntax::{option_name, written_as_text};

/// Options that take a value, written as their names with spaces between.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ValueOptions(pub(crate) Vec<(String, Arity)>);
written_as_text!(ValueOptions);

/// How an option takes its value, as the suffix of its name says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arity {
    /// No suffix: attached, or in the next word.
    One,
    /// `?`: only attached.
    Optional,
    /// `+`: in the next two words, of which the second is kept.
    Two,
    /// `!`: as `One`, and every later word is an operand.
    Last,
}

impl FromStr for ValueOptions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |option: &str| {
            let name = option.trim_end_matches(['?', '+', '!']);
            let arity = match &option[name.len()..] {
                "" => Arity::One,
                "?" => Arity::Optional,
                "+" => Arity::Two,
                "!" => Arity::Last,
                _ => return Err(format!("`{option}` has more than one suffix")),
            };
            Ok((option_name(name)?, arity))
        };
        text.split_ascii_whitespace().map(parse).collect::<Result<_, _>>().map(Self)
    }
}
