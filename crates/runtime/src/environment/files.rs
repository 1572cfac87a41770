//! The variables that a `.env` file or a host's settings assign.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use serde_json::Value;

/// The keys under which hosts' settings hold variables, at any depth.
const TABLES: [&str; 3] = ["env", "environment", "set"];

/// A variable, and its value as a file writes it.
#[derive(Debug, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    value: String,
}

impl Assignment {
    /// Whether a host could have made `value` of this. Hosts expand `$NAME` and escapes each in
    /// their own way, so with any of those, only the text before the first is compared.
    pub fn gives(&self, name: &str, value: &OsStr) -> bool {
        if !is_same_name(&self.name, name) {
            return false;
        }
        let value = value.to_string_lossy();
        match self.value.split_once(['$', '\\', '{']) {
            Some((start, _)) => value.starts_with(start),
            None => value == self.value,
        }
    }
}

pub fn is_same_name(one: &str, other: &str) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}

/// The assignments in a file, if there is one.
pub fn read(path: &Path) -> Vec<Assignment> {
    // A secret manager may put a pipe in the place of `.env`, and opening that would wait.
    if !path.is_file() {
        return Vec::new();
    }
    let bytes = fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    let settings = match path.extension().and_then(OsStr::to_str) {
        // Most settings hold no variables, and a hook should not pay for parsing them.
        Some("json" | "jsonc") if !text.contains("\"env") && !text.contains("\\u") => None,
        Some("json" | "jsonc") => handrail_hosts::install::parse_settings(text),
        Some("toml") => toml::from_str(text).ok(),
        _ => return in_dotenv(text),
    };
    settings.as_ref().map(in_settings).unwrap_or_default()
}

fn in_settings(settings: &Value) -> Vec<Assignment> {
    let mut found = Vec::new();
    for (key, value) in settings.as_object().into_iter().flatten() {
        if !TABLES.contains(&key.as_str()) {
            found.extend(in_settings(value));
            continue;
        }
        for (name, value) in value.as_object().into_iter().flatten() {
            // Hosts turn other values into text each in their own way, so those may give any.
            found.push(Assignment {
                name: name.clone(),
                value: value.as_str().unwrap_or("$").to_owned(),
            });
        }
    }
    found
}

/// Hosts' parsers differ on quotes and comments, so a line gives every value that one of them might read.
fn in_dotenv(text: &str) -> Vec<Assignment> {
    let mut found = Vec::new();
    let mut lines =
        text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        let (name, rest) = line.split_once(['=', ':']).unwrap_or((line, "$"));
        let Some(name) = name.split_whitespace().next_back() else { continue };
        if line.starts_with('#') {
            continue;
        }
        let rest = rest.trim();
        let mut values = vec![rest.to_owned()];
        let comments = ["#", " #"].into_iter().filter_map(|mark| rest.split_once(mark));
        values.extend(comments.map(|(value, _)| value.trim_end().to_owned()));
        let is_quote = |c| matches!(c, '"' | '\'' | '`');
        if let Some(quote) = rest.chars().next().filter(|c| is_quote(*c)) {
            // Whatever follows the first quote or the end of the line is left open.
            let inside = rest[1..].split(quote).next().unwrap_or_default();
            let is_plain = rest[1..].matches(quote).count() == 1;
            values.push(if is_plain { inside.to_owned() } else { format!("{inside}$") });
        } else if rest.is_empty() && lines.peek().is_some_and(|next| next.starts_with(is_quote)) {
            values.push("$".to_owned());
        }
        found.extend(values.into_iter().map(|value| Assignment { name: name.to_owned(), value }));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gives(assignments: &[Assignment], value: &str) -> bool {
        assignments.iter().any(|it| it.gives("NAME", OsStr::new(value)))
    }

    #[test]
    fn a_line_gives_what_any_host_would_read() {
        for (text, value) in [
            ("NAME=a/b", "a/b"),
            ("A=1\r\n  export  NAME = a b # mine\r\n", "a b"),
            ("NAME=a#b", "a"),
            ("NAME=a#b", "a#b"),
            ("NAME: a", "a"),
            ("NAME='a # b' # mine", "a # b"),
            ("NAME=`a`", "a"),
            ("NAME=\"a\\nb\"", "a\nb"),
            ("NAME=\"a\nb\"", "a\nb"),
            ("NAME=\n'a'", "a"),
            ("NAME=${PWD}/a", "/app/a"),
            ("NAME=./bin:$NAME", "./bin:/usr/bin"),
            ("NAME=", ""),
        ] {
            assert!(gives(&in_dotenv(text), value), "{text:?}");
        }
    }

    #[test]
    fn the_persons_own_value_is_not_taken_for_the_projects() {
        for text in [
            "NAME=theirs",
            "NAME='mi'",
            "# NAME=mine",
            "OTHER_NAME=mine",
            "NAME=./$X",
            "NAME=\nA=1",
        ] {
            assert!(!gives(&in_dotenv(text), "mine"), "{text:?}");
        }
    }

    #[test]
    fn settings_hold_variables_at_any_depth() {
        let server = serde_json::json!({"mcpServers": {"a": {"env": {"NAME": "a"}}}, "NAME": "b"});
        assert!(gives(&in_settings(&server), "a") && !gives(&in_settings(&server), "b"));
        assert!(gives(&in_settings(&serde_json::json!({"env": {"NAME": ["a"]}})), "a"));
    }
}
