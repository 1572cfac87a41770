//! Single SSH settings, read as leniently as people write them. A message is a phrase to follow the key.

use std::fmt;
use std::ops::Deref;

use regex_lite::Regex;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::spelling::keys_of;

/// A truth value as Go and people spell it.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "t" | "true" | "yes" | "on" => Some(true),
        "0" | "f" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

fn scalar(value: Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => Err("must be a single value".into()),
    }
}

/// Reads text, which may be written as a number.
pub(super) fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    scalar(Value::deserialize(deserializer)?).map(Some).map_err(de::Error::custom)
}

/// Reads a variant of an enum in any case.
pub(super) fn choice<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let written = text(deserializer)?.unwrap_or_default();
    T::deserialize(Value::from(written.trim().to_ascii_lowercase())).map(Some).map_err(|_| {
        de::Error::custom(format!("must be one of {}, not `{written}`", keys_of::<T>().join(", ")))
    })
}

/// On, off or not set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub struct Switch(Option<bool>);

impl Switch {
    /// Whether it is on.
    pub fn or(self, default: bool) -> bool {
        self.0.unwrap_or(default)
    }
}

impl TryFrom<Value> for Switch {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let text = scalar(value)?;
        let is_on = parse_bool(&text).ok_or(format!("must be true or false, not `{text}`"))?;
        Ok(Self(Some(is_on)))
    }
}

/// A number, where 0 stands for the default and a negative one for no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub struct Limit(i64);

impl Limit {
    /// The limit, if there is one.
    pub fn or<T: TryFrom<i64>>(self, default: T) -> Option<T> {
        if self.0 == 0 { Some(default) } else { T::try_from(self.0).ok() }
    }
}

impl TryFrom<Value> for Limit {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let text = scalar(value)?;
        let digits = text.trim().trim_end_matches(".0");
        digits.parse().map(Self).map_err(|_| format!("must be a whole number, not `{text}`"))
    }
}

/// A positive number, or 0 for the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Limit", bound = "T: TryFrom<i64>")]
pub struct Amount<T>(pub Option<T>);

impl<T: TryFrom<i64>> TryFrom<Limit> for Amount<T> {
    type Error = String;

    fn try_from(Limit(number): Limit) -> Result<Self, String> {
        match T::try_from(number) {
            Ok(_) if number == 0 => Ok(Self(None)),
            Ok(amount) => Ok(Self(Some(amount))),
            Err(_) => Err(format!("cannot be {number}")),
        }
    }
}

/// Text in which each `${NAME}` stands for a variable. It may be a password, so it never prints itself.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub struct Template(String);

impl Template {
    /// Whether there is any text, even if it expands to nothing.
    pub fn is_set(&self) -> bool {
        !self.0.is_empty()
    }

    /// The text with its variables replaced; none if nothing is left.
    pub fn expand(&self, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
        let mut parts = self.0.split("${");
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match split_name(part) {
                Some((name, rest)) => expanded.extend([&variable(name).unwrap_or_default(), rest]),
                None => expanded.extend(["${", part]),
            }
        }
        (!expanded.is_empty()).then_some(expanded)
    }

    /// The names of its variables.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.0.split("${").skip(1).filter_map(split_name).map(|(name, _)| name)
    }
}

/// Splits what follows `${` into a name and the text after its `}`.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once('}')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some((name, rest))
}

impl TryFrom<Value> for Template {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        scalar(value).map(Self)
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Template(..)")
    }
}

/// The items of an array, or of one text split at `|` and `,`.
pub(super) fn items(list: &Value) -> Vec<Value> {
    match list {
        Value::Array(items) => items.clone(),
        Value::String(text) => text.split(['|', ',']).map(Value::from).collect(),
        other => vec![other.clone()],
    }
}

fn texts(list: &Value) -> Result<Vec<String>, String> {
    let mut texts = items(list).into_iter().map(scalar).collect::<Result<Vec<_>, _>>()?;
    texts.retain(|text| !text.trim().is_empty());
    Ok(texts)
}

/// An array, or one text split at `|` and `,`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub struct List(Vec<String>);

impl TryFrom<Value> for List {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        Ok(Self(texts(&value)?.iter().map(|text| text.trim().to_owned()).collect()))
    }
}

impl Deref for List {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

/// A list of regular expressions.
///
/// A trailing space counts only in a pattern that permits: `^ls ` must not admit `lsof`, while
/// `^rm ` goes on stopping all that it stops in 2native-ssh-mcp, which trims it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Value")]
pub struct Patterns<const PERMITS: bool>(Vec<Regex>);

impl<const PERMITS: bool> TryFrom<Value> for Patterns<PERMITS> {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let compile = |text: &String| {
            let keeps_space = PERMITS && !text.trim_end().ends_with('$');
            let pattern = if keeps_space { text.trim_start() } else { text.trim() };
            Regex::new(pattern)
                .map_err(|error| format!("has the invalid pattern `{pattern}`: {error}"))
        };
        texts(&value)?.iter().map(compile).collect::<Result<_, _>>().map(Self)
    }
}

impl<const PERMITS: bool> Deref for Patterns<PERMITS> {
    type Target = [Regex];

    fn deref(&self) -> &[Regex] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_braced_variables_expand() {
        let template = Template("$A ${A}.${B} ${ ${a b}".into());
        let expanded = template.expand(|name| (name == "A").then(|| "${B}".to_owned()));
        assert_eq!(expanded.as_deref(), Some("$A ${B}. ${ ${a b}"));
        assert_eq!(template.variables().collect::<Vec<_>>(), ["A", "B"]);
    }
}
