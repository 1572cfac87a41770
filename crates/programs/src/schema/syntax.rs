//! What the small languages of the program files share.

use std::fmt;

use serde::de::{self, SeqAccess, Visitor};

/// Lets a type be written as text in TOML, and stored as its parts in the packed catalog.
///
/// The type implements `FromStr`, and derives both serde traits with `#[serde(remote = "Self")]`.
macro_rules! written_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                <$type>::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    let text = deserializer.deserialize_any(super::syntax::Alternatives)?;
                    text.parse().map_err(serde::de::Error::custom)
                } else {
                    <$type>::deserialize(deserializer)
                }
            }
        }
    };
}
pub(super) use written_as_text;

/// Reads a string, or a list of strings as alternatives joined by `|`.
pub(super) struct Alternatives;

impl<'de> Visitor<'de> for Alternatives {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string, or a list of alternatives")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        if text.trim().is_empty() {
            return Err(E::custom("this is empty; leave the key out instead"));
        }
        close_up_choices(text).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<String, A::Error> {
        let mut alternatives = Vec::new();
        while let Some(text) = list.next_element::<String>()? {
            alternatives.push(text);
        }
        self.visit_str(&alternatives.join(" | "))
    }
}

/// Removes the white space within braces, which lets a long choice span lines.
fn close_up_choices(text: &str) -> Result<String, String> {
    let mut closed = String::new();
    let mut is_in_choice = false;
    for character in text.chars() {
        match character {
            '{' if is_in_choice => return Err("a `{` is not closed before the next".into()),
            '}' if !is_in_choice => return Err("a `}` closes nothing".into()),
            '{' | '}' => is_in_choice = !is_in_choice,
            _ if is_in_choice && character.is_whitespace() => continue,
            _ => {}
        }
        closed.push(character);
    }
    if is_in_choice { Err("a `{` is not closed".into()) } else { Ok(closed) }
}

/// Whether `text` names an option, as `-f`, `--force` and `/s` do.
pub(super) fn is_option(text: &str) -> bool {
    text.len() > 1 && text.starts_with(['-', '/'])
}

/// `text` as the name of one option. Names are compared as they stand, so a pattern is a mistake.
pub(super) fn option_name(text: &str) -> Result<String, String> {
    if is_option(text) && !text.contains(['*', '{', ',', '=']) {
        Ok(text.to_owned())
    } else {
        Err(format!("`{text}` is not the name of an option"))
    }
}
