//! Edits to JSON and TOML settings that keep the user's comments, order and layout.

mod json;
mod toml;

use std::path::Path;

use serde_json::Value;

use self::json::Json;
pub use self::toml::Toml;
use super::{Error, Flaw, Plan, file};

/// What a host's parser accepts. A file that it would drop is not worth writing to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Plain JSON.
    Strict,
    /// JSON with comments.
    Comments,
    /// JSON with comments and trailing commas.
    TrailingCommas,
    Toml,
}

/// A settings file. A path into it is a list of keys, and of indices in decimal.
pub trait Document {
    /// The value at `path`, or null.
    fn get(&self, path: &[&str]) -> Value;

    /// Sets `key` in the object at `path`, which is made if it is missing. An equal value stays as it is written.
    fn set(&mut self, path: &[&str], key: &str, value: &Value) -> Result<(), Flaw>;

    /// Appends to the array `key` of the object at `path`. Both are made if they are missing.
    fn push(&mut self, path: &[&str], key: &str, value: &Value) -> Result<(), Flaw>;

    /// Removes the value at `path`, and then each object or array that this leaves without values and comments.
    fn remove(&mut self, path: &[&str]);

    /// The file's new text.
    fn text(&self) -> String;

    /// Gives the object at `path` those of `fields` that it lacks, at any depth.
    fn fill(&mut self, path: &[&str], fields: &Value) -> Result<(), Flaw> {
        let known = self.get(path);
        for (key, value) in fields.as_object().into_iter().flatten() {
            match known.get(key) {
                None => self.set(path, key, value)?,
                Some(_) => self.fill(&[path, &[key]].concat(), value)?,
            }
        }
        Ok(())
    }
}

impl Syntax {
    /// Parses an object. An empty text counts as an empty object.
    pub fn parse(self, text: &str) -> Result<Box<dyn Document>, Flaw> {
        Ok(match self {
            Self::Toml => Box::new(Toml::parse(text)?),
            _ => Box::new(Json::parse(text, self)?),
        })
    }

    /// The settings in a file. A missing file has none.
    pub fn read(self, path: &Path) -> Result<Value, Error> {
        file::parse(path, |text| Ok(self.parse(text)?.get(&[])))
    }

    /// Plans a change to the file at `path`.
    pub fn edit(
        self,
        plan: &mut Plan,
        path: &Path,
        edit: impl FnOnce(&mut dyn Document) -> Result<(), Flaw>,
    ) -> Result<(), Error> {
        plan.edit(path, |text| {
            let mut document = self.parse(text)?;
            // Printing TOML tidies a few details, which is no reason to touch the file.
            let unedited = document.text();
            edit(&mut *document)?;
            let edited = document.text();
            Ok(if edited == unedited { text.to_owned() } else { edited })
        })
    }
}
