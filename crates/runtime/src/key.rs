//! The judge's key.

use std::fs;
use std::io;
use std::path::PathBuf;

use handrail_files::if_present;
use handrail_judge::ApiKey;
use serde_json::{Value, json};

use crate::files::write_private;
use crate::{Error, Paths};

/// The variable that holds a key when none is saved.
pub const KEY_VARIABLE: &str = "TYPESAFE_API_KEY";

/// The file that `handrail login` writes, in the format of pi-jev-guard's `auth.json`.
#[derive(Debug)]
pub struct KeyFile(PathBuf);

impl KeyFile {
    /// The file in the state folder.
    pub fn new(paths: &Paths) -> Self {
        Self(paths.state.join("auth.json"))
    }

    /// The saved key, if there is one.
    pub fn read(&self) -> Result<Option<ApiKey>, Error> {
        let parse = |bytes: Vec<u8>| {
            let file =
                serde_json::from_slice::<Value>(&bytes).ok().filter(|file| file["version"] == 1);
            let key = file.and_then(|file| ApiKey::new(file["apiKey"].as_str()?).ok());
            key.ok_or_else(|| io::Error::other("it holds no key; run `handrail login` again"))
        };
        if_present(fs::read(&self.0).and_then(parse)).map_err(Error::at(&self.0))
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.exists()
    }

    /// Replaces the saved key, without trying it.
    pub fn save(&self, key: &str) -> Result<(), Error> {
        let file = json!({ "version": 1, "apiKey": ApiKey::new(key)?.expose() });
        write_private(&self.0, format!("{file:#}\n").as_bytes())
    }

    /// Deletes the saved key, and says whether there was one.
    pub fn delete(&self) -> Result<bool, Error> {
        Ok(if_present(fs::remove_file(&self.0)).map_err(Error::at(&self.0))?.is_some())
    }
}

/// The key in use, by where it comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum KeySource {
    /// There is none.
    None,
    /// `handrail login` saved it.
    Saved,
    /// [`KEY_VARIABLE`] holds it.
    Environment,
}
