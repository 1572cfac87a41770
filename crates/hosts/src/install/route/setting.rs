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

/// The value that `line` gives to `key`.
fn dotenv_value(line: &str, key: &str) -> Option<String> {
    let (name, value) = line.split_once('=')?;
    if name.trim().trim_start_matches("export ").trim() != key {
        return None;
    }
    let value = value.trim();
    let end = match value.chars().next() {
        Some(quote @ ('\'' | '"' | '`')) => value[1..].split(quote).next(),
        _ => value.split('#').next().map(str::trim),
    };
    end.map(str::to_owned)
}

fn last_dotenv_value(text: &str, key: &str) -> Option<String> {
    text.lines().rev().find_map(|line| dotenv_value(line, key))
}

fn write_dotenv(text: &str, key: &str, value: Option<&str>) -> String {
    if last_dotenv_value(text, key).as_deref() == value {
        return text.to_owned();
    }
    let others = text.split_inclusive('\n').filter(|line| dotenv_value(line, key).is_none());
    let mut edited: String = others.collect();
    if let Some(value) = value {
        if !edited.is_empty() && !edited.ends_with('\n') {
            edited.push('\n');
        }
        edited.extend([key, "='", value, "'\n"]);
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
        assert_eq!(changed, "# BASH_ENV=old\nKEY=1\nBASH_ENV='/c'\n");
        assert_eq!(write_dotenv(&changed, "BASH_ENV", None), "# BASH_ENV=old\nKEY=1\n");
    }
}
