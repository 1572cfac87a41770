//! The config file: reading it, and changing it without losing what the user wrote.

mod compat;
mod merge;
mod parse;
mod project;
mod rewrite;
mod variables;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use handrail_files::if_present;
use handrail_guard::config::Config;
use handrail_guard::config::ssh::SshKeyCheck;
use serde_json::Value;

use crate::files::{open_locked, write_private};
use crate::{Error, Paths};
pub(crate) use project::load;
pub use project::project_of;

const MAX_BYTES: usize = 1 << 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text of a config file, TOML or JSON, which may be invalid.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfigFile {
    /// Where it is, or would be.
    pub path: PathBuf,
    /// What it holds; none if there is no such file.
    pub text: Option<String>,
}

impl ConfigFile {
    /// Reads the file. A missing one stands for the defaults.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let read = |file: File| {
            let mut text = String::with_capacity(4 << 10);
            file.take(MAX_BYTES as u64 + 1).read_to_string(&mut text).map(|_| text)
        };
        let file = Self { path: path.to_owned(), text: None };
        match if_present(File::open(path).and_then(read)) {
            Ok(text) => Ok(Self { text, ..file }),
            Err(cause) => Err(file.error(format!("it cannot be read: {cause}"))),
        }
    }

    /// The settings in the file.
    pub fn parse(&self) -> Result<Config, Error> {
        self.settings().map_err(|error| self.deserialize::<SshKeyCheck>().err().unwrap_or(error))
    }

    fn settings(&self) -> Result<Config, Error> {
        self.deserialize().or_else(|error| {
            let Ok(written) = self.to_json() else { return Err(error) };
            let mut settings = written.clone();
            compat::strip(&mut settings);
            if settings == written {
                return Err(error);
            }
            from_json(written).map_err(|fault| self.error(fault))
        })
    }

    /// The settings in the file, with a host's own laid over them key by key.
    pub fn parse_with(&self, overrides: &[Value]) -> Result<Config, Error> {
        let config = self.parse()?;
        if overrides.is_empty() {
            return Ok(config);
        }
        let mut merged = self.to_json()?;
        for layer in overrides.iter().filter(|layer| !layer.is_null()) {
            if ["/judge/url", "/judge/baseUrl"].iter().any(|key| layer.pointer(key).is_some()) {
                return Err(Error::Overrides("only the config file may set `judge.url`".into()));
            }
            merge::apply(&mut merged, layer);
        }
        from_json(merged).map_err(Error::Overrides)
    }

    /// What the file says, without defaults.
    pub fn to_json(&self) -> Result<Value, Error> {
        self.deserialize().map(Value::Object)
    }

    /// The file with `changes` laid over it, validated. Rules are matched by id, and comments are kept.
    pub fn merged(&self, changes: &Value) -> Result<Self, Error> {
        self.edited(|settings| {
            if self.text.is_none() {
                settings["version"] = 1.into();
            }
            merge::apply(settings, changes);
        })
    }

    /// The file without the dotted `key`, so that its default applies.
    pub fn without(&self, key: &str) -> Result<Self, Error> {
        self.edited(|settings| merge::remove(settings, key))
    }

    /// The file after an `edit` of its settings, validated, and with the line ends and the mark that it had.
    fn edited(&self, edit: impl FnOnce(&mut Value)) -> Result<Self, Error> {
        let old = self.to_json()?;
        let mut new = old.clone();
        edit(&mut new);
        let mut text = if self.is_json() {
            format!("{new:#}\n")
        } else {
            rewrite::toml(self.body(), &old, &new).map_err(|fault| self.error(fault))?
        };
        let original = self.text.as_deref().unwrap_or_default();
        if original.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        if original.starts_with(BYTE_ORDER_MARK) {
            text.insert(0, BYTE_ORDER_MARK);
        }
        let edited = Self { path: self.path.clone(), text: Some(text) };
        edited.parse().map(|_| edited)
    }

    /// Keeps other processes from changing the user's file until the lock is dropped.
    pub fn lock(paths: &Paths) -> Option<File> {
        // Without a state folder the config must still be editable.
        open_locked(&paths.state.join("config.lock")).ok()
    }

    /// Writes the file, unless it is invalid.
    pub fn save(&self) -> Result<(), Error> {
        self.parse()?;
        write_private(&self.path, self.text.as_deref().unwrap_or_default().as_bytes())
    }

    fn deserialize<T: Default + serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        match &self.text {
            None => Ok(T::default()),
            Some(text) if text.len() > MAX_BYTES => Err(self.error("it is larger than 1 MiB")),
            Some(_) if self.is_json() => self.read_json(),
            Some(_) => self.read_toml(),
        }
    }

    fn body(&self) -> &str {
        self.text.as_deref().unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK)
    }

    fn is_json(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
            || self.body().trim_start().starts_with('{')
    }
}

/// Reads settings that are no longer text, so that a fault has no position.
fn from_json(mut settings: Value) -> Result<Config, String> {
    let ignored = compat::strip(&mut settings);
    let mut config: Config = serde_json::from_value(settings)
        .map_err(|error| parse::with_spelling(&error.to_string()))?;
    config.ignored = ignored;
    Ok(config)
}
