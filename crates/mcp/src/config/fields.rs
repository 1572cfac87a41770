//! Typed reading of a table of settings, as leniently as people write them.

use std::path::PathBuf;
use std::time::Duration;

use regex_lite::Regex;
use serde_json::{Map, Value};

use super::ConfigError;
use crate::flags::parse_bool;

/// A table that remembers which keys were read, so that a mistyped one does not go unnoticed.
///
/// A key is given with its other spellings, as in `"username|user"`, and matches in any case.
pub struct Fields<'a> {
    /// The table's name in messages.
    place: String,
    own: &'a Map<String, Value>,
    /// Tables that supply what `own` lacks, nearest first.
    defaults: &'a [&'a Map<String, Value>],
    known: Vec<&'static str>,
    pub warnings: Vec<String>,
}

/// What a pattern's trailing space is taken for. Either way the doubt falls on the safe side.
#[derive(Clone, Copy)]
pub enum Patterns {
    /// The space is meant: `^ls ` must not admit `lsof`.
    Permitting,
    /// The space is dropped, as 2native-ssh-mcp does, so the pattern stops no less than it did there.
    Restricting,
}

impl<'a> Fields<'a> {
    pub fn new(
        place: String,
        own: &'a Map<String, Value>,
        defaults: &'a [&'a Map<String, Value>],
    ) -> Self {
        Self { place, own, defaults, known: Vec::new(), warnings: Vec::new() }
    }

    pub fn error(&self, key: &str, problem: impl std::fmt::Display) -> ConfigError {
        ConfigError::Invalid(format!("{}: `{}` {problem}", self.place, main_spelling(key)))
    }

    pub fn warn(&mut self, key: &str, problem: &str) {
        self.warnings.push(self.error(key, problem).to_string());
    }

    /// The keys of `table` that nothing has asked for. Those that start with `$`, `_` or `//` are comments.
    pub fn unknown_keys(&self, table: &Map<String, Value>) -> Vec<String> {
        let is_known = |name: &str| self.known.iter().any(|key| spells(key, name));
        table
            .keys()
            .filter(|name| !name.starts_with(['$', '_', '/']) && !is_known(name))
            .cloned()
            .collect()
    }

    /// The nearest value that is not null or empty.
    pub fn value(&mut self, key: &'static str) -> Option<&'a Value> {
        self.known.push(key);
        let is_set = |value: &Value| {
            !(value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty))
        };
        let mut entries = [self.own].into_iter().chain(self.defaults.iter().copied()).flatten();
        entries.find(|(name, value)| spells(key, name) && is_set(value)).map(|(_, value)| value)
    }

    pub fn text(&mut self, key: &'static str) -> Result<Option<String>, ConfigError> {
        self.value(key).map(|value| self.scalar(key, value)).transpose()
    }

    /// Text with each `${VAR}` replaced.
    pub fn expanded(&mut self, key: &'static str) -> Result<Option<String>, ConfigError> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let (expanded, unset) = expand(&text, |name| std::env::var(name).ok());
        for name in unset {
            self.warn(key, &format!("uses ${{{name}}}, which is not set"));
        }
        Ok(Some(expanded).filter(|text| !text.is_empty()))
    }

    /// A local path, with variables and a leading `~/` replaced.
    pub fn path(&mut self, key: &'static str) -> Result<Option<PathBuf>, ConfigError> {
        Ok(self.expanded(key)?.as_deref().map(expand_home))
    }

    pub fn switch(&mut self, key: &'static str, default: bool) -> Result<bool, ConfigError> {
        let Some(text) = self.text(key)? else { return Ok(default) };
        parse_bool(&text)
            .ok_or_else(|| self.error(key, format!("must be true or false, not `{text}`")))
    }

    pub fn integer(&mut self, key: &'static str) -> Result<Option<i64>, ConfigError> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let number = text.trim().strip_suffix(".0").unwrap_or(text.trim()).parse();
        number
            .map(Some)
            .map_err(|_| self.error(key, format!("must be a whole number, not `{text}`")))
    }

    /// A positive number. Zero stands for the default.
    pub fn count<T: TryFrom<i64>>(&mut self, key: &'static str) -> Result<Option<T>, ConfigError> {
        let Some(number) = self.integer(key)?.filter(|number| *number != 0) else {
            return Ok(None);
        };
        let converted = T::try_from(number).ok().filter(|_| number > 0);
        converted.map(Some).ok_or_else(|| self.error(key, format!("cannot be {number}")))
    }

    /// As [`Self::count`], where a negative number turns the limit off.
    pub fn limit<T: TryFrom<i64>>(
        &mut self,
        key: &'static str,
        default: T,
    ) -> Result<Option<T>, ConfigError> {
        if self.integer(key)?.is_some_and(i64::is_negative) {
            return Ok(None);
        }
        Ok(Some(self.count(key)?.unwrap_or(default)))
    }

    pub fn millis(
        &mut self,
        key: &'static str,
        default: Duration,
    ) -> Result<Duration, ConfigError> {
        Ok(self.count(key)?.map_or(default, duration))
    }

    /// One of `choices`, of which the first is the default.
    pub fn choice<T: Clone>(
        &mut self,
        key: &'static str,
        choices: &[(&str, T)],
    ) -> Result<T, ConfigError> {
        let Some(text) = self.text(key)? else { return Ok(choices[0].1.clone()) };
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        chosen.map(|(_, value)| value.clone()).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            self.error(key, format!("must be one of {}, not `{text}`", names.join(", ")))
        })
    }

    /// An array, or one text split at `|` and `,`.
    pub fn list(&mut self, key: &'static str) -> Result<Vec<String>, ConfigError> {
        Ok(self.untrimmed_list(key)?.iter().map(|entry| entry.trim().to_owned()).collect())
    }

    pub fn patterns(
        &mut self,
        key: &'static str,
        purpose: Patterns,
    ) -> Result<Vec<Regex>, ConfigError> {
        let entries = self.untrimmed_list(key)?;
        let compile = |entry: &String| {
            let pattern = match purpose {
                Patterns::Permitting if !entry.trim_end().ends_with('$') => entry.trim_start(),
                Patterns::Permitting | Patterns::Restricting => entry.trim(),
            };
            Regex::new(pattern).map_err(|error| {
                self.error(key, format!("has the invalid pattern `{pattern}`: {error}"))
            })
        };
        entries.iter().map(compile).collect()
    }

    fn untrimmed_list(&mut self, key: &'static str) -> Result<Vec<String>, ConfigError> {
        let mut entries: Vec<String> = match self.value(key) {
            None => Vec::new(),
            Some(Value::Array(values)) => {
                values.iter().map(|value| self.scalar(key, value)).collect::<Result<_, _>>()?
            }
            Some(value) => self.scalar(key, value)?.split(['|', ',']).map(str::to_owned).collect(),
        };
        entries.retain(|entry| !entry.trim().is_empty());
        Ok(entries)
    }

    fn scalar(&self, key: &str, value: &Value) -> Result<String, ConfigError> {
        match value {
            Value::String(text) => Ok(text.clone()),
            Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
            Value::Null | Value::Array(_) | Value::Object(_) => {
                Err(self.error(key, "must be a single value"))
            }
        }
    }
}

fn spells(key: &str, name: &str) -> bool {
    key.split('|').any(|spelling| spelling.eq_ignore_ascii_case(name))
}

fn main_spelling(key: &str) -> &str {
    key.split_once('|').map_or(key, |(main, _)| main)
}

/// `text` with its variables replaced, and the names of those that are not set.
fn expand(text: &str, variable: impl Fn(&str) -> Option<String>) -> (String, Vec<&str>) {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let mut parts = text.split("${");
    let (mut expanded, mut unset) = (parts.next().unwrap_or_default().to_owned(), Vec::new());
    for part in parts {
        let Some((name, rest)) = part.split_once('}').filter(|(name, _)| is_name(name)) else {
            expanded.extend(["${", part]);
            continue;
        };
        match variable(name) {
            Some(value) => expanded.push_str(&value),
            None => unset.push(name),
        }
        expanded.push_str(rest);
    }
    (expanded, unset)
}

/// `millis` as a duration that can be added to any clock. People write huge numbers to mean "never".
pub fn duration(millis: u64) -> Duration {
    Duration::from_millis(millis).min(Duration::from_hours(24 * 365))
}

/// Replaces a leading `~` with the home folder.
pub fn expand_home(path: &str) -> PathBuf {
    match (std::path::Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_braced_variables_expand() {
        let variable = |name: &str| (name == "A").then(|| "${B}".to_owned());
        assert_eq!(
            expand("$A ${A}.${B} ${ ${a b}", variable),
            ("$A ${B}. ${ ${a b}".to_owned(), vec!["B"])
        );
    }
}
