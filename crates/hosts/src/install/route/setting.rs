//! One text value in a host's settings.

use std::path::PathBuf;

use crate::install::{Error, Plan, Syntax, file};

#[derive(Debug)]
pub(crate) struct Setting {
    pub file: PathBuf,
    pub format: Format,
    pub key: &'static str,
}

/// A file's format, with the keys that lead to the setting's table.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Format {
    Nested(Syntax, &'static [&'static str]),
    Dotenv,
}

impl Setting {
    pub(super) fn read(&self) -> Result<Option<String>, Error> {
        Ok(match self.format {
            Format::Nested(syntax, table) => {
                let root = syntax.read(&self.file)?;
                let table = table.iter().fold(&root, |value, key| &value[key]);
                table[self.key].as_str().map(str::to_owned)
            }
            // Python's virtual environments are often folders of this name.
            Format::Dotenv if self.file.is_dir() => None,
            Format::Dotenv => {
                file::parse(&self.file, |text| Ok(last_dotenv_value(text, self.key)))?
            }
        })
    }

    /// Plans to give it `value`, or to remove it.
    pub(super) fn write(&self, plan: &mut Plan, value: Option<&str>) -> Result<(), Error> {
        match self.format {
            Format::Nested(syntax, table) => syntax.edit(plan, &self.file, |root| {
                if let Some(value) = value {
                    return root.set(table, self.key, &value.into());
                }
                root.remove(&[table, &[self.key]].concat());
                Ok(())
            }),
            Format::Dotenv => plan.edit(&self.file, |text| Ok(write_dotenv(text, self.key, value))),
        }
    }
}

/// The value that `line` gives to `key`, and what follows it.
fn dotenv_entry<'a>(line: &'a str, key: &str) -> Option<(&'a str, &'a str)> {
    let (name, rest) = line.split_once('=')?;
    if name.trim().trim_start_matches("export ").trim() != key {
        return None;
    }
    let rest = rest.trim_start_matches([' ', '\t']);
    Some(match rest.chars().next() {
        Some(quote @ ('\'' | '"' | '`')) => {
            rest[1..].split_once(quote).unwrap_or((rest[1..].trim_end(), "\n"))
        }
        _ => rest.split_at(rest.split('#').next()?.trim_end().len()),
    })
}

fn last_dotenv_value(text: &str, key: &str) -> Option<String> {
    text.lines().rev().find_map(|line| Some(dotenv_entry(line, key)?.0.to_owned()))
}

fn write_dotenv(text: &str, key: &str, value: Option<&str>) -> String {
    let old = last_dotenv_value(text, key);
    if old.as_deref() == value {
        return text.to_owned();
    }
    let assignment = value.map(|value| format!("{key}='{value}'"));
    let rewrite = |line: &str| match dotenv_entry(line, key) {
        Some((_, rest)) => {
            let is_comment = rest.trim().is_empty() || rest.trim().starts_with('#');
            let export = if line.trim().starts_with("export ") { "export " } else { "" };
            Some([export, assignment.as_ref()?, if is_comment { rest } else { "\n" }].concat())
        }
        None => Some(line.to_owned()),
    };
    let mut edited: String = text.split_inclusive('\n').filter_map(rewrite).collect();
    if let (None, Some(assignment)) = (old, assignment) {
        if !edited.is_empty() && !edited.ends_with('\n') {
            edited.push('\n');
        }
        edited.extend([&assignment, "\n"]);
    }
    edited
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_own_line_of_a_dotenv_file_changes() {
        let text = "# BASH_ENV=old\nexport BASH_ENV = \"/a b\" # mine\nKEY=1";
        let same = write_dotenv(text, "BASH_ENV", Some("/a b"));
        assert_eq!(same, text);
        let changed = write_dotenv(text, "BASH_ENV", Some("/c"));
        assert_eq!(changed, "# BASH_ENV=old\nexport BASH_ENV='/c' # mine\nKEY=1");
        assert_eq!(write_dotenv(&changed, "BASH_ENV", None), "# BASH_ENV=old\nKEY=1");
        assert_eq!(write_dotenv("B=\"$A\"/a\n", "B", Some("b")), "B='b'\n");
        assert_eq!(write_dotenv("A=1", "B", Some("b")), "A=1\nB='b'\n");
        assert_eq!(write_dotenv("B=a\r\nA=1", "B", Some("b")), "B='b'\r\nA=1");
    }
}
